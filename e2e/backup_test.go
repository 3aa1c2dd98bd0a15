package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite"

	"hop/internal/testserver"
)

func TestBackupUnderLoadRestoresWholeAndReissuesNothing(t *testing.T) {
	t.Parallel()
	n := serve(t)
	sent := n.makeCampaign("sale", customers(1, 20_000), "--url", saleTemplate)
	counted := n.create(object{"url": "example.com/counted"})
	n.tap(counted)
	becomes(t, "1", func() string { return n.clicks(counted) })

	// Each client's links, in the order that they were acknowledged.
	codes := make([][]string, 4)
	var made atomic.Int64
	var stop atomic.Bool
	var clients sync.WaitGroup
	destination := func(client, i int) string { return fmt.Sprintf("https://example.com/%d/%d", client, i) }
	for c := range codes {
		clients.Go(func() {
			for i := 0; !stop.Load(); i++ {
				r, err := n.tryAPI("POST", "/links", object{"url": destination(c, i)})
				if err != nil || r.status != 201 {
					t.Errorf("a create during the backup: %v, %+v", err, r)
					return
				}
				codes[c] = append(codes[c], r.text("code"))
				made.Add(1)
				_, _ = n.try("GET", n.public+"/"+codes[c][i], nil)
			}
		})
	}
	defer func() { stop.Store(true); clients.Wait() }()
	grow := func() int64 {
		goal := made.Load() + 50
		becomes(t, true, func() bool { return made.Load() >= goal })
		return made.Load()
	}
	before := grow()
	n.hop("backup", "copy.db")
	grow()
	stop.Store(true)
	clients.Wait()
	n.fails("choose another name", "backup", "hop.db")

	db, err := sql.Open("sqlite", n.file("checked.db", n.read("copy.db")))
	must(t, err)
	var verdict string
	must(t, db.QueryRow("PRAGMA integrity_check").Scan(&verdict))
	must(t, db.Close())
	equal(t, verdict, "ok")

	issued := map[string]bool{}
	// Each restore is in a folder of its own, so that it knows nothing of the others.
	for range 3 {
		restored := newNode(t, "--store", "copy.db")
		restored.file("copy.db", n.read("copy.db"))
		restored.start()
		var kept int64
		for c, own := range codes {
			lost := false
			for i, code := range own {
				issued[code] = true
				if r := restored.api("GET", "/links/"+code, nil); r.status == 404 {
					lost = true
				} else if kept++; lost || r.text("url") != destination(c, i) {
					t.Fatalf("link %d of client %d: %s, with an earlier one lost: %v", i, c, r.body, lost)
				}
			}
		}
		if kept < before || kept == made.Load() {
			t.Fatalf("the backup has %d links, of %d before it and %d in all", kept, before, made.Load())
		}
		restored.tap(n.pathOf(sent[20_000][3])).is(302)
		equal(t, restored.clicks(counted), "1")

		restored.issuesOnlyNewCodes("after", 5000, issued)
		restored.kill()
	}
}

func TestBackupOfPostgresNamesTheRightTool(t *testing.T) {
	t.Parallel()
	n := serve(t, "--store", testserver.Postgres(t))
	n.fails("pg_dump", "backup", "copy.db")
	left, err := filepath.Glob(filepath.Join(n.dir, "*copy.db*"))
	must(t, err)
	equal(t, len(left), 0)
}

func TestSnapshotPutBackWholeReissuesNothing(t *testing.T) {
	t.Parallel()
	n := serve(t)
	kept := n.create(object{"url": "example.com/kept"})
	n.stop()
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	must(t, os.CopyFS(snapshot, os.DirFS(n.dir)))

	issued := map[string]bool{}
	for range 3 {
		must(t, os.RemoveAll(n.dir))
		must(t, os.CopyFS(n.dir, os.DirFS(snapshot)))
		n.start()
		n.tap(kept).is(302)
		n.issuesOnlyNewCodes("sale", 2000, issued)
		n.kill()
	}
}

// issuesOnlyNewCodes makes a campaign, and adds its codes to those issued before.
func (n *node) issuesOnlyNewCodes(campaign string, rows int, issued map[string]bool) {
	n.t.Helper()
	for _, row := range n.makeCampaign(campaign, customers(1, rows), "--url", saleTemplate)[1:] {
		code := n.pathOf(row[3])
		if issued[code] {
			n.t.Fatalf("%s was issued twice", code)
		}
		issued[code] = true
	}
}
