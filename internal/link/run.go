package link

import (
	"encoding/binary"

	"hop/internal/destination"
)

// RunSize is the number of ids in a run. Run n starts at id n*RunSize.
const RunSize = 64

// Campaign is what a redirect needs to know of a campaign.
type Campaign struct {
	// Shared is what its links have in common. Its URL is the template's text,
	// and its Code is the path prefix with its slash, if there is one.
	Shared Link
	// Template is nil if each row brings its own destination.
	Template *destination.Template
}

// Run holds up to RunSize consecutive links of one campaign. They are stored
// and cached together, at a few bytes each.
type Run struct {
	Campaign int64
	// Edited has bit i set if link i has been given a Link of its own.
	Edited uint64
	// Rows is a list with an item for each link, which is a list of that link's
	// values: the template's columns, or else the destination, and then any
	// that redirects do not need.
	Rows Packed
}

// Packed is a list of byte strings, each behind its length.
type Packed []byte

// Append adds an item to the list.
func (p Packed) Append(item []byte) Packed {
	return append(binary.AppendUvarint(p, uint64(len(item))), item...)
}

// Cut splits a list into its first item and the rest; ok is false if it is empty.
func (p Packed) Cut() (item, rest Packed, ok bool) {
	size, n := binary.Uvarint(p)
	if n <= 0 || size > uint64(len(p)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return p[n:end:end], p[end:], true
}

// At returns item i of the list.
func (p Packed) At(i int) (item Packed, ok bool) {
	for ok = true; ok && i >= 0; i-- {
		item, p, ok = p.Cut()
	}
	return item, ok
}

// AppendURL appends the destination of the campaign's link with that row.
func (c *Campaign) AppendURL(dst []byte, row Packed) []byte {
	value := func(i int) []byte {
		v, _ := row.At(i)
		return v
	}
	if c.Template == nil {
		return append(dst, value(0)...)
	}
	return c.Template.Append(dst, value)
}
