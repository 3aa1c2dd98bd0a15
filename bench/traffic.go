package main

import (
	"bufio"
	"bytes"
	"path"
	"strings"

	"hop/internal/testserver"
)

func init() {
	register("headline", "fully counted redirects over a warm 100,000-link campaign, beside nginx and bare fasthttp", func(r *Run) {
		hop := r.StartHop(ServerCore, "--geoip", r.GeoIP())
		r.BesideNginx(hop, hop.numberedCampaign("night", r.Size(100_000)), 1)
	})
	register("traffic", "new connections, TLS, one viral link and a flood of guesses, each beside nginx", realTraffic)
	register("first-taps", "the first tap on each link of a two-million-link campaign, beside nginx", func(r *Run) {
		hop := r.StartHop(ServerCore, "--geoip", r.GeoIP())
		links := hop.numberedCampaign("night", r.Size(2_000_000))
		nginx, taps := r.StartNginx(links), r.Taps(links)
		hop.Verify(links)
		nginx.Verify(links)
		taps.Once = true
		r.compare("first taps", hop, nginx, func() Taps { taps.Skip += len(links) / (2**rounds + 1); return taps })
	})
}

// compare reports what the same taps cost hop, counting included, and nginx.
func (r *Run) compare(name string, hop *Hop, nginx *Process, taps func() Taps) {
	d := r.Seconds(3)
	loads := Alternate(func() Load {
		defer hop.Profile(strings.ReplaceAll(name, " ", "-"), d)()
		return hop.TapAndCount(taps(), d)
	}, func() Load { return nginx.Tap(taps(), d) })
	r.Report(Figure{name + ", a CPU-second", MedianOf(loads[0], Load.PerCPUSecond), "nginx", MedianOf(loads[1], Load.PerCPUSecond), Target{}})
	r.Report(Figure{name + ", p99 ms", MedianOf(loads[0], Load.Tail), "nginx", MedianOf(loads[1], Load.Tail), Target{}})
}

func realTraffic(r *Run) {
	places := r.GeoIP()
	hop := r.StartHop(ServerCore, "--geoip", places)
	links := hop.numberedCampaign("night", r.Size(100_000))
	viral := hop.Shorten(1, nil)
	nginx := r.StartNginx(append(links, viral...))
	like := func(taps Taps, manner string) func() Taps {
		taps.Manner = manner
		return func() Taps { return taps }
	}
	r.compare("new connections", hop, nginx, like(r.Taps(links), Closing))
	r.compare("one viral link", hop, nginx, like(r.Taps(viral), ""))
	r.compare("unknown codes", hop, nginx, like(r.Taps(links), Guessing))
	hop.Stop()
	nginx.Stop()

	cert, key, _ := testserver.Certificate(r, r.Dir(), "localhost")
	hop = r.StartHop(ServerCore, "--geoip", places, "--tls-cert", cert, "--tls-key", key)
	links = hop.numberedCampaign("night", r.Size(100_000))
	nginx = r.StartNginx(links, cert, key)
	taps := r.Taps(links)
	taps.TLS = true
	r.compare("TLS", hop, nginx, like(taps, ""))
	r.compare("new TLS connections", hop, nginx, like(taps, Closing))
}

// sample returns every nth link of a campaign that was made from Customers.
func (h *Hop) sample(campaign string, nth int) (links []Link) {
	lines := bufio.NewScanner(bytes.NewReader(h.CLI("campaign", "links", campaign)))
	lines.Scan()
	before, _, _ := strings.Cut(lines.Text(), "short_url")
	column := strings.Count(before, ",")
	for i := 0; lines.Scan(); i++ {
		if i%nth == 0 {
			links = append(links, Link{path.Base(strings.Split(lines.Text(), ",")[column]), customerURL(i)})
		}
	}
	return links
}
