package sqldb

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"hop/internal/job"
)

const (
	// writerName is what the writer's panics are counted under.
	writerName = "database writer"
	// WriteTimeout bounds the wait for a PostgreSQL server that has hung.
	WriteTimeout = 20 * time.Second
	// largeBlobs is the size from which a commit is large, however quick it was.
	largeBlobs = 128 << 10
	// largeRows is the weight from which a merged write waits with the large ones, so that small ones can pass it.
	largeRows = 100
)

// write is one call of DB.Write, which has work, or of Merger.Write, which has a kind and an item.
type write struct {
	work Work
	kind *mergedKind
	item any
	// weight is about how many rows a merged write has, or how many another is worth.
	weight int

	err  error
	done chan struct{} // closed once err is final
}

func (w *write) isLargeMerged() bool { return w.kind != nil && w.weight >= largeRows }

// writer owns the one connection on which this process writes. Most of a small
// write's cost is its commit, so the writes that are waiting share one transaction.
type writer struct {
	db    *DB
	pool  *sql.DB
	queue writeQueue
	// largeQueue has the large writes. Each begins a group, which the waiting small writes then join.
	largeQueue writeQueue

	// life ends when the database is closed.
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	// largeCommit asks for a checkpoint of SQLite's log.
	largeCommit chan struct{}
	// generation is the last that this writer gave a SQLite file; see fileGuard.
	generation uint32

	// conn is nil before the first write and after a failure. Prepared has its statements, on SQLite.
	conn     *sql.Conn
	prepared *sync.Map
}

func newWriter(db *DB, pool *sql.DB) *writer {
	w := &writer{db: db, pool: pool, largeCommit: make(chan struct{}, 1)}
	w.queue = newWriteQueue()
	w.largeQueue = newWriteQueue()
	w.life, w.stop = context.WithCancel(context.Background())
	w.running.Go(w.serve)
	return w
}

func (w *writer) close() error {
	w.stop()
	w.running.Wait()
	return w.pool.Close()
}

// submit hands a write to the writer through one of its queues, and waits for the outcome.
func (w *writer) submit(ctx context.Context, queue writeQueue, queued *write) error {
	queued.done = make(chan struct{})
	if err := queue.handOver(ctx, w.life, queued); err != nil {
		return err
	}
	<-queued.done
	return queued.err
}

// serve takes writes from the queues until the writer closes.
func (w *writer) serve() {
	defer w.disconnect()
	for {
		select {
		case first := <-w.queue.writes:
			w.serveGroup(first)
		case first := <-w.largeQueue.writes:
			w.serveGroup(first)
			w.serveSmallWrites()
		case <-w.life.Done():
			return
		}
	}
}

// serveSmallWrites commits those that came too late to join a large write, so that they do not wait for the next too.
func (w *writer) serveSmallWrites() {
	select {
	case first := <-w.queue.writes:
		w.serveGroup(first)
	default:
	}
}

// serveGroup commits a write and those that wait behind it, and tells each its outcome.
func (w *writer) serveGroup(first *write) {
	g := group{queue: w.queue.writes}
	if first.isLargeMerged() {
		g.largeQueue = w.largeQueue.writes
	}
	g.add(first)
	err := job.Guard(writerName, func() error { return w.commitGroup(&g) })
	if err != nil {
		w.disconnect()
	}
	for _, finished := range g.writes {
		if finished.err == nil {
			finished.err = err
		}
		close(finished.done)
	}
}

// commitGroup gives the group its transaction. It fails only if that is lost.
func (w *writer) commitGroup(g *group) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), WriteTimeout)
	defer cancel()
	g.tx, err = w.beginOrReconnect(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := g.commit(ctx); err != nil {
		return err
	}

	wasLarge := time.Since(began) > groupTime || g.tx.blobBytes >= largeBlobs
	if wasLarge && !w.db.Postgres() {
		w.checkpointSoon()
	}
	return nil
}

// beginOrReconnect tries a new connection if the kept one fails, since the server may have been restarted.
func (w *writer) beginOrReconnect(ctx context.Context) (*Tx, error) {
	wasConnected := w.conn != nil
	tx, err := w.begin(ctx)
	if err == nil || !wasConnected {
		return tx, err
	}
	w.disconnect()
	return w.begin(ctx)
}

func (w *writer) begin(ctx context.Context) (*Tx, error) {
	if err := w.connect(ctx); err != nil {
		return nil, err
	}
	tx := w.db.newTx(w.conn, w.prepared)
	if w.db.Postgres() {
		return tx, tx.beginOnPostgres(ctx)
	}
	return tx, tx.beginOnSQLite(ctx)
}

func (w *writer) connect(ctx context.Context) error {
	if w.conn != nil {
		return nil
	}
	conn, err := w.pool.Conn(ctx)
	if err != nil {
		return w.db.explain(err)
	}
	w.conn = conn
	if !w.db.Postgres() {
		w.prepared = new(sync.Map)
	}
	return nil
}

func (w *writer) disconnect() {
	if w.prepared != nil {
		closeStatements(w.prepared)
		w.prepared = nil
	}
	if w.conn != nil {
		discard(w.conn)
		w.conn = nil
	}
}

// runGuarded keeps a bug in one write from taking the redirects down with it.
func runGuarded(ctx context.Context, tx *Tx, work Work) error {
	return job.Guard(writerName, func() error { return work(ctx, tx) })
}
