package rollup

import (
	"context"
	"slices"
)

// Clicks by link are Counts keyed by link id, kept for each quarter, each day
// and all time. They give top links, and the exact number of links tapped.
//
// An account's for all time are cut into stretches of ids, with the stretch's
// number for a Start, so that neither a few links' totals nor the top links
// take a reading of them all.
const stretchBits = 16

// linkChunks returns what a quarter's clicks by link add to the chains of a kind.
func linkChunks(kind Kind, id, quarter int64, links Counts) []Chunk {
	return append(allTimeChunks(kind, id, links),
		Chunk{Key: Key{kind, id, QuarterPart, quarter}, Data: links},
		Chunk{Key: Key{kind, id, DayPart, Floor(quarter, Day)}, Data: links})
}

func allTimeChunks(kind Kind, id int64, links Counts) (chunks []Chunk) {
	if kind == CampaignLinks {
		return []Chunk{{Key: Key{kind, id, AllTimePart, 0}, Data: links}}
	}
	for r := links.reader(); r.key != noKey; {
		var w countsWriter
		stretch := r.key >> stretchBits
		for ; r.key>>stretchBits == stretch; r.next() {
			w.put(r.key, r.n)
		}
		chunks = append(chunks, Chunk{Key: Key{kind, id, AllTimePart, int64(stretch)}, Data: w.counts})
	}
	return chunks
}

func countsOf(chunks []Chunk) []Counts {
	lists := make([]Counts, len(chunks))
	for i, chunk := range chunks {
		lists[i] = chunk.Data
	}
	return lists
}

// LinkTotals returns people's clicks for all time on those of the account's shared links that have any.
func LinkTotals(ctx context.Context, r Reader, account int64, links []uint64) (map[uint64]int64, error) {
	totals := map[uint64]int64{}
	for links = slices.Compact(slices.Sorted(slices.Values(links))); len(links) > 0; {
		stretch := links[0] >> stretchBits
		chunks, err := r.ChunksFrom(ctx, Key{AccountLinks, account, AllTimePart, int64(stretch)}, 0)
		if err != nil {
			return nil, err
		}
		end, _ := slices.BinarySearch(links, (stretch+1)<<stretchBits)
		for _, counts := range countsOf(chunks) {
			entry := counts.reader()
			for _, link := range links[:end] {
				for entry.key < link {
					entry.next()
				}
				if entry.key == link {
					totals[link] += entry.n
				}
			}
		}
		links = links[end:]
	}
	return totals, nil
}
