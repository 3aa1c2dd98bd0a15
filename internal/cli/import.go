package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"hop/internal/api"
	"hop/internal/transfer"
)

type importCommand struct {
	File   string `arg:"" help:"CSV, TSV, XLSX or JSON; - for standard input."`
	Domain string `placeholder:"HOST" help:"Put every link on this short domain (each link's own)."`
	DryRun bool   `help:"Say what would happen, and change nothing."`
	Links  bool   `help:"Take only the links out of a whole installation's export."`
}

func (*importCommand) Help() string {
	return `Reads the exports of Bitly, Shlink, YOURLS, Dub, Kutt and hop, and any table with the columns url and alias. Codes are kept exactly, nothing is overwritten, and importing twice changes nothing.

Examples:

  hop import shlink.csv --dry-run
  hop import bitly.csv --domain go.example.com
  hop import hop.jsonl`
}

func (ic *importCommand) Run(ctx context.Context, c *Client) error {
	file, size, err := openInput(ic.File)
	if err != nil {
		return err
	}
	// Not sooner: net/http may look for the file's end after the reply has begun.
	defer func() { _ = file.Close() }()
	response, err := ic.upload(ctx, c, file, size)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	summary, err := follow(response.Body)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(summary)
	} else {
		err = c.print(func(w io.Writer) { describeImport(w, summary) })
	}
	if err == nil && summary.Failed > 0 {
		return errReported
	}
	return err
}

func (ic *importCommand) upload(ctx context.Context, c *Client, file io.Reader, size int64) (*http.Response, error) {
	bar := newProgress("Sending", size, true)
	defer func() { _ = bar.Finish() }()
	path := withQuery("/import", "domain", ic.Domain, "dryRun", ifSet(ic.DryRun), "links", ifSet(ic.Links))
	header := http.Header{"Content-Type": {"application/octet-stream"}, "Accept": {api.LinesType}}
	return c.upload(ctx, path, header, io.TeeReader(file, bar), size)
}

// heldProblems is how many problems wait to be listed in order.
const heldProblems = 100_000

// follow shows an import's progress and problems until its summary comes.
func follow(events io.Reader) (*transfer.Summary, error) {
	bar := newProgress("Importing", 100, false)
	var problems []transfer.Problem
	list := func() {
		_ = bar.Clear()
		transfer.SortProblems(problems)
		for _, p := range problems {
			say("%s", printable(describeProblem(p)))
		}
		problems = problems[:0]
	}
	defer list()
	for decoder := json.NewDecoder(events); ; {
		var event api.ImportEvent
		switch err := decoder.Decode(&event); {
		case err != nil:
			return nil, fmt.Errorf("the import was cut short (%w): run the same command again, which imports only what is missing", err)
		case event.Error != nil:
			return nil, event.Error
		case event.Summary != nil:
			return event.Summary, nil
		case event.Event != nil:
			_ = bar.Set64(100 * event.Done / max(event.Total, 1))
			if problems = append(problems, event.Problems...); len(problems) > heldProblems {
				list()
			}
		}
	}
}

func describeProblem(p transfer.Problem) string {
	var parts []string
	if p.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", p.Line))
	}
	if p.Code != "" {
		parts = append(parts, p.Code)
	}
	return strings.Join(append(parts, p.Error), ": ")
}

func describeImport(w io.Writer, s *transfer.Summary) {
	did, added := "Imported", "Added"
	if s.DryRun {
		did, added = "Dry run: would import", "Would add"
	}
	if n := s.Installation; n != nil {
		fmt.Fprintf(w, "%s a whole installation: %s, %s, %s and %s.\n", did,
			counted(n.Links, "link"), counted(n.Campaigns, "campaign"), counted(n.Accounts, "account"), counted(n.Domains, "domain"))
	} else {
		fmt.Fprintf(w, "%s %s (%s format).\n", did, counted(s.Imported, "link"), s.Format)
	}
	for _, count := range []struct {
		n    int64
		what string
	}{{s.Closed, "Of those, deleted or blocked"}, {s.Unchanged, "Already here"}, {s.Failed, "Left out"}} {
		if count.n > 0 {
			fmt.Fprintf(w, "%s: %s.\n", count.what, humanize.Comma(count.n))
		}
	}
	for _, host := range s.NewDomains {
		fmt.Fprintf(w, "%s the short domain %s. Point it at hop; if it is not yours, import with --domain.\n", added, host)
	}
	for _, note := range s.Notes {
		fmt.Fprintln(w, printable(note))
	}
}
