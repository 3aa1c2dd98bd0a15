package sqlstore

import (
	"context"
	"database/sql"
	"strings"

	"hop/internal/account"
	"hop/internal/job"
	"hop/internal/link"
	"hop/internal/search"
	"hop/internal/store/sqldb"
)

// List implements link.Store.
func (s *Links) List(ctx context.Context, q link.Query) (link.Page, error) {
	before, err := decodeCursor(s.db.Codec(), q.Cursor)
	if err != nil {
		return link.Page{}, err
	}
	found, err := s.Index.List(ctx, q, before)
	if err != nil {
		return link.Page{}, err
	}
	page := link.Page{Links: found.Links}
	if found.More {
		page.Next = encodeCursor(s.db.Codec(), found.Before)
	}
	return page, nil
}

// ownedBy is the scope of the links or changes of the account in $3, or of all accounts if that is 0.
// Their indexes by account leave out the operator, and serve only a query that does so too.
func ownedBy(c sqldb.Conn, owner int64) sqldb.Scope {
	if owner == account.OperatorID {
		return sqldb.Scope{Conn: c, Condition: "account_id = $3"}
	}
	scope := c.ScopeOf(owner, "$3")
	if scope.ByAccount {
		scope.Condition += " AND account_id <> 1"
	}
	return scope
}

// searchedLinks reads links for listings and for the search index. It implements search.LinkStore.
type searchedLinks struct{ db *sqldb.DB }

// EachListed implements search.LinkStore.
func (s searchedLinks) EachListed(
	ctx context.Context, selected search.Selection, visit func(l *link.Link, damaged bool) bool,
) error {
	conn := s.db.Conn // so that a plain listing does not wait behind its account's searches
	if selected.Query.Text != "" || selected.Query.Tag != "" {
		conn = s.db.Heavy()
	}
	scope := ownedBy(conn, selected.Query.Account)
	condition := "id >= $1"
	args := []any{selected.First, selected.Before, selected.Query.Account, selected.Limit}
	if selected.IDs != nil {
		condition = s.db.Among("id", "$1")
		args[0] = s.db.List(selected.IDs)
		// The ids are a shorter way to them than the account's index.
		scope = sqldb.Scope{Conn: conn, Condition: "CAST($3 AS BIGINT) IN (0, account_id)"}
	}
	condition += " AND id < $2 AND NOT deleted AND campaign_id = 0 AND " + scope.Condition
	hint := searchHint(selected.Query)
	if hint != "" {
		// The hint may also be among the extras, as in a title, or hidden by a percent escape.
		condition += " AND (extras <> '' OR url || name " + s.db.ILike() + " $5 OR url LIKE '%!%%' ESCAPE '!')"
		args = append(args, "%"+hint+"%")
	}

	scanLink := linkScanner(s.db.Codec())
	scan := func(rows *sql.Rows) error {
		l, err := scanLink(rows)
		if job.IgnoreDamage(err) != nil {
			return err
		}
		damaged := err != nil
		if !visit(l, damaged) {
			return sqldb.ErrStop
		}
		return nil
	}
	return scope.Each(ctx, scan, linkSelect+"WHERE "+condition+scope.Descending("id")+" LIMIT $4", args...)
}

// hintCharacters are those that LIKE finds wherever a search does. They lack i,
// k and s, to which letters beyond ASCII are folded: İ, the Kelvin sign and ß.
const hintCharacters = "abcdefghjlmnopqrtuvwxyz0123456789"

// searchHint returns the longest series of hintCharacters that every match
// contains, with which the database can pass over most rows.
func searchHint(q link.Query) string {
	text := link.FoldText(q.Text) + " " + link.FoldTag(q.Tag)
	isSeparator := func(r rune) bool { return !strings.ContainsRune(hintCharacters, r) }
	var longest string
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

// CountDown implements search.LinkStore.
func (s searchedLinks) CountDown(ctx context.Context, owner, first, before int64, n int) (int64, bool, error) {
	scope := ownedBy(s.db.Conn, owner)
	query := "SELECT id FROM links WHERE id >= $1 AND id < $2 AND " + scope.Condition +
		scope.Descending("id") + " LIMIT 1 OFFSET $4"
	var id int64
	found, err := scope.One(ctx, []any{&id}, query, first, before, owner, n)
	return id, found, err
}

// EachText implements search.LinkStore.
func (s searchedLinks) EachText(
	ctx context.Context, first, end int64, limit int, visit func(l *link.Link, bytes int64) bool,
) error {
	const query = `SELECT id, account_id, url, name, extras FROM links
		WHERE id >= $1 AND id < $2 AND campaign_id = 0 ORDER BY id LIMIT $3`
	var l link.Link
	scan := func(rows *sql.Rows) error {
		var id int64
		var extras string
		l = link.Link{Kind: link.Imported} // so that whatever name it has is searched
		if err := rows.Scan(&id, &l.Account, &l.URL, &l.Code, &extras); err != nil {
			return err
		}
		l.ID = uint64(id)
		l.Deleted = l.URL == ""
		_ = decodeExtras(&l, extras) // damaged extras are reported, and the link is indexed without them
		if !visit(&l, int64(len(l.URL)+len(l.Code)+len(extras))) {
			return sqldb.ErrStop
		}
		return nil
	}
	return s.db.Each(ctx, scan, query, first, end, limit)
}

// MeasureText implements search.LinkStore.
func (s searchedLinks) MeasureText(ctx context.Context, first int64, limit int) (links, bytes int64, err error) {
	const query = `SELECT count(*), COALESCE(sum(length(url) + length(name) + length(extras)), 0)
		FROM (SELECT url, name, extras FROM links WHERE id >= $1 AND campaign_id = 0 ORDER BY id LIMIT $2) unindexed`
	_, err = s.db.One(ctx, []any{&links, &bytes}, query, first, limit)
	return links, bytes, err
}
