package sqlstore

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"hop/internal/change"
	"hop/internal/code"
	"hop/internal/testserver"
	"hop/internal/transfer"
)

// dump is a store's tables in memory.
type dump struct {
	tables []transfer.Table
	rows   map[string][][]any
}

func (d *dump) Table(t transfer.Table) error {
	d.tables = append(d.tables, t)
	return nil
}

func (d *dump) Row(values []any, _ string) error {
	name := d.tables[len(d.tables)-1].Name
	d.rows[name] = append(d.rows[name], slices.Clone(values))
	return nil
}

func dumpOf(t *testing.T, s *Store) *dump {
	t.Helper()
	d := &dump{rows: map[string][][]any{}}
	noError(t, s.Dump(t.Context(), d, change.Change{Action: transfer.Exported}))
	return d
}

func (d *dump) into(t *testing.T, s *Store) {
	t.Helper()
	noError(t, s.Restore(t.Context(), &transfer.Restoration{
		ExportedAt: time.Now(), Change: change.Change{Action: transfer.Restored, Detail: fmt.Sprintf("%p", d)},
		Read: func(_ []transfer.Table, load func(transfer.Rows) error) error {
			for _, table := range d.tables {
				if rows := d.rows[table.Name]; len(rows) > 0 {
					noError(t, load(transfer.Rows{Table: table, Values: slices.Concat(rows...)}))
				}
			}
			return nil
		},
	}))
}

func TestEveryTableMovesWithoutBeingListed(t *testing.T) {
	t.Parallel()
	stores := []*Store{
		openNode(t, filepath.Join(t.TempDir(), "hop.db")), openNode(t, testserver.Postgres(t)), openNode(t, filepath.Join(t.TempDir(), "hop.db")),
	}
	for _, s := range stores {
		words := s.schemaWords()
		tamper(t, s, "CREATE TABLE added_later (id "+words.Key+", flag BOOLEAN, share DOUBLE PRECISION, note TEXT, data "+words.Blob+")")
	}
	tamper(t, stores[0], "INSERT INTO added_later VALUES (1, TRUE, 0.1, 'é', x'00ff'), (2, NULL, NULL, NULL, NULL), (3, FALSE, 0, '', x'')")
	want := [][]any{{int64(1), true, 0.1, "é", []byte{0, 255}}, {int64(2), nil, nil, nil, nil}, {int64(3), false, 0.0, "", []byte{}}}

	first := dumpOf(t, stores[0])
	for d, i := first, 1; i < len(stores); i++ {
		d.into(t, stores[i])
		if d = dumpOf(t, stores[i]); !reflect.DeepEqual(d.rows["added_later"], want) {
			t.Fatalf("store %d has %#v", i, d.rows["added_later"])
		}
		if !reflect.DeepEqual(d.tables, first.tables) {
			t.Fatalf("the databases' tables differ:\n%v\n%v", d.tables, first.tables)
		}
	}

	// By another way of asking than the export's own.
	names, err := All(t.Context(), stores[0].Conn, Value[string], "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
	noError(t, err)
	for _, name := range names {
		if moves := slices.ContainsFunc(first.tables, func(t transfer.Table) bool { return t.Name == name }); moves == (local[name] != "") {
			t.Errorf("%s: moves is %v, and its reason to stay is %q", name, moves, local[name])
		}
	}
	for name := range local {
		if table, _, _ := strings.Cut(name, "."); !slices.Contains(names, table) {
			t.Errorf("%s is listed as staying, but there is no such table", name)
		}
	}
}

func TestBackupHoldsNoVisitorKey(t *testing.T) {
	t.Parallel()
	s := openNode(t, filepath.Join(t.TempDir(), "hop.db"))
	const secret = "the key of this day"
	tamper(t, s, "INSERT INTO visitor_keys VALUES (1, CAST('"+secret+"' AS BLOB))")
	file, err := s.Backup(t.Context(), change.Change{Action: transfer.BackedUp})
	noError(t, err)
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(file)
	noError(t, err)
	if !strings.Contains(string(content), "visitor_keys") || strings.Contains(string(content), secret) {
		t.Fatal("the backup lacks the table or holds the key")
	}
}

func TestPlainCopyPutBackReissuesNoID(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "hop.db")
	issue := func() uint64 {
		s, err := Open(t.Context(), path, nil)
		noError(t, err)
		defer func() { noError(t, s.Close()) }()
		return insertLink(t, s, "").ID
	}
	issue()
	old, err := os.ReadFile(path)
	noError(t, err)
	last := issue()
	if last != 2 {
		t.Fatalf("a plain restart moved the counter to %d", last)
	}
	for range 3 {
		noError(t, os.WriteFile(path, old, 0o600))
		id := issue()
		if id < last+LeapSize {
			t.Fatalf("id %d follows %d", id, last)
		}
		last = id
	}
}

