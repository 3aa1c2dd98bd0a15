// Package sqldb is the database engine under hop's SQL stores. It knows SQLite
// and PostgreSQL, and no feature. Statements are written once, with $1
// placeholders; a dialect holds what must differ.
//
// Start with db.go, conn.go and tx.go. The other files:
//
//	writer, group            commit the waiting writes together
//	merge                    one statement for many small writes of a kind
//	lock, savepoint          a write's turn, and undoing one write of a group
//	pools                    the connections that each kind of work has
//	lease, leasetable        running a job on one node at a time
//	installation             the one row that every write locks
//	changelog, follow        appending to the change log, and hearing of others' changes
//	migrate, scratch         the schema, and temporary databases
//	pgconnect, pgpooler      finding PostgreSQL's primary, perhaps behind a pooler
//	pgtimeline               noticing that PostgreSQL was promoted or restored
//	pgcheck*, sqlitecheck    what hop check tries
//	sqlite*, postgres, pg*   the dialects, and what only one of them has
package sqldb

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hop/internal/change"
	"hop/internal/link/code"
	"hop/internal/store/ids"
)

// DB is an open database. Its Conn is for everyday reads; all writes go through
// Write or WriteApart.
type DB struct {
	Conn
	// Feed carries this process's changes at once, and others' while Follow runs.
	Feed change.Feed
	// IDs is what this process knows of the id counter and the code key.
	IDs *ids.Allocator

	pools  pools
	writer *writer
	leases leaseKeeper

	// These are for a SQLite file: the path as given, the same without symbolic
	// links, the file's guard, and the note of its counter.
	path, realPath string
	guard          *fileGuard
	note           *ids.Note
	// commits is nil unless it is a SQLite file.
	commits *commitWatch

	// applied is the position up to which every change has been published here. Following guards it.
	following sync.Mutex
	applied   position
	// caughtUp is the last moment at which this process is known to have had every change.
	caughtUp atomic.Pointer[time.Time]
	// partition is that of the installation, as the change log was last polled.
	partition atomic.Int64
}

// IsPostgres reports whether a location is a PostgreSQL URL rather than a path.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens a SQLite path or a PostgreSQL URL, and creates or upgrades the
// schema. It refuses a database that a newer hop has written. Metrics may be nil.
func Open(ctx context.Context, location string, metrics prometheus.Registerer) (*DB, error) {
	db := &DB{IDs: ids.NewAllocator(metrics)}
	db.partition.Store(noPartition)
	connect := db.openSQLite
	prepare := db.prepareSQLite
	if IsPostgres(location) {
		connect = db.openPostgres
		prepare = db.preparePostgres
	}
	writePool, err := connect(location)
	if err != nil {
		return nil, err
	}
	db.writer = newWriter(db, writePool)
	if err := prepare(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if err := db.start(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	if metrics != nil {
		db.pools.register(metrics)
	}
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "hop_changes_behind_seconds", Help: "Time since this node last caught up with the change log.",
	}, func() float64 { return db.Behind().Seconds() })
	return db, nil
}

// start learns the code key, and the position in the change log from which to follow it.
func (db *DB) start(ctx context.Context) error {
	db.caughtUp.Store(new(time.Now()))
	now, err := db.readInstallation(ctx)
	if err != nil {
		return err
	}
	db.applied = now.position
	if db.note != nil {
		db.note.Save(&now.counter)
	}
	return db.IDs.Observe(&now.counter)
}

// Close finishes the write in progress and closes the database.
func (db *DB) Close() error {
	db.leases.close()
	err := errors.Join(db.pools.close(), db.writer.close())
	if db.guard != nil {
		err = errors.Join(err, db.guard.file.Close())
	}
	if db.commits != nil {
		err = errors.Join(err, db.commits.close())
	}
	return err
}

// Codec turns ids into codes. Within a write it is that of the committed key.
func (db *DB) Codec() *code.Codec { return db.IDs.Codec() }
