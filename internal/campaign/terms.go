package campaign

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	"hop/internal/account"
	"hop/internal/destination"
	"hop/internal/fault"
	"hop/internal/link"
)

// TermSettings are the terms that all of a campaign's links get. A click limit
// is each link's own. The destinations may name the columns of the campaign's template.
type TermSettings struct {
	link.Terms
	StartsIn string          `json:"startsIn,omitempty" doc:"In place of startsAt, a wait such as 2h, so that a repeated request is the same request."`
	Password string          `json:"password,omitempty" writeOnly:"true"`
	UTM      destination.UTM `json:"utm,omitzero" required:"false" doc:"Added to every destination."`
}

// seal adds the UTM parameters to the template and replaces the password with
// its hash, which is the same for a repeated request.
func (s *Settings) seal(ctx context.Context, accountID int64) (err error) {
	s.URL = s.UTM.Apply(s.URL)
	s.Password, err = link.HashPasswordFor(ctx, s.Password, fmt.Sprint("campaign ", accountID, " ", s.Name))
	return err
}

// terms returns what the settings ask of the campaign with that shared link and template.
func (s *Service) terms(settings *Settings, l *link.Link, template string) (*link.StoredTerms, error) {
	t := link.StoredTerms{Terms: settings.Terms, PasswordHash: settings.Password}
	if settings.StartsIn != "" {
		wait, err := time.ParseDuration(settings.StartsIn)
		if err != nil || !t.StartsAt.IsZero() {
			return nil, fault.InvalidIn("startsIn", "startsIn is a wait such as 2h, and does not go with startsAt")
		}
		t.StartsAt = l.CreatedAt.Add(wait)
	}
	return s.Links.Settle(t, nil, l.ExpiresAt, func(raw string) (string, error) {
		return s.checkChoice(l.Account, template, settings.UTM.Apply(raw))
	})
}

// draftTerms gives a new campaign its terms.
func (s *Service) draftTerms(ctx context.Context, settings *Settings, l *link.Link) (err error) {
	if l.Terms, err = s.terms(settings, l, settings.URL); err != nil {
		return err
	}
	return s.Links.Gate.Rescreen(ctx, l, []string{l.URL})
}

// checkChoice returns the exact form of a rule's or the fallback's destination.
func (s *Service) checkChoice(accountID int64, template, raw string) (string, error) {
	if !strings.ContainsAny(raw, "{}") {
		return s.Links.Gate.Check(accountID, raw)
	}
	if template == "" {
		return "", fault.Invalid.Errorf("%.80q names a column, which needs a URL template that names it too", raw)
	}
	t, err := destination.ParseTemplate(template)
	if err == nil {
		t, err = t.Variant(raw)
	}
	if err != nil {
		return "", err
	}
	return t.String(), s.Links.Gate.AllowHost(accountID, t.Origin())
}

// joinTerms checks that what an appended file's settings give agrees with the campaign.
func (s *Service) joinTerms(settings *Settings, c *Campaign) error {
	want, err := s.terms(settings, &c.Shared, c.Shared.URL)
	if err == nil && want != nil && !reflect.DeepEqual(want, c.Shared.Terms) {
		err = fault.Conflict.Errorf("all links of %q have the same start, fallback, limit, password and rules: leave them out, or start another campaign", c.Name)
	}
	return err
}

// variants returns the destinations in the campaign's terms that take a row's values.
func (p *plan) variants() (variants []*destination.Template, err error) {
	c := p.campaign
	if p.URL == "" && p.template != nil && p.UTM.Apply(c.Shared.URL) != c.Shared.URL {
		return nil, fault.InvalidIn("utm", "to give this file other UTM parameters than the campaign's, give its URL template too")
	}
	for _, url := range c.Shared.Terms.URLs() {
		if !strings.Contains(url, "{") {
			continue
		}
		if p.ownURLs {
			return nil, fault.InvalidIn("url", "the campaign's rules or fallback name columns, so this file must use the campaign's URL template and reference")
		}
		t, err := c.Template.Variant(url)
		if err != nil {
			return nil, err
		}
		variants = append(variants, t)
	}
	return variants, nil
}

// editTerms does the slow part of a patch's change to the terms, and returns
// the part that is quick enough for the write.
func (s *Service) editTerms(ctx context.Context, caller account.Caller, ref Ref, p link.Patch) (apply func(*link.Link) error, err error) {
	// An expiry is held against the start.
	if !p.Has("expiresAt", "ttlDays", "startsAt", "fallbackUrl", "maxClicks", "forwardQuery", "rules", "password") {
		return func(*link.Link) error { return nil }, nil
	}
	if err := caller.Need(account.Writer); err != nil {
		return nil, err
	}
	c, err := s.Find(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	edited, t := c.Shared, c.Shared.Terms.Value()
	e := Editable{Terms: t.Terms}
	if err := p.Apply(&e); err != nil {
		return nil, err
	}
	if t.Terms = e.Terms; p.Has("password") {
		if t.PasswordHash, err = p.PasswordHash(ctx); err != nil {
			return nil, err
		}
	}
	if p.Has("expiresAt", "ttlDays") {
		if edited.ExpiresAt, err = e.At(link.Now()); err != nil {
			return nil, err
		}
	}
	check := func(raw string) (string, error) { return s.checkChoice(edited.Account, edited.URL, raw) }
	if edited.Terms, err = s.Links.Settle(t, c.Shared.Terms, edited.ExpiresAt, check); err != nil {
		return nil, err
	}
	if err := s.screenChoices(ctx, c, edited.Terms); err != nil {
		return nil, err
	}
	return func(l *link.Link) error {
		if !reflect.DeepEqual(l.Terms, c.Shared.Terms) || l.Standing != c.Shared.Standing {
			return fault.Conflict.Errorf("the campaign was changed meanwhile: try again")
		}
		l.Terms, l.Standing = edited.Terms, edited.Standing
		return nil
	}, s.Links.Gate.Rescreen(ctx, &edited, c.Shared.Destinations())
}
