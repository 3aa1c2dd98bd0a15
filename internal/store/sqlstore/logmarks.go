package sqlstore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"hop/internal/change"
)

// mark takes in the code key, so that no two installations share an epoch.
func (in *installation) mark() change.Mark {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64([]byte(in.codeKey), uint64(in.epoch)))
	return change.Mark{Epoch: binary.BigEndian.Uint64(sum[:]) | 1, Seq: in.seq}
}

// Head returns the mark of the newest change.
func (s *Store) Head(ctx context.Context) (change.Mark, error) {
	now, err := s.readInstallation(ctx, "")
	return now.mark(), err
}

// Edits implements cache.History.
func (s *Store) Edits(ctx context.Context, limit int) (change.Mark, []change.Change, error) {
	head, err := s.Head(ctx)
	if err != nil {
		return head, nil, err
	}
	edits, err := All(ctx, s.Conn, scanChange,
		changeSelect+"WHERE action NOT LIKE '%.create' AND seq <= $1 ORDER BY seq DESC LIMIT $2", head.Seq, limit)
	slices.Reverse(edits)
	return head, edits, err
}

// Behind returns the age of the oldest change that this node may not have applied.
func (s *Store) Behind() time.Duration { return time.Since(*s.caughtUp.Load()) }

// Cursor returns how far a CDN has been purged, or the zero Mark.
func (s *Store) Cursor(ctx context.Context, cdn string) (change.Mark, error) {
	var epoch, seq int64
	_, err := s.One(ctx, []any{&epoch, &seq}, "SELECT epoch, seq FROM cdn_cursors WHERE name = $1", cdn)
	return change.Mark{Epoch: uint64(epoch), Seq: seq}, err
}

// SaveCursor records how far a CDN has been purged.
func (s *Store) SaveCursor(ctx context.Context, cdn string, at change.Mark) error {
	return s.writeOne(ctx, `INSERT INTO cdn_cursors VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET epoch = excluded.epoch, seq = excluded.seq`, cdn, int64(at.Epoch), at.Seq)
}
