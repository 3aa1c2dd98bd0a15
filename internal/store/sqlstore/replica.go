package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

	"hop/internal/change"
	"hop/internal/link"
)

// Replica reads links from a PostgreSQL standby. It implements cache.Replica.
type Replica struct {
	primary *Store
	pool    *sql.DB
	name    string
}

// OpenReplica contacts no server, so that a node can start without it.
func (s *Store) OpenReplica(location string) (*Replica, error) {
	if !s.Postgres() || !IsPostgres(location) {
		return nil, errors.New("--replica and --store must both be postgres:// URLs")
	}
	config, err := postgresConfig(location)
	if err != nil {
		return nil, fmt.Errorf("--replica: %w", err)
	}
	return &Replica{primary: s, pool: postgresReadPool(config), name: fmt.Sprintf("%s:%d", config.Host, config.Port)}, nil
}

// Name is the replica's host and port.
func (r *Replica) Name() string { return r.name }

// Close drops the connections.
func (r *Replica) Close() error { return r.pool.Close() }

// Read returns an entry that is no older than the mark. What the replica lacks
// may only be late, so it gives the zero Mark unless it can prove the absence.
func (r *Replica) Read(ctx context.Context, key change.Key) (link.Entry, change.Mark, error) {
	session, err := r.pool.Conn(ctx)
	if err != nil {
		return link.Entry{}, change.Mark{}, err
	}
	defer func() { _ = session.Close() }()
	c := Conn{dialect: postgres{}, db: session}
	at, err := sessionMark(ctx, c, session)
	if err != nil {
		return link.Entry{}, change.Mark{}, err
	}
	e, err := c.read(ctx, r.primary.Codec(), key)
	certain := e != link.Entry{}
	if err == nil && !certain {
		certain, err = c.neverExists(ctx, key)
	}
	if err != nil || !certain {
		return link.Entry{}, change.Mark{}, err
	}
	return e, at, nil
}

// neverExists reports whether something else has taken the key's place for
// good. Without it, every ordinary link would still cost a read of the primary.
func (c Conn) neverExists(ctx context.Context, key change.Key) (bool, error) {
	switch id := int64(key.ID); key.Kind {
	case change.ByRun:
		return c.One(ctx, []any{new(int64)}, "SELECT id FROM links WHERE id >= $1 AND id < $2 AND campaign_id = 0 ORDER BY id LIMIT 1",
			id*link.RunSize, (id+1)*link.RunSize)
	case change.ByName:
		return c.One(ctx, []any{new(int64)}, "SELECT link_id FROM names WHERE domain_id = $1 AND fold = $2 AND spelling = ''",
			id, link.Fold(key.Name))
	}
	return false, nil
}

type seenMark struct {
	change.Mark
	at time.Time
}

// sessionMark returns how far the replica had got a moment ago. It is kept for
// each session, which never sees time go back, while the next one may reach a
// server that was restarted, or another behind the same address.
func sessionMark(ctx context.Context, c Conn, session *sql.Conn) (change.Mark, error) {
	var kept map[string]any
	err := session.Raw(func(conn any) error {
		kept = conn.(*stdlib.Conn).Conn().PgConn().CustomData()
		return nil
	})
	if seen, ok := kept["mark"].(seenMark); err != nil || ok && time.Since(seen.at) < followInterval {
		return seen.Mark, err
	}
	var in installation
	if _, err := c.One(ctx, []any{&in.codeKey, &in.seq, &in.epoch}, "SELECT code_key, change_seq, epoch FROM installation"); err != nil {
		return change.Mark{}, err
	}
	kept["mark"] = seenMark{in.mark(), time.Now()}
	return in.mark(), nil
}
