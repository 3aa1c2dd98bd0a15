package sqlstore

import (
	"context"
	"fmt"

	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// receiptKeyOf returns the zero key for a batch that has no idempotency key.
func receiptKeyOf(batch *link.Batch) link.ReceiptKey { return batch.Idempotency.KeyIn(batch.Account) }

// saveReceipts stores the receipts of batches that have been inserted.
func saveReceipts(ctx context.Context, tx *sqldb.Tx, batches map[link.ReceiptKey]*link.Batch) error {
	var receipts newReceipts
	for key, batch := range batches {
		receipt := batch.Receipt()
		receipts.add(key, receipt.Fingerprint, receipt.Outcomes)
	}
	return receipts.save(ctx, tx)
}

// replayStored answers the insertions whose idempotency keys have a receipt, and returns the others.
func replayStored(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) (fresh []*insertion, err error) {
	receipts, err := readReceipts(ctx, tx, insertions)
	if err != nil {
		return nil, err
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

func readReceipts(
	ctx context.Context, tx *sqldb.Tx, insertions []*insertion,
) (map[link.ReceiptKey]*link.Receipt, error) {
	keys := make([]link.ReceiptKey, len(insertions))
	for i, in := range insertions {
		keys[i] = receiptKeyOf(in.batch)
	}
	receipts := map[link.ReceiptKey]*link.Receipt{}
	collect := func(key link.ReceiptKey, fingerprint []byte, outcomes []link.Outcome) {
		receipts[key] = &link.Receipt{Fingerprint: fingerprint, Outcomes: outcomes}
	}
	return receipts, eachReceipt(ctx, tx, keys, collect)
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
