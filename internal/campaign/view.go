package campaign

import (
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/account"
	"hop/internal/link"
	"hop/internal/policy/destination"
)

// View is a campaign as it is shown to its owner.
type View struct {
	Name      string    `json:"name"`
	Version   int32     `json:"version" doc:"Rises with each change. Send it with an edit to be sure that nobody else's came between."`
	Links     int64     `json:"links"`
	URL       string    `json:"url,omitempty" doc:"The template; absent if each row brought its own URL."`
	Ref       string    `json:"ref,omitempty"`
	Prefix    string    `json:"prefix,omitempty"`
	Domain    string    `json:"domain"`
	Account   string    `json:"account,omitempty" doc:"Absent for the operator's own campaigns."`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	WarmUntil time.Time `json:"warmUntil,omitzero"`
	SentAt    time.Time `json:"sentAt,omitzero" doc:"When the messages went out, if you have said."`
	Archived  bool      `json:"archived,omitempty"`
	// Mirror is left to the caller, since it takes a query.
	Mirror MirrorState `json:"mirror,omitempty" enum:"copying,everywhere" doc:"With a mirror: whether every region has the links yet. Send once it is everywhere. Lists leave it out."`

	HeldOut      int64              `json:"heldOut,omitempty" doc:"Recipients in the holdout, who have no link."`
	Message      string             `json:"message,omitempty"`
	Variants     []Variant          `json:"variants,omitempty"`
	Holdout      float64            `json:"holdout,omitempty" doc:"A percentage."`
	Segments     []string           `json:"segments,omitempty"`
	FurtherLinks []link.FurtherLink `json:"furtherLinks,omitempty" doc:"The one to opt out has no url."`
	SendOptions

	link.Options
	link.Routing
	UTM          destination.UTM   `json:"utm,omitzero" required:"false" doc:"Added to each new rule, fallback and file."`
	HasPassword  bool              `json:"hasPassword,omitempty"`
	Status       string            `json:"status" enum:"live,not started,expired,blocked,deleted"`
	Blocked      bool              `json:"blocked"`
	BlockedBy    []string          `json:"blockedBy,omitempty"`
	BlockReason  string            `json:"blockReason,omitempty"`
	BlockReasons link.BlockReasons `json:"blockReasons,omitzero" required:"false" doc:"The reason that each party gave."`
	Notice       bool              `json:"notice,omitempty" doc:"Visitors are shown the destination and asked before they go on."`
}

// View prepares a campaign for showing.
func (s *Service) View(c *Campaign) View {
	routing := c.Routing.Value()
	blockedBy := c.BlockedBy(s.Directory.Suspended(c.Account))
	v := View{
		Name:         c.Name,
		Version:      c.Version,
		Links:        c.Links,
		URL:          c.TemplateText,
		Ref:          c.RefColumn,
		Prefix:       strings.TrimSuffix(c.Prefix, "/"),
		CreatedAt:    c.CreatedAt,
		ExpiresAt:    c.ExpiresAt,
		SentAt:       c.SentAt,
		Archived:     c.Archived,
		HeldOut:      c.HeldOut,
		Message:      c.Setup.Message,
		Variants:     c.Setup.Variants,
		Holdout:      c.Setup.Holdout,
		Segments:     c.Setup.Segments,
		FurtherLinks: c.FurtherLinks,
		SendOptions:  c.Setup.SendOptions,
		Options:      c.Options,
		Routing:      routing.Routing,
		UTM:          destination.ReadUTM(c.utmURL()),
		HasPassword:  routing.PasswordHash != "",
		Status:       s.status(c),
		Blocked:      len(blockedBy) > 0,
		BlockedBy:    blockedBy,
		BlockReason:  c.BlockReason,
		BlockReasons: c.Reasons(),
		Notice:       c.ShowsNotice() || s.Directory.Unvetted(c.Account),
	}
	if domain := s.Directory.Domain(c.Domain); domain != nil {
		v.Domain = domain.Host
	}
	if owner := s.Directory.Account(c.Account); owner != nil && owner.ID != account.OperatorID {
		v.Account = owner.Name
	}
	if c.WarmUntil.After(time.Now()) {
		v.WarmUntil = c.WarmUntil
	}
	return v
}

// SendTimeWarning says that the send time is likely a slip, or is "". A time before the campaign
// was made is still taken, since messages without these links may have gone out then.
func (v *View) SendTimeWarning() string {
	if !v.ExpiresAt.IsZero() && v.SentAt.After(v.ExpiresAt) {
		return "the send time is after the campaign's links expire: check the date"
	}
	// People type times to the minute.
	if v.SentAt.IsZero() || !v.SentAt.Before(v.CreatedAt.Truncate(time.Minute)) {
		return ""
	}
	early := strings.TrimSpace(humanize.RelTime(v.SentAt, v.CreatedAt, "", ""))
	return "the send time is " + early + " before the campaign was made, so its reports count from before " +
		"anyone could have had a link: check the date and the time zone"
}

// linkBase is the short URL of each of the campaign's links, up to its code.
func (s *Service) linkBase(c *Campaign) string {
	if domain := s.Directory.Domain(c.Domain); domain != nil {
		return domain.ShortURL(c.Prefix)
	}
	return c.Prefix
}

// status is the state of the campaign's links, leaving aside click limits and the notice page.
func (s *Service) status(c *Campaign) string {
	conditions := link.Conditions{
		Deleted:   c.Purged,
		Blocked:   c.Blocks != 0 || s.Directory.Suspended(c.Account),
		ExpiresAt: c.ExpiresAt,
		StartsAt:  c.Routing.Value().StartsAt,
	}
	return string(conditions.State(time.Now()))
}

func (c *Campaign) expired() bool { return link.Expired(c.ExpiresAt, time.Now()) }
