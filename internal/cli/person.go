package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"hop/internal/person"
)

type personCommand struct {
	Show   personShow   `cmd:"" help:"Show a person's links in all campaigns, by reference or short link."`
	OptOut personOptOut `cmd:"" help:"Leave a person out of all later campaigns."`
	OptIn  personOptIn  `cmd:"" help:"Take back a person's opt-out."`
	Erase  personErase  `cmd:"" help:"Erase a person's reference and values for good."`
	Import personImport `cmd:"" name:"import-opt-outs" help:"Opt out the people in a file."`
	Export personExport `cmd:"" name:"export-opt-outs" help:"Write the list of who has opted out."`
}

func (*personCommand) Help() string {
	return `A person is one value of the column that campaigns name with --ref.

Examples:

  hop person show C1042
  hop person opt-out C1042
  hop person erase C1042 --yes`
}

// peopleFlag says whose people a command is about.
type peopleFlag struct {
	Account string `placeholder:"NAME" help:"For the operator: the account whose people they are."`
}

// personArg names one person.
type personArg struct {
	Ref string `arg:"" help:"The person's reference."`
	peopleFlag
}

// path is where the API has the person, followed by the suffix.
func (a *personArg) path(suffix string) string {
	return withQuery("/people/"+pathSegment(a.Ref)+suffix, params{"account": a.Account})
}

// find returns the person, before a change to them. It refuses one of their short
// links in place of the reference, for which the change would succeed and mean nothing.
func (a *personArg) find(ctx context.Context, c *Client) (person.View, error) {
	view, err := fetch[person.View](ctx, c, a.path(""))
	if err != nil || view.Known() {
		return view, err
	}
	byLink, err := fetch[person.View](ctx, c, withQuery("/people", params{"q": a.Ref, "account": a.Account}))
	if err == nil && byLink.Known() {
		return view, fmt.Errorf("that is a short link: give its person's reference, %q", byLink.Ref)
	}
	return view, nil
}

type personShow struct {
	Text string `arg:"" name:"ref" help:"The person's reference, or one of their short links."`
	peopleFlag
}

func (s *personShow) Run(ctx context.Context, c *Client) error {
	var view person.View
	path := withQuery("/people", params{"q": s.Text, "account": s.Account})
	if err := c.call(ctx, http.MethodGet, path, nil, &view); err != nil {
		return err
	}
	if !view.Known() {
		say("No campaign has the reference %q. Letter case and leading zeros matter.", view.Ref)
	}
	if view.More {
		say("These are the links of the person's newest 1,000 rows.")
	}
	return c.print(func(w io.Writer) { writePerson(w, &view) })
}

func writePerson(w io.Writer, view *person.View) {
	var lines details
	lines.add("Reference", view.Ref)
	lines.add("Account", view.Account)
	lines.add("Opted out", timeOr(view.OptedOutAt, "no"))
	lines.add("Held out of", strings.Join(view.HeldOutOf, ", "))
	lines.add("Orders", nonZero(view.Orders))
	lines.write(w)
	if len(view.Links) == 0 {
		return
	}
	rows := [][]string{{"CAMPAIGN", "SHORT LINK", "STATE", "CLICKS", ""}}
	for _, l := range view.Links {
		rows = append(rows, []string{l.Campaign, l.ShortURL, string(l.Status), humanize.Comma(l.Clicks), l.Name})
	}
	fmt.Fprintln(w)
	writeColumns(w, rows)
}

type personOptOut struct{ personArg }

func (o *personOptOut) Run(ctx context.Context, c *Client) error {
	before, err := o.find(ctx, c)
	if err != nil {
		return err
	}
	if err := c.call(ctx, http.MethodPut, o.path("/opt-out"), nil, nil); err != nil {
		return err
	}
	switch {
	case before.OptedOut:
		say("%q had opted out already.", before.Ref)
	case before.Known():
		say("Opted out %q.", before.Ref)
	default:
		say("Opted out %q, who is in no campaign so far.", before.Ref)
	}
	return nil
}

type personOptIn struct{ personArg }

func (o *personOptIn) Run(ctx context.Context, c *Client) error {
	before, err := o.find(ctx, c)
	if err != nil {
		return err
	}
	if err := c.call(ctx, http.MethodDelete, o.path("/opt-out"), nil, nil); err != nil {
		return err
	}
	if before.OptedOut {
		say("Opted in %q.", before.Ref)
	} else {
		say("%q had not opted out.", before.Ref)
	}
	return nil
}

type personErase struct {
	personArg
	Yes bool `help:"Go ahead: this cannot be undone."`
}

func (*personErase) Help() string {
	return `The person's links stop working. Their clicks stay in the totals, and an opt-out stays in force.

Example:

  hop person erase C1042 --yes`
}

func (e *personErase) Run(ctx context.Context, c *Client) error {
	before, err := e.find(ctx, c)
	if err != nil {
		return err
	}
	links := counted(len(before.Links), "link")
	if before.More {
		links = "over " + links
	}
	if !e.Yes {
		return fmt.Errorf("this erases %q and their %s for good: add --yes", before.Ref, links)
	}
	if err := c.call(ctx, http.MethodDelete, e.path(""), nil, nil); err != nil {
		return err
	}
	if before.Orders > 0 {
		links += " and " + counted(before.Orders, "order")
	}
	switch {
	case !before.Known():
		say("No campaign has the reference %q. Letter case and leading zeros matter.", before.Ref)
	case before.OptedOut:
		say("Erased the person and their %s. They stay opted out.", links)
	default:
		say("Erased the person and their %s.", links)
	}
	return nil
}

type personImport struct {
	File   string `arg:"" help:"A CSV, TSV or XLSX file, or - for standard input."`
	Column string `placeholder:"COLUMN" help:"The column with the references (ref)."`
	peopleFlag
}

func (*personImport) Help() string {
	return "Example:\n\n  hop person import-opt-outs stop.csv --column customer_id"
}

func (i *personImport) Run(ctx context.Context, c *Client) error {
	file, size, err := openInput(i.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	path := withQuery("/opt-outs", params{"column": i.Column, "account": i.Account})
	response, err := c.post(ctx, path, upload{body: file, size: size})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var result person.OptOutImport
	reply, err := receiveJSON(response, &result)
	if err != nil {
		return err
	}
	if c.JSON {
		if err := printRaw(reply); err != nil {
			return err
		}
	}
	say("Opted out %s; passed over %s that the list or an earlier row had already.",
		english.Plural(result.Added, "person", "people"), counted(result.Already, "row"))
	if result.Foreign > 0 {
		return errors.New(counted(result.Foreign, "row") + " with no reference could not be added: " +
			"an erased person's key works only in the account that exported it")
	}
	return nil
}

type personExport struct {
	tableFlag
	peopleFlag
}

func (*personExport) Help() string {
	return "The columns are ref, key and opted_out_at. Someone who was erased has no ref."
}

func (e *personExport) Run(ctx context.Context, c *Client) error {
	return e.save(ctx, c, withQuery("/opt-outs", params{"format": e.format(), "account": e.Account}), ignoreHeader)
}
