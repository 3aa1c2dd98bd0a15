package cli

import (
	"strings"
	"testing"
	"time"
)

func TestWhenReadsWhatPeopleType(t *testing.T) {
	for text, want := range map[string]when{
		"30d": {days: 30}, "2 Weeks": {days: 14}, "in 3 months": {days: 90}, "1y": {days: 365},
		"6m": {span: 6 * time.Minute}, "5ms": {span: 5 * time.Millisecond}, "2 hours": {span: 2 * time.Hour}, "1h30m": {span: 90 * time.Minute},
		"tomorrow": {wholeDay: true}, "tomorrow 09:00": {},
	} {
		var got when
		if err := got.read(text, time.UTC); err != nil || !got.at.After(time.Now().Add(-time.Minute)) {
			t.Errorf("%q is %v: %v", text, got.at, err)
		}
		if got.at, want.given = (time.Time{}), true; got != want {
			t.Errorf("%q is %+v, not %+v", text, got, want)
		}
	}
	for _, text := range []string{"", "30", "0d", "-1h", "3 fortnights", "01/02/2999", "tomorrow morning"} {
		if new(when).read(text, time.UTC) == nil {
			t.Errorf("%q is taken for a time", text)
		}
	}
}

func FuzzOnlyNeverMeansNoExpiry(f *testing.F) {
	for _, seed := range []string{"never", "99999 years", "0001-01-01", "today 23:59", "2030-01-31T19:00+05:30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var w when
		if w.read(text, time.UTC) != nil {
			return
		}
		e := w.expiry()
		if endless := e.ExpiresAt == nil && e.TTLDays == nil; endless != (strings.ToLower(strings.TrimSpace(text)) == "never") {
			t.Fatalf("%q gives %+v", text, e)
		}
	})
}
