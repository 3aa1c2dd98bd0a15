package sqldb

import (
	"context"
	"time"
)

const (
	// Merged work guesses (see Tx.EachUnlikely) only for at least minWritesToGuess writes, and not
	// for guessPause after a wrong guess. A right guess saves a round trip, and a wrong one costs several.
	minWritesToGuess = 4
	guessPause       = time.Second
)

// Merger is a kind of small write of which many may come at once. The writer
// hands all those that are waiting to one call of the kind's work, which can
// then run one statement for them all.
type Merger[Item any] struct {
	db   *DB
	kind mergedKind
}

// mergedKind is a Merger as the writer sees it.
type mergedKind struct {
	work func(ctx context.Context, tx *Tx, writes []*write) error
	// failedGuessAt is when the work last failed after guessing. Only the writer uses it.
	failedGuessAt time.Time
}

// NewMerger returns a Merger whose work gets the items in the order of their arrival.
//
// Work puts each item's outcome, a refusal included, in the item. If it returns an error, or a
// statement that it queued fails, all that it did is undone. It is then run again on fewer
// items, until the one at fault fails alone. So it must not rely on what an earlier run left in an item.
func NewMerger[Item any](db *DB, work func(ctx context.Context, tx *Tx, items []Item) error) *Merger[Item] {
	m := &Merger[Item]{db: db}
	m.kind.work = func(ctx context.Context, tx *Tx, writes []*write) error {
		items := make([]Item, len(writes))
		for i, merged := range writes {
			items[i] = merged.item.(Item)
		}
		return work(ctx, tx, items)
	}
	return m
}

// Write is DB.Write for an item that will take about so many rows.
func (m *Merger[Item]) Write(ctx context.Context, item Item, rows int) error {
	merged := &write{kind: &m.kind, item: item, weight: rows}
	if _, isJob := ctx.Value(termKey{}).(*term); isJob {
		// A job's write fails if its lease is lost, which must fail no other.
		alone := func(ctx context.Context, tx *Tx) error { return m.kind.work(ctx, tx, []*write{merged}) }
		return m.db.Write(ctx, alone)
	}
	if merged.isLargeMerged() {
		return m.db.writer.submit(ctx, m.db.writer.largeQueue, merged)
	}
	return m.db.writer.submit(ctx, m.db.writer.queue, merged)
}

func (k *mergedKind) mayGuess(writes int) bool {
	return writes >= minWritesToGuess && time.Since(k.failedGuessAt) > guessPause
}
