package main

import (
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
)

// cacheLimitMB is the default of --cache-size.
const cacheLimitMB = 128 << 20 / 1e6

func init() {
	register("campaign-large", "twenty million personal links beside two million", campaignLarge)
	register("campaign-traffic", "redirects and creates while campaigns are being made", campaignTraffic)
}

func campaignLarge(r *Run) {
	n := r.Size(2_000_000)
	costs := Alternate(r.freshCampaign(r.Customers(n, false)), r.freshCampaign(r.Customers(10*n, false)))
	small, large := costs[0], costs[1]
	r.Report(Figure{"seconds for ten times the rows", MedianOf(large, campaignCost.time), "two million", MedianOf(small, campaignCost.time), RatioAtMost(12)})
	r.Report(Figure{Name: "MB added to the peak", Value: MedianOf(large, campaignCost.peak) - MedianOf(small, campaignCost.peak), Target: AtMost(cacheLimitMB)})
}

// campaignTraffic makes one campaign after another for as long as wrk runs. The
// clients are few, so that their wait is for hop and not for each other.
func campaignTraffic(r *Run) {
	file, d := r.Customers(r.Size(2_000_000), false), r.Seconds(5)
	hop := r.StartHop(AnyCore)
	taps := r.Taps(hop.Shorten(r.Size(10_000), nil))
	taps.Clients = 8
	made := 0
	during := func(measure func() Load) func() Load {
		return func() Load {
			var campaigns sync.WaitGroup
			var enough atomic.Bool
			defer campaigns.Wait()
			defer enough.Store(true)
			campaigns.Go(func() {
				for ; !enough.Load(); made++ {
					out := filepath.Join(r.Dir(), "send.csv")
					hop.CLI(append([]string{"campaign", "create", "sale" + strconv.Itoa(made), file.Path, "-o", out}, file.Flags...)...)
				}
			})
			return measure()
		}
	}
	loads := Alternate(
		during(func() Load { return hop.Tap(taps, d) }),
		during(func() Load { return hop.Create(4, d) }))
	r.Logf("%d campaigns were made meanwhile", made)
	r.Report(Figure{Name: "p99 of redirects, ms", Value: MedianOf(loads[0], Load.Tail), Target: AtMost(50)})
	r.Report(Figure{Name: "p99 of single creates, ms", Value: MedianOf(loads[1], Load.Tail), Target: AtMost(50)})
}
