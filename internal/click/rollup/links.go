package rollup

import (
	"context"
	"maps"
	"slices"
)

// Clicks by link are Counts keyed by link id, kept for each quarter, each day
// and all time. They give top links, and the exact number of links tapped.
//
// An account's for all time are cut into stretches of ids, with the stretch's
// number for a Start, so that a few links' totals are found without reading the rest.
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

// LinkClicks is a link and people's clicks on it.
type LinkClicks struct {
	Link   uint64
	Clicks int64
}

// Ranking is what a period's clicks by link come to.
type Ranking struct {
	// Best is the most clicked links, and of equals the oldest.
	Best []LinkClicks
	// Tapped is how many links have any click.
	Tapped int64
}

// ranked is the most links in a Ranking.
const ranked = 30

// Rank ranks the clicks by link in the ranges of plus, less those of minus.
func Rank(ctx context.Context, r Reader, plus, minus []Range) (ranking Ranking, err error) {
	var lists [2][]Counts
	for i, ranges := range [][]Range{plus, minus} {
		for _, within := range ranges {
			chunks, err := r.Chunks(ctx, within)
			if err != nil {
				return ranking, err
			}
			lists[i] = append(lists[i], countsOf(chunks)...)
		}
	}
	sum(lists[0], lists[1], ranking.add)
	return ranking, nil
}

// RankAllTime ranks all of an account's or a campaign's clicks by link.
func RankAllTime(ctx context.Context, r Reader, kind Kind, id int64) (ranking Ranking, err error) {
	chunks, err := r.Chunks(ctx, Range{kind, id, AllTimePart, 0, Forever})
	stretches := map[int64][]Counts{}
	for _, chunk := range chunks {
		stretches[chunk.Start] = append(stretches[chunk.Start], chunk.Data)
	}
	for _, stretch := range slices.Sorted(maps.Keys(stretches)) {
		sum(stretches[stretch], nil, ranking.add)
	}
	return ranking, err
}

func (r *Ranking) add(first uint64, sums *[blockSize]int64) {
	var tapped, most int64
	for _, clicks := range sums {
		tapped, most = tapped+min(max(clicks, 0), 1), max(most, clicks)
	}
	if r.Tapped += tapped; len(r.Best) == ranked && most <= r.Best[ranked-1].Clicks {
		return
	}
	for i, clicks := range sums {
		at := len(r.Best)
		for at > 0 && r.Best[at-1].Clicks < clicks {
			at--
		}
		if clicks > 0 && at < ranked {
			r.Best = slices.Insert(r.Best[:min(len(r.Best), ranked-1)], at, LinkClicks{first + uint64(i), clicks})
		}
	}
}
