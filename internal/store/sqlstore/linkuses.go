package sqlstore

import "context"

// Used implements link.Meter.
func (s *Store) Used(ctx context.Context, id uint64) (used int64, err error) {
	_, err = s.One(ctx, []any{&used}, "SELECT used FROM link_uses WHERE link_id = $1", int64(id))
	return used, err
}

// Use implements link.Meter. The row's lock settles races between nodes.
func (s *Store) Use(ctx context.Context, id uint64, limit int64) (ok bool, err error) {
	err = s.WriteApart(ctx, func(ctx context.Context, tx *Tx) error {
		n, err := tx.Exec(ctx, `INSERT INTO link_uses (link_id, used) VALUES ($1, 1)
			ON CONFLICT (link_id) DO UPDATE SET used = link_uses.used + 1 WHERE link_uses.used < $2`, int64(id), limit)
		ok = n == 1
		return err
	})
	return ok && err == nil, err
}
