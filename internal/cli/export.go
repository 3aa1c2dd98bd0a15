package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

type exportCommand struct {
	Out    string `short:"o" placeholder:"FILE" help:"Where to write; .csv and .xlsx are for a spreadsheet (standard output)."`
	Format string `enum:",jsonl,csv,xlsx" default:"" placeholder:"FORMAT" help:"jsonl, csv or xlsx (by the file's extension, or else jsonl)."`
	Links  bool   `help:"For the operator: links one by one, in place of the whole installation."`
}

func (*exportCommand) Help() string {
	return `JSON Lines lose nothing. With the operator's key they are the whole installation, secrets included, ready to import into an empty one.

Examples:

  hop export -o hop.jsonl
  hop export -o links.csv`
}

func (e *exportCommand) Run(ctx context.Context, c *Client) error {
	format := e.Format
	switch end := extension(e.Out); {
	case format != "":
	case end == "csv", end == "xlsx":
		format = end
	case slices.Contains(foreignFormats, end):
		return fmt.Errorf("-o %s: hop writes .jsonl, .csv or .xlsx", e.Out)
	}
	err := c.download(ctx, withQuery("/export", "format", format, "links", ifSet(e.Links)), e.Out)
	if err == nil && !isStdout(e.Out) {
		say("Wrote %s.", e.Out)
	}
	return err
}

type backupCommand struct {
	Out string `arg:"" help:"Where to write the copy; - for standard output."`
}

func (*backupCommand) Help() string {
	return `The server goes on working meanwhile. To restore, start a server on the copy.

Examples:

  hop backup hop-monday.db
  hop serve --store hop-monday.db`
}

func (b *backupCommand) Run(ctx context.Context, c *Client) error {
	if b.Out == "-" && isTerminal(os.Stdout) {
		return errors.New("a backup is not text: name a file for it")
	}
	err := c.download(ctx, "/backup", b.Out)
	if err == nil && !isStdout(b.Out) {
		say("Wrote %s. To restore it: hop serve --store %[1]s", b.Out)
	}
	return err
}
