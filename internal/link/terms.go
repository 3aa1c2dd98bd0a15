package link

import (
	"context"
	"reflect"
	"slices"
	"time"

	"hop/internal/destination"
	"hop/internal/fault"
	"hop/internal/rule"
)

// Terms says when, how often and for whom a link leads where.
type Terms struct {
	StartsAt     time.Time `json:"startsAt,omitzero" required:"false" doc:"Until then visitors see a page that says so."`
	FallbackURL  string    `json:"fallbackUrl,omitempty" doc:"Where visitors go once the link has expired or its clicks are used up."`
	MaxClicks    int64     `json:"maxClicks,omitempty" minimum:"0" doc:"How many visits the link allows; any number if absent."`
	ForwardQuery bool      `json:"forwardQuery,omitempty" doc:"Add the short link's query string to the destination."`
	Rules        rule.List `json:"rules,omitempty" doc:"Other destinations for some visitors. The first rule that matches wins."`
}

// StoredTerms is kept behind a pointer, so that a plain link pays for none of it.
type StoredTerms struct {
	Terms
	PasswordHash string `json:"passwordHash,omitempty"`
}

// Sealed reports whether a visitor must earn the destination, so that no page or cache may hold it.
func (t *StoredTerms) Sealed(now time.Time) bool {
	return t != nil && (t.PasswordHash != "" || t.MaxClicks > 0 || now.Before(t.StartsAt))
}

// Personal reports whether the reply depends on who asks, so that no cache may hold it.
func (t *StoredTerms) Personal() bool {
	return t != nil && (t.PasswordHash != "" || t.MaxClicks > 0 || len(t.Rules) > 0 || t.ForwardQuery)
}

// URLs returns the destinations that the terms add to a link's own.
func (t *StoredTerms) URLs() (urls []string) {
	if t == nil {
		return nil
	}
	for url := range t.Rules.URLs() {
		urls = append(urls, *url)
	}
	if t.FallbackURL != "" {
		urls = append(urls, t.FallbackURL)
	}
	return urls
}

// Value returns the terms, or empty ones for nil.
func (t *StoredTerms) Value() StoredTerms {
	if t == nil {
		return StoredTerms{}
	}
	return *t
}

// Destinations returns every URL that the link may lead to.
func (l *Link) Destinations() []string { return append([]string{l.URL}, l.Terms.URLs()...) }

// Terms is the link's own terms, or else its campaign's. It is nil for a plain link.
func (m *Match) Terms() *StoredTerms {
	if m.Link.Terms == nil && m.Campaign != nil {
		return m.Campaign.Shared.Terms
	}
	return m.Link.Terms
}

// AppendChoice appends one of the destinations in the link's terms. A
// campaign's may name the columns of its template.
func (m *Match) AppendChoice(dst []byte, url string) []byte {
	if m.Campaign == nil || m.Campaign.Template == nil || m.Terms() != m.Campaign.Shared.Terms {
		return append(dst, url...)
	}
	variant, err := m.Campaign.Template.Variant(url)
	if err != nil {
		return append(dst, url...)
	}
	return m.row.Fill(dst, variant)
}

// Fill appends what a variant of its campaign's template gives for the row.
func (p Packed) Fill(dst []byte, variant *destination.Template) []byte {
	own := p.HasOwnURL()
	return variant.Append(dst, func(i int) (value []byte) {
		if !own {
			value, _ = p.At(i)
		}
		return value
	})
}

// ownTerms is Terms with the link's values filled in.
func (m *Match) ownTerms() *StoredTerms {
	t := m.Terms()
	if t == nil || m.Campaign == nil {
		return t
	}
	t = new(*t)
	t.Rules = t.Rules.Clone()
	for url := range t.Rules.URLs() {
		*url = string(m.AppendChoice(nil, *url))
	}
	if t.FallbackURL != "" {
		t.FallbackURL = string(m.AppendChoice(nil, t.FallbackURL))
	}
	return t
}

// Meter counts the visits of links that allow only so many. A Store that is no Meter cannot limit clicks.
type Meter interface {
	// Used returns how many visits a link has had while it had a limit.
	Used(ctx context.Context, id uint64) (int64, error)
	// Use durably takes one more visit, unless limit have been taken by all nodes together.
	Use(ctx context.Context, id uint64, limit int64) (ok bool, err error)
}

// maxTermsBytes bounds all of the destinations in a link's terms together.
const maxTermsBytes = 128 << 10

// Settle returns terms in their stored form, which is nil if they are empty.
// check gives the exact form of each destination that is not among old's.
func (s *Service) Settle(t StoredTerms, old *StoredTerms, expiresAt time.Time, check func(raw string) (string, error)) (*StoredTerms, error) {
	if t.StartsAt.IsZero() && t.FallbackURL == "" && t.MaxClicks == 0 && !t.ForwardQuery && len(t.Rules) == 0 && t.PasswordHash == "" {
		return nil, nil
	}
	settled := new(t)
	var err error
	if settled.StartsAt, err = rule.TidyTime(t.StartsAt); err != nil {
		return nil, fault.In("startsAt", err)
	}
	if expiresAt.After(time.Now()) && !settled.StartsAt.Before(expiresAt) {
		return nil, fault.InvalidIn("startsAt", "the link would expire on %s, before it starts: give a later expiry", expiresAt.Format(time.RFC3339))
	}
	if t.MaxClicks < 0 {
		return nil, fault.InvalidIn("maxClicks", "maxClicks must be 1 or more")
	}
	if _, ok := s.Store.(Meter); !ok && t.MaxClicks > 0 {
		return nil, fault.In("maxClicks", fault.Unsupported.Errorf("a click limit needs SQLite or PostgreSQL as the store"))
	}
	known, size := old.URLs(), 0
	tidy := func(field string, url *string) (err error) {
		if size += len(*url); size > maxTermsBytes {
			return fault.InvalidIn(field, "the destinations in a link's rules may total 128 KB")
		}
		if !slices.Contains(known, *url) {
			if *url, err = check(*url); err != nil {
				named := *fault.From(err)
				named.Field, named.Message = field, field+": "+named.Message
				return &named
			}
		}
		return nil
	}
	if t.FallbackURL != "" {
		if err := tidy("fallbackUrl", &settled.FallbackURL); err != nil {
			return nil, err
		}
	}
	if settled.Rules, err = t.Rules.Tidy(); err != nil {
		return nil, fault.In("rules", err)
	}
	for url := range settled.Rules.URLs() {
		if err := tidy("rules", url); err != nil {
			return nil, err
		}
	}
	return settled, nil
}

// editTerms gives l, a copy of the matched link, the terms that a patch left it with.
func (s *Service) editTerms(m *Match, l *Link, t StoredTerms) error {
	expiresAt := l.ExpiresAt
	if expiresAt.IsZero() && m.Campaign != nil {
		expiresAt = m.Campaign.Shared.ExpiresAt
	}
	old := m.ownTerms()
	settled, err := s.Settle(t, old, expiresAt, func(raw string) (string, error) { return s.Gate.Check(l.Account, raw) })
	if err != nil || reflect.DeepEqual(settled.Value(), old.Value()) {
		return err
	}
	if l.Terms = settled; settled == nil && m.Campaign != nil {
		l.Terms = &StoredTerms{} // nil would mean the campaign's
	}
	return nil
}
