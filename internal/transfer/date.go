package transfer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hop/internal/fault"
)

// dateOrder is the set of ways in which dates such as 3/4/2026 may be read.
type dateOrder uint8

const (
	dayFirst dateOrder = 1 << iota
	monthFirst
)

// Dates whose first two numbers could be the day and the month, either way round.
var numericDate = regexp.MustCompile(`^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b`)

// dateColumn reads the dates of one column. Those without a zone are in UTC.
type dateColumn struct {
	usual dateOrder // what the file's format writes, if that is known
	shown dateOrder // what the column's own dates prove
	// A column nearly always keeps to one layout, so the last is tried first.
	dayLayout, clockLayout string
}

// learn notes the order that a date proves, if it proves one.
func (c *dateColumn) learn(text string) {
	if a, b, _, ok := splitNumeric(text); ok {
		c.shown |= proven(a, b)
	}
}

func proven(a, b int) dateOrder {
	switch {
	case a > 12 && b <= 12:
		return dayFirst
	case b > 12 && a <= 12:
		return monthFirst
	}
	return 0
}

// splitNumeric returns a numeric date's first two numbers, and the text from its year on.
func splitNumeric(text string) (a, b int, rest string, ok bool) {
	if i := strings.IndexAny(text, "/.-"); i < 1 || i > 2 {
		return 0, 0, "", false
	}
	m := numericDate.FindStringSubmatch(text)
	if m == nil {
		return 0, 0, "", false
	}
	a, _ = strconv.Atoi(m[1]) // The pattern has matched digits.
	b, _ = strconv.Atoi(m[2])
	rest = m[3] + text[len(m[0]):]
	if len(m[3]) == 2 {
		rest = "20" + rest
	}
	return a, b, rest, true
}

var dayLayouts = []string{"2006-1-2", "2006/1/2", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06"}

// clockLayouts is each way to write a time with each way to write a zone after it.
var clockLayouts = func() (all []string) {
	for _, clock := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"} {
			all = append(all, clock+zone)
		}
	}
	return all
}()

// parseAny reads text in one of the layouts, and remembers which in last.
func parseAny(text string, layouts []string, last *string) (time.Time, bool) {
	t, err := time.ParseInLocation(*last, text, time.UTC)
	for i := 0; err != nil && i < len(layouts); i++ {
		if t, err = time.ParseInLocation(layouts[i], text, time.UTC); err == nil {
			*last = layouts[i]
		}
	}
	return t, err == nil && text != ""
}

// parse reads a date, which is zero if the cell says that there is none.
// wholeDay says that it came without a time.
func (c *dateColumn) parse(cell string) (t time.Time, wholeDay bool, err error) {
	if absent(cell) || strings.EqualFold(cell, "never") || strings.HasPrefix(cell, "0000-00-00") {
		return time.Time{}, false, nil
	}
	if t, ok := unixTime(cell); ok {
		return t, false, nil
	}
	text := cell
	if strings.ContainsAny(text, " \u202f") {
		text = strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(text, ", ", " ")), " "))
	}
	if a, b, rest, ok := splitNumeric(text); ok {
		switch order := cmp.Or(proven(a, b), c.shown, c.usual); {
		case order == dayFirst || a == b || min(a, b) > 12:
			a, b = b, a
		case order != monthFirst:
			return time.Time{}, false, c.ambiguous(cell)
		}
		text = fmt.Sprintf("%s-%d-%d%s", rest[:4], a, b, rest[4:])
	}
	day, clock := text, ""
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		if i := strings.LastIndexAny(text[:colon], "T "); i >= 0 {
			day, clock = text[:i], text[i+1:]
		}
	}
	t, ok := parseAny(day, dayLayouts, &c.dayLayout)
	if ok && clock != "" {
		var at time.Time
		at, ok = parseAny(clock, clockLayouts, &c.clockLayout)
		t = t.Add(at.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)))
	}
	if !ok || t.Unix() <= 0 || t.Year() > 9999 {
		return time.Time{}, false, fault.Invalid.Errorf("%.60q is not a date: write it as 2027-01-31 or 2027-01-31T19:00:00Z", cell)
	}
	return t, clock == "", nil
}

func (c *dateColumn) ambiguous(cell string) error {
	cause := "no other date in the column settles it"
	if c.shown != 0 {
		cause = "the column has dates of both kinds"
	}
	return fault.Invalid.Errorf("%.60q could have the day or the month first, and %s: write it as year-month-day", cell, cause)
}

// unixTime reads seconds or milliseconds since 1970, for dates from 2001 on.
func unixTime(cell string) (time.Time, bool) {
	if len(cell) != 10 && len(cell) != 13 || cell[0] == '0' {
		return time.Time{}, false
	}
	n, err := strconv.ParseUint(cell, 10, 63)
	if len(cell) == 10 {
		n *= 1000
	}
	return time.UnixMilli(int64(n)).UTC(), err == nil
}

// absent reports whether a cell is empty, or is a database's way of saying so.
func absent(cell string) bool { return cell == "" || cell == `\N` || strings.EqualFold(cell, "null") }
