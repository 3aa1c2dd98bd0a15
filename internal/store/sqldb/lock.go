package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"

	"hop/internal/store/ids"
)

// writeSettings last until the transaction ends. With the timeout, a node that hangs with the lock held does not
// stop the others' writes for long. A plan that was made for a small table is kept as the table grows,
// so none may read all of it. Where there is no index, that makes a plan look dear enough to compile.
const writeSettings = `SELECT set_config('idle_in_transaction_session_timeout', '` + maxSilence + `', true),
	set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`

// beginOnSQLite begins a transaction that is alone among the writes of all processes.
func (tx *Tx) beginOnSQLite(ctx context.Context) error {
	if _, err := tx.Exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	found, err := tx.readInstallation(ctx)
	if err != nil {
		return err
	}
	found.server.Start = tx.db.IDs.Opened().UnixMicro()
	return tx.startFrom(ctx, found, nil)
}

// beginAgainOnSQLite undoes the whole transaction, and begins another.
func (tx *Tx) beginAgainOnSQLite(ctx context.Context) error {
	if _, err := tx.Exec(ctx, "ROLLBACK"); err != nil {
		return err
	}
	tx.progress = progress{}
	return tx.beginOnSQLite(ctx)
}

// beginOnPostgres begins a transaction, takes the write lock and sets a savepoint, all in one round trip.
func (tx *Tx) beginOnPostgres(ctx context.Context) error {
	tx.pipeline.queued.Queue("BEGIN")
	tx.pipeline.queued.Queue(writeSettings)
	if err := tx.lockOnPostgres(ctx, setSavepoint); err != nil {
		return err
	}
	tx.inSavepoint = true
	if tx.IDs.Restarted || tx.IDs.LostHistory {
		// The counter has recorded a gap, which the failure of the first piece must not undo.
		return tx.keep(ctx)
	}
	return nil
}

// lockOnPostgres waits for this write's turn among those of all nodes. The
// statements in then are run once it has come, in the same round trip.
func (tx *Tx) lockOnPostgres(ctx context.Context, then ...string) error {
	// Those who wait for a row race for it at each commit, but an advisory lock goes to each in turn.
	// It ends with the transaction. The table's oid keeps installations in different schemas apart.
	tx.pipeline.queued.Queue("SELECT pg_advisory_xact_lock('installation'::regclass::oid::bigint)")
	var row installationRow
	tx.pipeline.queueRow(row.fields(), tx.installationQuery()+" FOR UPDATE")
	// A statement of its own sees all that was committed before the lock was had.
	var survey ids.Survey
	tx.pipeline.queueRow(survey.Fields(), ids.SurveyQuery)
	for _, statement := range then {
		tx.pipeline.queued.Queue(statement)
	}
	err := tx.flush(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoInstallation
	}
	if err != nil {
		return fmt.Errorf("taking the write lock: %w", err)
	}
	return tx.startFrom(ctx, row.value(), &survey)
}

// startFrom sets the write's counter and position from the installation row that it has locked.
func (tx *Tx) startFrom(ctx context.Context, found installation, survey *ids.Survey) (err error) {
	tx.found = found
	tx.position = found.position
	tx.partition = found.partition
	tx.IDs, err = tx.db.IDs.Begin(ctx, tx, found.counter, found.server, survey)
	if err != nil {
		return err
	}
	// A snapshot was put back under this node. Caches may hold what it lost,
	// and once the restart has skipped ahead no one could tell.
	if found.before(tx.db.appliedSoFar()) {
		slog.Warn("the database has gone back in time; emptying every node's caches")
		tx.IDs.LostHistory = true
	}
	return nil
}
