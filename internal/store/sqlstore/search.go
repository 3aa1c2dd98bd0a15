package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hop/internal/link"
	"hop/internal/pace"
)

// The index says which runs of ids have which words. Neighbouring links share
// most of theirs, so it is small, and it is built behind the writes rather
// than in them.
const (
	// unindexedTail is how many of the newest links are left to be scanned.
	unindexedTail = 5000
	indexStep     = 16 * link.RunSize
	maxWord       = 64
)

func isASCIIWord(r rune) bool { return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' }

// appendWords splits lower-case text.
func appendWords(words []string, text string) []string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return !isASCIIWord(r) && (r < utf8.RuneSelf || !unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.So))
	}) {
		if len(word) > maxWord {
			word = strings.ToValidUTF8(word[:maxWord], "")
		}
		words = append(words, word)
	}
	return words
}

// accountWord starts with a mark that no other word can contain.
func accountWord(id int64) string { return "§" + strconv.FormatInt(id, 10) }

// queryWords are the words that a run must have, or nil if this is no search.
func queryWords(q link.Query) []string {
	if q.Text == "" && q.Tag == "" {
		return nil
	}
	words := appendWords(nil, strings.ToLower(q.Text+" "+q.Tag))
	if q.Account != 0 {
		words = append(words, accountWord(q.Account))
	}
	if words == nil {
		return []string{"§"}
	}
	return words
}

func (c Conn) indexedUpTo(ctx context.Context) (id int64, err error) {
	_, err = c.One(ctx, []any{&id}, "SELECT next_id FROM search_progress")
	return id, err
}

// runsWith returns the last few runs before one that have all the words.
func (c Conn) runsWith(ctx context.Context, words []string, before int64) ([]int64, error) {
	if c.Postgres() {
		// The subquery and the sum keep the planner on the index of words. It would
		// otherwise walk the runs in order, unpacking each, which is slow for a rare word.
		return All(ctx, c, Value[int64], `SELECT rowid FROM search_words WHERE words @> (SELECT $1::text[]) AND rowid + 0 < $2
			ORDER BY rowid + 0 DESC LIMIT $3`, words, before, runsPerStep)
	}
	return All(ctx, c, Value[int64], "SELECT rowid FROM search_words WHERE search_words MATCH $1 AND rowid < $2 ORDER BY rowid DESC LIMIT $3",
		`"`+strings.Join(words, `" "`)+`"`, before, runsPerStep)
}

// IndexWords indexes all but the newest links, resting between steps so that
// other work has at least half of the writer. It waits out a bulk load.
func (s *Store) IndexWords(ctx context.Context) error {
	const after = "SELECT id FROM links WHERE id >= (SELECT next_id FROM search_progress) ORDER BY id LIMIT 1 OFFSET $1"
	for {
		started := time.Now()
		if started.UnixMilli() < s.loadingUntil.Load() {
			return nil
		}
		if behind, err := s.One(ctx, []any{new(int64)}, after, unindexedTail+indexStep); !behind || err != nil {
			return err
		}
		err := s.Write(ctx, func(ctx context.Context, tx *Tx) error {
			from, err := tx.indexedUpTo(ctx)
			if err != nil {
				return err
			}
			var to int64
			if found, err := tx.One(ctx, []any{&to}, after, indexStep); !found || err != nil {
				return err
			}
			to -= to % link.RunSize
			if _, err := tx.Exec(ctx, "UPDATE search_progress SET next_id = $1", to); err != nil {
				return err
			}
			return tx.indexRuns(ctx, from, to)
		})
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Since(started)):
		}
	}
}

// reindex brings the index up to date with an edit.
func (tx *Tx) reindex(ctx context.Context, id uint64) error {
	from := int64(id - id%link.RunSize)
	if indexed, err := tx.indexedUpTo(ctx); from >= indexed || err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "DELETE FROM search_words WHERE rowid = $1", from/link.RunSize); err != nil {
		return err
	}
	return tx.indexRuns(ctx, from, from+link.RunSize)
}

func (tx *Tx) indexRuns(ctx context.Context, from, to int64) error {
	var values []any
	var words []string
	run := int64(-1)
	finish := func() {
		pace.Breathe()
		if slices.Sort(words); len(words) == 0 {
			return
		}
		if words = slices.Compact(words); tx.Postgres() {
			values = append(values, run, words)
		} else {
			values = append(values, run, strings.Join(words, " "))
		}
		words = nil
	}
	err := tx.Each(ctx, func(rows *sql.Rows) error {
		var id int64
		var extras string
		l := link.Link{Kind: link.Imported} // so that whatever name it has is searched
		if err := rows.Scan(&id, &l.Account, &l.URL, &l.Code, &extras); err != nil {
			return err
		}
		if id/link.RunSize != run {
			finish()
			run = id / link.RunSize
		}
		err := l.DecodeExtras(extras)
		words = appendWords(append(words, accountWord(l.Account)), l.SearchText())
		return err
	}, "SELECT id, account_id, url, name, extras FROM links WHERE id >= $1 AND id < $2 AND NOT deleted AND campaign_id = 0 ORDER BY id", from, to)
	if err != nil {
		return err
	}
	finish()
	return tx.InsertRows(ctx, "search_words", []string{"rowid", "words"}, values)
}
