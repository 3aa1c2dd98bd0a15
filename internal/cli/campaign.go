package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"hop/internal/api"
	"hop/internal/campaign"
	"hop/internal/click/report"
	"hop/internal/link"
)

type campaignCommand struct {
	Create     campaignCreate     `cmd:"" help:"Give each row of a customer file its own link."`
	List       campaignList       `cmd:"" help:"List campaigns, newest first."`
	Show       campaignShow       `cmd:"" help:"Show a campaign."`
	Links      campaignLinks      `cmd:"" help:"Write a campaign's links again."`
	SendFile   campaignSendFile   `cmd:"" help:"Make the send file again from the customer file."`
	Remind     campaignRemind     `cmd:"" help:"Make a send file of those who have not tapped."`
	Stats      campaignStats      `cmd:"" help:"Show how many tapped, when, where and on what."`
	Taps       campaignTaps       `cmd:"" help:"Write who tapped."`
	Recipients campaignRecipients `cmd:"" help:"Write everyone, or who tapped, or who did not."`
	Rates      campaignRates      `cmd:"" help:"Show the tap rate by variant, segment and link."`
	Results    campaignResults    `cmd:"" help:"Show what a campaign earned, and which variant won."`
	Compare    campaignCompare    `cmd:"" help:"Set two campaigns side by side, from their send times."`
	Share      campaignShare      `cmd:"" help:"Print a read-only address for a campaign's report."`
	Edit       campaignEdit       `cmd:"" help:"Change a campaign's destination, name, send time, expiry or options."`
	Block      campaignBlock      `cmd:"" help:"Stop all of a campaign's links from working, at once."`
	Unblock    campaignUnblock    `cmd:"" help:"Make a blocked campaign work again."`
	Warm       campaignWarm       `cmd:"" help:"Load a campaign into the caches for a later send."`
	Archive    campaignArchive    `cmd:"" help:"Leave a campaign out of the list; its links go on working."`
	Unarchive  campaignUnarchive  `cmd:"" help:"Put an archived campaign back in the list."`
	Delete     campaignDelete     `cmd:"" help:"End a campaign's links for good, and erase its values."`
}

func (*campaignCommand) Help() string {
	return `Examples:

  hop campaign create diwali customers.csv --url 'https://shop.example/sale?c={id}' -o send.csv
  hop campaign stats diwali
  hop campaign block diwali`
}

// campaignArg names one campaign.
type campaignArg struct {
	Name    string `arg:"" help:"The campaign."`
	Account string `help:"For the operator: the account whose campaign it is."`
}

// path is where the API has the campaign, followed by the suffix and the query.
func (a *campaignArg) path(suffix string, query params) string {
	return withQuery("/campaigns/"+pathSegment(a.Name)+suffix, query.with("account", a.Account))
}

type campaignList struct {
	limitFlag
	Archived bool `help:"List the archived campaigns instead of the others."`
}

func (l *campaignList) Run(ctx context.Context, c *Client) error {
	campaigns := listing[api.ListedCampaign]{
		path:      "/campaigns",
		query:     params{"archived": boolParam(l.Archived), "figures": "true"},
		field:     "campaigns",
		whenEmpty: "No campaigns, unless they are archived (--archived). See: hop campaign create --help",
		write:     writeCampaigns,
	}
	if l.Archived {
		campaigns.whenEmpty = "No campaign is archived."
	}
	return campaigns.show(ctx, c, l.limitFlag)
}

func writeCampaigns(w io.Writer, campaigns []api.ListedCampaign) {
	// Without its heading a column is empty, and is left out.
	var accountHeading, revenueHeading string
	var rows [][]string
	for _, c := range campaigns {
		if c.Account != "" {
			accountHeading = "ACCOUNT"
		}
		revenue := ""
		if c.Figures.Attributed != nil {
			revenueHeading = "ATTRIBUTED"
			revenue = c.Figures.Attributed.Amount()
		}
		rows = append(rows, []string{
			c.Name, humanize.Comma(c.Links), report.Percent(c.Figures.Tapped, c.Links), revenue,
			c.Status, localTime(c.CreatedAt), timeOr(c.ExpiresAt, "never"), c.Account,
		})
	}
	header := []string{"NAME", "RECIPIENTS", "TAPPED", revenueHeading, "STATE", "CREATED", "EXPIRES", accountHeading}
	writeColumns(w, slices.Insert(rows, 0, header))
}

type campaignShow struct{ campaignArg }

func (s *campaignShow) Run(ctx context.Context, c *Client) error {
	return c.showCampaign(ctx, http.MethodGet, s.path("", nil), nil)
}

