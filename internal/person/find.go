package person

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/link"
)

// maxShown is how many of a person's recipients a look-up gives.
const maxShown = 1000

// View is a person as the sender sees them.
type View struct {
	Ref        string     `json:"ref"`
	Account    string     `json:"account,omitempty" doc:"Absent for the operator's own."`
	OptedOut   bool       `json:"optedOut"`
	OptedOutAt time.Time  `json:"optedOutAt,omitzero"`
	Links      []SentLink `json:"links" doc:"Newest first, without opt-out links."`
	HeldOutOf  []string   `json:"heldOutOf,omitempty" doc:"The campaigns that gave the person no link, as a holdout."`
	Orders     int64      `json:"orders,omitempty" doc:"How many of the account's orders are theirs."`
	More       bool       `json:"more,omitempty" doc:"The person is in over 1,000 rows, and these are the newest."`
}

// SentLink is one of a person's links.
type SentLink struct {
	Campaign string     `json:"campaign"`
	Name     string     `json:"name,omitempty" doc:"Of a further link; absent for the main one."`
	ShortURL string     `json:"shortUrl"`
	Domain   string     `json:"domain"`
	Code     string     `json:"code"`
	URL      string     `json:"url,omitempty"`
	Status   link.State `json:"status"`
	Clicks   int64      `json:"clicks" doc:"By people, for all time."`
}

// Known reports whether the account holds anything about the person.
func (v View) Known() bool {
	return v.OptedOut || v.Orders > 0 || len(v.Links) > 0 || len(v.HeldOutOf) > 0
}

// Find returns the person with a reference. Someone who is in no campaign has no links.
func (s *Service) Find(ctx context.Context, caller account.Caller, ref Ref) (View, error) {
	who, err := s.identify(caller, account.Reader, ref)
	if err != nil {
		return View{}, err
	}
	return s.view(ctx, who)
}

// Search is Find for a text that is either a reference or one of a person's short links.
func (s *Service) Search(ctx context.Context, caller account.Caller, text Ref) (View, error) {
	byRef, err := s.Find(ctx, caller, text)
	if err != nil || byRef.Known() {
		return byRef, err
	}
	named := link.ParseRef(text.Ref)
	m, err := s.Links.FindPasted(ctx, caller, named)
	isNoLink := fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict)
	isOnlyCode := named.Domain == ""
	switch {
	case isOnlyCode && (isNoLink || err == nil && m.Ref() == ""):
		return byRef, nil
	case err != nil:
		return View{}, err
	case m.Campaign == nil:
		return View{}, fault.NotFound.Errorf("that link is in no campaign, so it is nobody's own")
	case m.Ref() == "":
		return View{}, fault.NotFound.Errorf("that link's campaign, %q, keeps no references", m.Campaign.Name)
	}
	return s.view(ctx, identity{account: m.Account(), ref: m.Ref(), key: s.hasher(m.Account()).Key([]byte(m.Ref()))})
}

func (s *Service) view(ctx context.Context, who identity) (View, error) {
	if err := s.CompleteIndex(ctx, who.account); err != nil {
		return View{}, err
	}
	found, err := readIndex(ctx, s.Store, who)
	if err != nil {
		return View{}, err
	}
	recipients, err := readPerson(ctx, s.Store, who, found.recipients[:min(len(found.recipients), maxShown)])
	if err != nil {
		return View{}, err
	}
	v := View{Ref: who.ref, More: len(found.recipients) > maxShown}
	if owner := s.Directory.Account(who.account); owner != nil && owner.ID != account.OperatorID {
		v.Account = owner.Name
	}
	v.OptedOutAt, err = s.Store.OptedOutAt(ctx, who.account, who.key)
	if err != nil {
		return View{}, err
	}
	v.Orders, err = s.Orders.CountOf(ctx, who.account, who.key)
	if err != nil {
		return View{}, err
	}
	v.OptedOut = !v.OptedOutAt.IsZero()
	for _, r := range recipients {
		if r.run.IsHeldOut(r.row()) && !slices.Contains(v.HeldOutOf, r.campaign.Name) {
			v.HeldOutOf = append(v.HeldOutOf, r.campaign.Name)
		}
	}
	v.Links, err = s.sentLinks(ctx, recipients)
	return v, err
}

func (s *Service) sentLinks(ctx context.Context, recipients []*recipient) ([]SentLink, error) {
	sent := []SentLink{}
	var links []*link.Link
	for _, r := range recipients {
		for _, m := range r.links {
			m.Path = m.Prefix() + s.Campaigns.Codec().Encode(m.ID)
			l := m.Effective()
			links = append(links, l)
			sent = append(sent, s.describe(&m, l))
		}
	}
	clicks, err := s.Clicks(ctx, links)
	if err != nil {
		return nil, fmt.Errorf("reading the person's clicks: %w", err)
	}
	for i, l := range links {
		sent[i].Clicks = clicks[l.ID]
	}
	return sent, nil
}

// describe shows a link, given as it was matched and as visitors find it.
func (s *Service) describe(m *link.Match, l *link.Link) SentLink {
	view := s.Links.View(l)
	sent := SentLink{
		Campaign: m.Campaign.Name,
		ShortURL: view.ShortURL,
		Domain:   view.Domain,
		Code:     view.Code,
		URL:      view.URL,
		Status:   m.Conditions(m.Routing(), s.Directory.Suspended(l.Account)).State(time.Now()),
	}
	if further := m.FurtherLink(); further != nil {
		sent.Name = further.Name
	}
	return sent
}
