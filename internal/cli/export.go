package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	if extension := strings.ToLower(filepath.Ext(e.Out)); format == "" && (extension == ".csv" || extension == ".xlsx") {
		format = extension[1:]
	}
	if err := spareDatabase(e.Out); err != nil {
		return err
	}
	err := c.download(ctx, withQuery("/export", "format", format, "links", ifSet(e.Links)), e.Out)
	if err == nil && !isStdout(e.Out) {
		say("Wrote %s.", e.Out)
	}
	return err
}

func ifSet(flag bool) string {
	if flag {
		return "true"
	}
	return ""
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
	if err := spareDatabase(b.Out); err != nil {
		return err
	}
	err := c.download(ctx, "/backup", b.Out)
	if err == nil && !isStdout(b.Out) {
		say("Wrote %s. To restore it: hop serve --store %[1]s", b.Out)
	}
	return err
}

// spareDatabase refuses to write over a database that a server has opened,
// which has files of its own beside it. It may be the only whole copy.
func spareDatabase(path string) error {
	if isStdout(path) {
		return nil
	}
	target, _ := filepath.EvalSymlinks(path)
	for _, suffix := range []string{"-wal", ".counter"} {
		if _, err := os.Stat(target + suffix); err == nil && target != "" {
			return fmt.Errorf("%s is a database that a server uses or has used: choose another name", path)
		}
	}
	return nil
}
