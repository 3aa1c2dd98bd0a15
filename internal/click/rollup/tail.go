package rollup

import (
	"encoding/binary"
	"slices"

	"hop/internal/pace"
)

// The tail keeps shared links' clicks one by one, in a chain for each shard of
// links and day, until there are enough to be worth a write to each link's rows.
//
// A piece is any number of runs, so that pieces are merged by joining them. A
// run is a count and that many clicks: the link's id without its shard, twice
// the minute of the day plus one for a robot, and for a person the visitor and
// a number for each dimension. Labels are numbered from 1 within the run, and
// spelt out where they first appear.
const (
	shards         = 256
	noShard        = -1
	tailDimensions = Campaign
)

func shardOf(link uint64) int64 { return int64(link % shards) }

func byShard(event *Event) int64 {
	if event.Campaign != 0 {
		return noShard
	}
	return shardOf(event.Link)
}

// tailChunks packs the clicks on shared links.
func (e *Events) tailChunks() []Chunk {
	var chunks []Chunk
	numbers := make([]uint64, max(1, len(e.labels)))
	for _, group := range e.groupBy(Day, byShard) {
		key := Key{Tail, byShard(&group[0]), 0, Floor(group[0].Time, Day)}
		if key.ID == noShard {
			continue
		}
		var met []Label
		pace.Breathe()
		data := binary.AppendUvarint(make([]byte, 0, 256+24*len(group)), uint64(len(group)))
		for i := range group {
			event := &group[i]
			data = binary.AppendUvarint(data, event.Link/shards)
			minute := uint64((event.Time-key.Start)/Minute) << 1
			if event.Verdict != Person {
				data = binary.AppendUvarint(data, minute|1)
				continue
			}
			data = binary.LittleEndian.AppendUint32(binary.AppendUvarint(data, minute), event.Visitor)
			for _, label := range event.Labels[:tailDimensions] {
				if label == 0 || numbers[label] != 0 {
					data = binary.AppendUvarint(data, numbers[label])
					continue
				}
				met = append(met, label)
				numbers[label] = uint64(len(met))
				data = binary.AppendUvarint(binary.AppendUvarint(data, numbers[label]), uint64(len(e.labels[label])))
				data = append(data, e.labels[label]...)
			}
		}
		for _, label := range met {
			numbers[label] = 0
		}
		chunks = append(chunks, Chunk{Key: key, Data: data})
	}
	return chunks
}

// readTail adds the piece's clicks on the links that keep says yes to.
func (e *Events) readTail(chunk Chunk, keep func(link uint64) bool) {
	data := chunk.Data
	var labels []Label
	for at := 0; at < len(data); {
		labels = append(labels[:0], 0)
		pace.Breathe()
		for range uvarint(data, &at) {
			event := Event{Link: uvarint(data, &at)*shards + uint64(chunk.ID), Verdict: Robot}
			minute := uvarint(data, &at)
			event.Time = chunk.Start + int64(minute>>1)*Minute
			if minute&1 == 0 {
				event.Verdict, event.Visitor = Person, binary.LittleEndian.Uint32(data[at:])
				at += 4
				for d := range tailDimensions {
					number := int(uvarint(data, &at))
					if number == len(labels) {
						size := int(uvarint(data, &at))
						labels = append(labels, e.intern(data[at:at+size]))
						at += size
					}
					event.Labels[d] = labels[number]
				}
			}
			if !keep(event.Link) {
				continue
			}
			if len(e.List) == cap(e.List) {
				e.List = slices.Grow(e.List, 3*len(e.List)) // append's small steps would copy a busy link's clicks five times
			}
			e.List = append(e.List, event)
		}
	}
}
