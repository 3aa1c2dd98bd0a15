package sqlstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math"
	"os"
	"time"
)

// backupTimeline marks a SQLite file as a backup that has not been opened yet.
const backupTimeline = "backup"

// lostIDs is how far to move the counter of a copy of a given age. It grows
// with the age, so that restoring the same copy again lands beyond what the
// earlier restore issued; and as its root, so that the growth is fast for a
// fresh copy (17,000 ids a second at one day) while one that is ten years old
// still uses only a twentieth of all codes.
func lostIDs(age time.Duration) uint64 {
	return LeapSize + uint64(1e7*math.Sqrt(max(0, age.Seconds())))
}

// A note beside a SQLite file says how far its counter has been. It outlives
// the file's replacement, and so gives away even a copy that hop did not make.
func (s *Store) notePath() string { return s.path + ".counter" }

func keyPrint(key string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(key))) }

// resume moves the counter of a SQLite file that has gone back in time.
func (s *Store) resume(ctx context.Context) error {
	// The note is read first: it is never ahead of a database that was not replaced.
	var owner string
	var reached uint64
	note, _ := os.ReadFile(s.notePath())
	_, _ = fmt.Sscan(string(note), &owner, &reached)
	older := func(in *installation) bool {
		if keyPrint(in.codeKey) != owner {
			reached = 0
		}
		return in.timeline == backupTimeline || in.nextID < reached
	}
	if in, err := s.readInstallation(ctx, ""); err != nil || !older(&in) {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if !older(tx.state) {
			return nil
		}
		slog.Warn("this database is a backup or an older copy; moving the id counter past any links made since")
		tx.state.timeline = ""
		err := tx.LeapAfterLoss(ctx)
		tx.state.nextID = max(tx.state.nextID, reached+LeapSize)
		return err
	})
}

// noteCounter writes the note. Backups are safe without it, so a failure is only logged.
func (s *Store) noteCounter() {
	c := s.codes.Load()
	if resumed := s.caughtUp.Load() != nil; s.Postgres() || !resumed || c == nil {
		return
	}
	if err := os.WriteFile(s.notePath(), fmt.Appendln(nil, keyPrint(c.key), c.nextID), 0o600); err != nil {
		slog.Warn("cannot note the id counter beside the database", "error", err)
	}
}
