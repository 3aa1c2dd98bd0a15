package report

import (
	"testing"
	"time"

	"hop/internal/click/rollup"
	"hop/internal/fault"
)

// FuzzQuery holds that a query is refused by name, or gives whole minutes in order that a reply can carry.
func FuzzQuery(f *testing.F) {
	f.Add("7d", "2030-01-31", "Asia/Kolkata")
	f.Add("2030-01-31 19:00", "2030-01-31T19:00:00 05:30", " 05:30")
	f.Add("-2562047h", "0000-01-01", "../zone")
	f.Add("1900-01-01", "1901-01-01", "Europe/Amsterdam")
	f.Add("9999-12-31T23:00:00Z", "", "+14:00")
	f.Add("", "9999-12-31", "")
	f.Fuzz(func(t *testing.T, from, to, tz string) {
		q, err := Query{From: from, To: to, TZ: tz}.parse(time.Unix(1_900_000_000, 0))
		if err != nil {
			if !fault.Is(err, fault.Invalid) || fault.From(err).Field == "" {
				t.Fatalf("refused with %v", err)
			}
		} else if q.from < 0 || q.from > q.to || q.from%rollup.Minute != 0 || q.to != rollup.Forever && q.to%rollup.Minute != 0 {
			t.Fatalf("from %d to %d", q.from, q.to)
		} else if _, err := q.at(q.from).MarshalJSON(); err != nil {
			t.Fatal(err)
		} else if _, err := q.at(q.to).MarshalJSON(); err != nil && q.to != rollup.Forever {
			t.Fatal(err)
		}
	})
}
