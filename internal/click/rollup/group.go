package rollup

import (
	"math/bits"
	"slices"

	"hop/internal/pace"
)

// scratch is memory that is kept from one set of events to the next.
type scratch struct {
	homes           []int32
	moved           []Event
	keys, spareKeys []uint64
	clicks          []int64 // by label; all zero between groups
	met             []Label
	entries         []labelled
}

// resized returns n elements, of any value, in s's memory if there is room.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// groupBy reorders the list into groups that have the same id and fall in the same span of time.
func (e *Events) groupBy(span int64, id func(*Event) int64) [][]Event {
	type key struct{ id, start int64 }
	var (
		sizes []int
		index = map[key]int32{}
		last  = key{start: -Forever}
		home  int32
		runs  int
	)
	e.homes = resized(e.homes, len(e.List))
	for i := range e.List {
		event := &e.List[i]
		if id := id(event); id != last.id || uint64(event.Time-last.start) >= uint64(span) {
			last, runs = key{id, Floor(event.Time, span)}, runs+1
			var known bool
			if home, known = index[last]; !known {
				home, sizes = int32(len(sizes)), append(sizes, 0)
				index[last] = home
			}
		}
		e.homes[i] = home
		sizes[home]++
	}
	pace.Breathe()

	groups, starts, at := make([][]Event, len(sizes)), make([]int, len(sizes)), 0
	if runs > len(groups) {
		e.List, e.moved = resized(e.moved, len(e.List)), e.List
	}
	for i, size := range sizes {
		groups[i], starts[i], at = e.List[at:at+size], at, at+size
	}
	if runs > len(groups) {
		for i, home := range e.homes {
			e.List[starts[home]] = e.moved[i]
			starts[home]++
		}
	}
	return groups
}

// sortKeys puts s.keys in order of their bits from the lowest on. It is a radix
// sort, which on a second's worth of clicks is several times faster than comparing.
func (s *scratch) sortKeys(lowest int) {
	const digit = 11
	if len(s.keys) < 256 {
		slices.Sort(s.keys)
		return
	}
	var differ uint64
	for _, key := range s.keys {
		differ |= key ^ s.keys[0]
	}
	for shift := lowest; shift < bits.Len64(differ); shift += digit {
		keys, sorted, shift := s.keys, resized(s.spareKeys, len(s.keys)), shift&63
		var starts [1 << digit]int32
		for _, key := range keys {
			starts[key>>shift%(1<<digit)]++
		}
		var at int32
		for i, n := range &starts {
			starts[i], at = at, at+n
		}
		for _, key := range keys {
			d := key >> shift % (1 << digit)
			sorted[starts[d]] = key
			starts[d]++
		}
		s.keys, s.spareKeys = sorted, keys
	}
	pace.Breathe()
}
