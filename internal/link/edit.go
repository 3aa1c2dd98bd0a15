package link

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"hop/internal/account"
	"hop/internal/change"
	"hop/internal/fault"
)

// Patch holds fields of Editable by their JSON names. A nil value clears a
// field, and an absent one leaves it alone.
type Patch map[string]any

// Has reports whether the patch names any of the fields.
func (p Patch) Has(fields ...string) bool {
	return slices.ContainsFunc(fields, func(f string) bool { _, ok := p[f]; return ok })
}

// Apply merges the patch into the JSON form of the struct that v points to.
// It fails with Invalid.
func (p Patch) Apply(v any) error {
	fields := map[string]any{}
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		return err
	}
	maps.Copy(fields, p)
	if text, err = json.Marshal(fields); err != nil {
		return err
	}
	reflect.ValueOf(v).Elem().SetZero()
	return fault.DecodeJSON(text, v)
}

// Editable is what a Patch may set.
type Editable struct {
	URL         string `json:"url,omitempty"`
	Blocked     *bool  `json:"blocked,omitempty" doc:"Block or unblock the link."`
	BlockReason string `json:"blockReason,omitempty" doc:"Why; never shown to visitors."`
	Expiry
	Options
	Terms
	Password string `json:"password,omitempty" writeOnly:"true"`
}

// Edit applies a patch and returns the link as it then is.
func (s *Service) Edit(ctx context.Context, c account.Caller, ref Ref, p Patch) (*Link, error) {
	hash, err := p.PasswordHash(ctx)
	if err != nil {
		return nil, err
	}
	return s.Update(ctx, c, ref, func(m *Match, l *Link) (change.Action, string, error) {
		terms := m.ownTerms().Value()
		e := Editable{Options: l.Options, Terms: terms.Terms}
		if err := p.Apply(&e); err != nil {
			return "", "", err
		}
		var err error
		if p.Has("url") && e.URL != l.URL {
			if l.URL, err = s.Gate.Check(l.Account, e.URL); err != nil {
				return "", "", fault.In("url", err)
			}
		}
		if p.Has("expiresAt", "ttlDays") && (e.ExpiresAt == nil || !e.ExpiresAt.Equal(l.ExpiresAt)) {
			if l.ExpiresAt, err = e.At(Now()); err != nil {
				return "", "", err
			}
		}
		l.Options = e.Options
		if err := l.Tidy(); err != nil {
			return "", "", err
		}
		if terms.Terms = e.Terms; p.Has("password") {
			terms.PasswordHash = hash
		}
		if err := s.editTerms(m, l, terms); err != nil {
			return "", "", err
		}
		if err := s.checkEdge(l, m.Link.EdgeTTL); err != nil {
			return "", "", err
		}
		if err := s.Gate.Rescreen(ctx, l, m.Effective().Destinations()); err != nil {
			return "", "", err
		}
		if !p.Has("blocked") {
			if p.Has("blockReason") {
				return "", "", invalid("blockReason", "blockReason goes with blocked")
			}
			return Edited, strings.Join(slices.Sorted(maps.Keys(p)), ", "), nil
		}
		if e.Blocked != nil && *e.Blocked {
			err := l.Block(c, e.BlockReason)
			return Blocked, l.BlockReason, err
		}
		if m.Campaign != nil && m.Campaign.Shared.Blocks != 0 {
			return "", "", fault.Conflict.Errorf("the link's whole campaign is blocked: unblock the campaign")
		}
		return Unblocked, "", l.Unblock(c)
	})
}

// Block adds the caller's block. An owner's reason does not replace that of a
// block which the owner could not lift.
func (l *Link) Block(c account.Caller, reason string) error {
	reason, err := tidyText("blockReason", reason, maxTitle)
	by := ByOwner
	if c.Role == account.Operator {
		by = ByOperator
	}
	if reason != "" && (by == ByOperator || l.Blocks&^ByOwner == 0) {
		l.BlockReason = reason
	}
	l.Blocks |= by
	return err
}

// Unblock lifts every block, or fails with Forbidden if one is not the caller's to lift.
func (l *Link) Unblock(c account.Caller) error {
	if others := l.Blocks &^ ByOwner; others != 0 && c.Role != account.Operator {
		return fault.Forbidden.Errorf("this block was set by the %s, and only the operator can lift it", others.Names()[0])
	}
	if l.Blocks&ByScreening != 0 {
		l.Screening = Overruled
	}
	l.Blocks, l.BlockReason = 0, ""
	return nil
}

// Erase leaves of a link only what keeps its code out of use.
func (l *Link) Erase() { l.Deleted, l.URL, l.Extras = true, "", Extras{} }

// Delete erases a link for good.
func (s *Service) Delete(ctx context.Context, c account.Caller, ref Ref) error {
	_, err := s.Update(ctx, c, ref, func(_ *Match, l *Link) (change.Action, string, error) {
		l.Erase()
		return Deleted, "", nil
	})
	return err
}

// Mutation changes l, a copy of the matched link, and says what it did for the
// log. It must replace slices rather than write into them, and may be run again.
type Mutation func(m *Match, l *Link) (action change.Action, detail string, err error)

// Update applies a mutation to the link as it is now, however many race with it.
func (s *Service) Update(ctx context.Context, c account.Caller, ref Ref, mutate Mutation) (*Link, error) {
	if err := c.Need(account.Writer); err != nil {
		return nil, err
	}
	for {
		m, err := s.Find(ctx, c, ref)
		if err != nil {
			return nil, err
		}
		old, edited := m.Own(), m.Own()
		action, detail, err := mutate(&m, edited)
		if err != nil {
			return nil, err
		}
		edited.WasAtEdge = old.EverAtEdge() && edited.EdgeTTL == 0
		if reflect.DeepEqual(old, edited) {
			// Another node got there first, and this one's cache may not have heard.
			err = s.Store.CatchUp(ctx)
		} else {
			err = s.Store.Replace(ctx, old, edited, change.Change{
				Actor: c.Name, Account: old.Account, Action: action, Subject: s.ShortURL(old), Detail: detail,
			})
		}
		if !errors.Is(err, ErrStale) {
			m.Link = edited
			return m.Effective(), err
		}
	}
}
