package screen

import (
	"context"
	"slices"
	"strings"
	"sync"

	"hop/internal/fault"
)

const (
	sampleHosts = 200
	samplePages = 3 // for each host
)

// Sample stands for a campaign's destinations before remote services: a few
// pages of each host, without the queries that usually hold customers' details.
// It is safe for concurrent use.
type Sample struct {
	mu      sync.Mutex
	pages   map[string][]string
	urls    []string
	partial bool // there were more hosts than it holds
}

// Add offers a destination to the sample.
func (s *Sample) Add(url string) {
	host, rest := splitHost(url)
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		url = url[:len(url)-len(rest)+i]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pages, seen := s.pages[host]
	if !seen && len(s.pages) == sampleHosts {
		s.partial = true
	} else if len(pages) < samplePages && !slices.Contains(pages, url) {
		if s.pages == nil {
			s.pages = map[string][]string{}
		}
		url = strings.Clone(url) // callers reuse their buffers
		s.pages[strings.Clone(host)], s.urls = append(pages, url), append(s.urls, url)
	}
}

// judge folds the verdicts on the sample into one.
func (s *Sample) judge(verdicts []Verdict) Verdict {
	all := Verdict{Unscreened: s.partial}
	for i, v := range verdicts {
		if v.Err != nil {
			return Verdict{Google: v.Google, Err: fault.Invalid.Errorf("%s: %s", s.urls[i], fault.From(v.Err).Message)}
		}
		all.Unscreened = all.Unscreened || v.Unscreened
	}
	return all
}

// Batch screens the destinations of one campaign: each against the feeds, and
// a Sample against whatever needs a call. It is safe for concurrent use.
type Batch struct {
	screener *Screener
	sample   Sample
	remote   bool
	missed   bool // a feed had no copy when the batch began
}

// Batch starts a batch.
func (s *Screener) Batch() *Batch {
	missing := make([]Verdict, 1)
	s.markMissingFeeds(missing)
	return &Batch{screener: s, remote: s.AsksGoogle() || s.probe.on(), missed: missing[0].Unscreened}
}

// Check refuses a URL that a feed lists or that is another shortener's. It keeps no reference to url.
func (b *Batch) Check(url string) error {
	err := b.screener.local(splitHost(url))
	if err == nil && b.remote {
		b.sample.Add(url)
	}
	return err
}

// Finish makes the remote checks, as Screener.Check does, and judges the whole batch.
func (b *Batch) Finish(ctx context.Context, allowed func(url string) error) Verdict {
	v := b.sample.judge(b.screener.Check(ctx, b.sample.urls, allowed))
	v.Unscreened = v.Err == nil && (v.Unscreened || b.missed)
	return v
}
