package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"hop/internal/code"
	"hop/internal/link"
)

// parkingReach is how far beyond the counter the ids of exact names are parked:
// a thirteenth of all ids, and more than most installations will ever use. A
// million imported codes would otherwise be a million writes at random places.
const parkingReach = 1 << 38

// park keeps the counter off ids that names spell.
func (tx *Tx) park(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	tx.counter.clearUntil = 0
	slices.Sort(ids)
	list := "SELECT value FROM json_each($1)"
	if tx.Postgres() {
		list = "SELECT unnest($1::bigint[])"
	}
	_, err := tx.Exec(ctx, "INSERT INTO parked_ids "+list+" WHERE TRUE ON CONFLICT DO NOTHING", tx.list(slices.Compact(ids)))
	return err
}

// extendParking keeps the horizon further ahead than any write takes ids, and
// parks the exact names that moving it uncovers. Aliases are parked wherever they fall.
func (tx *Tx) extendParking(ctx context.Context) error {
	if tx.counter.horizon >= min(tx.state.nextID+parkingReach/8, code.Space) {
		return nil
	}
	horizon, codec := min(tx.state.nextID+parkingReach, code.Space), tx.store.Codec()
	var ids []int64
	err := tx.Each(ctx, func(rows *sql.Rows) error {
		name, err := Value[string](rows)
		_, last := link.SplitCode(name)
		if id, ok := codec.Decode(last); ok && id >= tx.counter.horizon && id < horizon {
			ids = append(ids, int64(id))
		}
		return err
	}, "SELECT spelling FROM names WHERE spelling <> ''")
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "UPDATE parking SET horizon = $1", int64(horizon)); err != nil {
		return err
	}
	tx.counter.horizon, tx.counter.clearUntil = horizon, 0
	return tx.park(ctx, ids)
}
