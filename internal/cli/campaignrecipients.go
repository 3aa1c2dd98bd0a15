package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"hop/internal/campaign"
	"hop/internal/click/report"
)

type campaignRecipients struct {
	campaignArg
	tableFlag
	periodFlags
	Tapped    bool `xor:"tapped" help:"Only those who tapped in the period."`
	NotTapped bool `xor:"tapped" help:"Only those who were sent a link, did not tap it and have not opted out."`
}

func (*campaignRecipients) Help() string {
	return `The columns are ref, short_url, variant, each segment, clicks and first_click.

Examples:

  hop campaign recipients diwali -o everyone.xlsx
  hop campaign recipients diwali --not-tapped --from 7d`
}

func (r *campaignRecipients) Run(ctx context.Context, c *Client) error {
	query := r.query()
	if r.Tapped || r.NotTapped {
		query["tapped"] = strconv.FormatBool(r.Tapped)
	}
	if !c.JSON {
		query["format"] = r.format()
		return r.save(ctx, c, r.path("/recipients", query), sayCoverage)
	}
	if r.Out != "" {
		return errors.New("--json prints the list, so it does not go with -o")
	}
	query["format"] = "json"
	query["limit"] = strconv.Itoa(campaign.MaxRecipientsPerPage)
	return r.printJSON(ctx, c, query)
}

// printJSON prints all pages as one.
func (r *campaignRecipients) printJSON(ctx context.Context, c *Client, query params) error {
	all := campaign.RecipientPage{Recipients: []campaign.Recipient{}}
	for {
		page, err := fetch[campaign.RecipientPage](ctx, c, r.path("/recipients", query))
		if err != nil {
			return err
		}
		all.Recipients = append(all.Recipients, page.Recipients...)
		all.From = page.From
		all.To = page.To
		all.Incomplete = all.Incomplete || page.Incomplete
		if page.Next == "" {
			return printJSON(all)
		}
		query["cursor"] = page.Next
	}
}

type campaignRates struct {
	campaignArg
	periodFlags
	By string `placeholder:"COLUMN" help:"Split only by variant, by link or by this segment, and show all of its values."`
}

func (*campaignRates) Help() string {
	return "Examples:\n\n  hop campaign rates diwali\n  hop campaign rates diwali --by city --from 24h"
}

// shownGroups is how many values of a segment are shown, unless it is asked for by name.
const shownGroups = 10

func (r *campaignRates) Run(ctx context.Context, c *Client) error {
	var rates campaign.Rates
	if err := c.call(ctx, http.MethodGet, r.path("/rates", r.query().with("by", r.By)), nil, &rates); err != nil {
		return err
	}
	return c.print(func(w io.Writer) {
		writeRatesHeading(w, &rates)
		for _, split := range rates.Splits {
			writeSplit(w, split, r.By != "")
		}
		writeFirstTaps(w, &rates)
	})
}

func writeRatesHeading(w io.Writer, rates *campaign.Rates) {
	heading := "Campaign " + rates.Campaign
	if !rates.From.IsZero() {
		heading += rates.From.Format(", from 2 Jan 2006 15:04 -07:00")
	}
	if !rates.To.IsZero() {
		heading += rates.To.Format(", until 2 Jan 2006 15:04 -07:00")
	}
	fmt.Fprintf(w, "%s\n\n", heading)
	if rates.Incomplete {
		fmt.Fprint(w, "Warning: taps may be missing, because stored ones are damaged or being recounted.\n\n")
	}
	fmt.Fprintf(w, "%s of %s sent a link tapped it: %s.\n",
		humanize.Comma(rates.Tapped), humanize.Comma(rates.People), report.Percent(rates.Tapped, rates.People))
	if rates.HeldOut > 0 {
		fmt.Fprintf(w, "Held out, and in none of these figures: %s.\n", humanize.Comma(rates.HeldOut))
	}
}

func writeSplit(w io.Writer, split campaign.Split, whole bool) {
	shown := split.Groups
	if !whole && split.By != campaign.ByVariant {
		shown = shown[:min(len(shown), shownGroups)]
	}
	rows := [][]string{{"By " + split.By, "SENT", "TAPPED", "RATE"}}
	for _, group := range shown {
		name := clip(group.Name, maxNameWidth)
		if name == "" {
			name = "(empty)"
		}
		rate := report.Percent(group.Tapped, group.People)
		rows = append(rows, []string{"  " + name, humanize.Comma(group.People), humanize.Comma(group.Tapped), rate})
	}
	fmt.Fprintln(w)
	writeColumns(w, rows)
	if more := len(split.Groups) - len(shown); more > 0 {
		fmt.Fprintf(w, "  and %d more: see --by %s\n", more, printable(split.By))
	}
}

func writeFirstTaps(w io.Writer, rates *campaign.Rates) {
	if rates.Tapped == 0 {
		return
	}
	first := rates.FirstTap
	var spans []report.Share
	for _, span := range first.Spans {
		spans = append(spans, report.Share{Name: span.Name, Clicks: span.Tapped})
	}
	writeBars(w, "First tap, after the send at "+localTime(first.SentAt), spans, rates.Tapped)
	if first.MedianSeconds != nil {
		median := time.Duration(*first.MedianSeconds * float64(time.Second))
		fmt.Fprintf(w, "  Half came within %s.\n", median.Round(time.Second))
	}
}
