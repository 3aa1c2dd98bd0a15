package campaign

import (
	"context"

	"hop/internal/destination"
	"hop/internal/link"
)

// admission puts one file's destinations through the gate that every link
// passes, at a cost that millions of rows can bear.
type admission struct {
	gate    *link.Gate
	account int64
}

func (s *Service) newAdmission(account int64) *admission {
	return &admission{gate: s.Links.Gate, account: account}
}

// template checks a template once, since no value can change its host.
func (a *admission) template(t *destination.Template) error {
	return a.gate.Allow(a.account, t.Origin())
}

// expansion checks the destination that a template gives for one row.
func (a *admission) expansion(t *destination.Template, value func(int) []byte) error {
	return t.Check(value)
}

// url checks a row's own destination and returns its exact form.
func (a *admission) url(raw string) (string, error) { return a.gate.Check(a.account, raw) }

// finish is the last check before a number of links are added to the campaign.
func (a *admission) finish(ctx context.Context, _ *Campaign, _ int64) error { return ctx.Err() }
