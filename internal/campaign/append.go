package campaign

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/job"
	"hop/internal/link"
	"hop/internal/policy/destination"
)

// DecodeSettings reads settings from JSON and notes which are given as empty. It fails with Invalid.
func DecodeSettings(text []byte) (*Settings, error) {
	settings := new(Settings)
	if err := fault.DecodeJSON(text, settings); err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return nil, fmt.Errorf("reading the settings' fields: %w", err)
	}
	utm, _ := fields["utm"].(map[string]any)
	for name, value := range utm {
		fields["utm_"+name] = value
	}
	for name, value := range fields {
		if isEmpty(value) {
			settings.emptied = append(settings.emptied, name)
		}
	}
	return settings, nil
}

// isEmpty reports whether a JSON value asks for nothing. Null does not: it is the same as leaving a setting out.
func isEmpty(value any) bool {
	if list, ok := value.([]any); ok {
		return !slices.ContainsFunc(list, func(item any) bool { return item != "" })
	}
	return value == "" || value == false || value == 0.0 || value == time.Time{}.Format(time.RFC3339)
}

func (s *Settings) givenEmpty(field string) bool { return slices.Contains(s.emptied, field) }

// errShared refuses a setting of an addition that is not the campaign's.
func errShared(c *Campaign, field, what string) error {
	const format = "all links of %q have the same %s: leave it out, or start another campaign"
	return fault.In(field, fault.Conflict.Errorf(format, c.Name, what))
}

// checkEmptied refuses an addition that asks to go without something that the campaign has.
func checkEmptied(settings *Settings, c *Campaign) error {
	routing := c.Routing.Value()
	for _, setting := range []struct {
		field, what string
		inCampaign  bool
	}{
		{"prefix", "prefix", c.Prefix != ""},
		{"title", "title", c.Title != ""},
		{"tags", "tags", len(c.Tags) > 0},
		{"redirect", "redirect status", c.Redirect != 0},
		{"startsAt", "start", !routing.StartsAt.IsZero()},
		{"fallbackUrl", "fallback", routing.FallbackURL != ""},
		{"maxClicks", "click limit", routing.MaxClicks != 0},
		{"forwardQuery", "setting for forwarding the query", routing.ForwardQuery},
		{"forwardPath", "setting for forwarding the path", routing.ForwardPath},
		{"previewTitle", "preview", routing.PreviewTitle != ""},
		{"previewDescription", "preview", routing.PreviewDescription != ""},
		{"previewImage", "preview", routing.PreviewImage != ""},
		{"rules", "rules", len(routing.Rules) > 0},
		{"password", "password", routing.PasswordHash != ""},
	} {
		if setting.inCampaign && settings.givenEmpty(setting.field) {
			return errShared(c, setting.field, setting.what)
		}
	}
	for _, name := range utmNames {
		if settings.givenEmpty(name) && c.hasUTM(name) {
			return fault.In("utm", fault.Conflict.Errorf(
				"all links of %q have a %s: leave it out, or give a value", c.Name, name))
		}
	}
	return nil
}

// join decides what a request under a used name means: a repeat, whose part it
// returns, or an addition, for which it returns fresh.
func (s *Service) join(
	ctx context.Context, caller account.Caller, c *Campaign, settings *Settings, fresh *Part,
) (*Part, error) {
	if c.Purged {
		return nil, errPurged(c)
	}
	if settings.Append {
		if err := checkEmptied(settings, c); err != nil {
			return nil, err
		}
	}
	twin, err := s.Store.PublishedPart(ctx, c.ID, fresh.Fingerprint)
	if err != nil {
		return nil, fmt.Errorf("looking for the same file in the campaign: %w", err)
	}
	if twin != nil {
		return twin, twin.checkSkipped()
	}
	if !settings.Append {
		return nil, errNameTaken(c)
	}
	if err := checkAudience(settings, c); err != nil {
		return nil, err
	}
	if c.expired() {
		return nil, errExpired(c)
	}
	if err := s.checkShared(caller, settings, c); err != nil {
		return nil, err
	}
	settings.URL = destination.InheritUTM(settings.URL, c.utmURL())
	return fresh, s.checkSharedRouting(settings, c)
}

