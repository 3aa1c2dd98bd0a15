package table

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	formatSection = regexp.MustCompile(`(?:"[^"]*"|\\.|[^;])+`)
	condition     = regexp.MustCompile(`\[([<>=]{1,2}) *(-?\d+(?:\.\d+)?)\]`)
)

// conditional is the formatter for a code whose sections are chosen by the
// number's size, as in Excel's format for phone numbers. excelize would use the
// first section for all.
func conditional(code string, compile func(section string) formatter) formatter {
	type branch struct {
		operator string
		bound    float64
		format   formatter
	}
	var branches []branch
	for _, section := range formatSection.FindAllString(code, 3) { // A fourth is for text.
		b := branch{operator: "<=>"}
		if m := condition.FindStringSubmatch(section); m != nil {
			b.operator = m[1]
			b.bound, _ = strconv.ParseFloat(m[2], 64) // Out of range, it is infinite.
		}
		b.format = compile(cmp.Or(condition.ReplaceAllString(section, ""), "General"))
		branches = append(branches, b)
	}
	return func(digits string, value float64) (string, error) {
		for _, b := range branches {
			if strings.IndexByte(b.operator, "<=>"[cmp.Compare(value, b.bound)+1]) >= 0 {
				return b.format(digits, value)
			}
		}
		return digits, nil
	}
}
