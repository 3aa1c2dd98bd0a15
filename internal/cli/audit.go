package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strconv"

	"hop/internal/account"
)

type auditCommand struct {
	Account string `help:"For the operator: only this account's entries."`
	Action  string `help:"Only actions that start with this, such as key or link.block."`
	Limit   int    `default:"50" help:"How many to show."`
	Cursor  string `help:"Go on from where an earlier listing stopped."`
}

func (*auditCommand) Help() string {
	return "Examples:\n\n  hop audit\n  hop audit --account acme --action link.block"
}

func (a *auditCommand) Run(ctx context.Context, c *Client) error {
	all := account.AuditPage{Entries: []account.AuditEntry{}, Next: a.Cursor}
	for first := true; first || all.Next != "" && len(all.Entries) < a.Limit; first = false {
		page, err := fetch[account.AuditPage](ctx, c, withQuery("/audit", "account", a.Account, "action", a.Action,
			"limit", strconv.Itoa(min(a.Limit-len(all.Entries), 1000)), "cursor", all.Next))
		if err != nil {
			return err
		}
		all.Entries, all.Next = append(all.Entries, page.Entries...), page.Next
	}
	switch {
	case c.JSON:
		return json.NewEncoder(os.Stdout).Encode(all)
	case len(all.Entries) == 0:
		say("No entry matches.")
	case all.Next != "":
		defer say("There may be more: add --cursor %s, or raise --limit.", all.Next)
	}
	return c.print(func(w io.Writer) {
		var rows [][]string
		for _, e := range all.Entries {
			rows = append(rows, []string{localTime(e.At), e.Actor, e.Action, e.Subject, clip(e.Detail, 70)})
		}
		columns(w, rows)
	})
}
