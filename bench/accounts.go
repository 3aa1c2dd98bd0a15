package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"time"

	"hop/internal/testserver"
)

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

func guardedRedirects(r *Run) {
	plain := r.StartHop(ServerCore, "--guesses-per-agent", "0", "--guesses-per-address", "0")
	guarded := r.StartHop(ServerCore, r.blocklist(r.Size(1_000_000), "")...)
	guarded.CLI("account", "create", "doubtful", "--unvetted")
	guarded.CLI("account", "create", "stopped")
	guarded.CLI("account", "suspend", "stopped")
	guarded.CLI("domain", "add", "go.doubtful.example", "--account", "doubtful")

	warmed := func(name string, hop *Hop) func() Load {
		links := hop.Shorten(r.Size(100_000), nil)
		hop.Verify(links)
		return hop.Warmed(name, links, r.Seconds(2))
	}
	tapPlain, tapGuarded := warmed("unguarded", plain), warmed("guarded", guarded)
	// While anyone is throttled, every visitor is looked up among the guessers.
	guessers := 0
	loads := Alternate(tapPlain, func() Load {
		guessers++
		for i := range 31 {
			status, _ := r.Ask(http.MethodGet, guarded.URL(fmt.Sprintf("Zz%05d", i)), "X-Forwarded-For", fmt.Sprintf("2001:db8:%x::1", guessers))
			if i == 30 && status != http.StatusTooManyRequests {
				r.Fatalf("the guesser is not throttled")
			}
		}
		return tapGuarded()
	})
	for i := range loads[0] {
		r.Logf("µs of CPU a redirect: no guards %.2f, guarded %.2f", loads[0][i].Micros(), loads[1][i].Micros())
	}
	r.Report(Figure{"redirects a CPU-second", MedianOf(loads[1], Load.PerCPUSecond), "no guards", MedianOf(loads[0], Load.PerCPUSecond), RatioAtLeast(0.95)})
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
			there.await(func() error {
				if status, _ := r.Ask(http.MethodGet, there.Admin+"/api/v1/me", "Authorization", "Bearer "+key.Key); (status == http.StatusOK) != works {
					return fmt.Errorf("the other node answers %d", status)
				}
				return nil
			})
		}
		until(true)
		time.Sleep(rand.N(200 * time.Millisecond)) // or each revocation would fall just after a poll
		here.Call(http.MethodDelete, "/accounts/operator/keys/"+key.ID, nil, nil)
		longest = max(longest, Timed(func() { until(false) }))
	}
	r.Report(Figure{Name: "longest, ms", Value: 1000 * longest, Target: AtMost(1000)})
}
