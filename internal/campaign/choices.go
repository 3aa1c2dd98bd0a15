package campaign

import (
	"context"
	"slices"
	"strings"

	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/screen"
)

// Choices are the destinations of a campaign's rules and fallback that name
// columns, and so must be held against the feeds for each stored row.
type Choices struct {
	watched []watchedTemplate
	buffer  []byte
}

// WatchChoices keeps those of the URLs from the campaign's terms that a feed could list for some row.
func WatchChoices(screener *screen.Screener, c *Campaign, urls []string) *Choices {
	choices := new(Choices)
	for _, url := range urls {
		if c.Template == nil || !strings.Contains(url, "{") {
			continue
		}
		if t, err := c.Template.Variant(url); err == nil {
			if watch := screener.Watch(t); watch != nil {
				choices.watched = append(choices.watched, watchedTemplate{t, watch})
			}
		}
	}
	return choices
}

// Watched reports whether Listed could refuse any row.
func (c *Choices) Watched() bool { return len(c.watched) > 0 }

// Listed refuses a row for which a feed lists one of the choices.
func (c *Choices) Listed(row link.Packed) error {
	for _, t := range c.watched {
		c.buffer = row.Fill(c.buffer[:0], t.Template)
		if err := t.watch.Listed(asString(c.buffer)); err != nil {
			return err
		}
	}
	return nil
}

// screenChoices holds the destinations that an edit adds to the terms against the rows that are there.
func (s *Service) screenChoices(ctx context.Context, c *Campaign, edited *link.StoredTerms) error {
	had := c.Shared.Terms.URLs()
	added := slices.DeleteFunc(edited.URLs(), func(url string) bool { return slices.Contains(had, url) })
	choices := WatchChoices(s.Links.Gate.Screener, c, added)
	if !choices.Watched() {
		return nil
	}
	return Walk(ctx, s.Store, c.ID(), func(_ uint64, runs []*link.Run) error {
		for _, run := range runs {
			for row, rest, ok := run.Rows.Cut(); ok; row, rest, ok = rest.Cut() {
				if err := choices.Listed(row); err != nil {
					return fault.Invalid.Errorf("one of the campaign's links would lead to %.200s: %s", choices.buffer, err)
				}
			}
		}
		return ctx.Err()
	})
}
