package report_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"hop/internal/account"
	"hop/internal/click"
	"hop/internal/click/rollup"
	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/report"
	"hop/internal/store/sqlstore"
	"hop/internal/testserver"
)

func (r *rig) exec(statement string) {
	r.t.Helper()
	must(r.t, r.store.Write(r.t.Context(), func(ctx context.Context, tx *sqlstore.Tx) error {
		_, err := tx.Exec(ctx, statement)
		return err
	}))
}

// rewritten is a log as an older judge read it: with one text in place of another.
type rewritten struct {
	click.Log
	from, to string
}

func (l rewritten) Read(ctx context.Context, from click.Position) ([]click.Record, error) {
	records, err := l.Log.Read(ctx, from)
	for i, record := range records {
		batch, _ := click.ParseBatch(record.Data)
		for j := range batch.Texts {
			batch.Texts[j] = strings.Replace(batch.Texts[j], l.from, l.to, 1)
		}
		records[i].Data = batch.Marshal()
	}
	return records, err
}

// dying lets some commits through, and loses the reply to the last of them.
type dying struct {
	click.Store
	commits int
}

func (s *dying) Commit(ctx context.Context, c *click.Commit) error {
	err := s.Store.Commit(ctx, c)
	if s.commits--; s.commits == 0 {
		return errUnsure
	}
	return err
}

func TestReplayJudgesAnewThroughCrashes(t *testing.T) {
	onEachSetUp(t, func(r *rig) {
		l := r.shorten()
		r.counter.Log = rewritten{r.log, preview, android} // rules that did not know this robot
		for day := 1; day <= 3; day++ {
			for i, agent := range []string{iPhone, preview, preview} {
				r.buffer.Add(hit(l, daysAgo(day), i, agent))
				r.buffer.Add(tap(10*day+i, daysAgo(day), i, agent))
			}
			r.fold()
		}
		equal(r.t, "before", figuresOf(r.link(l, report.Query{})), figures{9, 0, 9})

		replay := func(from, to string, want figures) {
			_, err := r.Replay(r.t.Context(), operator, from, to)
			must(r.t, err)
			if _, err := r.Replay(r.t.Context(), operator, "", ""); !fault.Is(err, fault.Conflict) {
				r.t.Fatalf("a second replay at once: %v", err)
			}
			if notes := r.link(l, report.Query{}).Notes; !strings.Contains(notes[0], "replay is running") {
				r.t.Fatalf("notes during a replay: %q", notes)
			}
			for err = errUnsure; errors.Is(err, errUnsure); {
				err = (&click.Counter{Log: r.log, Store: &dying{r.store.Clicks(), 1}}).CatchUp(r.t.Context())
			}
			must(r.t, err)
			equal(r.t, "the link", figuresOf(r.link(l, report.Query{})), want)
			equal(r.t, "the campaign", figuresOf(r.campaign(report.Query{})), want)
			equal(r.t, "the account's top link", r.account(report.Query{}).Top[0].Clicks, want[0])
		}
		day := daysAgo(2).Format(time.DateOnly)
		replay(day, day, figures{7, 2, 7})
		replay("", "", figures{3, 6, 3})
		replay("", "", figures{3, 6, 3})
	})
}

func TestReplayRefusesDaysThatTheLogHasLost(t *testing.T) {
	r := onSQLite(t)
	l := r.shorten()
	for day := 3; day > 0; day-- {
		r.buffer.Add(hit(l, daysAgo(day), 1, android))
		r.count()
	}
	r.exec(`DELETE FROM click_log WHERE id = 1`)
	for _, from := range []string{"3d", "30d"} {
		if _, err := r.Replay(t.Context(), operator, from, ""); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), daysAgo(2).Format(time.DateOnly)) {
			t.Fatalf("from %s: %v", from, err)
		}
	}
	if _, err := r.Replay(t.Context(), account.Caller{Account: 1, Role: account.Owner}, "", ""); !fault.Is(err, fault.Forbidden) {
		t.Fatalf("by an owner: %v", err)
	}
	started, err := r.Replay(t.Context(), operator, "", "")
	must(t, err)
	equal(t, "the first day", started.From, daysAgo(2))
	r.count()
	equal(t, "afterwards", figuresOf(r.link(l, report.Query{})), figures{3, 0, 3})
}

