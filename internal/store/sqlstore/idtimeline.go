package sqlstore

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
)

// currentTimeline identifies a history of the database, as "cluster.table/timeline".
// Promotion and point-in-time recovery change the last part, which the name of
// a WAL file shows at once; restoring a dump changes one of the others.
const currentTimeline = `(SELECT system_identifier FROM pg_control_system()) || '.' || 'installation'::regclass::oid
	|| '/' || left(pg_walfile_name(pg_current_wal_lsn()), 8)`

// followTimeline leaps if the database is not the one that was last written
// to. It may have lost links together with the counter, so that nothing conflicts.
func (tx *Tx) followTimeline(ctx context.Context) error {
	was, now := tx.state.timeline, tx.state.actualTimeline
	if was == now {
		return nil
	}
	tx.state.timeline = now
	if was == "" {
		return nil
	}
	slog.Warn("PostgreSQL was promoted or restored; moving the id counter past any links it lost", "was", was, "now", now)
	// The timelines in between may have leapt as well, and lost that too.
	for range timelineNumber(now) - timelineNumber(was) - 1 {
		tx.Leap(LeapSize)
	}
	return tx.LeapAfterLoss(ctx)
}

func timelineNumber(timeline string) int64 {
	_, hex, _ := strings.Cut(timeline, "/")
	n, _ := strconv.ParseInt(hex, 16, 64)
	return n
}

// LeapAfterLoss moves the counter past the ids that may have been issued since
// this copy of the database was taken, which is no earlier than its last change.
func (tx *Tx) LeapAfterLoss(ctx context.Context) error {
	var last int64
	_, err := tx.One(ctx, []any{&last},
		"SELECT COALESCE((SELECT at FROM changes ORDER BY seq DESC LIMIT 1), (SELECT min(created_at) FROM accounts))")
	if err != nil {
		return fmt.Errorf("dating the database: %w", err)
	}
	tx.Leap(lostIDs(time.Since(Time(last))))
	return nil
}

// settle brings a database whose timeline changed into use, which any write does.
func (s *Store) settle(ctx context.Context) error {
	return s.Write(ctx, func(context.Context, *Tx) error { return nil })
}
