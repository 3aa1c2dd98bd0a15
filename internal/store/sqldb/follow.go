package sqldb

import (
	"context"
	"log/slog"
	"time"

	"hop/internal/change"
	"hop/internal/job"
)

const (
	followInterval = 200 * time.Millisecond
	followTimeout  = 3 * time.Second
	followPageSize = 2000
)

// Follow publishes other processes' changes until the context ends. After an
// outage it carries on from where it was.
func (db *DB) Follow(ctx context.Context) {
	if db.Postgres() {
		eviction := job.Job{
			Name:  "frozen nodes",
			Delay: evictInterval,
			Wait:  job.Every(evictInterval),
			Do:    db.evictFrozen,
		}
		go eviction.Repeat(ctx)
	}
	job.Job{Name: "change log", Wait: job.Every(followInterval), Do: db.CatchUp}.Repeat(ctx)
}

// CatchUp publishes every change that was committed before it was called.
func (db *DB) CatchUp(ctx context.Context) error {
	for {
		began := time.Now()
		mark := db.commits.mark()
		more, err := db.publishNextPage(ctx)
		if err != nil {
			return err
		}
		if !more {
			db.caughtUp.Store(&began)
			if db.commits != nil {
				db.commits.seen.Store(mark)
			}
			return nil
		}
	}
}

// Behind returns the age of the oldest change that this node may not have applied.
func (db *DB) Behind() time.Duration { return time.Since(*db.caughtUp.Load()) }

func (db *DB) publishNextPage(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	from := db.appliedSoFar()
	now, err := db.pollInstallation(ctx)
	if err != nil {
		return false, err
	}
	db.partition.Store(now.partition)
	if now.awaitsFirstWrite() || now.before(from) {
		// The database was promoted or restored. A write makes it safe to use, and may begin a new epoch.
		return true, db.emptyWrite(ctx)
	}
	if err := db.IDs.Observe(&now.counter); err != nil {
		return false, err
	}
	if now.position == from {
		return false, nil
	}

	reader := change.Reader{Log: db, PageSize: followPageSize}
	page, err := reader.ReadToward(ctx, from.forReader(), now.forReader())
	if err != nil {
		return false, err
	}
	if err := db.Feed.Publish(page.Changes...); err != nil {
		return false, err
	}
	db.advance(from, position{epoch: now.epoch, seq: page.Next.Seq})
	return page.More, nil
}

// forReader gives a position that can be compared only with others made this way.
// Those that leave this package come from installation.head.
func (p position) forReader() change.Position {
	return change.Position{Epoch: uint64(p.epoch), Seq: p.seq}
}

// publishCommitted publishes what this process has just committed. If that fails, Follow tries again.
func (db *DB) publishCommitted(tx *Tx) {
	counterMoved := tx.IDs.Next != tx.found.counter.Next || tx.IDs.CodeKey != tx.found.counter.CodeKey
	if counterMoved && db.note != nil {
		db.note.Save(&tx.IDs.State)
	}
	if err := db.applyCommitted(tx); err != nil {
		slog.Warn("a change could not be applied yet", "error", err)
		return
	}
	db.advance(tx.found.position, tx.position)
}

func (db *DB) applyCommitted(tx *Tx) error {
	changes := tx.changes
	// This write may have begun a new epoch, or be the first here to meet another node's.
	if tx.position.epoch != db.appliedSoFar().epoch {
		changes = append([]change.Change{{Action: change.Reset}}, changes...)
	}
	if err := tx.IDs.Committed(); err != nil {
		return err
	}
	return db.Feed.Publish(changes...)
}

// appliedSoFar returns the position up to which every change has been published here.
func (db *DB) appliedSoFar() position {
	db.following.Lock()
	defer db.following.Unlock()
	return db.applied
}

// advance notes that the changes between two positions have been published. If
// earlier ones have not, as after another node's write, it leaves them all to Follow.
func (db *DB) advance(from, to position) {
	db.following.Lock()
	defer db.following.Unlock()
	if db.applied == from {
		db.applied = to
	}
}
