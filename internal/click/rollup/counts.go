package rollup

import (
	"encoding/binary"
	"math"
)

// Counts packs numbers by key, in ascending order of key. An entry is the step
// from the last key and the number. Where links are tapped at random, a long step
// comes with a 1 and a larger number with a short step, so one byte mostly holds
// both, and is read without a branch.
type Counts []byte

// The first byte of an entry.
const (
	// Below several, it is the step, and the number is 1.
	several = 0x80
	// Below farOne, it is several + 8*(number-2) + step.
	farOne = 0xf8 // the number is 1, and the step follows as a varint
	spelt  = 0xf9 // the step follows, and then the number as a signed varint
)

var shortEntries = func() (entries [256]struct{ step, n uint8 }) {
	for b := range uint8(farOne) {
		entries[b].step, entries[b].n = b, 1
		if b >= several {
			entries[b].step, entries[b].n = b%8, (b-several)/8+2
		}
	}
	return entries
}()

type countsWriter struct {
	counts Counts
	last   uint64
}

func (w *countsWriter) put(key uint64, n int64) {
	switch step := key - w.last; {
	case n == 0:
		return
	case n == 1 && step < several:
		w.counts = append(w.counts, byte(step))
	case uint64(n-2) < (farOne-several)/8 && step < 8:
		w.counts = append(w.counts, several+8*byte(n-2)+byte(step))
	case n == 1:
		w.counts = binary.AppendUvarint(append(w.counts, farOne), step)
	default:
		w.counts = binary.AppendVarint(binary.AppendUvarint(append(w.counts, spelt), step), n)
	}
	w.last = key
}

// countsReader stands on one entry, or on noKey after the last.
type countsReader struct {
	counts Counts
	at     int
	key    uint64
	n      int64
}

const noKey = math.MaxUint64

func (c Counts) reader() countsReader {
	r := countsReader{counts: c}
	r.next()
	return r
}

func (r *countsReader) next() {
	if r.at >= len(r.counts) {
		r.key = noKey
		return
	}
	first := r.counts[r.at]
	r.at++
	if first < farOne {
		r.key, r.n = r.key+uint64(shortEntries[first].step), int64(shortEntries[first].n)
		return
	}
	if r.key, r.n = r.key+uvarint(r.counts, &r.at), 1; first == spelt {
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
	for r := c.reader(); r.key != noKey && yield(r.key, r.n); {
		r.next()
	}
}

func (c Counts) plus(other Counts) Counts {
	if len(c) == 0 {
		return other
	}
	w := countsWriter{counts: make(Counts, 0, len(c)+len(other))}
	a, b := c.reader(), other.reader()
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
