package rollup

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"hop/internal/pace"
)

// Taps on a campaign's links are kept for good, in a chain for each page of
// links and day. Each takes six bytes: its link's place in the page, the
// millisecond of the day, and the verdict. Pieces are merged by joining them.
const (
	pageBits = 14
	pageSize = 1 << pageBits
	timeBits = 27
	tapSize  = 6
)

// tapChunks packs the members, which are of one campaign and one day.
func (e *Events) tapChunks(g group) []Chunk {
	day := Floor(g.start, Day)
	pages := map[uint64]*[]byte{}
	pace.Breathe()
	for _, i := range g.members {
		event := &e.List[i]
		data := pages[event.Link>>pageBits]
		if data == nil {
			data = new([]byte)
			pages[event.Link>>pageBits] = data
		}
		packed := event.Link%pageSize | uint64(event.Time-day)<<pageBits | uint64(event.Verdict)<<(pageBits+timeBits)
		*data = binary.LittleEndian.AppendUint64(*data, packed)[:len(*data)+tapSize]
	}
	chunks := make([]Chunk, 0, len(pages))
	for page, data := range pages {
		chunks = append(chunks, Chunk{Key: Key{Taps, g.id, int64(page), day}, Data: *data})
	}
	return chunks
}

type tap struct {
	place uint64
	time  int64
}

func eachTap(chunks []Chunk, visit func(tap, Verdict)) {
	for _, chunk := range chunks {
		for data := chunk.Data; len(data) >= tapSize; data = data[tapSize:] {
			packed := uint64(binary.LittleEndian.Uint32(data)) | uint64(binary.LittleEndian.Uint16(data[4:]))<<32
			visit(tap{packed % pageSize, chunk.Start + int64(packed>>pageBits%(1<<timeBits))}, Verdict(packed>>(pageBits+timeBits)))
		}
	}
}

// eachSettledTap visits a page's taps with retractions applied, so that none is Retracted.
func eachSettledTap(ctx context.Context, r Reader, campaign, page int64, visit func(tap, Verdict)) error {
	chunks, err := r.Chunks(ctx, Range{Taps, campaign, page, 0, Forever})
	if err != nil {
		return err
	}
	retracted := map[tap]int{}
	eachTap(chunks, func(t tap, verdict Verdict) {
		if verdict == Retracted {
			retracted[t]++
		}
	})
	eachTap(chunks, func(t tap, verdict Verdict) {
		if verdict == Person && len(retracted) > 0 && retracted[t] > 0 {
			retracted[t]--
			verdict = Suspect
		}
		if verdict != Retracted {
			visit(t, verdict)
		}
	})
	return nil
}

// Tapped is all that happened to one of a campaign's links.
type Tapped struct {
	Link        uint64
	Clicks      int64
	First, Last int64 // of people's clicks
	Suspect     int64 // hits by scanners that swept the campaign
}

// EachTapped visits the links that a person or a suspect has hit, in order of id.
func EachTapped(ctx context.Context, r Reader, campaign int64, visit func(Tapped) error) error {
	chains, err := r.Chains(ctx, Taps, campaign, campaign)
	if err != nil {
		return err
	}
	pages := map[int64]bool{}
	for _, key := range chains {
		pages[key.Part] = true
	}
	links := make([]Tapped, pageSize)
	for _, page := range slices.Sorted(maps.Keys(pages)) {
		clear(links)
		err := eachSettledTap(ctx, r, campaign, page, func(t tap, verdict Verdict) {
			link := &links[t.place]
			switch verdict {
			case Suspect:
				link.Suspect++
			case Person:
				if link.Clicks++; link.Clicks == 1 || t.time < link.First {
					link.First = t.time
				}
				link.Last = max(link.Last, t.time)
			}
		})
		if err != nil {
			return err
		}
		for place, link := range links {
			if link.Clicks+link.Suspect == 0 {
				continue
			}
			link.Link = uint64(page)<<pageBits | uint64(place)
			if err := visit(link); err != nil {
				return err
			}
		}
	}
	return nil
}
