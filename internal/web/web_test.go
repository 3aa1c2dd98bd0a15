package web

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"pgregory.net/rapid"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/report"
)

func TestSealedSessions(t *testing.T) {
	seal := func(secret string) Sessions {
		sessions, err := SealedSessions(secret)
		if err != nil {
			t.Fatal(err)
		}
		return sessions
	}
	start := func(s Session) string {
		token, err := seal("ours").Start(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	want := account.HashKey("key")
	token := start(keySession(want))
	if got, err := seal("ours").Find(t.Context(), token); err != nil || account.KeyHash(got.Key) != want {
		t.Fatalf("another node found %v, %v", got, err)
	}
	for name, try := range map[string][2]string{
		"another secret": {"theirs", token}, "cut short": {"ours", token[:len(token)-2]}, "empty": {"ours", ""},
		"expired": {"ours", start(Session{Expires: time.Now()})},
	} {
		if _, err := seal(try[0]).Find(t.Context(), try[1]); !fault.Is(err, fault.Unauthorized) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// A browser's own way of reading addresses is the oracle.
func FuzzOwnPath(f *testing.F) {
	for _, seed := range []string{"/links?q=a", "//example.com", `/\example.com`, "/\t/example.com", `/#/../\example.com`, "/a/..//example.com", "https://example.com", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		reply := httptest.NewRecorder()
		_ = (&visit{w: reply, r: httptest.NewRequest(http.MethodPost, "/signin", nil)}).redirect(ownPath(address))
		to, err := whatwg.ParseRef("https://hop.example/signin", reply.Header().Get("Location"))
		if err != nil || to.Host() != "hop.example" {
			t.Fatalf("%q leads to %v, %v", address, to, err)
		}
	})
}

func TestChartsKeepEveryClickInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone, err := time.LoadLocation(rapid.SampledFrom([]string{"UTC", "Asia/Kathmandu", "Europe/London", "America/Santiago"}).Draw(t, "zone"))
		if err != nil {
			t.Fatal(err)
		}
		r := &report.Report{Interval: rapid.SampledFrom([]report.Interval{report.Minute, report.Hour, report.Day}).Draw(t, "interval")}
		size := rapid.IntRange(1, 3000).Draw(t, "points")
		first := shift(time.Now().In(zone), r.Interval, -size+1-rapid.IntRange(0, 5000).Draw(t, "silence"))
		clicks := rapid.Int64Range(0, 1e9).Draw(t, "clicks")
		for i := range size {
			r.Series = append(r.Series, report.Point{Start: shift(first, r.Interval, i), Clicks: clicks})
		}
		if rapid.Bool().Draw(t, "has a period") {
			r.From = shift(first, r.Interval, -rapid.IntRange(0, 5000).Draw(t, "lead"))
		}
		points, _ := merge(pad(r, time.Now()))
		var sum, most int64
		for i, p := range points {
			if sum, most = sum+p.Clicks, max(most, p.Clicks); i > 0 && !p.Start.After(points[i-1].Start) {
				t.Fatalf("point %d is out of order", i)
			}
		}
		if sum != clicks*int64(size) || len(points) < 2 || len(points) > mostPoints || roundStep(most)*gridSteps < most {
			t.Fatalf("%d points hold %d of %d clicks, on a scale to %d", len(points), sum, clicks*int64(size), roundStep(most)*gridSteps)
		}
		if ticks := len(drawChart(r, zone).Ticks); ticks > mostTicks+1 {
			t.Fatalf("%d labels", ticks)
		}
	})
}
