package testserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// Fast holds the PostgreSQL settings for tests, which crash servers but never
// the machine. Benchmarks leave them out.
var Fast = []string{"fsync=off", "full_page_writes=off", "shared_buffers=32MB"}

// PostgresServer is a PostgreSQL server of the caller's own.
type PostgresServer struct {
	*Process
	URL string // of its database "postgres"

	bin      string
	settings []string
}

// StartPostgres starts a new server with settings of the form "name=value".
func StartPostgres(tb TB, settings ...string) *PostgresServer {
	tb.Helper()
	s := newPostgres(tb, postgresBin(tb), settings)
	s.initialize(tb)
	s.Start(tb)
	return s
}

// StartPostgresIn is StartPostgres with the data in a folder that outlasts the
// server. It goes on with what an earlier server left there. When the caller is
// root, the folders above must be open to the user nobody.
func StartPostgresIn(tb TB, dir string, settings ...string) *PostgresServer {
	tb.Helper()
	s := newPostgres(tb, postgresBin(tb), settings)
	must(tb, os.MkdirAll(dir, 0o700))
	if s.asNobody {
		must(tb, os.Chown(dir, nobody, nobody))
	}
	must(tb, os.Symlink(dir, filepath.Join(s.dir, "data")))
	_, err := os.Stat(filepath.Join(dir, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		s.initialize(tb)
	}
	s.killSignal = syscall.SIGINT // a clean stop, so that the next start has nothing to replay
	s.Start(tb)
	return s
}

func (s *PostgresServer) initialize(tb TB) {
	tb.Helper()
	// A linguistic collation, as most installations have, shows up queries
	// that assume text sorts by its bytes.
	s.run(tb, filepath.Join(s.bin, "initdb"), "-D", "data", "-U", "hop", "-A", "trust", "--no-sync",
		"-E", "UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US")
}

// Replica starts a streaming replica of s.
func (s *PostgresServer) Replica(tb TB) *PostgresServer {
	tb.Helper()
	r := newPostgres(tb, s.bin, s.settings)
	r.run(tb, filepath.Join(s.bin, "pg_basebackup"), "-D", "data", "-d", s.URL, "-R", "-c", "fast", "--no-sync")
	r.Start(tb)
	return r
}

func newPostgres(tb TB, bin string, settings []string) *PostgresServer {
	tb.Helper()
	// SIGQUIT is a crash too, but unlike SIGKILL it frees the shared memory.
	s := &PostgresServer{Process: newProcess(tb, syscall.SIGQUIT), bin: bin, settings: settings}
	s.avoidRoot(tb)
	s.URL = s.url("postgres")
	s.argv = []string{filepath.Join(bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port(s.Addr), "-k", ""}
	defaults := []string{"max_connections=400", "wal_keep_size=256MB", "wal_retrieve_retry_interval=200ms"}
	for _, setting := range slices.Concat(defaults, settings) {
		s.argv = append(s.argv, "-c", setting)
	}
	s.ready = func() error { return s.query("SELECT 1", new(int)) }
	return s
}

func postgresBin(tb TB) string {
	tb.Helper()
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		must(tb, err)
		return filepath.Dir(path)
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		Missing(tb, "PostgreSQL (initdb)")
	}
	return filepath.Dir(slices.Max(debian))
}

// Program returns the path of a program that comes with the server, such as pgbench.
func (s *PostgresServer) Program(name string) string { return filepath.Join(s.bin, name) }

// URLThrough is s.URL by way of a proxy to the server.
func (s *PostgresServer) URLThrough(proxy *LatencyProxy) string {
	return strings.Replace(s.URL, s.Addr, proxy.Addr, 1)
}

func (s *PostgresServer) url(database string) string {
	return "postgres://hop@" + s.Addr + "/" + database + "?sslmode=disable"
}

func (s *PostgresServer) query(sql string, into ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if len(into) == 0 {
		_, err = conn.Exec(ctx, sql)
		return err
	}
	return conn.QueryRow(ctx, sql).Scan(into...)
}

// Query runs a statement in the database of s.URL and scans its one row, if
// there is anything to scan it into.
func (s *PostgresServer) Query(tb TB, sql string, into ...any) {
	tb.Helper()
	must(tb, s.query(sql, into...))
}

// OrdinaryRole makes the role "plain", which may create tables and little else, and returns its URL.
// As on some rented servers, it may not call the functions that tell of the write-ahead log.
func (s *PostgresServer) OrdinaryRole(tb TB) string {
	tb.Helper()
	s.Query(tb, `CREATE ROLE plain LOGIN; GRANT ALL ON SCHEMA public TO plain;
		REVOKE ALL ON FUNCTION pg_current_wal_lsn, pg_walfile_name, pg_control_system, pg_control_checkpoint FROM PUBLIC`)
	return strings.Replace(s.URL, "hop@", "plain@", 1)
}

// SetReadOnly has the server refuse or allow writes, in open sessions too, as rented ones do when their disks fill.
func (s *PostgresServer) SetReadOnly(tb TB, readOnly bool) {
	tb.Helper()
	s.Query(tb, fmt.Sprint("ALTER SYSTEM SET default_transaction_read_only = ", readOnly))
	s.Query(tb, "SELECT pg_reload_conf()")
	s.await(tb, fmt.Sprint("current_setting('transaction_read_only')::boolean = ", readOnly))
}

// CatchUp waits until the replica s has replayed all that primary has written.
func (s *PostgresServer) CatchUp(tb TB, primary *PostgresServer) {
	tb.Helper()
	var lsn string
	primary.Query(tb, "SELECT pg_current_wal_flush_lsn()::text", &lsn)
	s.await(tb, "pg_last_wal_replay_lsn() >= '"+lsn+"'")
}

// Lag makes the replica s fall behind: it answers queries but receives
// nothing more from its primary, until the returned function is called.
func (s *PostgresServer) Lag(tb TB) (undo func()) {
	tb.Helper()
	var conninfo string
	s.Query(tb, "SELECT quote_literal(current_setting('primary_conninfo'))", &conninfo)
	follow := func(quoted string) {
		s.Query(tb, "ALTER SYSTEM SET primary_conninfo = "+quoted)
		s.Query(tb, "SELECT pg_reload_conf()")
	}
	follow("''")
	s.await(tb, "current_setting('primary_conninfo') = '' AND NOT EXISTS (SELECT FROM pg_stat_wal_receiver)")
	return func() { follow(conninfo) }
}

// Promote turns the replica s into a primary.
func (s *PostgresServer) Promote(tb TB) {
	tb.Helper()
	s.Query(tb, "SELECT pg_promote()")
	s.await(tb, "NOT pg_is_in_recovery()")
}

func (s *PostgresServer) await(tb TB, condition string) {
	tb.Helper()
	Eventually(tb, func() error {
		var holds bool
		if err := s.query("SELECT "+condition, &holds); err != nil {
			return err
		}
		if !holds {
			return fmt.Errorf("not yet: %s", condition)
		}
		return nil
	})
}

// shared is the server behind Postgres.
var shared struct {
	sync.Mutex
	server    *PostgresServer
	cleanups  []func()
	databases atomic.Int64
}

// untilMain is a TB whose clean-ups wait for the end of Main.
type untilMain struct{ TB }

func (untilMain) Cleanup(f func()) { shared.cleanups = append(shared.cleanups, f) }

// Postgres returns the URL of a new, empty database. One server, started on
// first use, holds all those of a test binary. With HOP_TEST_PGBOUNCER=1 the
// URL leads through PgBouncer, so that any test can look for uses of a session's state.
func Postgres(tb TB) string {
	tb.Helper()
	s := sharedPostgres(tb)
	name := fmt.Sprintf("test%d", shared.databases.Add(1))
	s.Query(tb, "CREATE DATABASE "+name)
	if os.Getenv("HOP_TEST_PGBOUNCER") == "1" {
		return PgBouncer(tb, s.url(name)).URL
	}
	return s.url(name)
}

func sharedPostgres(tb TB) *PostgresServer {
	tb.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		shared.server = StartPostgres(untilMain{TB: tb}, Fast...)
	}
	return shared.server
}

// Main is the body of TestMain for packages that call Postgres: it runs the
// tests, stops the shared server and exits. Without it the server stops a
// moment after the test binary does.
func Main(m interface{ Run() int }) {
	status := m.Run()
	for _, f := range slices.Backward(shared.cleanups) {
		f()
	}
	os.Exit(status)
}

// AwaitNoSessions waits until every client has gone, by when each has reported what it read.
func (s *PostgresServer) AwaitNoSessions(tb TB) {
	tb.Helper()
	Eventually(tb, func() error {
		var sessions int
		s.Query(tb, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'", &sessions)
		if sessions != 1 { // the one that asks
			return fmt.Errorf("%d sessions are open", sessions)
		}
		return nil
	})
}
