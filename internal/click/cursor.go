package click

import (
	"fmt"
	"log/slog"
	"maps"

	"hop/internal/click/rollup"
)

// covers reports whether the record lies before the position.
func (p Position) covers(r Record) bool { return r.Offset < p[r.Partition] }

// reaches reports whether p is at or past other in every partition.
func (p Position) reaches(other Position) bool {
	for partition, offset := range other {
		if p[partition] < offset {
			return false
		}
	}
	return true
}

// cursor is a reader's place in the log, with what it needs to know a batch
// that was appended twice. The zero value is the start.
type cursor struct {
	Next Position `json:"next,omitempty"`
	// Stamps holds the latest stamp of each source in each partition.
	Stamps map[int32]map[uint64]int64 `json:"stamps,omitempty"`
}

func (c cursor) clone() cursor {
	clone := cursor{maps.Clone(c.Next), maps.Clone(c.Stamps)}
	for partition, stamps := range clone.Stamps {
		clone.Stamps[partition] = maps.Clone(stamps)
	}
	return clone
}

// take moves past a record and returns its batch, or nil if it is to be ignored.
func (c *cursor) take(r Record) *Batch { return c.pass(r, parse(r)) }

func parse(r Record) *Batch {
	batch, err := ParseBatch(r.Data)
	if err != nil {
		slog.Warn("skipping a record of the click log", "at", fmt.Sprintf("%d/%d", r.Partition, r.Offset), "error", err)
	}
	return batch
}

// pass is take for a record that has been parsed.
func (c *cursor) pass(r Record, batch *Batch) *Batch {
	if c.Next == nil {
		c.Next = Position{}
	}
	c.Next[r.Partition] = r.Offset + 1
	if batch == nil {
		return nil
	}
	if c.Stamps == nil {
		c.Stamps = map[int32]map[uint64]int64{}
	}
	if c.Stamps[r.Partition] == nil {
		c.Stamps[r.Partition] = map[uint64]int64{}
	}
	stamps := c.Stamps[r.Partition]
	last, known := stamps[batch.Source]
	if batch.Stamp <= last {
		return nil
	}
	if !known {
		// Each start of a node adds a source. One silent for days has no second attempt to make.
		maps.DeleteFunc(stamps, func(_ uint64, stamp int64) bool { return stamp < batch.Stamp-2*rollup.Day })
	}
	stamps[batch.Source] = batch.Stamp
	return batch
}
