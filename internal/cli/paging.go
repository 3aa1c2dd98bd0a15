package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math"
	"strconv"

	"hop/internal/link"
)

type limitFlag struct {
	Limit uint32 `default:"50" help:"How many to show; 0 for all."`
}

// listing is a list that the API gives in pages.
type listing[T any] struct {
	path  string
	query []string // name and value pairs
	field string   // of a page, with its items
	empty string   // what to say if there are none
	write func(io.Writer, []T)
}

// show follows the listing's cursor until it has enough, and prints that as one page.
func (l listing[T]) show(ctx context.Context, c *Client, f limitFlag) error {
	limit, items, next := cmp.Or(int(f.Limit), math.MaxInt), []T{}, ""
	for more := true; more; more = next != "" && len(items) < limit {
		size := strconv.Itoa(min(limit-len(items), link.MaxLimit))
		page, err := fetch[map[string]json.RawMessage](ctx, c, withQuery(l.path, append(l.query, "limit", size, "cursor", next)...))
		if err != nil {
			return err
		}
		var found []T
		if err := json.Unmarshal(page[l.field], &found); err != nil {
			return err
		}
		items, next = append(items, found...), ""
		_ = json.Unmarshal(page["next"], &next) // a last page may have none
	}
	switch {
	case c.JSON:
		return printJSON(map[string]any{l.field: items, "next": next})
	case len(items) == 0:
		say("%s", l.empty)
		return nil
	case next != "":
		defer say("There may be more: raise --limit, or give 0 for all.")
	}
	return c.print(func(w io.Writer) { l.write(w, items) })
}
