package sqlstore

import (
	"context"
	"math"
	"time"
)

// A disk snapshot that is put back whole looks exactly like a restart. So every
// start skips the ids that a lost history could have issued since the last write.
//
// Only the clock tells two starts from one snapshot apart, and all codes spread
// over a century are 1,100 a second, far below a campaign's pace. The skip
// therefore grows as the root of the time: fast at first, and slowly later.
const (
	minSkip     = 10_000_000
	skipPerRoot = 1_000_000

	// All skips together stay within an allowance, so that no crash loop can use up the codes.
	firstAllowance     = 1 << 33
	allowancePerSecond = 500
)

func restartSkip(unwritten, life time.Duration, skipped int64) uint64 {
	left := firstAllowance + allowancePerSecond*life.Seconds() - float64(skipped)
	return uint64(max(0, min(minSkip+skipPerRoot*math.Sqrt(max(0, unwritten.Seconds())), left/2)))
}

// followRestart skips ids in the first write since the database was started.
// For SQLite, that is since this process opened it.
func (tx *Tx) followRestart(ctx context.Context) error {
	in, now := tx.state, time.Now()
	unwritten, isNew := now.Sub(Time(in.writtenAt)), in.writtenAt == 0
	if unwritten.Abs() >= time.Second {
		in.writtenAt = Millis(now)
	}
	if in.start == in.actualStart || tx.store.startSeen.Load() == in.actualStart {
		return nil
	}
	if in.start = in.actualStart; isNew {
		return nil
	}
	var born, skipped int64
	_, err := tx.One(ctx, []any{&born, &skipped},
		"SELECT (SELECT min(created_at) FROM accounts), (SELECT COALESCE(sum(end_id - first_id), 0) FROM skipped_ids)")
	if err != nil {
		return err
	}
	// A counter that is behind the links would spend the skip on catching up.
	if err := tx.checkCounter(ctx); err != nil {
		return err
	}
	first, skip := in.nextID, restartSkip(unwritten, now.Sub(Time(born)), skipped)
	// Caches and webhooks go by the log's numbers, so those must not repeat either.
	in.nextID, in.seq = first+skip, in.seq+int64(skip)
	_, err = tx.Exec(ctx, "INSERT INTO skipped_ids VALUES ($1, $2) ON CONFLICT DO NOTHING", int64(first), int64(in.nextID))
	return err
}

// skippedAtAStart reports whether an id was passed over only as a precaution.
func (tx *Tx) skippedAtAStart(ctx context.Context, id uint64) (bool, error) {
	var end uint64
	_, err := tx.One(ctx, []any{&end}, "SELECT end_id FROM skipped_ids WHERE first_id <= $1 ORDER BY first_id DESC LIMIT 1", int64(id))
	return id < end, err
}
