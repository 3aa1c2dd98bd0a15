package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// soak is everyday work on one node, for as long as a test likes.
type soak struct {
	*node
	codes  [4096]atomic.Pointer[string] // of recent links, replaced at random
	served atomic.Int64
}

func (s *soak) any(random *rand.Rand) string { return *s.codes[random.IntN(len(s.codes))].Load() }

func (s *soak) keep(random *rand.Rand, code string) { s.codes[random.IntN(len(s.codes))].Store(&code) }

// call reports an error unless the API succeeds, or the link is gone.
func (s *soak) call(method, path string, body any) *response {
	r, err := s.tryAPI(method, path, body)
	if err != nil || r.status >= 300 && r.status != 404 {
		s.t.Errorf("%s %s: %v %+v", method, path, err, r)
		return nil
	}
	return r
}

func (s *soak) visit(random *rand.Rand) {
	code := s.any(random)
	if random.IntN(20) == 0 {
		code = fmt.Sprintf("%07d", random.IntN(1e7))
	}
	r, err := s.try("GET", s.public+"/"+code, nil,
		"X-Forwarded-For", fmt.Sprintf("49.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256)),
		"User-Agent", strings.Replace(phone, "131.0.0", fmt.Sprint("131.0.", random.IntN(1e5)), 1),
		"Referer", fmt.Sprintf("https://site%d.example/", random.IntN(1e5)))
	if err != nil || !slices.Contains([]int{302, 404, 410}, r.status) {
		s.t.Errorf("%s: %v %+v", code, err, r)
	} else if r.status == 302 {
		s.served.Add(1)
	}
}

func (s *soak) manage(random *rand.Rand) {
	fields := object{"url": fmt.Sprint("https://example.com/", random.Uint64()), "private": random.IntN(5) == 0}
	if r := s.call("POST", "/links", fields); r != nil {
		s.keep(random, r.text("code"))
	}
	switch path := "/links/" + s.any(random); random.IntN(12) {
	case 0:
		s.call("PATCH", path, object{"title": "edited", "blocked": random.IntN(2) == 0})
	case 1:
		s.call("DELETE", path, nil)
	case 2:
		s.call("GET", path+"/stats", nil)
	case 3:
		s.call("GET", "/links?q=edited", nil)
	case 4:
		s.call("GET", "/stats", nil)
	}
	time.Sleep(20 * time.Millisecond)
}

func (s *soak) sendCampaign(random *rand.Rand) {
	cmd := s.command("campaign", "create", fmt.Sprint("soak-", random.Uint64()), "-", "--url", "https://example.com/?c={id}")
	cmd.Stdin = strings.NewReader("id\n" + strings.Repeat("7\n", 500))
	out, err := cmd.Output()
	if err != nil {
		s.t.Errorf("campaign create: %v", err)
		return
	}
	for _, row := range strings.Fields(string(out))[1:] {
		s.keep(random, row[strings.LastIndexByte(row, '/')+1:])
	}
	time.Sleep(2 * time.Second)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestFaultSoak(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		s := &soak{node: serve(t, "--store", store, "--cache-size", "4MiB")}
		first := s.create(object{"url": "example.com"})
		for i := range s.codes {
			s.codes[i].Store(&first)
		}
		var done atomic.Bool
		var users sync.WaitGroup
		for i, work := range []func(*rand.Rand){s.visit, s.visit, s.visit, s.manage, s.manage, s.sendCampaign} {
			users.Go(func() {
				for random := seeded(i); !done.Load() && !t.Failed(); {
					work(random)
				}
			})
		}
		// The first half fills the caches and the counter's memory of sweeps. The last quarter is held to the one before it.
		const samples = 40
		allowances := map[string]float64{"go_goroutines": 10, "process_open_fds": 10}
		if *long { // a short run sees too few collections to tell
			allowances["go_memstats_next_gc_bytes"] = 8 << 20
		}
		series := map[string][]float64{}
		for range samples {
			time.Sleep(form(6*time.Second, 20*time.Minute) / samples)
			for name := range allowances {
				series[name] = append(series[name], s.metric(name))
			}
		}
		done.Store(true)
		users.Wait()
		for name, values := range series {
			before, after := median(values[samples/2:samples*3/4]), median(values[samples*3/4:])
			if t.Logf("%s: %.0f", name, values); after > before+allowances[name] {
				t.Errorf("%s grew from %.0f to %.0f", name, before, after)
			}
		}
		becomes(t, float64(s.served.Load()), func() float64 {
			stats := s.api("GET", "/stats", nil).is(200)
			return stats.get("clicks").(float64) + stats.get("bots").(float64) + s.metric("hop_clicks_dropped_total")
		})
		t.Logf("%d redirects, %.0f dropped", s.served.Load(), s.metric("hop_clicks_dropped_total"))
	})
}
