package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

func init() {
	register("rules", "counted redirects of links with rules, beside plain ones there and on a server with no options in use", measureRules)
	register("webhooks", "counted redirects while a click webhook's receiver hangs, and the events a second once it answers", measureWebhooks)
}

// typicalRules make a quarter of the phones match at once, and the rest pass
// every kind of condition on their way to a split.
var typicalRules = []map[string]any{
	{"os": []string{"ios"}, "device": []string{"phone"}, "url": "https://apps.example.com/shop"},
	{"country": []string{"DE", "AT"}, "url": "https://shop.example.com/de"},
	{"language": []string{"hi", "ta"}, "url": "https://shop.example.com/local"},
	{"hours": "03:00-03:01", "tz": "Asia/Kolkata", "url": "https://shop.example.com/closed"},
	{"split": []map[string]any{{"url": "https://shop.example.com/a", "weight": 70}, {"url": "https://shop.example.com/b", "weight": 30}}},
}

func measureRules(r *Run) {
	n, d := r.Size(100_000), r.Seconds(3)
	flags := []string{"--country-header", "CF-IPCountry", "--cache-size", "512MiB"}
	bare, mixed := r.StartHop(ServerCore, flags...), r.StartHop(ServerCore, flags...)
	loads := Alternate(
		bare.Warmed("bare", bare.Shorten(n, nil), d),
		mixed.Warmed("plain", mixed.Shorten(n, nil), d),
		mixed.Warmed("rules", mixed.Shorten(n, map[string]any{"rules": typicalRules}), d),
	)
	figure := func(i int) float64 { return MedianOf(loads[i], Load.PerCPUSecond) }
	r.Report(Figure{"plain redirects a CPU-second", figure(1), "no options in use", figure(0), RatioAtLeast(0.95)})
	r.Report(Figure{"redirects a CPU-second, five rules", figure(2), "plain links", figure(1), RatioAtLeast(0.8)})
}

func measureWebhooks(r *Run) {
	answering := make(chan struct{})
	var events atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		select {
		case <-answering:
			events.Add(int64(bytes.Count(body, []byte(`"link.clicked"`))))
		case <-req.Context().Done():
		}
	}))
	r.Cleanup(receiver.Close)

	n, d := r.Size(100_000), r.Seconds(3)
	bare, hooked := r.StartHop(ServerCore), r.StartHop(ServerCore, "--allow-private-webhooks")
	without, with := bare.Warmed("bare", bare.Shorten(n, nil), d), hooked.Warmed("hooked", hooked.Shorten(n, nil), d)
	before := hooked.Settle()("hop_clicks_counted_total")
	hooked.Call(http.MethodPost, "/webhooks", map[string]any{"url": receiver.URL, "events": []string{"clicks"}}, nil)
	loads := Alternate(without, with)
	r.Report(Figure{"redirects a CPU-second, receiver hanging", MedianOf(loads[1], Load.PerCPUSecond), "no webhook", MedianOf(loads[0], Load.PerCPUSecond), RatioAtLeast(0.95)})

	clicks := hooked.Settle()("hop_clicks_counted_total") - before
	seconds := Timed(func() {
		close(answering)
		hooked.await(func() error {
			if got := float64(events.Load()); got < clicks {
				return fmt.Errorf("%.0f of %.0f events arrived", got, clicks)
			}
			return nil
		})
	})
	r.Report(Figure{Name: "events delivered a second", Value: clicks / seconds})
}
