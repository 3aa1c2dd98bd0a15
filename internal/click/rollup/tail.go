package rollup

import (
	"encoding/binary"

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
	tailDimensions = Campaign
)

func shardOf(link uint64) int64 { return int64(link % shards) }

// tailChunks packs the events that keep says yes to.
func (e *Events) tailChunks(keep func(*Event) bool) []Chunk {
	var chunks []Chunk
	var members []Event
	numbers := make([]uint64, max(1, len(e.labels)))
	for _, g := range e.groupBy(Day, func(event *Event) (int64, bool) { return shardOf(event.Link), keep(event) }) {
		var met []Label
		pace.Breathe()
		data := binary.AppendUvarint(make([]byte, 0, 256+24*len(g.members)), uint64(len(g.members)))
		// The members lie far apart. In a loop that only copies, their cache misses overlap.
		members = members[:0]
		for _, i := range g.members {
			members = append(members, e.List[i])
		}
		for i := range members {
			event := &members[i]
			data = binary.AppendUvarint(data, event.Link/shards)
			minute := uint64((event.Time-g.start)/Minute) << 1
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
		chunks = append(chunks, Chunk{Key: Key{Tail, g.id, 0, g.start}, Data: data})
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
			if keep(event.Link) {
				e.List = append(e.List, event)
			}
		}
	}
}

func byLink(event *Event) (int64, bool) { return int64(event.Link), true }
