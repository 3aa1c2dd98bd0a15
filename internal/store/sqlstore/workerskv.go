package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"hop/internal/change"
	"hop/internal/redirect/cdn/workerskv"
	"hop/internal/store/sqldb"
)

const (
	// hasEdgeTTL is true of a link with an edgeTtl. Within a title or a tag the quotes would be escaped.
	hasEdgeTTL = `extras LIKE '%"edgeTtl":%'`
	// scanLinks is how many links one Scan passes over.
	scanLinks = 50_000
)

// WorkersKV keeps what each Workers KV mirror has copied. It implements workerskv.Store.
type WorkersKV struct {
	change.Log
	db *sqldb.DB
}

// NewWorkersKV returns the store on a database.
func NewWorkersKV(db *sqldb.DB) *WorkersKV { return &WorkersKV{Log: db, db: db} }

// Progress implements workerskv.Store.
func (s *WorkersKV) Progress(ctx context.Context, mirror string) (p workerskv.Progress, err error) {
	var epoch int64
	const query = `SELECT epoch, seq, scanned FROM kv_mirrors WHERE name = $1`
	if _, err := s.db.One(ctx, []any{&epoch, &p.Log.Seq, &p.Scanned}, query, mirror); err != nil {
		return p, fmt.Errorf("reading the mirror's progress: %w", err)
	}
	p.Log.Epoch = uint64(epoch)
	return p, nil
}

// SaveProgress implements workerskv.Store.
func (s *WorkersKV) SaveProgress(ctx context.Context, mirror string, p workerskv.Progress) error {
	const upsert = `INSERT INTO kv_mirrors VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET epoch = excluded.epoch, seq = excluded.seq, scanned = excluded.scanned`
	if err := s.db.WriteOne(ctx, upsert, mirror, int64(p.Log.Epoch), p.Log.Seq, int64(p.Scanned)); err != nil {
		return fmt.Errorf("saving the mirror's progress: %w", err)
	}
	return nil
}

// Scan implements workerskv.Store. An index would spare it, but every new link would pay for that.
func (s *WorkersKV) Scan(ctx context.Context, after uint64, limit int) (found []uint64, end uint64, err error) {
	const findEnd = `SELECT coalesce(max(id), $1) FROM (SELECT id FROM links WHERE id > $1 ORDER BY id LIMIT $2) AS next`
	if _, err := s.db.Heavy().One(ctx, []any{&end}, findEnd, int64(after), scanLinks); err != nil {
		return nil, 0, fmt.Errorf("finding the next links: %w", err)
	}
	const find = `SELECT id FROM links WHERE id > $1 AND id <= $2 AND ` + hasEdgeTTL + ` ORDER BY id LIMIT $3`
	found, err = sqldb.All(ctx, s.db.Heavy(), sqldb.Value[uint64], find, int64(after), int64(end), limit)
	if err != nil {
		return nil, 0, fmt.Errorf("looking for links with an edgeTtl: %w", err)
	}
	if len(found) == limit {
		end = found[limit-1]
	}
	return found, end, nil
}

// Concerned implements workerskv.Store.
func (s *WorkersKV) Concerned(ctx context.Context, mirror string, links []uint64) ([]uint64, error) {
	query := `SELECT id FROM links WHERE ` + s.db.Among("id", "$2") + ` AND ` + hasEdgeTTL +
		` UNION SELECT link_id FROM kv_copies WHERE mirror = $1 AND ` + s.db.Among("link_id", "$2")
	concerned, err := sqldb.All(ctx, s.db.Conn, sqldb.Value[uint64], query, mirror, s.db.List(links))
	if err != nil {
		return nil, fmt.Errorf("looking for edited links with an edgeTtl: %w", err)
	}
	return concerned, nil
}

// Copied implements workerskv.Store.
func (s *WorkersKV) Copied(ctx context.Context, mirror string, account int64, after uint64, limit int) ([]uint64, error) {
	scope := s.db.ScopeOf(account, "$4")
	query := "SELECT link_id FROM kv_copies WHERE mirror = $1 AND link_id > $2 AND " + scope.Condition +
		scope.Ascending("link_id") + " LIMIT $3"
	links, err := sqldb.All(ctx, scope.Conn, sqldb.Value[uint64], query, mirror, int64(after), limit, account)
	if err != nil {
		return nil, fmt.Errorf("listing the mirror's copies: %w", err)
	}
	return links, nil
}

// Copies implements workerskv.Store.
func (s *WorkersKV) Copies(ctx context.Context, mirror string, links []uint64) (map[uint64]workerskv.Copy, error) {
	copies := map[uint64]workerskv.Copy{}
	query := `SELECT link_id, account_id, kv_key, digest FROM kv_copies WHERE mirror = $1 AND ` +
		s.db.Among("link_id", "$2")
	err := s.db.Replanned().Each(ctx, func(rows *sql.Rows) error {
		var c workerskv.Copy
		var digest int64
		err := rows.Scan(&c.Link, &c.Account, &c.Key, &digest)
		c.Digest = uint64(digest)
		copies[c.Link] = c
		return err
	}, query, mirror, s.db.List(links))
	if err != nil {
		return nil, fmt.Errorf("reading the mirror's copies: %w", err)
	}
	return copies, nil
}

// SaveCopies implements workerskv.Store.
func (s *WorkersKV) SaveCopies(ctx context.Context, mirror string, copies []workerskv.Copy, dropped []uint64) error {
	replaced := slices.Clone(dropped)
	var values []any
	for _, c := range copies {
		replaced = append(replaced, c.Link)
		values = append(values, int64(c.Link), c.Key, int64(c.Digest), c.Account, mirror)
	}
	err := s.db.Write(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		remove := `DELETE FROM kv_copies WHERE mirror = $1 AND ` + tx.Among("link_id", "$2")
		if _, err := tx.Exec(ctx, remove, mirror, tx.List(replaced)); err != nil || len(values) == 0 {
			return err
		}
		return tx.InsertRows(ctx, "kv_copies", []string{"link_id", "kv_key", "digest", "account_id", "mirror"}, values)
	})
	if err != nil {
		return fmt.Errorf("saving the mirror's copies: %w", err)
	}
	return nil
}

// ForgetDigests implements workerskv.Store.
func (s *WorkersKV) ForgetDigests(ctx context.Context, mirror string) error {
	if err := s.db.WriteOne(ctx, `UPDATE kv_copies SET digest = 0 WHERE mirror = $1`, mirror); err != nil {
		return fmt.Errorf("marking the mirror's copies as unwritten: %w", err)
	}
	return nil
}
