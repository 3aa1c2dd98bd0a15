package campaign

import (
	"hash/maphash"
	"slices"

	"hop/internal/link"
	"hop/internal/table"
)

// valueMatcher tells apart a person's recipients who have the same main destination. It goes by the
// other values that their links are made from, or were before the destination was changed.
type valueMatcher []linkValue

// linkValue is one of the values that a campaign keeps.
type linkValue struct {
	place int // among those
	// inFile says that the file has its column, which is then field.
	inFile bool
	field  field
	// inEveryRow says that rows with their own URL keep it too.
	inEveryRow bool
}

func newValueMatcher(c *Campaign, header table.Header) (values valueMatcher, err error) {
	needs, err := c.valueNeeds()
	if err != nil {
		return nil, err
	}
	file := plan{columns: header}
	for place, name := range c.keptColumns() {
		inMainLink := c.Template != nil && slices.Contains(c.Template.NamedColumns(), place)
		inFurtherLink := slices.Contains(needs, valueNeed{name: name, setting: "links"})
		if !inFurtherLink && (inMainLink || slices.Contains(c.Setup.Segments, name)) {
			continue
		}
		found, err := file.useField(name)
		values = append(values, linkValue{place: place, inFile: err == nil, field: found, inEveryRow: inFurtherLink})
	}
	return values, nil
}

// ofRecipient returns a hash of the recipient's values that the file has, and one of those that it lacks.
func (values valueMatcher) ofRecipient(main *link.Match, hasOwnURL bool) (inFile, lacking uint64) {
	for _, v := range values {
		if hasOwnURL && !v.inEveryRow {
			continue
		}
		value, _ := main.Value(v.place)
		if v.inFile {
			inFile = withValue(inFile, asString(value))
		} else {
			lacking = withValue(lacking, asString(value))
		}
	}
	return inFile, lacking
}

// ofRow returns the first of those hashes for a row of the file.
func (values valueMatcher) ofRow(cells []string, hasOwnURL bool) (hash uint64) {
	for _, v := range values {
		if v.inFile && (!hasOwnURL || v.inEveryRow) {
			hash = withValue(hash, v.field.value(cells))
		}
	}
	return hash
}

// withValue returns the hash of a list of values, given that of all but its last.
func withValue(hash uint64, value string) uint64 {
	return maphash.Comparable(rowSeed, [2]uint64{hash, maphash.String(rowSeed, value)})
}
