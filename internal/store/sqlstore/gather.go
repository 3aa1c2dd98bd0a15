package sqlstore

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"hop/internal/change"
	"hop/internal/code"
	"hop/internal/link"
)

const (
	// gatherQueries is how many queries of one kind are under way at a time.
	gatherQueries = 2
	gatherTimeout = 3 * time.Second
)

// eachID opens a lookup of the ids in $1. Unlike "= ANY", it lets a prepared
// plan visit only each id's own partition. The inner SELECT hides the number
// of ids, for each of which PostgreSQL would otherwise plan afresh.
const eachID = "FROM unnest((SELECT $1::bigint[])) AS wanted, LATERAL "

// gatherer makes one query of the reads by id or by run that wait together. A
// round trip costs PostgreSQL and hop many times what a row does. A read that
// comes alone waits for nothing, and none joins a query that has begun.
type gatherer struct {
	fetch func(ctx context.Context, kind change.KeyKind, ids []int64) (gathered, error)

	mu    sync.Mutex
	kinds [change.ByRun + 1]struct {
		waiting *gathering
		running int
	}
}

// gathered is the answer to a query. Only a replica's has a mark.
type gathered struct {
	entries map[uint64]link.Entry
	at      change.Mark
}

type gathering struct {
	ids  []int64
	done chan struct{}
	gathered
	err error
}

func gathers(key change.Key) bool { return key.Kind == change.ByID || key.Kind == change.ByRun }

func (g *gatherer) read(ctx context.Context, key change.Key) (gathered, error) {
	g.mu.Lock()
	kind := &g.kinds[key.Kind]
	if kind.waiting == nil {
		kind.waiting = &gathering{done: make(chan struct{})}
		if kind.running < gatherQueries {
			kind.running++
			go g.serve(key.Kind)
		}
	}
	batch := kind.waiting
	batch.ids = append(batch.ids, int64(key.ID))
	g.mu.Unlock()
	select {
	case <-batch.done:
		return batch.gathered, batch.err
	case <-ctx.Done():
		return gathered{}, postgres{}.explain(ctx.Err())
	}
}

func (g *gatherer) serve(k change.KeyKind) {
	for kind := &g.kinds[k]; ; {
		g.mu.Lock()
		batch := kind.waiting
		if kind.waiting = nil; batch == nil {
			kind.running--
			g.mu.Unlock()
			return
		}
		g.mu.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), gatherTimeout)
		batch.gathered, batch.err = g.fetch(ctx, k, batch.ids)
		cancel()
		close(batch.done)
	}
}

func (s *Store) fetch(ctx context.Context, kind change.KeyKind, ids []int64) (gathered, error) {
	entries, err := s.readMany(ctx, s.Codec(), kind, ids)
	if err != nil {
		return gathered{}, err
	}
	return gathered{entries: entries}, nil
}

// readMany is read for several links or runs on PostgreSQL. It leaves out the absent.
func (c Conn) readMany(ctx context.Context, codec *code.Codec, kind change.KeyKind, ids []int64) (map[uint64]link.Entry, error) {
	entries := make(map[uint64]link.Entry, len(ids))
	if kind == change.ByID {
		scan := linkScanner(codec)
		return entries, c.Each(ctx, func(rows *sql.Rows) error {
			l, err := scan(rows)
			if err == nil {
				entries[l.ID] = link.Entry{Link: l}
			}
			return err
		}, "SELECT found.* "+eachID+"("+linkSelect+"WHERE id = wanted LIMIT 1) found", ids)
	}
	return entries, c.Each(ctx, func(rows *sql.Rows) error {
		var number, campaign, edited int64
		var packed []byte
		err := rows.Scan(&number, &campaign, &edited, &packed)
		entries[uint64(number)] = link.Entry{Run: &link.Run{Campaign: campaign, Edited: uint64(edited), Rows: packed}}
		return err
	}, "SELECT found.* "+eachID+"(SELECT id, campaign_id, edited, packed FROM runs WHERE id = wanted LIMIT 1) found", ids)
}
