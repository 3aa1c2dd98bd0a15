package rollup

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/axiomhq/hyperloglog"
)

// Sketch counts distinct visitors. While they are few it is a 0 and their
// 32-bit hashes in order, which is exact, and cheap enough to make for every
// link. After that it is a HyperLogLog, whose encoding never starts with 0.
type Sketch []byte

const (
	exactVisitors = 4096
	// precision gives a standard error of 0.57%, so that 2% is 3.5 of them.
	precision = 15
)

// newSketch reorders visitors.
func newSketch(visitors []uint32) Sketch {
	if len(visitors) == 0 {
		return nil
	}
	// Far more clicks than the limit are not worth sorting, unless few people made them.
	if len(visitors) <= 4*exactVisitors || few(visitors) {
		slices.Sort(visitors)
		visitors = slices.Compact(visitors)
	}
	if len(visitors) > exactVisitors {
		dense := newDense()
		for _, visitor := range visitors {
			dense.InsertHash(spread(visitor))
		}
		return packDense(dense)
	}
	sketch := make(Sketch, 1, 1+4*len(visitors))
	for _, visitor := range visitors {
		sketch = binary.BigEndian.AppendUint32(sketch, visitor)
	}
	return sketch
}

// few is false only if there are certainly more distinct visitors than exactVisitors.
func few(visitors []uint32) bool {
	var seen [1 << 16]bool
	n := 0
	for _, visitor := range visitors {
		if !seen[uint16(visitor)] {
			seen[uint16(visitor)] = true
			if n++; n > exactVisitors {
				return false
			}
		}
	}
	return true
}

// spread widens a hash to the 64 bits that HyperLogLog reads.
func spread(visitor uint32) uint64 {
	return uint64(visitor)<<32 | uint64(visitor)*0x9E3779B97F4A7C15>>32
}

func newDense() *hyperloglog.Sketch {
	dense, _ := hyperloglog.NewSketch(precision, false) // fails only for a precision out of range
	return dense
}

func packDense(dense *hyperloglog.Sketch) Sketch {
	sketch, _ := dense.MarshalBinary() // the same
	return sketch
}

// union returns a sketch of everyone in any of the given ones.
func union(sketches ...Sketch) (Sketch, error) {
	sketches = slices.DeleteFunc(sketches, func(s Sketch) bool { return len(s) == 0 })
	if len(sketches) == 1 {
		return sketches[0], nil
	}
	var visitors []uint32
	var dense hyperloglog.Sketch
	anyDense := false
	for _, sketch := range sketches {
		if sketch[0] == 0 {
			visitors = slices.Grow(visitors, len(sketch)/4)
			for hash := range slices.Chunk(sketch[1:], 4) {
				visitors = append(visitors, binary.BigEndian.Uint32(hash))
			}
			continue
		}
		part, err := sketch.dense()
		if err == nil {
			err = dense.Merge(part)
		}
		if err != nil {
			return nil, err
		}
		anyDense = true
	}
	if !anyDense {
		return newSketch(visitors), nil
	}
	for _, visitor := range visitors {
		dense.InsertHash(spread(visitor))
	}
	return packDense(&dense), nil
}

func (s Sketch) dense() (*hyperloglog.Sketch, error) {
	var dense hyperloglog.Sketch
	if err := dense.UnmarshalBinary(s); err != nil {
		return nil, fmt.Errorf("reading a sketch of visitors: %w", err)
	}
	return &dense, nil
}

func (s Sketch) estimate() (int64, error) {
	if len(s) == 0 || s[0] == 0 {
		return int64(len(s) / 4), nil
	}
	dense, err := s.dense()
	if err != nil {
		return 0, err
	}
	return int64(dense.Estimate()), nil
}

// Distinct estimates how many visitors the rows, all of one day, have between them.
func Distinct(rows []Row) (int64, error) {
	sketches := make([]Sketch, len(rows))
	for i, row := range rows {
		sketches[i] = row.Visitors
	}
	all, err := union(sketches...)
	if err != nil {
		return 0, err
	}
	return all.estimate()
}