func errExpired(c *Campaign) error {
	return fault.In("name", fault.Conflict.Errorf("the campaign %q has expired: extend it before adding to it", c.Name))
}

func errNameTaken(c *Campaign) error {
	effect := "which leaves out the rows that it has already"
	if c.RefColumn == "" || c.Setup.AllowRepeats {
		effect = "but only new people: anyone who is in it already would get a second link"
	}
	return fault.In("name", fault.Conflict.Errorf("the campaign %q exists, made from a different file or with "+
		"different options: choose another name, or add to it with %s, %s", c.Name, fault.Option("append"), effect))
}

// campaignFor returns the campaign that the settings name, or nil. An addition finds it in any letter case.
func (s *Service) campaignFor(ctx context.Context, owner int64, settings *Settings) (*Campaign, error) {
	c, err := s.Store.Campaign(ctx, owner, settings.Name)
	if c != nil || err != nil || !settings.Append {
		return c, err
	}
	alike, err := s.namedInAnyCase(ctx, owner, settings.Name)
	if err != nil || len(alike) == 0 {
		return nil, err
	}
	if len(alike) > 1 {
		const format = "%q could be the campaign %q or %q: spell it as one of them"
		return nil, fault.InvalidIn("name", format, settings.Name, alike[0].Name, alike[1].Name)
	}
	return alike[0], nil
}

func (s *Service) namedInAnyCase(ctx context.Context, owner int64, name string) (alike []*Campaign, err error) {
	for before := int64(math.MaxInt64); ; {
		page, err := s.Store.Campaigns(ctx, owner, before, link.MaxLimit)
		if job.IgnoreDamage(err) != nil {
			return nil, err
		}
		for _, c := range page {
			if strings.EqualFold(c.Name, name) {
				alike = append(alike, c)
			}
			before = c.ID
		}
		if len(page) < link.MaxLimit {
			return alike, nil
		}
	}
}

// checkShared checks that each setting of an addition is either left out or the same as the campaign's.
func (s *Service) checkShared(caller account.Caller, settings *Settings, c *Campaign) error {
	asked, err := s.draft(caller, settings)
	if err != nil {
		return err
	}
	// A lifetime such as 30d counts from the campaign's start. The draft has checked the text.
	askedExpiry, _ := settings.expiry(c.CreatedAt)
	switch {
	case (settings.Domain != "" || settings.givenEmpty("domain")) && asked.Domain != c.Domain:
		return errShared(c, "domain", "short domain")
	case settings.Prefix != "" && asked.Prefix != c.Prefix:
		return errShared(c, "prefix", "prefix")
	case settings.Expires != "" && !askedExpiry.Equal(c.ExpiresAt):
		return errShared(c, "expires", "expiry")
	case !reflect.ValueOf(asked.Options).IsZero() && !reflect.DeepEqual(asked.Options, c.Options):
		return errShared(c, "", "set of link options")
	}
	return nil
}

// checkSharedRouting checks that the routing of an addition, if it gives any, is the campaign's.
func (s *Service) checkSharedRouting(settings *Settings, c *Campaign) error {
	// A campaign's stored rules may lack the UTM parameters that were typed into its template.
	for _, utmURL := range []string{c.utmURL(), ""} {
		want, err := s.routingFor(settings, c, utmURL)
		if err != nil || want == nil || reflect.DeepEqual(want, c.Routing) {
			return err
		}
	}
	return fault.Conflict.Errorf("all links of %q have the same start, fallback, limit, password, preview and rules: "+
		"leave them out, or start another campaign", c.Name)
}

// addedChoices returns the destinations that name columns in the new routing but not in the old.
func addedChoices(old, edited *link.StoredRouting) []string {
	had := old.URLs()
	return slices.DeleteFunc(edited.URLs(), func(url string) bool {
		return !link.NamesColumn(url) || slices.Contains(had, url)
	})
}
