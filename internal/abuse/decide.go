package abuse

import (
	"context"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/fault"
	"hop/internal/link"
)

// Decision is what the operator does about a link, reported or not.
type Decision struct {
	Action   string `json:"action" enum:"dismiss,block,notice,clear" doc:"dismiss leaves the link as it is; notice puts it behind the notice page, and clear takes it out."`
	Reason   string `json:"reason,omitempty" doc:"For a block: why. The link's owner sees it."`
	Campaign bool   `json:"campaign,omitempty" doc:"Act on the link's whole campaign."`
}

// apply changes a link, or what a campaign's links share, and returns the verb for the log.
func (d Decision) apply(c account.Caller, l *link.Link) (verb string, err error) {
	switch d.Action {
	case "block":
		return "block", l.Block(c, d.Reason)
	case "notice":
		l.Notice = true
	case "clear":
		if l.Notice = false; l.Screening == link.Unscreened {
			l.Screening = 0
		}
	}
	return d.Action, nil
}

// Decide acts on a link and closes its reports. It returns the link as it then is.
func (s *Service) Decide(ctx context.Context, c account.Caller, ref link.Ref, d Decision) (link.View, error) {
	if err := c.Need(account.Operator); err != nil {
		return link.View{}, err
	}
	m, err := s.links.Find(ctx, c, ref)
	switch {
	case err != nil:
	case d.Action != "dismiss" && d.Action != "block" && d.Action != "notice" && d.Action != "clear":
		err = fault.InvalidIn("action", "the action must be dismiss, block, notice or clear")
	case d.Campaign && m.Campaign == nil:
		err = fault.InvalidIn("campaign", "the link is not part of a campaign")
	case d.Action == "dismiss":
	case d.Campaign:
		_, err = s.store.UpdateCampaign(ctx, m.Link.Campaign, c.Name, func(whole *campaign.Campaign) (change.Action, string, error) {
			verb, err := d.apply(c, &whole.Shared)
			return change.Action("campaign." + verb), whole.Shared.BlockReason, err
		})
	case d.Action == "clear" && m.Campaign != nil && m.Campaign.Shared.Noticed():
		err = fault.Conflict.Errorf("the link's whole campaign is behind the notice page: clear the campaign")
	default:
		_, err = s.links.Update(ctx, c, ref, func(_ *link.Match, l *link.Link) (change.Action, string, error) {
			verb, err := d.apply(c, l)
			return change.Action("link." + verb), l.BlockReason, err
		})
	}
	if err != nil {
		return link.View{}, err
	}
	l, err := s.links.Get(ctx, c, ref)
	if err != nil {
		return link.View{}, err
	}
	return s.links.View(l), s.store.CloseReports(ctx, l, d.Campaign, c.Name, s.links.ShortURL(l), d.Action)
}
