// Package screen owns the judging of destinations: threat feeds, Google's
// lists, other shorteners, and the opt-in checks that contact a host.
package screen

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hop/internal/fault"
)

const (
	// patience is how long a create waits for other people's servers.
	patience = 5 * time.Second
	// startPatience is how long a start waits for feeds to download.
	startPatience = 10 * time.Second
)

// Config says what destinations are screened against.
type Config struct {
	Feeds        []string      // files or URLs
	Refresh      time.Duration // between downloads
	WebRisk      Google
	SafeBrowsing Google
	Probe        Probe
}

// Verdict is the result of screening one URL. The zero value is a pass.
type Verdict struct {
	Err        error // why the URL is refused: a fault.Invalid
	Google     bool  // the refusal is Google's, and holds only until it is asked again
	Unscreened bool  // not refused, but something that should have answered did not
}

// Screener judges URLs that are in the exact form of package destination. It
// is safe for concurrent use. The methods that make no call accept a nil one,
// which knows only the other shorteners.
type Screener struct {
	feeds    []*feed
	refresh  time.Duration
	advisers []adviser
	probe    Probe
	metrics  *metrics
	doubted  atomic.Int64 // Unix time
}

type metrics struct {
	entries, checked *prometheus.GaugeVec
	failures         *prometheus.CounterVec
}

// New loads the feeds. A file that cannot be read is an error. A download
// that fails is not, since links must go on working: until Run gets a copy,
// every verdict is Unscreened.
func New(ctx context.Context, c Config, reg prometheus.Registerer) (*Screener, error) {
	with := promauto.With(reg)
	s := &Screener{refresh: c.Refresh, probe: c.Probe, metrics: &metrics{
		entries:  with.NewGaugeVec(prometheus.GaugeOpts{Name: "hop_blocklist_entries", Help: "Entries in the copy of a blocklist in use."}, []string{"blocklist"}),
		checked:  with.NewGaugeVec(prometheus.GaugeOpts{Name: "hop_blocklist_checked_timestamp_seconds", Help: "When a blocklist was last found up to date."}, []string{"blocklist"}),
		failures: with.NewCounterVec(prometheus.CounterOpts{Name: "hop_screening_failures_total", Help: "Checks that a screening service left unanswered."}, []string{"service"}),
	}}
	if c.WebRisk.Key != "" {
		s.advisers = append(s.advisers, newWebRisk(c.WebRisk))
	}
	if c.SafeBrowsing.Key != "" {
		s.advisers = append(s.advisers, newSafeBrowsing(c.SafeBrowsing))
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for _, source := range c.Feeds {
		f := newFeed(source, s.metrics)
		s.feeds = append(s.feeds, f)
		if err := f.refresh(ctx); err != nil && !f.remote {
			return nil, fmt.Errorf("cannot read the blocklist %s: %w", source, err)
		} else if err != nil {
			slog.Warn("cannot download a blocklist; new links get the notice page until it arrives", "blocklist", f.name, "error", err)
		}
	}
	return s, nil
}

// Run keeps the feeds fresh until ctx ends.
func (s *Screener) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, f := range s.feeds {
		all.Go(func() { f.follow(ctx, s.refresh) })
	}
	all.Wait()
}

// Edition identifies what the feeds hold now. It is 0 if they hold nothing.
func (s *Screener) Edition() (edition uint64) {
	for _, f := range s.feeds {
		if l := f.copy.Load(); l != nil {
			edition += l.digest
		}
	}
	return edition
}

// AsksGoogle reports whether either of Google's services is configured.
func (s *Screener) AsksGoogle() bool { return len(s.advisers) > 0 }

// Listed refuses a URL that a feed lists. It makes no call and, for an
// ordinary URL, no allocation.
func (s *Screener) Listed(url string) error { return s.listed(splitHost(url)) }

func (s *Screener) listed(host, rest string) error {
	if s == nil {
		return nil
	}
	for _, f := range s.feeds {
		if l := f.copy.Load(); l != nil && l.lists(host, rest) {
			return f.refusal()
		}
	}
	return nil
}

