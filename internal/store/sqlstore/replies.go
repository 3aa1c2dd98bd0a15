package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"hop/internal/coalesce"
	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// Replies keeps the replies to requests that had an idempotency key. It implements idempotency.Store.
//
// An order system may send a key with each of thousands of calls a second. So those that wait
// together share a write, which on PostgreSQL takes one round trip and no turn among the others.
type Replies struct {
	db     *sqldb.DB
	claims *coalesce.Batcher[*replyClaim, struct{}]
	saves  *coalesce.Batcher[savedReply, struct{}]
}

// replyKey is an idempotency key within its account.
type replyKey struct {
	account int64
	hash    string
}

type replyClaim struct {
	replyKey
	first bool // set by the write
}

type savedReply struct {
	replyKey
	sealed []byte // nil to free the key
}

// NewReplies returns the store on a database.
func NewReplies(db *sqldb.DB) *Replies {
	const name = "idempotency keys"
	s := &Replies{db: db}
	s.claims = &coalesce.Batcher[*replyClaim, struct{}]{
		Name: name, Concurrency: 1, Timeout: sqldb.WriteTimeout, Fetch: s.claimAll,
	}
	s.saves = &coalesce.Batcher[savedReply, struct{}]{
		Name: name, Concurrency: 1, Timeout: sqldb.WriteTimeout, Fetch: s.saveAll,
	}
	return s
}

const oneReply = " WHERE account_id = $1 AND once_key = $2"

// ClaimReply implements idempotency.Store.
func (s *Replies) ClaimReply(ctx context.Context, account int64, key []byte) (first bool, sealed []byte, err error) {
	claim := &replyClaim{replyKey: replyKey{account: account, hash: string(key)}}
	// A request that gave up waiting could leave its key claimed, and so refuse its own retry.
	_, err = s.claims.Do(context.WithoutCancel(ctx), claim)
	if err == nil && !claim.first {
		_, err = s.db.One(ctx, []any{&sealed}, "SELECT sealed FROM replies"+oneReply, account, key)
	}
	if err != nil {
		return false, nil, fmt.Errorf("claiming an idempotency key: %w", err)
	}
	return claim.first, sealed, nil
}

// claimAll gives each key that is new to the first of its claims.
func (s *Replies) claimAll(ctx context.Context, claims []*replyClaim) (none struct{}, err error) {
	// Two nodes that took the same keys in different orders could deadlock.
	claims = slices.SortedStableFunc(slices.Values(claims), func(a, b *replyClaim) int {
		return cmp.Or(cmp.Compare(a.account, b.account), cmp.Compare(a.hash, b.hash))
	})
	var rows [][]any
	for _, claim := range claims {
		rows = append(rows, []any{claim.account, hex.EncodeToString([]byte(claim.hash))})
	}
	list, _ := json.Marshal(rows) // Numbers and text always encode.
	hash := "unhex(value->>1)"
	if s.db.Postgres() {
		hash = "decode(value->>1, 'hex')"
	}
	// SQLite needs the WHERE to tell ON CONFLICT from the ON of a join.
	insert := `INSERT INTO replies (account_id, once_key, sealed, expires_at)
		SELECT CAST(value->>0 AS BIGINT), ` + hash + `, '', $2 FROM ` + s.db.JSONItems("$1") + ` WHERE TRUE
		ON CONFLICT DO NOTHING RETURNING account_id, once_key`
	expires := sqldb.Millis(time.Now().Add(link.IdempotencyLifetime))

	isNew := map[replyKey]bool{}
	scan := func(rows *sql.Rows) error {
		var key replyKey
		err := rows.Scan(&key.account, &key.hash)
		isNew[key] = true
		return err
	}
	err = s.db.WriteStatement(ctx, func(ctx context.Context, conn sqldb.Conn) error {
		return conn.Each(ctx, scan, insert, string(list), expires)
	})
	for _, claim := range claims {
		claim.first = isNew[claim.replyKey]
		delete(isNew, claim.replyKey)
	}
	return none, err
}

// SaveReply implements idempotency.Store.
func (s *Replies) SaveReply(ctx context.Context, account int64, key, sealed []byte) error {
	reply := savedReply{replyKey: replyKey{account: account, hash: string(key)}, sealed: sealed}
	if _, err := s.saves.Do(ctx, reply); err != nil {
		return fmt.Errorf("saving the reply for an idempotency key: %w", err)
	}
	return nil
}

func (s *Replies) saveAll(ctx context.Context, replies []savedReply) (none struct{}, err error) {
	return none, s.db.WriteApart(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
		for _, reply := range replies {
			if err := reply.save(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r savedReply) save(ctx context.Context, tx *sqldb.Tx) error {
	if r.sealed == nil {
		return tx.Queue(ctx, "DELETE FROM replies"+oneReply, r.account, []byte(r.hash))
	}
	return tx.Queue(ctx, "UPDATE replies SET sealed = $3"+oneReply, r.account, []byte(r.hash), r.sealed)
}

// ForgetReplies drops the replies that are past their lifetime.
func (s *Replies) ForgetReplies(ctx context.Context) error {
	const dropSome = `DELETE FROM replies WHERE (account_id, once_key) IN
		(SELECT account_id, once_key FROM replies WHERE expires_at < $1 LIMIT 1000)`
	if err := s.db.WriteUntilDone(ctx, dropSome, sqldb.Millis(time.Now())); err != nil {
		return fmt.Errorf("purging expired replies: %w", err)
	}
	return nil
}
