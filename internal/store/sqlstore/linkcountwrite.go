package sqlstore

// Links are counted in the background, so that creating one costs nothing more. An
// edit of a link that has been counted corrects the counts in its own write.

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"hop/internal/job"
	"hop/internal/link"
	"hop/internal/store/sqldb"
)

const (
	// countedRangeBits gives a row of link_counts 8,192 ids.
	countedRangeBits = 13
	// countedPerWrite is how many links wait until they are counted, in one write of a few milliseconds.
	countedPerWrite = 2048
	// countedBytesPerWrite ends that write early among links with long rules.
	countedBytesPerWrite = 1 << 20
	// countingRest is how many times as long as it wrote the job then leaves the writer to others.
	countingRest = 3
)

type countKey struct {
	account int64
	tag     string
	rangeNo int64
}

type countChange struct {
	spelling string
	links    int
}

// linkTally is what is to be added to link_counts.
type linkTally map[countKey]countChange

// add counts a link once more or, with a step of -1, once less.
func (t linkTally) add(l *link.Link, step int) {
	if l.Deleted || l.Campaign != 0 {
		return
	}
	key := countKey{account: l.Account, rangeNo: int64(l.ID >> countedRangeBits)}
	t[key] = countChange{links: t[key].links + step}
	for _, tag := range l.Tags {
		key := countKey{account: l.Account, tag: link.FoldTag(tag)}
		t[key] = countChange{spelling: tag, links: t[key].links + step}
	}
}

// save adds the tally to link_counts, if the link with the given id is among those counted.
func (t linkTally) save(ctx context.Context, tx *sqldb.Tx, id int64) error {
	rows := make([][]any, 0, len(t))
	for key, added := range t {
		rows = append(rows, []any{key.account, key.tag, key.rangeNo, added.spelling, added.links})
	}
	text, err := json.Marshal(rows)
	if err != nil {
		return fmt.Errorf("encoding counts of links: %w", err)
	}
	upsert := `INSERT INTO link_counts (account_id, tag, range_no, spelling, links)
		SELECT CAST(value->>0 AS BIGINT), value->>1, CAST(value->>2 AS BIGINT), value->>3, CAST(value->>4 AS BIGINT)
		FROM ` + tx.JSONItems("$1") + ` WHERE $2 < (SELECT next_id FROM link_counts_end)
		ON CONFLICT (account_id, tag, range_no)
		DO UPDATE SET links = link_counts.links + excluded.links, spelling = excluded.spelling`
	if err := tx.Queue(ctx, upsert, string(text), id); err != nil {
		return fmt.Errorf("saving counts of links: %w", err)
	}
	const dropEmpty = "DELETE FROM link_counts WHERE account_id = $1 AND tag = $2 AND range_no = $3 AND links <= 0"
	for key, added := range t {
		if added.links >= 0 {
			continue
		}
		if err := tx.Queue(ctx, dropEmpty, key.account, key.tag, key.rangeNo); err != nil {
			return fmt.Errorf("dropping an empty count of links: %w", err)
		}
	}
	return nil
}

// countEdit corrects the counts for an edit. Most edits need no statement.
func countEdit(ctx context.Context, tx *sqldb.Tx, old, edited *link.Link) error {
	isSame := old.Deleted == edited.Deleted && old.Account == edited.Account && slices.Equal(old.Tags, edited.Tags)
	if isSame || old.Campaign != 0 {
		return nil
	}
	tally := linkTally{}
	tally.add(old, -1)
	tally.add(edited, 1)
	return tally.save(ctx, tx, int64(old.ID))
}

// countedSelect is for scanCounted. It reads the extras only of links that may have tags.
const countedSelect = `SELECT id, account_id, campaign_id, deleted,
	CASE WHEN extras LIKE '%"tags":%' THEN extras ELSE '' END FROM links `

// scanCounted fills in what a linkTally needs of a link, and returns the bytes that it decoded.
func scanCounted(rows *sql.Rows, l *link.Link) (int, error) {
	*l = link.Link{}
	var extras string
	if err := rows.Scan(&l.ID, &l.Account, &l.Campaign, &l.Deleted, &extras); err != nil {
		return 0, err
	}
	return len(extras), job.IgnoreDamage(decodeExtras(l, extras))
}

// Update counts new links while enough are waiting. Like the search index it gives way to bulk work.
func (s LinkCounts) Update(ctx context.Context) error {
	const query = `SELECT id FROM links WHERE id >= (SELECT next_id FROM link_counts_end) ORDER BY id LIMIT 1 OFFSET $1`
	for !s.links.Index.Postponed() {
		enough, err := s.db.One(ctx, []any{new(int64)}, query, countedPerWrite-1)
		if err != nil || !enough {
			return err
		}
		var took time.Duration
		var moved bool
		err = s.db.WriteLarge(ctx, func(ctx context.Context, tx *sqldb.Tx) (err error) {
			began := time.Now()
			moved, err = countNext(ctx, tx)
			took = time.Since(began)
			return err
		})
		if err != nil {
			return fmt.Errorf("counting new links: %w", err)
		}
		if !moved || !job.Sleep(ctx, countingRest*took) {
			break
		}
	}
	return nil
}

// countNext reads within the write, so that no edit can come between reading a link and counting it.
func countNext(ctx context.Context, tx *sqldb.Tx) (moved bool, err error) {
	tally := linkTally{}
	var l link.Link
	var size int
	scan := func(rows *sql.Rows) error {
		decoded, err := scanCounted(rows, &l)
		if err != nil {
			return err
		}
		moved = true
		tally.add(&l, 1)
		size += decoded
		if size >= countedBytesPerWrite || len(tally) >= countedPerWrite {
			return sqldb.ErrStop
		}
		return nil
	}
	const query = countedSelect + "WHERE id >= (SELECT next_id FROM link_counts_end) AND id < $1 ORDER BY id LIMIT $2"
	if err := tx.Each(ctx, scan, query, int64(tx.IDs.Next), countedPerWrite); err != nil || !moved {
		return false, err
	}
	if err := tx.Queue(ctx, "UPDATE link_counts_end SET next_id = $1", int64(l.ID)+1); err != nil {
		return false, err
	}
	return true, tally.save(ctx, tx, int64(l.ID))
}
