package sqldb

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"hop/internal/fault"
	"hop/internal/job"
)

const (
	// groupTime bounds how long a finished write waits for other writes to join its commit.
	groupTime = 10 * time.Millisecond
	// groupRows is the number of rows in merged writes from which no more writes join them.
	groupRows = 2000
)

// piece is what is done or undone as a whole: one plain write, or merged writes of one kind.
type piece []*write

// kind is nil for a plain write.
func (p piece) kind() *mergedKind { return p[0].kind }

// group is the writes that share a transaction.
type group struct {
	queue <-chan *write
	// largeQueue is nil unless the group began with a merged write from there.
	largeQueue <-chan *write
	tx         *Tx
	// writes has every write that has joined, and todo the pieces still to run, in order.
	writes []*write
	todo   []piece
	// hasKept says that a piece has succeeded.
	hasKept bool
	// No write joins after closesAt, or once mergedRows has reached groupRows.
	closesAt   time.Time
	mergedRows int
}

// add puts a plain write ahead of all pieces, and a merged one with those of its kind.
func (g *group) add(next *write) {
	g.writes = append(g.writes, next)
	if next.kind == nil {
		g.todo = slices.Insert(g.todo, 0, piece{next})
		return
	}
	g.mergedRows += next.weight
	for i, p := range g.todo {
		if p.kind() == next.kind {
			g.todo[i] = append(p, next)
			return
		}
	}
	g.todo = append(g.todo, piece{next})
}

// gather lets waiting writes join. It stops at a plain one, since only running that tells how long it takes.
func (g *group) gather() {
	for g.mergedRows < groupRows && time.Now().Before(g.closesAt) {
		var next *write
		select {
		case next = <-g.queue:
		case next = <-g.largeQueue:
		default:
			return
		}
		g.add(next)
		if next.kind == nil {
			return
		}
	}
}

// gatherRunnable lets in the writes of requests that wait only for a core. On a busy
// machine that makes for fewer commits, and on one with a core to spare it takes no time.
func (g *group) gatherRunnable() {
	for {
		before := len(g.writes)
		runtime.Gosched()
		g.gather()
		if len(g.writes) == before {
			return
		}
	}
}

// commit runs the group's first write and those that join it, and commits them.
// It fails only if the transaction is lost.
func (g *group) commit(ctx context.Context) error {
	if first := g.writes[0]; first.kind != nil {
		g.closesAt = time.Now().Add(groupTime)
		g.gather()
		// On PostgreSQL writes gather during the wait for the lock, which must not be held longer.
		if !g.tx.Postgres() {
			g.gatherRunnable()
		}
	}
	for len(g.todo) > 0 {
		committed, err := g.runNext(ctx)
		if committed || err != nil {
			return err
		}
	}
	// The last piece failed.
	if !g.tx.inSavepoint {
		_, err := g.tx.Exec(ctx, "ROLLBACK")
		return err
	}
	return g.tx.commit(ctx)
}

// runNext runs the next piece. If that is the last, its queued statements travel with the commit.
func (g *group) runNext(ctx context.Context) (committed bool, lost error) {
	tx := g.tx
	p := g.todo[0]
	g.todo = g.todo[1:]
	// Behind a savepoint SQLite copies every page that is changed, so there is none until there is work to protect.
	if g.hasKept {
		if err := tx.openSavepoint(ctx); err != nil {
			return false, err
		}
	}
	before := tx.progress

	err := g.run(ctx, p)
	if err != nil && !tx.inSavepoint {
		return false, g.startOver(ctx, p, err)
	}
	g.gatherAfter(p)
	if err == nil && len(g.todo) == 0 {
		err = tx.commit(ctx)
		committed = err == nil
	} else if err == nil {
		err = tx.keep(ctx)
	}
	if err == nil {
		g.hasKept = true
		return committed, nil
	}

	if undoErr := tx.undo(ctx, before); undoErr != nil {
		return false, errors.Join(err, fmt.Errorf("undoing a write: %w", undoErr))
	}
	g.retryOrFail(p, err)
	return false, nil
}

// startOver deals with a piece that has failed with no savepoint to go back to, and with nothing before it.
func (g *group) startOver(ctx context.Context, p piece, failure error) (lost error) {
	g.retryOrFail(p, failure)
	if len(g.todo) == 0 {
		return nil
	}
	if err := g.tx.beginAgainOnSQLite(ctx); err != nil {
		return errors.Join(failure, fmt.Errorf("undoing a write: %w", err))
	}
	return nil
}

// run keeps a bug in one write from taking the redirects down with it.
func (g *group) run(ctx context.Context, p piece) error {
	kind := p.kind()
	g.tx.guessed = false
	g.tx.mayGuess = kind != nil && g.tx.Postgres() && kind.mayGuess(len(p))
	if kind == nil {
		return runGuarded(ctx, g.tx, p[0].work)
	}
	return job.Guard(writerName, func() error { return kind.work(ctx, g.tx, p) })
}

// gatherAfter lets more writes join once a piece has run.
func (g *group) gatherAfter(p piece) {
	// On PostgreSQL another piece would hold every node's writes up for a further round trip.
	// On SQLite each repeats the statements of the first, which by the third is for a write or two.
	if p.kind() != nil && (g.tx.Postgres() || g.hasKept) {
		g.closesAt = time.Now()
	}
	if g.closesAt.IsZero() {
		g.closesAt = time.Now().Add(groupTime)
	}
	g.gather()
}

// retryOrFail deals with a piece that has been undone.
func (g *group) retryOrFail(p piece, err error) {
	switch {
	case g.tx.guessed:
		p.kind().failedGuessAt = time.Now()
		g.todo = append(g.todo, p)
	case len(p) > 1 && !fault.Is(err, fault.Unavailable):
		// Halving finds the write at fault in few steps. An outage is no write's fault.
		half := len(p) / 2
		g.todo = slices.Insert(g.todo, 0, slices.Clip(p[:half]), p[half:])
	default:
		for _, failed := range p {
			failed.err = err
		}
	}
}
