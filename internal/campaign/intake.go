package campaign

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/table"
)

// maxIntakes bounds how many campaigns' intakes a node remembers.
const maxIntakes = 1024

// intake is a campaign as it was read, with the plans for rows that come without a file. Requests
// share it, so that adding a recipient takes no read. The write finds out if it is out of date.
type intake struct {
	campaign *Campaign
	// byTemplate and byOwnURL give plans that must be copied before use: see Service.copyPlan.
	byTemplate, byOwnURL func() (*plan, error)
	// turn numbers the rows, so that those without a reference take the variants in turn across calls.
	turn atomic.Int64
}

type intakeKey struct {
	account int64
	name    string
}

// intakes remembers the intakes of campaigns that were added to. The zero value is empty.
type intakes struct {
	mu    sync.Mutex
	known map[intakeKey]*intake
}

func (in *intakes) get(key intakeKey) *intake {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.known[key]
}

func (in *intakes) put(key intakeKey, value *intake) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.known == nil || len(in.known) == maxIntakes {
		in.known = map[intakeKey]*intake{}
	}
	in.known[key] = value
}

// readIntake reads a campaign afresh, and remembers its intake.
func (s *Service) readIntake(ctx context.Context, caller account.Caller, ref Ref) (*intake, error) {
	c, err := s.Find(ctx, caller, ref)
	if err != nil {
		return nil, err
	}
	if c.Purged {
		return nil, errPurged(c)
	}
	if err := s.checkIndexed(ctx, c); err != nil {
		return nil, err
	}
	in := &intake{campaign: c}
	in.turn.Store(c.recipients())
	in.byTemplate = sync.OnceValues(func() (*plan, error) { return s.planWithoutFile(Settings{URL: c.TemplateText}, c) })
	in.byOwnURL = sync.OnceValues(func() (*plan, error) { return s.planWithoutFile(Settings{}, c) })
	s.intakes.put(intakeKey{account: c.Account, name: c.Name}, in)
	return in, nil
}

// checkIndexed fails for a campaign in which the index of people could not find every repeat yet.
func (s *Service) checkIndexed(ctx context.Context, c *Campaign) error {
	parts, err := s.Store.Parts(ctx, c.ID)
	if err != nil {
		return fmt.Errorf("reading the campaign's parts: %w", err)
	}
	if c.RefColumn != "" && slices.ContainsFunc(parts, func(part *Part) bool { return !part.Indexed }) {
		const message = "the campaign's people are still being indexed after an upgrade: try again shortly"
		return &fault.Error{Kind: fault.Unavailable, Message: message, RetryAfter: 10 * time.Second}
	}
	return nil
}

// planWithoutFile returns a plan that is bound to just the columns that the settings and the campaign name.
// Rows bring their own destinations unless the settings have a URL.
func (s *Service) planWithoutFile(settings Settings, c *Campaign) (*plan, error) {
	p, err := s.newPlan(settings, c, new(Part))
	if err != nil {
		return nil, err
	}
	needs, err := c.valueNeeds()
	if err != nil {
		return nil, err
	}
	names := slices.Concat(p.want, c.keptColumns(), []string{c.RefColumn})
	for _, need := range needs {
		names = append(names, need.name)
	}
	links := table.Header{optOutColumn}
	for _, further := range c.FurtherLinks {
		links = append(links, further.Name+urlSuffix)
	}
	var header table.Header
	for _, name := range names {
		name, _, _ = strings.Cut(name, defaultMark)
		name = strings.TrimSpace(name)
		if name != "" && !header.Has(name) && !links.Has(name) {
			header = append(header, name)
		}
	}
	return p, p.bind(header)
}

// copyPlan returns a plan like a shared one, for one request. The policy is asked again, since it may have changed.
func (s *Service) copyPlan(shared *plan) (*plan, error) {
	p := new(*shared)
	p.policy = s.newRowPolicy(p.campaign.Account)
	if err := p.watchTemplates(); err != nil {
		return nil, err
	}
	return p, p.bindPhone()
}
