package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"time"

	"hop/internal/testserver"
)

var earlierHop = flag.String("earlier", "", "the `binary` that the guards scenario takes as its baseline, in place of this one with nothing set up")

func init() {
	register("guards", "redirects with accounts, domains, a blocklist and a throttled guesser, beside none of them", guardedRedirects)
	register("blocklist", "two-million-link campaigns with a million-entry blocklist, beside none", screenedCampaigns)
	register("revoke", "how long a revoked key goes on working on another node", revocation)
}

// blocklist writes a feed of hosts and pages that lists none of the benchmark's
// destinations, and ends with the given lines.
func (r *Run) blocklist(entries int, lines string) []string {
	var feed bytes.Buffer
	for i := range entries {
		if i%4 == 0 {
			fmt.Fprintf(&feed, "secure-login-%d.example\n", i)
		} else {
			fmt.Fprintf(&feed, "https://pages%d.example.net/account/verify/%x.php?id=%d\n", i/2, i*7919, i)
		}
	}
	feed.WriteString(lines)
	return []string{"--blocklist", r.File("feed.txt", feed.Bytes())}
}

// status is that of a GET with the headers, given as name, value, name, value…
func (r *Run) status(url string, headers ...string) int {
	request, err := http.NewRequestWithContext(r.Ctx, http.MethodGet, url, nil)
	r.Must(err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	r.Must(err)
	r.Must(reply.Body.Close())
	return reply.StatusCode
}

func guardedRedirects(r *Run) {
	this, baseline := *hopPath, "no guards"
	var plain *Hop
	if *earlierHop == "" {
		plain = r.StartHop(ServerCore, "--guesses-per-agent", "0", "--guesses-per-address", "0")
	} else {
		defer func() { *hopPath = this }()
		*hopPath, baseline = *earlierHop, "the earlier binary"
		plain = r.StartHop(ServerCore)
		*hopPath = this
	}
	guarded := r.StartHop(ServerCore, r.blocklist(r.Size(1_000_000), "")...)
	guarded.CLI("account", "create", "doubtful", "--unvetted")
	guarded.CLI("account", "create", "stopped")
	guarded.CLI("account", "suspend", "stopped")
	guarded.CLI("domain", "add", "go.doubtful.example", "--account", "doubtful")

	measure := func(hop *Hop, prepare func()) func() Load {
		links := hop.Shorten(r.Size(100_000), nil)
		hop.Verify(links)
		taps := r.Taps(links)
		warming := taps
		warming.Once = true
		hop.TapAndCount(warming, r.Seconds(3))
		return func() Load {
			prepare()
			return hop.TapAndCount(taps, r.Seconds(2))
		}
	}
	// While anyone is throttled, every visitor is looked up among the guessers.
	guessers := 0
	throttle := func() {
		guessers++
		for i := 0; r.status(fmt.Sprintf("http://%s/Zz%05d", guarded.Addr, i), "X-Forwarded-For", fmt.Sprintf("2001:db8:%x::1", guessers)) != http.StatusTooManyRequests; i++ {
			if i > 30 {
				r.Fatalf("the guesser is not throttled")
			}
		}
	}
	loads := Alternate(measure(plain, func() {}), measure(guarded, throttle))
	for i := range loads[0] {
		r.Logf("µs of CPU a redirect: %s %.2f, guarded %.2f", baseline, loads[0][i].Micros(), loads[1][i].Micros())
	}
	r.Report(Figure{"redirects a CPU-second", MedianOf(loads[1], Load.PerCPUSecond), baseline, MedianOf(loads[0], Load.PerCPUSecond), RatioAtLeast(0.95)})
}

func screenedCampaigns(r *Run) {
	rows, entries := r.Size(2_000_000), r.Size(1_000_000)
	template, own := r.Customers(rows, false), r.Customers(rows, true)
	elsewhere, onOurHost := r.blocklist(entries, ""), r.blocklist(entries, "https://shop.example.com/uploads/login.html")
	// The worst case: every row has to be put together and read to its end.
	onOurPage := r.blocklist(entries, customerURL(rows))
	campaign := func(file Customers, flags ...string) func() float64 {
		return func() float64 {
			hop := r.StartHop(AnyCore, flags...)
			if flags != nil && int(hop.Metrics()("hop_blocklist_entries")) < entries {
				r.Fatalf("the blocklist was not loaded whole")
			}
			seconds, _ := hop.Campaign("diwali", file)
			hop.Stop()
			r.Must(os.RemoveAll(hop.Dir))
			return seconds
		}
	}
	took := Alternate(campaign(template), campaign(template, elsewhere...), campaign(template, onOurHost...), campaign(own), campaign(own, onOurHost...), campaign(template, onOurPage...))
	r.Report(Figure{"seconds, template", Median(took[1]), "no blocklist", Median(took[0]), RatioAtMost(1.5)})
	r.Report(Figure{"seconds, template on a host with a listed page", Median(took[2]), "no blocklist", Median(took[0]), RatioAtMost(1.5)})
	r.Report(Figure{"seconds, a URL in each row, on such a host", Median(took[4]), "no blocklist", Median(took[3]), RatioAtMost(1.5)})
	r.Report(Figure{"seconds, template whose page is listed with another query", Median(took[5]), "no blocklist", Median(took[0]), RatioAtMost(1.5)})

	var with, without *Hop
	bare, loading := Timed(func() { without = r.StartHop(AnyCore) }), Timed(func() { with = r.StartHop(AnyCore, elsewhere...) })
	_, peak := with.Memory()
	_, barePeak := without.Memory()
	r.Report(Figure{Name: "seconds to start", Value: loading, Against: "no blocklist", Baseline: bare})
	r.Report(Figure{Name: "peak MB at start", Value: peak, Against: "no blocklist", Baseline: barePeak})
}

func revocation(r *Run) {
	store := testserver.StartPostgres(r).URL
	here, there := r.StartHop(AnyCore, "--store", store), r.StartHop(AnyCore, "--store", store)
	var longest float64
	for range r.Size(20) {
		var key struct{ ID, Key string }
		here.Call(http.MethodPost, "/accounts/operator/keys", map[string]string{"role": "reader"}, &key)
		until := func(works bool) {
			for deadline := time.Now().Add(10 * time.Second); (r.status(there.Admin+"/api/v1/me", "Authorization", "Bearer "+key.Key) == http.StatusOK) != works; {
				if time.Sleep(2 * time.Millisecond); time.Now().After(deadline) {
					r.Fatalf("the other node never heard of the change")
				}
			}
		}
		until(true)
		time.Sleep(rand.N(200 * time.Millisecond)) // or each revocation would fall just after a poll
		here.Call(http.MethodDelete, "/accounts/operator/keys/"+key.ID, nil, nil)
		longest = max(longest, Timed(func() { until(false) }))
	}
	r.Report(Figure{Name: "longest, ms", Value: 1000 * longest, Target: AtMost(1000)})
}
