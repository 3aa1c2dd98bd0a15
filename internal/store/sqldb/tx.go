package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"

	"hop/internal/change"
	"hop/internal/link/code"
	"hop/internal/store/ids"
)

// Work is the body of a write. It must run its statements with the context it
// is given, which belongs to the transaction rather than to any one caller.
type Work func(ctx context.Context, tx *Tx) error

// Tx is a write in progress.
type Tx struct {
	Conn
	progress
	db   *DB
	conn *sql.Conn
	// found is the installation row as the write found it.
	found installation
	// blobBytes is the size of the blobs that InsertRows has written.
	blobBytes int

	// pipeline is nil on SQLite.
	pipeline    *pipeline
	inSavepoint bool
	// mayGuess lets EachUnlikely guess in the present piece, and guessed says that it has.
	mayGuess, guessed bool
}

// newTx returns a transaction that has not begun. Prepared has the connection's statements, on SQLite.
func (db *DB) newTx(conn *sql.Conn, prepared *sync.Map) *Tx {
	tx := &Tx{Conn: Conn{dialect: db.dialect, db: conn, prepared: prepared}, db: db, conn: conn}
	if db.Postgres() {
		tx.pipeline = &pipeline{Conn: conn}
		tx.Conn.db = tx.pipeline
	}
	return tx
}

// progress is what a write has done besides running statements, and so what a
// savepoint must undo too. It is empty in a transaction of WriteApart on PostgreSQL.
type progress struct {
	// IDs is the id counter. Take ids through TakeIDs, which makes room for them.
	IDs       ids.Counter
	changes   []change.Change
	position  position
	partition int64
}

// Codec turns ids into codes, under the key that was last committed.
func (tx *Tx) Codec() *code.Codec { return tx.db.Codec() }

// TakeIDs reserves consecutive ids as ids.Counter.Take does, and makes room for their rows.
func (tx *Tx) TakeIDs(ctx context.Context, blocks, blockSize uint64) (first, count uint64, err error) {
	first, count, err = tx.IDs.Take(ctx, blocks, blockSize)
	if err != nil {
		return 0, 0, err
	}
	return first, count, tx.MakeRoom(ctx, first, first+count-1)
}

// InsertRows adds rows, given as their values one after another, by the
// fastest means that the database has. A row that exists already is an error.
// On SQLite it is fastest if the columns that seldom differ between rows come last.
func (tx *Tx) InsertRows(ctx context.Context, table string, columns []string, values []any) error {
	if len(values) == 0 {
		return nil
	}
	for _, value := range values {
		if blob, ok := value.([]byte); ok {
			tx.blobBytes += len(blob)
		}
	}
	if err := tx.flush(ctx); err != nil {
		return err
	}
	return tx.insertRows(ctx, tx, table, columns, values)
}

// Write runs work in a transaction, alone among all writes of every node, and
// returns once it is durable. If work fails, all that it did is undone. Work
// that waits together is committed together, so each should take milliseconds.
func (db *DB) Write(ctx context.Context, work Work) error {
	return db.writer.submit(ctx, db.writer.queue, &write{work: fenced(ctx, work), weight: plainWeight})
}

// WriteLarge is Write for work that takes tens of milliseconds. However many
// such writes are waiting here, any other write waits for only one of them.
func (db *DB) WriteLarge(ctx context.Context, work Work) error {
	return db.writer.submit(ctx, db.writer.largeQueue, &write{work: fenced(ctx, work), weight: largeWeight})
}

// WriteApart is Write for bulk work that takes no ids and logs no changes.
// On PostgreSQL it runs beside other writes, so it must lock what it relies on.
func (db *DB) WriteApart(ctx context.Context, work Work) error {
	return db.writeOn(ctx, db.pools.apart, work)
}

// writeOn runs work in a transaction: on a pool of PostgreSQL's, or by SQLite's one writer.
func (db *DB) writeOn(ctx context.Context, on pool, work Work) error {
	if !db.Postgres() {
		return db.Write(ctx, work)
	}
	release, err := on.takeShare(ctx)
	if err != nil {
		return err
	}
	defer release()
	conn, err := on.connections.Conn(ctx)
	if err != nil {
		return db.explain(err)
	}
	defer func() { _ = conn.Close() }()
	tx := db.newTx(conn, nil)
	if err := tx.runAlone(ctx, fenced(ctx, work)); err != nil {
		discard(conn)
		return err
	}
	return nil
}

// runAlone runs work in a transaction of its own, which a failure leaves open.
func (tx *Tx) runAlone(ctx context.Context, work Work) error {
	if err := tx.Queue(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := runGuarded(ctx, tx, work); err != nil {
		return err
	}
	return tx.sendCommit(ctx)
}

// sendCommit commits in the same round trip as the queued statements.
func (tx *Tx) sendCommit(ctx context.Context) error {
	if err := tx.Queue(ctx, "COMMIT"); err != nil {
		return err
	}
	return tx.flush(ctx)
}

// WriteLong is Write for work that may take longer than WriteTimeout, and that
// ends only with ctx. Every other write waits for it.
func (db *DB) WriteLong(ctx context.Context, work Work) error {
	err := db.WriteApart(ctx, func(_ context.Context, tx *Tx) error {
		if !tx.Postgres() {
			return work(ctx, tx)
		}
		if err := tx.lockOnPostgres(ctx); err != nil {
			return err
		}
		if err := work(ctx, tx); err != nil {
			return err
		}
		return tx.save(ctx)
	})
	if err != nil {
		return err
	}
	return db.CatchUp(ctx)
}

// WriteOne is WriteApart for one statement.
func (db *DB) WriteOne(ctx context.Context, statement string, args ...any) error {
	return db.WriteApart(ctx, func(ctx context.Context, tx *Tx) error {
		_, err := tx.Exec(ctx, statement, args...)
		return err
	})
}

// WriteStatement is WriteOne for a statement that returns rows. On PostgreSQL it commits by itself.
func (db *DB) WriteStatement(ctx context.Context, write func(context.Context, Conn) error) error {
	return db.writeStatements(ctx, db.pools.apart, write)
}

// WriteUntilDone repeats WriteOne until the statement changes no row.
// It should change only so many at a time that other writes wait little.
func (db *DB) WriteUntilDone(ctx context.Context, statement string, args ...any) error {
	for {
		var changed int64
		err := db.WriteApart(ctx, func(ctx context.Context, tx *Tx) (err error) {
			changed, err = tx.Exec(ctx, statement, args...)
			return err
		})
		if err != nil || changed == 0 {
			return err
		}
	}
}

// WriteLogged writes one statement, and logs the change if it touched a row.
func (db *DB) WriteLogged(ctx context.Context, entry change.Change, query string, args ...any) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		changed, err := tx.Exec(ctx, query, args...)
		if changed > 0 {
			tx.Log(entry)
		}
		return err
	})
}

// discard closes a connection for good, which undoes its transaction whatever state that is in.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (tx *Tx) commit(ctx context.Context) error {
	if err := tx.releaseSavepoint(ctx); err != nil {
		return err
	}
	err := tx.save(ctx)
	if err != nil {
		return err
	}
	if tx.db.guard == nil { // PostgreSQL, or a scratch database
		err = tx.sendCommit(ctx)
	} else {
		err = tx.commitToFile(ctx)
	}
	if err != nil {
		return err
	}
	tx.db.publishCommitted(tx)
	return nil
}