func TestAgeTakesMinutesLogAndKeysButNoTotal(t *testing.T) {
	t.Parallel()
	for name, location := range map[string]func() string{
		"sqlite":   func() string { return t.TempDir() + "/hop.db" },
		"postgres": func() string { return testserver.Postgres(t) },
	} {
		r := newRig(t, location(), nil)
		l := r.shorten()
		for i, minute := range []int{1, 7, 20} {
			r.buffer.Add(hit(l, daysAgo(1).Add(time.Duration(minute)*time.Minute), i, android))
			r.fold()
		}
		hourly := r.link(l, report.Query{Interval: "hour"})
		equal(t, "minutes", len(r.link(l, report.Query{Interval: "minute"}).Series), 20)

		r.ahead += 13 * 24 * time.Hour
		testserver.Eventually(t, func() error {
			r.count()
			if n := r.number(`SELECT (SELECT count(batch) FROM click_log) + (SELECT count(*) FROM visitor_keys) +
				(SELECT count(series) FROM click_rollups WHERE part = 0)`); n > 0 {
				return fmt.Errorf("%s keeps %d things too long", name, n)
			}
			return nil
		})
		equal(t, "by the hour", r.link(l, report.Query{Interval: "hour"}), hourly)
		got := r.link(l, report.Query{Interval: "minute"})
		equal(t, "by the quarter", [3]int64{got.Series[0].Clicks, got.Series[15].Clicks, got.Clicks}, [3]int64{2, 1, 3})

		r.ahead = 0
		r.restartCounter()
		r.buffer.Add(hit(l, time.Now(), 1, android))
		r.count()
		equal(t, "after the log was emptied", r.link(l, report.Query{}).Clicks, 4)
	}
}

func TestCountingGoesOnInAnotherLog(t *testing.T) {
	r := onSQLite(t)
	l, table, broker := r.shorten(), r.log.Log, testserver.Kafka(t)
	clicks := int64(0)
	click := func(n int) {
		for range n {
			r.buffer.Add(hit(l, time.Now(), 1, android))
			r.flush()
		}
		clicks += int64(n)
		testserver.Eventually(t, func() error {
			if err := r.counter.CatchUp(t.Context()); err != nil {
				return err
			}
			if got := r.link(l, report.Query{}).Clicks; got != clicks {
				return fmt.Errorf("%d clicks, want %d", got, clicks)
			}
			return nil
		})
	}
	click(2)
	r.log.Log = openKafka(t, broker)
	r.restartCounter()
	click(150)
	must(t, broker.Cluster.DeleteTopic("clicks"))
	click(1)
	r.log.Log = table
	r.restartCounter()
	click(1)
}

func TestAPartitionThatLostItsEndIsNotCountedAgain(t *testing.T) {
	r := onSQLite(t)
	l, broker := r.shorten(), testserver.Kafka(t)
	r.buffer.Add(hit(l, time.Now(), 1, android))
	r.flush()
	records, err := r.log.Read(t.Context(), nil)
	must(t, err)
	batch, err := click.ParseBatch(records[0].Data)
	must(t, err)

	r.log.Log = openKafka(t, broker)
	// logs appends a click to one partition for each day, each from another start of a node.
	logs := func(want int64, days ...int) {
		for _, day := range days {
			batch.Source, batch.Stamp = uint64(100+day), daysAgo(day).UnixMilli()
			testserver.Eventually(t, func() error {
				_, _, err := r.log.Append(t.Context(), 1, batch.Marshal())
				return err
			})
		}
		testserver.Eventually(t, func() error {
			if err := r.counter.CatchUp(t.Context()); err != nil {
				return err
			}
			if got := r.link(l, report.Query{}).Clicks; got < want {
				return fmt.Errorf("%d clicks, want %d", got, want)
			}
			return nil
		})
		equal(t, "clicks", r.link(l, report.Query{}).Clicks, want)
	}
	logs(1, 6)
	logs(5, 4, 3, 2, 1)
	must(t, broker.Cluster.DeleteTopic("clicks"))
	logs(6, 6, 3, 0)
}

func TestVisitorsCannotFillTheStore(t *testing.T) {
	r := onSQLite(t)
	l := r.shorten()
	for i := range 6000 {
		h := hit(l, daysAgo(1), i, android)
		h.Referrer = fmt.Appendf(nil, "https://spam%d.example/", i)
		h.Country, h.City = []byte("in"), fmt.Appendf(nil, "Town %d", i)
		if i%10 == 0 {
			h.Referrer = []byte("https://user:secret@News.Example:8443/private?id=1")
		}
		if r.buffer.Add(h); i%1000 == 0 {
			r.fold()
		}
	}
	r.fold()
	for _, got := range []*report.Report{r.link(l, report.Query{Limit: 2000}), r.account(report.Query{Limit: 2000})} {
		equal(t, "the first referrer", got.By.Referrer[0], report.Share{Name: "news.example", Clicks: 600})
		equal(t, "the last", got.By.Referrer[rollup.MostValues:], []report.Share{{Name: rollup.Other, Clicks: 5400 - (rollup.MostValues - 1)}})
		equal(t, "the last city", got.By.City[rollup.MostCities:], []report.Share{{Name: rollup.Other, Clicks: 6000 - rollup.MostCities}})
	}
}

