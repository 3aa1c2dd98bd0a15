package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"hop/internal/fault"
)

// postgres is the dialect of PostgreSQL.
type postgres struct {
	// hidesTimeline is set once the server has refused to tell its timeline.
	hidesTimeline *atomic.Bool
}

func newPostgres() postgres { return postgres{hidesTimeline: new(atomic.Bool)} }

func (db *DB) openPostgres(location string) (writePool *sql.DB, err error) {
	primary, err := newConnector(location)
	if err != nil {
		return nil, err
	}
	open := func() *sql.DB { return sql.OpenDB(primary) }
	db.openPools(newPostgres(), open)
	return bounded(open(), writerConnections), nil
}

// preparePostgres brings the schema up to date. Unless the database was
// promoted or restored it writes nothing more, so that hop starts on a full disk.
// It starts on a read-only database in any case.
func (db *DB) preparePostgres(ctx context.Context) error {
	if err := db.migrate(ctx); err != nil {
		return err
	}
	in, err := db.pollInstallation(ctx)
	if err != nil {
		return err
	}
	if !in.awaitsFirstWrite() {
		return nil
	}
	if err := db.emptyWrite(ctx); err != nil {
		return fmt.Errorf("taking the database into use: %w", err)
	}
	return nil
}

func (postgres) Among(column, parameter string) string { return column + " = ANY(" + parameter + ")" }

func (postgres) SelectIntegers(parameter string) string {
	return "SELECT unnest(" + parameter + "::bigint[])"
}

func (postgres) JSONItems(parameter string) string {
	return "json_array_elements(" + parameter + "::text::json)"
}

func (postgres) ILike() string { return `COLLATE "C" ILIKE` }

func (postgres) List(values any) any { return values }

// insertRows uses COPY, except for a single row, which it would cost more round trips.
func (p postgres) insertRows(ctx context.Context, tx *Tx, table string, columns []string, values []any) error {
	width := len(columns)
	if len(values) == width {
		_, err := tx.Exec(ctx, insertOneRow(table, columns), values...)
		return err
	}
	row := func(i int) ([]any, error) { return values[i*width : (i+1)*width], nil }
	rows := pgx.CopyFromSlice(len(values)/width, row)
	err := tx.conn.Raw(func(raw any) error {
		_, err := raw.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table}, columns, rows)
		return err
	})
	if err != nil {
		return p.explain(err)
	}
	return nil
}

func insertOneRow(table string, columns []string) string {
	parameters := make([]string, len(columns))
	for i := range parameters {
		parameters[i] = "$" + strconv.Itoa(i+1)
	}
	const insert = "INSERT INTO %s (%s) VALUES (%s)"
	return fmt.Sprintf(insert, table, strings.Join(columns, ","), strings.Join(parameters, ","))
}

// These are PostgreSQL's error codes: https://www.postgresql.org/docs/current/errcodes-appendix.html.
const (
	diskFull            = "53100"
	readOnlyTransaction = "25006"
	undefinedTable      = "42P01"
	duplicateStatement  = "42P05"
	unknownDatabase     = "3D000"
	tooManyConnections  = "53300"
)

// errorCode returns the code of an error from the server, and nothing for any other.
func errorCode(err error) string {
	if refusal, fromServer := errors.AsType[*pgconn.PgError](err); fromServer {
		return refusal.Code
	}
	return ""
}

// outageClasses begin the codes of errors that are not the statement's fault: those
// of the connection, the transaction's state, resources, an operator, and the system.
var outageClasses = []string{"08", "25", "53", "57", "58"}

func (postgres) explain(err error) error {
	code := errorCode(err)
	if code == diskFull {
		return fault.Unavailable.Errorf("the database's disk is full, so nothing was saved").Because(err)
	}
	if code == readOnlyTransaction {
		return fault.Unavailable.Errorf("the database is read-only, so nothing was saved").Because(err)
	}
	if code != "" && !slices.Contains(outageClasses, code[:2]) {
		return err
	}
	return fault.Unavailable.Errorf("the database cannot be reached").Because(err)
}
