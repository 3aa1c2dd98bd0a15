package sqldb

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	driver "modernc.org/sqlite"
	result "modernc.org/sqlite/lib"

	"hop/internal/fault"
	"hop/internal/store/ids"
)

// sqlite is the dialect of SQLite.
type sqlite struct {
	// guarded is the installation's database, and nil for a scratch one.
	guarded *DB
}

// sqliteConnector makes connections that leave the -wal and -shm files in place
// when they close. SQLite cannot read without them, and on a full disk it could
// not make them again.
type sqliteConnector struct{ uri string }

func (c sqliteConnector) Connect(context.Context) (sqldriver.Conn, error) {
	return c.Driver().Open(c.uri)
}

func (sqliteConnector) Driver() sqldriver.Driver {
	persistent := new(driver.Driver)
	persistent.RegisterConnectionHook(func(conn driver.ExecQuerierContext, _ string) error {
		_, err := conn.(driver.FileControl).FileControlPersistWAL("main", 1)
		return err
	})
	return persistent
}

func (db *DB) openSQLite(path string) (writePool *sql.DB, err error) {
	if err := refuseForeignLog(path); err != nil {
		return nil, err
	}
	db.path = path
	if err := createIfAbsent(path); err != nil {
		return nil, err
	}
	db.realPath, err = filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	db.openPools(sqlite{guarded: db}, func() *sql.DB { return openSQLitePool(path, "query_only(1)") })
	writePool = openSQLitePool(path,
		"journal_mode(WAL)", "synchronous(FULL)", "cache_size(-32768)", "wal_autocheckpoint(4096)", "secure_delete(ON)")
	return bounded(writePool, writerConnections), nil
}

// createIfAbsent makes the file, because SQLite would make it readable by all, and says little
// when it cannot. An existing file is left unopened: closing it would drop SQLite's locks on it.
func createIfAbsent(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func openSQLitePool(path string, pragmas ...string) *sql.DB {
	// The size limit also empties the log at the last close. The mode keeps
	// a new connection from making an empty database in place of a removed one.
	pragmas = append(pragmas, "busy_timeout(10000)", "temp_store(MEMORY)", "journal_size_limit(67108864)")
	settings := url.Values{"mode": {"rw"}, "_pragma": pragmas}
	return sql.OpenDB(sqliteConnector{uri: "file:" + url.PathEscape(path) + "?" + settings.Encode()})
}

// prepareSQLite brings the schema up to date, one process at a time. Unless the
// file is a copy it writes nothing more, so that hop starts on a full disk.
func (db *DB) prepareSQLite(ctx context.Context) error {
	unlock, err := db.lockStart(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := db.migrate(ctx); err != nil {
		return err
	}
	db.guard, err = newFileGuard(db.realPath)
	if err != nil {
		return fmt.Errorf("watching the database file: %w", err)
	}
	db.commits, err = newCommitWatch(db.realPath)
	if err != nil {
		return fmt.Errorf("watching the database's commits: %w", err)
	}
	db.writer.running.Go(db.writer.repeatCheckpoints)
	if err := db.resume(ctx); err != nil {
		return fmt.Errorf("taking the database into use: %w", err)
	}
	return nil
}

// resume moves the counter of a SQLite file that has gone back in time.
func (db *DB) resume(ctx context.Context) error {
	note := ids.OpenNote(db.path)
	in, err := db.readInstallation(ctx)
	if err != nil {
		return err
	}
	if note.IsCopy(&in.counter) {
		err = db.Write(ctx, func(ctx context.Context, tx *Tx) error {
			if !note.IsCopy(&tx.found.counter) {
				return nil // another process has seen to it
			}
			return note.Resume(ctx, &tx.IDs)
		})
	}
	db.note = note
	return err
}

func (sqlite) Among(column, parameter string) string {
	return column + " IN (SELECT value FROM json_each(" + parameter + "))"
}

func (sqlite) SelectIntegers(parameter string) string {
	return "SELECT value FROM json_each(" + parameter + ")"
}

func (sqlite) JSONItems(parameter string) string { return "json_each(" + parameter + ")" }

func (sqlite) ILike() string { return "LIKE" }

func (sqlite) List(values any) any {
	text, _ := json.Marshal(values) // a slice of numbers or strings always encodes
	return string(text)
}

func (s sqlite) explain(err error) error {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	// A file that has been taken away fails in many ways, none of which names the cause.
	if s.fileIsReplaced() {
		return errFileReplaced().Because(err)
	}
	primaryCode := failure.Code() & 0xff // the rest is detail
	switch primaryCode {
	case result.SQLITE_FULL:
		return fault.Unavailable.Errorf("the server's disk is full, so nothing was saved").Because(err)
	case result.SQLITE_IOERR, result.SQLITE_READONLY, result.SQLITE_CANTOPEN:
		const message = "the database file cannot be read or written; its disk may be full"
		return fault.Unavailable.Errorf(message).Because(err)
	case result.SQLITE_BUSY:
		return fault.Unavailable.Errorf("another program has locked the database").Because(err)
	}
	return err
}

func (s sqlite) fileIsReplaced() bool {
	if s.guarded == nil || s.guarded.guard == nil {
		return false
	}
	_, err := s.guarded.guard.check()
	return err != nil
}