func TestUniquesAgreeAcrossNodes(t *testing.T) {
	r := onSQLite(t)
	l := r.shorten()
	const visitors = 60_000
	for round := range 3 { // everyone comes through each of three nodes, at different hours
		for i := range visitors {
			r.buffer.Add(hit(l, daysAgo(1).Add(time.Duration(round*3600+i%3600)*time.Second), i, android))
		}
		r.count()
		r.restartNode()
	}
	for _, q := range []report.Query{{}, {From: daysAgo(1).Add(time.Hour).Format(time.RFC3339)}} {
		// The key is random, and one in two thousand would miss 2%. None misses 3.5%.
		if got := r.link(l, q).Uniques; got < visitors*0.965 || got > visitors*1.035 {
			t.Errorf("%+v: %d uniques", q, got)
		}
	}
}

func TestAWideTailIsFoldedInParts(t *testing.T) {
	r := onSQLite(t)
	l := r.shorten()
	for i := range 1200 { // all in one shard
		r.buffer.Add(hit(&link.Link{ID: l.ID + uint64(i)*256, Account: l.Account}, daysAgo(1), i, android))
	}
	r.fold()
	equal(t, "links' days", r.number(`SELECT sum(uniques) FROM click_rollups WHERE kind = 1 AND part = 1`), 1200)
}

func TestABacklogOfManyDaysLeavesAShortTail(t *testing.T) {
	r := onSQLite(t)
	l := r.shorten()
	for i := range 120_000 {
		r.buffer.Add(hit(l, daysAgo(i%6), i, android))
	}
	testserver.Eventually(t, func() error {
		r.count()
		if n := r.number(`SELECT coalesce(sum(length(data)), 0) FROM click_chunks WHERE kind = 7`); n > 1<<20 {
			return fmt.Errorf("a report would read %d bytes of tail", n)
		}
		return nil
	})
	equal(t, "clicks", r.link(l, report.Query{}).Clicks, 120_000)
}

func TestImportedClicksCountOnlyForAllTime(t *testing.T) {
	onEachSetUp(t, func(r *rig) {
		l, other := r.shorten(), r.shorten()
		r.exec(fmt.Sprintf(`INSERT INTO click_imports VALUES (%d, %d, 500), (%d, %d, 500)`, rollup.LinkRows, l.ID, rollup.AccountRows, l.Account))
		r.buffer.Add(hit(l, time.Now(), 1, android))
		r.count()
		equal(r.t, "the link", r.link(l, report.Query{}).Clicks, 501)
		equal(r.t, "the account", r.account(report.Query{}).Clicks, 501)
		equal(r.t, "the last week", r.link(l, report.Query{From: "7d"}).Clicks, 1)
		totals, err := r.Totals(r.t.Context(), []*link.Link{l, other})
		must(r.t, err)
		equal(r.t, "totals", totals, map[uint64]int64{l.ID: 501, other.ID: 0})
	})
}

func TestTotalsReadOnlyTheLinksAskedFor(t *testing.T) {
	r := onSQLite(t)
	var links []*link.Link
	want := map[uint64]int64{}
	for i, id := range []uint64{1<<16 - 1, 1 << 16, 1<<16 + 1, 5 << 16, 1 << 41} {
		links, want[id] = append(links, &link.Link{ID: id, Account: account.OperatorID}), int64(i)
		for range i {
			r.buffer.Add(hit(links[i], daysAgo(1), 1, android))
			r.count()
		}
	}
	for i := range uint64(50_000) {
		r.buffer.Add(hit(&link.Link{ID: 6<<16 + i, Account: account.OperatorID}, daysAgo(1), 1, android))
	}
	r.count()
	for range 2 {
		store := &metered{Store: r.store.Clicks()}
		totals, err := (&report.Service{Store: store}).Totals(t.Context(), links)
		must(t, err)
		equal(t, "totals", totals, want)
		if store.bytes == 0 || store.bytes > 1000 {
			t.Errorf("read %d bytes for five links", store.bytes)
		}
		_, err = r.Replay(t.Context(), operator, "", "")
		must(t, err)
		r.count()
	}
}

type metered struct {
	report.Store
	bytes int
}

func (m *metered) ChunksFrom(ctx context.Context, key rollup.Key, seq int) ([]rollup.Chunk, error) {
	chunks, err := m.Store.ChunksFrom(ctx, key, seq)
	for _, chunk := range chunks {
		m.bytes += len(chunk.Data)
	}
	return chunks, err
}
