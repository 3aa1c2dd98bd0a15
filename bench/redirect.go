package main

func init() {
	register("redirect", "counted redirects over 100,000 links on one core, beside nginx and bare fasthttp", func(r *Run) {
		hop := r.StartHop(ServerCore)
		r.BesideNginx(hop, hop.Shorten(r.Size(100_000), nil), 0.8)
	})
}

// BesideNginx reports the cost of counted redirects to warm links, and wants
// at least the given multiple of nginx's redirects for each CPU-second.
func (r *Run) BesideNginx(hop *Hop, links []Link, target float64) {
	nginx, floor := r.StartNginx(links), r.StartFloor()
	hop.Verify(links)
	nginx.Verify(links)
	taps, d := r.Taps(links), r.Seconds(5)

	loads := Alternate(
		hop.Warmed(r.name, links, d),
		func() Load { return nginx.Tap(taps, d) },
		func() Load { return floor.Tap(taps, d) },
	)
	for i := range loads[0] {
		r.Logf("µs of CPU a redirect: hop %.2f, nginx %.2f, fasthttp %.2f", loads[0][i].Micros(), loads[1][i].Micros(), loads[2][i].Micros())
	}
	report := func(name string, figure func(Load) float64, against string, baseline []Load, target Target) {
		r.Report(Figure{name, MedianOf(loads[0], figure), against, MedianOf(baseline, figure), target})
	}
	report("redirects a CPU-second", Load.PerCPUSecond, "nginx", loads[1], RatioAtLeast(target))
	report("µs of CPU a redirect", Load.Micros, "nginx", loads[1], Target{})
	report("µs of CPU a redirect", Load.Micros, "bare fasthttp", loads[2], Target{})
	report("redirects a second", Load.Rate, "nginx", loads[1], Target{})
	report("p99, ms", Load.Tail, "nginx", loads[1], AtMost(10))
}
