package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hop/internal/link"
)

// when is a moment as people type it: a span from now, a date, a time, or "never".
type when struct {
	given bool
	days  int           // a whole number of days from now, which the server counts itself
	span  time.Duration // or any other time from now
	at    time.Time     // zero for never
	// wholeDay says that at is the start of a date that was given without a time.
	wholeDay bool
}

var span = regexp.MustCompile(`^(\d{1,5}) ?(d|days?|w|weeks?)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *when) UnmarshalText(text []byte) error { return w.read(string(text), time.Local) }

// read takes a date or time that has no offset to be in the zone.
func (w *when) read(text string, zone *time.Location) error {
	typed := strings.ToLower(strings.TrimSpace(text))
	if *w = (when{given: true}); typed == "never" {
		return nil
	}
	if m := span.FindStringSubmatch(typed); m != nil {
		if w.days, _ = strconv.Atoi(m[1]); m[2][0] == 'w' {
			w.days *= 7
		}
		w.at = time.Now().AddDate(0, 0, w.days)
		return nil
	}
	if d, err := time.ParseDuration(typed); err == nil {
		w.span, w.at = d, time.Now().Add(d)
		return nil
	}
	stamp := strings.Replace(strings.ToUpper(typed), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, stamp, zone); err == nil {
			w.at, w.wholeDay = at, layout == time.DateOnly
			return nil
		}
	}
	return fmt.Errorf("%q is not a time: write 30d, 12h, 2030-01-31, '2030-01-31 19:00' or never", text)
}

// expiry is the moment as the end of something. A date lasts through that day.
func (w when) expiry() link.Expiry {
	switch {
	case w.days > 0:
		return link.Expiry{TTLDays: &w.days}
	case w.wholeDay:
		return link.Expiry{ExpiresAt: new(w.at.AddDate(0, 0, 1))}
	case !w.at.IsZero():
		return link.Expiry{ExpiresAt: &w.at}
	}
	return link.Expiry{}
}

// patchExpiry adds the expiry to a patch, if it was given.
func (w when) patchExpiry(p link.Patch) {
	if e := w.expiry(); w.given {
		p["expiresAt"], p["ttlDays"] = e.ExpiresAt, e.TTLDays
	}
}

// localTime is a time as the CLI shows it.
func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }
