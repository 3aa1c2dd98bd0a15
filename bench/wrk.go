package main

import (
	"bytes"
	"embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"hop/internal/testserver"
)

//go:embed *.lua
var scripts embed.FS

// connections is how many clients wrk plays.
const connections = 64

// Load is what a spell of requests showed.
type Load struct {
	Requests float64
	Seconds  float64
	P99      float64 // milliseconds
	CPU      float64 // the server's seconds
}

// Rate is the requests a second.
func (l Load) Rate() float64 { return l.Requests / l.Seconds }

// PerCPUSecond is the requests for each second of the server's CPU.
func (l Load) PerCPUSecond() float64 { return l.Requests / l.CPU }

// Micros is the server's microseconds of CPU for each request.
func (l Load) Micros() float64 { return 1e6 * l.CPU / l.Requests }

// Tail is P99, for use with MedianOf.
func (l Load) Tail() float64 { return l.P99 }

// Wrk sends the requests of one of this folder's Lua scripts from the load's
// core. An error status, a lost connection or a timeout fails the scenario.
func (p *Process) Wrk(url, script string, clients int, d time.Duration, args ...string) Load {
	r := p.run
	requests, err := scripts.ReadFile(script)
	r.Must(err)
	summary, err := scripts.ReadFile("summary.lua")
	r.Must(err)
	cmd := r.Command(LoadCore, append([]string{
		testserver.Program(r, "wrk"), "-t1", "-c", strconv.Itoa(clients), "-d", fmt.Sprintf("%.0fs", d.Seconds()),
		"--timeout", "30s", "-s", r.File(script, append(requests, summary...)), url, "--",
	}, args...)...)

	before := p.CPU()
	out := r.Output(cmd)
	load := Load{CPU: p.CPU() - before}

	var failed, refused float64
	_, line, _ := bytes.Cut(out, []byte("summary:"))
	_, err = fmt.Sscan(string(line), &load.Requests, &load.Seconds, &load.P99, &failed, &refused)
	if slices.Contains(args, Guessing) {
		const lucky = 10 // nginx ignores case, so a guess is now and then right
		refused = max(0, load.Requests-refused-lucky)
	}
	if err != nil || failed+refused > 0 || load.Requests == 0 {
		r.Fatalf("requests to %s failed:\n%s", url, out)
	}
	return load
}

// Taps is a list of links for phones to tap.
type Taps struct {
	file    string
	Clients int  // how many phones tap at a time
	Once    bool // take the links in one shuffled order, so that none repeats before the rest were tapped
	Skip    int  // with Once, how far into that order to start
	TLS     bool
	Manner  string // Closing, Guessing, or empty for phones behind a proxy that keeps its connections
}

// Manners of tapping.
const (
	Closing  = "closing"  // a new connection for each tap
	Guessing = "guessing" // random codes in place of the links
)

// Taps prepares links to be tapped. They are shuffled, since taking them in the
// order they were sent is what a scanner does.
func (r *Run) Taps(links []Link) Taps {
	var paths bytes.Buffer
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(links)) {
		paths.WriteString("/" + links[i].Code + "\n")
	}
	return Taps{file: r.File("paths", paths.Bytes()), Clients: connections}
}

// Tap has phones at varied addresses tap links for d.
func (p *Process) Tap(taps Taps, d time.Duration) Load {
	seed := strconv.Itoa(rand.IntN(1 << 30))
	scheme := "http://"
	if taps.TLS {
		scheme = "https://"
	}
	return p.Wrk(scheme+p.Addr, "tap.lua", taps.Clients, d, taps.file, strconv.FormatBool(taps.Once), seed, strconv.Itoa(taps.Skip), taps.Manner)
}

// TapAndCount is Tap, with the CPU that hop takes to finish counting included.
// It fails the scenario unless every tap was counted.
func (h *Hop) TapAndCount(taps Taps, d time.Duration) Load {
	before, cpu := h.Settle(), h.CPU()
	load := h.Tap(taps, d)
	after := h.Settle()
	load.CPU = h.CPU() - cpu

	if taps.Manner == Guessing {
		return load
	}
	grown := func(name string) float64 { return after(name) - before(name) }
	accepted, counted, dropped := grown("hop_clicks_accepted_total"), grown("hop_clicks_counted_total"), grown("hop_clicks_dropped_total")
	// wrk leaves out the one request that each client has in flight at the end.
	if dropped > 0 || counted != accepted || counted < load.Requests || counted > load.Requests+float64(taps.Clients) {
		h.run.Fatalf("%.0f redirects, but %.0f clicks accepted, %.0f counted and %.0f dropped", load.Requests, accepted, counted, dropped)
	}
	return load
}

// Warmed taps every link, and returns a measurement of counted taps on them
// that lasts d. Its profile takes the name.
func (h *Hop) Warmed(name string, links []Link, d time.Duration) func() Load {
	taps := h.run.Taps(links)
	warming := taps
	warming.Once = true
	// A first tap reads the store, so the spell grows until it holds a whole pass.
	for spell := time.Second; h.TapAndCount(warming, spell).Requests < float64(len(links)); {
		spell += time.Second
	}
	return func() Load {
		defer h.Profile(name, d)()
		return h.TapAndCount(taps, d)
	}
}

// Settle waits until no click is pending, and returns the metrics as they then were.
func (h *Hop) Settle() (metric func(string) float64) {
	h.await(func() error {
		time.Sleep(200 * time.Millisecond) // each look costs hop some of the CPU being measured
		metric = h.Metrics()
		if pending := metric("hop_clicks_pending"); pending > 0 {
			return fmt.Errorf("%.0f clicks are pending", pending)
		}
		return nil
	})
	return metric
}

// Create has clients create one link after another for d.
func (h *Hop) Create(clients int, d time.Duration) Load {
	return h.Wrk(h.Admin, "create.lua", clients, d, adminKey, Destination(0))
}
