package sqlstore

import (
	"context"
	"time"

	"hop/internal/link"
)

// ClaimReply implements api.Replies.
func (s *Store) ClaimReply(ctx context.Context, account int64, key []byte) (first bool, sealed []byte, err error) {
	err = s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		found, err := tx.One(ctx, []any{&sealed}, "SELECT sealed FROM replies WHERE account_id = $1 AND once_key = $2", account, key)
		if first = !found; err == nil && first {
			_, err = tx.Exec(ctx, "INSERT INTO replies VALUES ($1, $2, '', $3)", account, key, Millis(time.Now().Add(link.OnceLifetime)))
		}
		return err
	})
	return first, sealed, err
}

// SaveReply implements api.Replies.
func (s *Store) SaveReply(ctx context.Context, account int64, key, sealed []byte) error {
	if sealed == nil {
		return s.writeOne(ctx, "DELETE FROM replies WHERE account_id = $1 AND once_key = $2", account, key)
	}
	return s.writeOne(ctx, "UPDATE replies SET sealed = $3 WHERE account_id = $1 AND once_key = $2", account, key, sealed)
}

// ForgetReplies drops the replies that are past their lifetime.
func (s *Store) ForgetReplies(ctx context.Context) error {
	return s.writeOne(ctx, "DELETE FROM replies WHERE expires_at < $1", Millis(time.Now()))
}
