package sqlstore

import (
	"context"
	"database/sql"
	"math"
	"strings"

	"hop/internal/account"
	"hop/internal/code"
	"hop/internal/fault"
	"hop/internal/link"
)

// A page stops short after this much work, so that no search is slow.
const (
	runsPerStep  = 16
	stepsPerPage = 12
	scanPerPage  = 4 * unindexedTail
)

// List implements link.Store. The newest links are searched by reading them
// all, and older ones through the index of words.
func (s *Store) List(ctx context.Context, q link.Query) (link.Page, error) {
	l := lister{store: s, query: q, matches: q.Matcher(), before: math.MaxInt64}
	if q.Cursor != "" {
		mirrored, ok := s.Codec().Decode(q.Cursor)
		if !ok {
			return link.Page{}, fault.In("cursor", fault.Invalid.Errorf("the cursor is not one that a listing returned"))
		}
		l.before = int64(code.Space - mirrored)
	}
	var more bool
	var err error
	if terms := queryWords(q); terms == nil {
		more, err = l.scan(ctx, 0)
	} else {
		more, err = l.search(ctx, terms)
	}
	page := link.Page{Links: l.links}
	if more {
		// The cursor hides the id, which tells how many links there are, and
		// mirrors it so that it is not the code of someone else's link.
		page.Next = s.Codec().Encode(code.Space - uint64(l.before))
	}
	return page, err
}

// lister gathers a page, working down from an id.
type lister struct {
	store   *Store
	query   link.Query
	matches func(*link.Link) bool
	before  int64
	links   []*link.Link
}

// scan gathers the matches from id from up to l.before, and reports whether it
// stopped because the page is full and another match follows.
func (l *lister) scan(ctx context.Context, from int64) (more bool, err error) {
	query := linkSelect + "WHERE id >= $1 AND id < $2 AND NOT deleted AND campaign_id = 0"
	args := []any{from, l.before, l.query.Account}
	switch l.query.Account {
	case 0:
		query += " AND $3 = 0"
	case account.OperatorID:
		query += " AND account_id = $3"
	default:
		query += " AND account_id = $3 AND account_id <> 1"
	}
	if hint := l.hint(); hint != "" {
		like := "LIKE"
		if l.store.Postgres() {
			like = "ILIKE"
		}
		query, args = query+" AND url || name || extras "+like+" $4", append(args, "%"+hint+"%")
	}
	if l.query.Text == "" && l.query.Tag == "" {
		// Without a limit PostgreSQL would send the whole table.
		query, args = query+" ORDER BY id DESC LIMIT $4", append(args, l.query.Limit+1)
	} else {
		query += " ORDER BY id DESC"
	}
	scan := linkScanner(l.store.Codec())
	err = l.store.Each(ctx, func(rows *sql.Rows) error {
		found, err := scan(rows)
		if err != nil || !l.matches(found) {
			return err
		}
		if more = len(l.links) == l.query.Limit; more {
			l.before = int64(found.ID) + 1
			return ErrStop
		}
		l.links = append(l.links, found)
		return nil
	}, query, args...)
	if !more {
		l.before = from
	}
	return more, err
}

// hint is the longest stretch of ASCII letters and digits that every match
// must contain, with which the database can pass over most rows.
func (l *lister) hint() (longest string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(l.query.Text+" "+l.query.Tag), func(r rune) bool { return !isASCIIWord(r) }) {
		if len(word) > len(longest) {
			longest = word
		}
	}
	return longest
}

func (l *lister) search(ctx context.Context, terms []string) (more bool, err error) {
	indexed, err := l.store.indexedUpTo(ctx)
	if err != nil {
		return false, err
	}
	if l.before > indexed {
		from := indexed
		cut, err := l.store.One(ctx, []any{&from}, "SELECT id FROM links WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT 1 OFFSET $3", indexed, l.before, scanPerPage)
		if err != nil {
			return false, err
		}
		if more, err := l.scan(ctx, from); more || cut || err != nil {
			return true, err
		}
	}
	for range stepsPerPage {
		runs, err := l.store.runsWith(ctx, terms, (l.before+link.RunSize-1)/link.RunSize)
		if err != nil {
			return false, err
		}
		for _, run := range runs {
			l.before = min(l.before, (run+1)*link.RunSize)
			if more, err := l.scan(ctx, run*link.RunSize); more || err != nil {
				return more, err
			}
		}
		if len(runs) < runsPerStep {
			return false, nil
		}
	}
	return l.before > 0, nil
}
