package rollup

import (
	"context"
	"slices"

	"hop/internal/pace"
)

// Clicks by link are Counts keyed by link id, kept for each quarter, each day
// and all time. They give top links, and the exact number of links tapped.

// linkChunks returns what the members add to the three chains of a kind.
func (e *Events) linkChunks(kind Kind, g group) []Chunk {
	keys := make([]uint64, 0, len(g.members))
	for _, i := range g.members {
		switch event := &e.List[i]; event.Verdict {
		case Person:
			keys = append(keys, event.Link<<1)
		case Retracted:
			keys = append(keys, event.Link<<1|1)
		}
	}
	if len(keys) < 256 {
		slices.Sort(keys)
	} else {
		keys = sortKeys(keys)
	}
	w := countsWriter{counts: make(Counts, 0, 2*len(keys))}
	pace.Breathe()
	var n int64
	for i, key := range keys {
		n += 1 - 2*int64(key&1)
		if i+1 == len(keys) || keys[i+1]>>1 != key>>1 {
			w.put(key>>1, n)
			n = 0
		}
	}
	return []Chunk{
		{Key: Key{kind, g.id, QuarterPart, g.start}, Data: w.counts},
		{Key: Key{kind, g.id, DayPart, Floor(g.start, Day)}, Data: w.counts},
		{Key: Key{kind, g.id, AllTimePart, 0}, Data: w.counts},
	}
}

// AllTime is the range that holds all of an account's or a campaign's clicks by link.
func AllTime(kind Kind, id int64) Range { return Range{kind, id, AllTimePart, 0, 1} }

// SumLinks yields each link's clicks in the ranges of plus, less those of minus,
// in order of id. It leaves out links that have none.
func SumLinks(ctx context.Context, r Reader, plus, minus []Range, yield func(link uint64, clicks int64)) error {
	var lists [2][]Counts
	for i, ranges := range [][]Range{plus, minus} {
		for _, within := range ranges {
			chunks, err := r.Chunks(ctx, within)
			if err != nil {
				return err
			}
			for _, chunk := range chunks {
				lists[i] = append(lists[i], chunk.Data)
			}
		}
	}
	sum(lists[0], lists[1], yield)
	return nil
}

func mergeLinks(chunks []Chunk) Counts {
	lists := make([]Counts, len(chunks))
	for i, chunk := range chunks {
		lists[i] = chunk.Data
	}
	var w countsWriter
	sum(lists, nil, w.put)
	return w.counts
}
