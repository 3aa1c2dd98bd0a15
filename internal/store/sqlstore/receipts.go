package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// A receipt is what a call with an idempotency key came to. It is saved in the write that makes
// the call's links or recipients, and has a fingerprint of the request and a list of outcomes.
var (
	receiptColumns = []string{"account_id", "once_key", "fingerprint", "outcomes", "created_at"}
	receiptsByKey  = lookupByName[string]{
		columns: "account_id, once_key, fingerprint, outcomes",
		table:   "receipts", scope: "account_id", name: "once_key",
	}
)

// eachReceipt visits the receipts that are stored under any of the keys. It passes over zero keys.
func eachReceipt[Outcome any](
	ctx context.Context, tx *sqldb.Tx, keys []link.ReceiptKey,
	visit func(key link.ReceiptKey, fingerprint []byte, outcomes []Outcome),
) error {
	byAccount := map[int64][]string{}
	for _, key := range keys {
		if key.Key != "" {
			byAccount[key.Account] = append(byAccount[key.Account], key.Key)
		}
	}
	err := receiptsByKey.each(ctx, tx, byAccount, func(rows *sql.Rows) error {
		var key link.ReceiptKey
		var fingerprint, encoded []byte
		if err := rows.Scan(&key.Account, &key.Key, &fingerprint, &encoded); err != nil {
			return err
		}
		var outcomes []Outcome
		if err := json.Unmarshal(encoded, &outcomes); err != nil {
			return err
		}
		visit(key, fingerprint, outcomes)
		return nil
	})
	if err != nil {
		return fmt.Errorf("looking for receipts: %w", err)
	}
	return nil
}

// newReceipts collects the rows of the receipts that a write makes.
type newReceipts []any

func (r *newReceipts) add(key link.ReceiptKey, fingerprint []byte, outcomes any) {
	encoded, _ := json.Marshal(outcomes) // Numbers, flags and text always encode.
	*r = append(*r, key.Account, key.Key, fingerprint, string(encoded), sqldb.Millis(time.Now()))
}

func (r *newReceipts) save(ctx context.Context, tx *sqldb.Tx) error {
	if err := tx.QueueRows(ctx, "receipts", receiptColumns, *r); err != nil {
		return fmt.Errorf("saving receipts: %w", err)
	}
	return nil
}

// ForgetReceipts drops the idempotency keys that are past their lifetime.
func (s *Links) ForgetReceipts(ctx context.Context) error {
	const dropSome = `DELETE FROM receipts WHERE (account_id, once_key) IN
		(SELECT account_id, once_key FROM receipts WHERE created_at < $1 LIMIT 1000)`
	before := sqldb.Millis(time.Now().Add(-link.IdempotencyLifetime))
	if err := s.db.WriteUntilDone(ctx, dropSome, before); err != nil {
		return fmt.Errorf("dropping old receipts: %w", err)
	}
	return nil
}