// showCampaign makes a call that answers with a campaign, and prints that campaign.
func (c *Client) showCampaign(ctx context.Context, method, path string, body any) error {
	var view campaign.View
	if err := c.call(ctx, method, path, body, &view); err != nil {
		return err
	}
	var lines details
	lines.add("Campaign", view.Name)
	lines.add("Links", humanize.Comma(view.Links))
	lines.add("Destination", view.URL)
	lines.add("Reference", view.Ref)
	lines.addSetup(&view)
	lines.add("Domain", view.Domain)
	lines.add("Prefix", view.Prefix)
	lines.add("State", view.Status)
	lines.add("Mirror", string(view.Mirror))
	lines.addBlocks(view.BlockedBy, view.BlockReasons)
	lines.add("Account", view.Account)
	lines.add("Created", localTime(view.CreatedAt))
	lines.add("Sent", timeOr(view.SentAt, ""))
	if view.Archived {
		lines.add("Archived", "yes")
	}
	lines.add("Expires", timeOr(view.ExpiresAt, "never"))
	lines.add("Warm until", timeOr(view.WarmUntil, ""))
	lines.addOptions(view.Options, view.UTM)
	lines.addRouting(view.Routing, view.HasPassword, nil)
	if warning := view.SendTimeWarning(); warning != "" {
		say("Warning: %s.", warning)
	}
	return c.print(lines.write)
}

// addSetup adds a campaign's messages, and how it divides and checks its recipients.
func (d *details) addSetup(view *campaign.View) {
	d.add("Message", view.Message)
	for _, variant := range view.Variants {
		d.add("Variant "+variant.Name, variant.Message)
	}
	for _, further := range view.FurtherLinks {
		d.add("Link "+further.Name, cmp.Or(further.TemplateText, "the page to opt out"))
	}
	if view.Holdout > 0 {
		d.add("Holdout", fmt.Sprintf("%v%% (%s so far)", view.Holdout, humanize.Comma(view.HeldOut)))
	}
	d.add("Segments", strings.Join(view.Segments, ", "))
	d.add("Phone", strings.TrimSpace(view.Phone+" "+view.PhoneRegion))
	d.add("Columns", strings.Join(view.Columns, ", "))
	if view.AllowRepeats {
		d.add("Repeats", "allowed")
	}
	if view.NoSMS {
		d.add("Channel", "not SMS")
	}
}

type campaignBlock struct {
	campaignArg
	Reason string `placeholder:"TEXT" help:"Why; visitors do not see it."`
}

func (*campaignBlock) Help() string {
	return "Example:\n\n  hop campaign block diwali --reason 'wrong prices'"
}

func (b *campaignBlock) Run(ctx context.Context, c *Client) error {
	return b.changeBlock(ctx, c, link.Blocking(b.Reason))
}

type campaignUnblock struct{ campaignArg }

func (u *campaignUnblock) Run(ctx context.Context, c *Client) error {
	return u.changeBlock(ctx, c, link.Unblocking())
}

// changeBlock blocks or unblocks the campaign, and says what state that left it in.
func (a *campaignArg) changeBlock(ctx context.Context, c *Client, block link.BlockChange) error {
	var view campaign.View
	changes := campaign.Changes{BlockChange: block}
	if err := c.call(ctx, http.MethodPatch, a.path("", nil), changes, &view); err != nil {
		return err
	}
	switch {
	case !block.Unblocks():
		say("Blocked %s (%s).", view.Name, counted(view.Links, "link"))
	case view.Blocked:
		return fmt.Errorf("%s is still blocked, by: %s", view.Name, strings.Join(view.BlockedBy, ", "))
	case view.Status != "live":
		say("Unblocked %s, but its links do not work: it is %s.", view.Name, view.Status)
	default:
		say("Unblocked %s (%s).", view.Name, counted(view.Links, "link"))
	}
	return nil
}

type campaignWarm struct{ campaignArg }

func (w *campaignWarm) Run(ctx context.Context, c *Client) error {
	var view campaign.View
	if err := c.call(ctx, http.MethodPost, w.path("/warm", nil), nil, &view); err != nil {
		return err
	}
	say("Warming %s (%s) until %s.", view.Name, counted(view.Links, "link"), localTime(view.WarmUntil))
	return nil
}

type campaignLinks struct {
	campaignArg
	tableFlag
}

func (*campaignLinks) Help() string {
	return "The columns are ref, short_url, url and status. For the file's own columns and messages, " +
		"see `hop campaign send-file`."
}

func (l *campaignLinks) Run(ctx context.Context, c *Client) error {
	return l.save(ctx, c, l.path("/links", params{"format": l.format()}), ignoreHeader)
}
