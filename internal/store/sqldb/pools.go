package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"hop/internal/limit"
)

// poolSize is the most connections that a pool has, and the most of them that one account's requests may hold.
type poolSize struct{ connections, perAccount int }

// Each kind of work has connections of its own, so that none can starve another.
// They add up to 30 on PostgreSQL and 23 on SQLite, which the manual states.
var (
	everydaySize  = poolSize{connections: 8, perAccount: 6}
	heavySize     = poolSize{connections: 4, perAccount: 2}
	redirectsSize = poolSize{connections: 6, perAccount: 2}
	changesSize   = poolSize{connections: 2, perAccount: 1}
	leasesSize    = poolSize{connections: 1, perAccount: 1}
	// SQLite has one writer at a time, and so needs neither of these.
	apartSize  = poolSize{connections: 5, perAccount: 3}
	visitsSize = poolSize{connections: 2, perAccount: 1}
)

// writerConnections is one for the writer, and one for migrations and SQLite's checkpoints.
const writerConnections = 2

// postgresConnections is the most connections that a node makes to the primary.
func postgresConnections() int {
	total := writerConnections
	for _, size := range []poolSize{
		everydaySize, heavySize, redirectsSize, changesSize, leasesSize, apartSize, visitsSize,
	} {
		total += size.connections
	}
	return total
}

// pool is a bounded set of connections. Its Conn runs each statement on any of them.
type pool struct {
	Conn
	connections *sql.DB
}

// pools are all of a node's connections but the writer's.
type pools struct {
	everyday, heavy, redirects, changes, leases pool
	// apart is for WriteApart, and visits for WriteVisits and WriteVisitsTogether. Only PostgreSQL has them.
	apart, visits pool
	// byName has each pool once, under its name in the metrics.
	byName map[string]*sql.DB
}

// openPools makes the pools, each from one call of open. They connect when they are first used.
func (db *DB) openPools(d dialect, open func() *sql.DB) {
	p := &db.pools
	p.byName = map[string]*sql.DB{}
	add := func(name string, size poolSize) pool {
		connections := bounded(open(), size.connections)
		p.byName[name] = connections
		conn := Conn{dialect: d, db: connections, shares: limit.NewShares[int64](size.perAccount)}
		if !conn.Postgres() {
			conn.prepared = new(sync.Map)
		}
		return pool{Conn: conn, connections: connections}
	}
	p.everyday = add("read", everydaySize)
	p.heavy = add("heavy", heavySize)
	p.heavy.yields = true
	p.redirects = add("redirects", redirectsSize)
	p.changes = add("changes", changesSize)
	p.leases = add("leases", leasesSize)
	db.Conn = p.everyday.Conn
	if db.Postgres() {
		p.apart = add("apart", apartSize)
		p.visits = add("visits", visitsSize)
	}
}

// bounded limits a pool's connections, and has it keep those that it has made.
func bounded(connections *sql.DB, most int) *sql.DB {
	connections.SetMaxOpenConns(most)
	connections.SetMaxIdleConns(most)
	return connections
}

func (p *pools) register(metrics prometheus.Registerer) {
	for name, connections := range p.byName {
		metrics.MustRegister(collectors.NewDBStatsCollector(connections, name))
	}
}

func (p *pools) close() (err error) {
	for _, connections := range p.byName {
		err = errors.Join(err, connections.Close())
	}
	return err
}

// Redirects is for the short reads that a visitor waits for.
func (db *DB) Redirects() Conn { return db.pools.redirects.Conn }

// Heavy is for reads that may pass over many rows, such as searches.
func (db *DB) Heavy() Conn { return db.pools.heavy.Conn }

// ChangeLog is for following the change log, by which a node hears of blocks.
func (db *DB) ChangeLog() Conn { return db.pools.changes.Conn }

// takeShare waits until the context's account may have another of the pool's connections.
func (c Conn) takeShare(ctx context.Context) (release func(), err error) {
	account, isRequest := limit.AccountOf(ctx)
	if c.shares == nil || !isRequest {
		return func() {}, nil
	}
	release, err = c.shares.Take(ctx, account)
	if err != nil {
		return nil, errTooBusy(err)
	}
	return release, nil
}

// Snapshot gives read a connection on which every query sees the same moment. It counts as a heavy read.
func (db *DB) Snapshot(ctx context.Context, read func(Conn) error) error {
	release, err := db.pools.heavy.takeShare(ctx)
	if err != nil {
		return err
	}
	defer release()
	return db.pools.heavy.snapshot(ctx, read)
}

// LongSnapshot is Snapshot for a read of the whole database, which would hold
// up reports for minutes. The caller must see to it that few run at a time.
func (db *DB) LongSnapshot(ctx context.Context, read func(Conn) error) error {
	return db.pools.everyday.snapshot(ctx, read)
}

func (p pool) snapshot(ctx context.Context, read func(Conn) error) error {
	tx, err := p.connections.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return p.explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	return read(Conn{dialect: p.dialect, db: tx, yields: true})
}

// WriteVisits is for spending click limits. On PostgreSQL each statement commits by
// itself, on a connection that nothing else uses, so no lock is held over a round trip.
func (db *DB) WriteVisits(ctx context.Context, write func(context.Context, Conn) error) error {
	return db.writeStatements(ctx, db.pools.visits, write)
}

// WriteVisitsTogether uses the same connections, for statements that must share a transaction.
func (db *DB) WriteVisitsTogether(ctx context.Context, work Work) error {
	return db.writeOn(ctx, db.pools.visits, work)
}

// writeStatements runs statements that need no transaction: on a pool of PostgreSQL's, or by SQLite's one writer.
func (db *DB) writeStatements(ctx context.Context, on pool, write func(context.Context, Conn) error) error {
	if db.Postgres() {
		return write(ctx, on.Conn)
	}
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error { return write(ctx, tx.Conn) })
}
