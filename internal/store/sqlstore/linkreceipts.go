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

var (
	receiptColumns = []string{"account_id", "once_key", "fingerprint", "outcomes", "created_at"}
	receiptsByKey  = lookupByName{
		columns: "account_id, once_key, fingerprint, outcomes",
		table:   "receipts", scope: "account_id", name: "once_key",
	}
)

// receiptKey is an idempotency key within its account.
type receiptKey struct {
	account int64
	key     string
}

// receiptKeyOf returns the zero key for a batch that has no idempotency key.
func receiptKeyOf(batch *link.Batch) receiptKey {
	if batch.Idempotency == nil {
		return receiptKey{}
	}
	return receiptKey{account: batch.Account, key: batch.Idempotency.Key}
}

// saveReceipts stores the receipts of batches that have been inserted.
func saveReceipts(ctx context.Context, tx *sqldb.Tx, batches map[receiptKey]*link.Batch) error {
	var values []any
	for key, batch := range batches {
		receipt := batch.Receipt()
		outcomes, err := json.Marshal(receipt.Outcomes)
		if err != nil {
			return fmt.Errorf("encoding a receipt: %w", err)
		}
		values = append(values, key.account, key.key, receipt.Fingerprint, string(outcomes), sqldb.Millis(time.Now()))
	}
	if err := tx.QueueRows(ctx, "receipts", receiptColumns, values); err != nil {
		return fmt.Errorf("saving receipts: %w", err)
	}
	return nil
}

// replayStored answers the insertions whose idempotency keys have a receipt, and returns the others.
func replayStored(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) (fresh []*insertion, err error) {
	receipts, err := readReceipts(ctx, tx, insertions)
	if err != nil {
		return nil, fmt.Errorf("looking for receipts: %w", err)
	}
	if len(receipts) == 0 {
		return insertions, nil
	}
	var ids []int64
	for _, receipt := range receipts {
		ids = append(ids, receipt.LinkIDs()...)
	}
	byIDs := linkSelect + "WHERE " + tx.Among("id", "$1")
	links, err := sqldb.All(ctx, tx.Conn, linkScanner(tx.Codec()), byIDs, tx.List(ids))
	if err != nil {
		return nil, fmt.Errorf("reading the links of receipts: %w", err)
	}
	for _, in := range insertions {
		if receipt := receipts[receiptKeyOf(in.batch)]; receipt != nil {
			in.err = in.batch.Replay(receipt, links)
		} else {
			fresh = append(fresh, in)
		}
	}
	return fresh, nil
}

func readReceipts(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) (map[receiptKey]*link.Receipt, error) {
	keys := map[int64][]string{}
	for _, in := range insertions {
		if batch := in.batch; batch.Idempotency != nil {
			keys[batch.Account] = append(keys[batch.Account], batch.Idempotency.Key)
		}
	}
	receipts := map[receiptKey]*link.Receipt{}
	collect := func(rows *sql.Rows) error {
		var key receiptKey
		var outcomes []byte
		receipt := new(link.Receipt)
		if err := rows.Scan(&key.account, &key.key, &receipt.Fingerprint, &outcomes); err != nil {
			return err
		}
		receipts[key] = receipt
		return json.Unmarshal(outcomes, &receipt.Outcomes)
	}
	return receipts, receiptsByKey.each(ctx, tx, keys, collect)
}

// replayFrom gives a batch the outcomes of one that was inserted under the same key in this write.
func replayFrom(first, repeat *link.Batch) error {
	var links []*link.Link
	for _, item := range first.Items {
		if item.Err == nil {
			links = append(links, item.Link)
		}
	}
	return repeat.Replay(first.Receipt(), links)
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
