package link

import (
	"context"
	"slices"

	"hop/internal/account"
	"hop/internal/fault"
)

// Limits on a listing.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
	maxSearch    = 500
)

// Query selects links.
type Query struct {
	Account int64 // 0 for all
	Text    string
	Tag     string
	Limit   int
	Cursor  string
}

// Page is part of a listing. It may be short, even empty, and still have a Next.
type Page struct {
	Links []*Link
	Next  string
}

// List returns the caller's links, newest first; the operator sees everyone's.
// A link whose code or short URL is the search text leads the first page, even if it is a campaign's.
func (s *Service) List(ctx context.Context, c account.Caller, q Query) (Page, error) {
	if c.Role != account.Operator {
		q.Account = c.Account
	}
	if err := q.normalize(); err != nil {
		return Page{}, err
	}
	page, err := s.store.List(ctx, q)
	if err != nil || q.Text == "" {
		return page, err
	}

	// A store cannot find a generated code by searching, since it keeps only the id.
	m, err := s.FindPasted(ctx, c, ParseRef(q.Text))
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) {
		return page, nil
	}
	if err != nil {
		return Page{}, err
	}
	named := m.Effective()
	foundByStore := q.Matcher()(named)
	if q.Cursor == "" && q.admits(named) && !foundByStore {
		page.Links = slices.Insert(page.Links, 0, named)
	}
	return page, nil
}

// normalize fills in the default limit and cleans the texts, or fails with Invalid.
func (q *Query) normalize() (err error) {
	if q.Limit == 0 {
		q.Limit = DefaultLimit
	}
	if q.Limit < 0 || q.Limit > MaxLimit {
		return fault.InvalidIn("limit", "limit must be from 1 to %d", MaxLimit)
	}
	q.Text, err = normalizeText("q", q.Text, maxSearch)
	if err != nil {
		return err
	}
	q.Tag, err = normalizeText("tag", q.Tag, maxTag)
	return err
}