// copyFiles copies those of a database's files that have the suffixes. Doing so while it is open stands in for a crash.
func copyFiles(t *testing.T, from, to string, suffixes ...string) {
	t.Helper()
	for _, suffix := range suffixes {
		content, err := os.ReadFile(from + suffix)
		noError(t, err)
		noError(t, os.WriteFile(to+suffix, content, 0o600))
	}
}

func TestPlainCopyReissuesNoIDAfterACrashOrElsewhere(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	live, putBack, elsewhere, crashed := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "c"), filepath.Join(dir, "d")
	s, err := Open(t.Context(), live, nil)
	noError(t, err)
	insertLink(t, s, "")
	noError(t, s.Close())
	copyFiles(t, live, putBack, "")
	copyFiles(t, live, elsewhere, "")
	last := insertLink(t, openNode(t, live), "").ID
	copyFiles(t, live, putBack, ".counter")
	copyFiles(t, live, crashed, "", "-wal", ".counter")

	for _, path := range []string{putBack, elsewhere} {
		if id := insertLink(t, openNode(t, path), "").ID; id < LeapSize {
			t.Errorf("%s: id %d follows %d", path, id, last)
		}
	}
	if id := insertLink(t, openNode(t, crashed), "").ID; id != last+1 {
		t.Errorf("a crash alone moved the counter from %d to %d", last, id)
	}
}

func TestBackupIsNotMixedWithAnotherDatabasesLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	live, restored, crashed := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "c")
	s := openNode(t, live)
	file, err := s.Backup(t.Context(), change.Change{Action: transfer.BackedUp})
	noError(t, err)
	content, err := io.ReadAll(file)
	noError(t, errors.Join(err, file.Close(), os.WriteFile(restored, content, 0o600)))
	insertLink(t, s, "")
	copyFiles(t, live, restored, "-wal")
	if _, err := Open(t.Context(), restored, nil); err == nil || !strings.Contains(err.Error(), "remove "+restored+"-wal") {
		t.Fatalf("got %v", err)
	}

	noError(t, os.Remove(restored+"-wal"))
	last := insertLink(t, openNode(t, restored), "").ID
	copyFiles(t, restored, crashed, "", "-wal", ".counter")
	if id := insertLink(t, openNode(t, crashed), "").ID; id != last+1 {
		t.Errorf("with its own log, the restored database went from id %d to %d", last, id)
	}
}

func TestLaterRestoreOfOneCopyLandsBeyondACampaign(t *testing.T) {
	const day = 24 * time.Hour
	for age, wait := range map[time.Duration]time.Duration{time.Minute: 4 * time.Second, day: 2 * time.Minute, 365 * day: 40 * time.Minute} {
		if room := lostIDs(age+wait) - lostIDs(age); room < 2_000_000 {
			t.Errorf("at the age of %v, %v later leaves room for %d links", age, wait, room)
		}
	}
	if leap := lostIDs(3650 * day); leap > code.Space/19 {
		t.Errorf("a ten-year-old copy leaps by %d", leap)
	}
}
