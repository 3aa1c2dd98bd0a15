package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"hop/internal/api"
	"hop/internal/link"
)

type listCommand struct {
	Query   []string `arg:"" optional:"" help:"Words to find in the code, destination, title or tags."`
	Tag     string   `placeholder:"TAG" help:"Only links with this tag."`
	Account string   `placeholder:"NAME" help:"For the operator: only this account's links."`
	Limit   int      `default:"50" help:"How many to show."`
	Cursor  string   `help:"Go on from where an earlier listing stopped."`
}

func (*listCommand) Help() string {
	return `Examples:

  hop list
  hop list spring sale --tag email`
}

func (l *listCommand) Run(ctx context.Context, c *Client) error {
	all := api.LinkPage{Links: []link.View{}, Next: l.Cursor}
	for first := true; first || all.Next != "" && len(all.Links) < l.Limit; first = false {
		reply, err := c.exchange(ctx, http.MethodGet, withQuery("/links", "q", strings.Join(l.Query, " "), "tag", l.Tag, "account", l.Account,
			"limit", strconv.Itoa(min(l.Limit-len(all.Links), link.MaxLimit)), "cursor", all.Next), nil)
		if err != nil {
			return err
		}
		var page api.LinkPage
		if err := json.Unmarshal(reply, &page); err != nil {
			return err
		}
		all.Links, all.Next = append(all.Links, page.Links...), page.Next
	}
	switch {
	case c.JSON:
		out := json.NewEncoder(os.Stdout)
		out.SetEscapeHTML(false)
		return out.Encode(all)
	case len(all.Links) == 0 && len(l.Query) == 0 && l.Tag == "":
		say("No links yet. Make one: hop shorten example.com/sale")
	case len(all.Links) == 0:
		say("No link matches.")
	case all.Next != "":
		defer say("There may be more: add --cursor %s, or raise --limit.", all.Next)
	}
	return c.print(func(w io.Writer) {
		rows := make([][]string, len(all.Links))
		for i, v := range all.Links {
			note := v.Title
			if state := v.State(); state != link.StateLive {
				note = fmt.Sprintf("[%s] %s", state, note)
			}
			rows[i] = []string{v.ShortURL, clip(v.URL, 70), note}
		}
		columns(w, rows)
	})
}
