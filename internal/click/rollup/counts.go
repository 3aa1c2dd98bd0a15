package rollup

import (
	"encoding/binary"
	"math"
	"math/bits"

	"hop/internal/pace"
)

// Counts packs numbers by key, in ascending order of key. Each entry is a varint
// of the step from the last key, doubled; its low bit says that the number is
// not 1, and follows as a signed varint.
type Counts []byte

type countsWriter struct {
	counts Counts
	last   uint64
}

func (w *countsWriter) put(key uint64, n int64) {
	if n == 0 {
		return
	}
	step := (key - w.last) << 1
	w.last = key
	if n == 1 {
		w.counts = binary.AppendUvarint(w.counts, step)
	} else {
		w.counts = binary.AppendVarint(binary.AppendUvarint(w.counts, step|1), n)
	}
}

// countsReader stands on one entry, or on noKey after the last.
type countsReader struct {
	counts Counts
	at     int
	key    uint64
	n      int64
}

const noKey = math.MaxUint64

func (r *countsReader) next() {
	if r.at >= len(r.counts) {
		r.key = noKey
		return
	}
	step := uvarint(r.counts, &r.at)
	r.key += step >> 1
	r.n = 1
	if step&1 != 0 {
		r.n = unzigzag(uvarint(r.counts, &r.at))
	}
}

// uvarint reads at *at and moves past. Unlike the standard library's, it is inlined.
func uvarint(b []byte, at *int) (v uint64) {
	for shift := uint(0); ; shift += 7 {
		c := b[*at]
		*at++
		v |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return v
		}
	}
}

func unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }

// All yields the entries in order.
func (c Counts) All(yield func(key uint64, n int64) bool) {
	r := countsReader{counts: c}
	for r.next(); r.key != noKey; r.next() {
		if !yield(r.key, r.n) {
			return
		}
	}
}

func (c Counts) plus(other Counts) Counts {
	if len(c) == 0 {
		return other
	}
	w := countsWriter{counts: make(Counts, 0, len(c)+len(other))}
	a, b := countsReader{counts: c}, countsReader{counts: other}
	a.next()
	b.next()
	for key := min(a.key, b.key); key != noKey; key = min(a.key, b.key) {
		var n int64
		if a.key == key {
			n = a.n
			a.next()
		}
		if b.key == key {
			n += b.n
			b.next()
		}
		w.put(key, n)
	}
	return w.counts
}

func (c Counts) negated() Counts {
	var w countsWriter
	for key, n := range c.All {
		w.put(key, -n)
	}
	return w.counts
}

// sum adds up many long lists, less some others, and yields the keys whose sum
// is not zero, in order. It works through a window of keys at a time, which
// stays in the processor's cache however many there are.
func sum(plus, minus []Counts, yield func(key uint64, n int64)) {
	const window = 1 << 12
	var (
		sums [window]int64
		used [window / 64]uint64
	)
	readers := make([]countsReader, 0, len(plus)+len(minus))
	base := uint64(noKey)
	for _, lists := range [][]Counts{plus, minus} {
		for _, counts := range lists {
			r := countsReader{counts: counts}
			r.next()
			readers, base = append(readers, r), min(base, r.key)
		}
	}
	for base != noKey {
		nextBase := uint64(noKey)
		for i := range readers {
			sign := int64(1)
			if i >= len(plus) {
				sign = -1
			}
			r := &readers[i]
			for ; r.key-base < window; r.next() {
				at := r.key - base
				sums[at] += sign * r.n
				used[at/64] |= 1 << (at % 64)
			}
			nextBase = min(nextBase, r.key)
		}
		for word, set := range used {
			for ; set != 0; set &= set - 1 {
				at := word*64 + bits.TrailingZeros64(set)
				if sums[at] != 0 {
					yield(base+uint64(at), sums[at])
					sums[at] = 0
				}
			}
		}
		clear(used[:])
		base = nextBase
		pace.Breathe()
	}
}

// sortKeys is a radix sort of the bits in which the keys differ. On a second's
// worth of link ids it is several times faster than a comparison sort.
func sortKeys(keys []uint64) []uint64 {
	const digit = 11
	var differ uint64
	for _, key := range keys {
		differ |= key ^ keys[0]
	}
	spare := make([]uint64, len(keys))
	for shift := bits.TrailingZeros64(differ); shift < bits.Len64(differ); shift += digit {
		var starts [1 << digit]int32
		for _, key := range keys {
			starts[key>>shift%(1<<digit)]++
		}
		var at int32
		for i, n := range starts {
			starts[i], at = at, at+n
		}
		for _, key := range keys {
			d := key >> shift % (1 << digit)
			spare[starts[d]] = key
			starts[d]++
		}
		keys, spare = spare, keys
	}
	return keys
}
