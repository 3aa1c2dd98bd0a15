package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/stdlib"

	"hop/internal/change"
	"hop/internal/link"
)

// Replica reads links from a PostgreSQL standby. It implements cache.Replica.
type Replica struct {
	primary  *Store
	pool     *sql.DB
	name     string
	gatherer gatherer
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
	r := &Replica{primary: s, pool: postgresReadPool(config), name: fmt.Sprintf("%s:%d", config.Host, config.Port)}
	r.gatherer.fetch = r.fetch
	return r, nil
}

// Name is the replica's host and port.
func (r *Replica) Name() string { return r.name }

// Close drops the connections.
func (r *Replica) Close() error { return r.pool.Close() }

// Read returns an entry that is no older than the mark. What the replica lacks
// may only be late, so it gives the zero Mark unless something else has taken
// the key's place for good: an ordinary link that of a run, or an alias that of
// a name. Redirects ask for those first, and would all reach the primary.
func (r *Replica) Read(ctx context.Context, key change.Key) (e link.Entry, at change.Mark, err error) {
	var certain bool
	if gathers(key) {
		var found gathered
		found, err = r.gatherer.read(ctx, key)
		e, certain = found.entries[key.ID]
		at = found.at
	} else {
		at, err = r.dated(ctx, func(c Conn) (err error) {
			e, err = c.read(ctx, r.primary.Codec(), key)
			if certain = e != (link.Entry{}); err == nil && !certain && key.Kind == change.ByName {
				certain, err = c.One(ctx, []any{new(int64)},
					"SELECT link_id FROM names WHERE domain_id = $1 AND fold = $2 AND spelling = ''", int64(key.ID), link.Fold(key.Name))
			}
			return err
		})
	}
	if err != nil || !certain {
		return link.Entry{}, change.Mark{}, err
	}
	return e, at, nil
}

func (r *Replica) fetch(ctx context.Context, kind change.KeyKind, ids []int64) (found gathered, err error) {
	found.at, err = r.dated(ctx, func(c Conn) (err error) {
		found.entries, err = c.readMany(ctx, r.primary.Codec(), kind, ids)
		if err != nil || kind != change.ByRun {
			return err
		}
		if ids = slices.DeleteFunc(ids, func(id int64) bool { return found.entries[uint64(id)].Run != nil }); len(ids) == 0 {
			return nil
		}
		displaced, err := All(ctx, c, Value[int64], "SELECT wanted "+eachID+`(SELECT campaign_id FROM links
			WHERE id >= wanted * $2 AND id < (wanted + 1) * $2 ORDER BY id LIMIT 1) found WHERE campaign_id = 0`, ids, int64(link.RunSize))
		for _, id := range displaced {
			found.entries[uint64(id)] = link.Entry{}
		}
		return err
	})
	return found, err
}

// dated runs read, and returns a mark that the replica had reached before.
func (r *Replica) dated(ctx context.Context, read func(Conn) error) (change.Mark, error) {
	session, err := r.pool.Conn(ctx)
	if err != nil {
		return change.Mark{}, err
	}
	defer func() { _ = session.Close() }()
	c := Conn{dialect: postgres{}, db: session}
	at, err := sessionMark(ctx, c, session)
	if err == nil {
		err = read(c)
	}
	return at, err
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