// Offline reports whether Check would add nothing to Refuses.
func (s *Screener) Offline() bool { return s == nil || !s.calls() && !s.missingFeed() }

func (s *Screener) calls() bool { return s.AsksGoogle() || s.probe.on() }

// Refuses says all that can be said against a new destination without a call.
func (s *Screener) Refuses(url string) error { return s.refuses(splitHost(url)) }

// RefusesHost is Refuses for the URL's host as a whole, whatever pages of it are listed.
func (s *Screener) RefusesHost(url string) error {
	host, _ := splitHost(url)
	return s.refuses(host, noPage)
}

func (s *Screener) refuses(host, rest string) error {
	if isShortener(host) {
		return fault.Invalid.Errorf("%s is a link shortener, which hides the real destination; use the address that it leads to", host)
	}
	return s.listed(host, rest)
}

// Check judges new destinations in every way that is configured, waiting a few
// seconds at most. Where a redirect is followed, allowed must accept its target.
func (s *Screener) Check(ctx context.Context, urls []string, allowed func(url string) error) []Verdict {
	verdicts := make([]Verdict, len(urls))
	for i, url := range urls {
		verdicts[i].Err = s.Refuses(url)
	}
	s.markMissingFeeds(verdicts)
	if s.calls() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		s.askGoogle(ctx, urls, verdicts)
		s.visit(ctx, urls, verdicts, allowed)
	}
	return s.noteDoubts(verdicts)
}

// Recheck judges saved destinations against the feeds and Google, taking as
// long as Google's quota requires. Only with visit set does it probe them too.
func (s *Screener) Recheck(ctx context.Context, urls []string, visit bool) []Verdict {
	verdicts := make([]Verdict, len(urls))
	for i, url := range urls {
		verdicts[i].Err = s.Listed(url)
	}
	s.markMissingFeeds(verdicts)
	s.askGoogle(ctx, urls, verdicts)
	if visit {
		s.visit(ctx, urls, verdicts, anywhere)
	}
	return s.noteDoubts(verdicts)
}

func (s *Screener) noteDoubts(verdicts []Verdict) []Verdict {
	if slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.Unscreened || v.Google }) {
		s.doubted.Store(time.Now().Unix())
	}
	return verdicts
}

// DoubtedWithin reports whether it has lately given a verdict that must be looked at again.
func (s *Screener) DoubtedWithin(d time.Duration) bool {
	return time.Since(time.Unix(s.doubted.Load(), 0)) < d
}

// CanDoubt reports whether it depends on other servers, and so can give such verdicts.
func (s *Screener) CanDoubt() bool {
	return s.calls() || slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.remote })
}

func anywhere(string) error { return nil }

func (s *Screener) missingFeed() bool {
	return slices.ContainsFunc(s.feeds, func(f *feed) bool { return f.copy.Load() == nil })
}

func (s *Screener) markMissingFeeds(verdicts []Verdict) {
	if s.missingFeed() {
		for i := range verdicts {
			verdicts[i].Unscreened = verdicts[i].Err == nil
		}
	}
}

// askGoogle asks about the URLs that are not refused yet.
func (s *Screener) askGoogle(ctx context.Context, urls []string, verdicts []Verdict) {
	for _, a := range s.advisers {
		var open []string
		var places []*Verdict
		for i := range urls {
			if verdicts[i].Err == nil {
				open, places = append(open, urls[i]), append(places, &verdicts[i])
			}
		}
		answers, err := a.ask(ctx, open)
		if err != nil {
			s.metrics.failures.WithLabelValues(a.String()).Inc()
			slog.Warn("a screening service did not answer", "service", a.String(), "error", err)
		}
		for i, answer := range answers {
			if answer.threat != "" {
				// Google's terms ask for the doubt and the credit.
				*places[i] = Verdict{Google: true, Err: fault.Invalid.Errorf("the destination may be %s (advisory provided by %s)", answer.threat, a)}
			} else if !answer.known {
				places[i].Unscreened = true
			}
		}
	}
}
