package sqlstore

import (
	"context"
	"time"
)

// AddSession saves a session of the dashboard, unless its id is taken, and
// forgets those that have expired.
func (s *Store) AddSession(ctx context.Context, id []byte, data string, expires time.Time) (added bool, err error) {
	err = s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if _, err := tx.Exec(ctx, "DELETE FROM sessions WHERE expires_at <= $1", Millis(time.Now())); err != nil {
			return err
		}
		n, err := tx.Exec(ctx, "INSERT INTO sessions (id, data, expires_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", id, data, Millis(expires))
		added = n == 1
		return err
	})
	return added, err
}

// Session returns a live session's data, or "".
func (s *Store) Session(ctx context.Context, id []byte) (data string, err error) {
	_, err = s.One(ctx, []any{&data}, "SELECT data FROM sessions WHERE id = $1 AND expires_at > $2", id, Millis(time.Now()))
	return data, err
}

// DropSession ends a session. Of several callers, only one is told that it did.
func (s *Store) DropSession(ctx context.Context, id []byte) (dropped bool, err error) {
	err = s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		n, err := tx.Exec(ctx, "DELETE FROM sessions WHERE id = $1", id)
		dropped = n == 1
		return err
	})
	return dropped, err
}
