package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync/atomic"

	"hop/internal/search/directory"
	"hop/internal/store/sqldb"
)

// directoryStore implements directory.Store.
type directoryStore struct {
	db *sqldb.DB
	// listedBelow is the id at which the runs ended when they were last read.
	listedBelow atomic.Uint64
}

// The kinds of row that directoryQuery gives.
const (
	pageRow = iota
	editRow
	unlistedRow
	listedBelowRow
)

// directoryQuery is one statement, so it takes one round trip and cannot see a merge half done. It finds
// the unlisted ranges by jumping from each to the next. The verbs stand for the keys and the table of links.
var directoryQuery = fmt.Sprintf(`WITH RECURSIVE
	wanted (hash) AS (%%[1]s),
	used AS (SELECT id, pages, end_range FROM directory_runs WHERE state = 1 AND (SELECT CAST($2 AS BOOLEAN))),
	listed (below) AS (SELECT COALESCE(max(end_range), 0) << %[1]d FROM used),
	places (id, pages) AS (SELECT DISTINCT id + ((hash * pages) >> 32), pages FROM used, wanted),
	unlisted (n) AS (
		SELECT min(id) >> %[1]d FROM %%[2]s WHERE id >= (SELECT below FROM listed)
		UNION ALL
		SELECT (SELECT min(id) >> %[1]d FROM %%[2]s WHERE id >= (n + 1) << %[1]d) FROM unlisted WHERE n IS NOT NULL
	)
	SELECT %[2]d, id, pages, (SELECT data FROM directory_pages p WHERE p.id = places.id) FROM places
	UNION ALL SELECT %[3]d, e.hash, id_range, NULL
		FROM wanted CROSS JOIN directory_edits e WHERE e.hash = wanted.hash
	UNION ALL SELECT %[4]d, n, 0, NULL FROM unlisted WHERE n IS NOT NULL
	UNION ALL SELECT %[5]d, below, 0, NULL FROM listed`,
	directory.RangeBits, pageRow, editRow, unlistedRow, listedBelowRow)

// eachWanted has a row for each number in $1, on PostgreSQL. Like eachID it hides how many there are.
const eachWanted = "unnest((SELECT $1::bigint[])) AS wanted"

// probeUnlisted extends directoryQuery by the wanted destinations that the unlisted ranges have. The array keeps
// the planner from expecting so many ranges that it would compile the query at each call. Asking for
// the least key has it use the index, even in a plan that was made while there were few links.
var probeUnlisted = fmt.Sprintf(`
	UNION ALL SELECT %[1]d, hash, n, NULL FROM wanted CROSS JOIN unnest(ARRAY(SELECT n FROM unlisted)) AS n
	WHERE (SELECT min(url_key) FROM %%[2]s WHERE url_key >= ((n << %[2]d) | hash)) = ((n << %[2]d) | hash)`,
	editRow, hashBits)

// directoryRead is a way to read the directory.
type directoryRead struct {
	conn sqldb.Conn
	// links is the table in which to find the unlisted ranges.
	links string
	// probes has it look for its keys, which are those of destinations, in those ranges.
	probes bool
}

// destinationReader is a directory.Reader for destinations. On PostgreSQL it saves those that are new a
// second round trip. It need not see the links from the id below on.
type destinationReader struct {
	store *directoryStore
	conn  sqldb.Conn
	below uint64
}

// Read asks only the newest partition if that has all the unlisted links.
func (r destinationReader) Read(ctx context.Context, keys []directory.Key, useRuns bool) (directory.Reading, error) {
	tableFrom := func(id uint64) string { return r.store.db.LinksTable(id, r.below-1) }
	how := directoryRead{conn: r.conn, links: tableFrom(r.store.listedBelow.Load()), probes: r.conn.Postgres()}
	reading, listedBelow, err := how.read(ctx, keys, useRuns)
	if err != nil {
		return reading, err
	}
	r.store.listedBelow.Store(listedBelow)
	runsHaveShrunk := how.links != sqldb.AllLinks && how.links != tableFrom(listedBelow)
	if runsHaveShrunk {
		how.links = sqldb.AllLinks
		reading, _, err = how.read(ctx, keys, useRuns)
	}
	return reading, err
}

func hashesOf(keys []directory.Key) []int64 {
	hashes := make([]int64, len(keys))
	for i, key := range keys {
		hashes[i] = int64(key)
	}
	return hashes
}

// Read implements directory.Store.
func (s *directoryStore) Read(ctx context.Context, keys []directory.Key, useRuns bool) (directory.Reading, error) {
	reading, _, err := directoryRead{conn: s.db.Conn, links: sqldb.AllLinks}.read(ctx, keys, useRuns)
	return reading, err
}

// read also returns the id at which the runs end.
func (how directoryRead) read(
	ctx context.Context, keys []directory.Key, useRuns bool,
) (reading directory.Reading, listedBelow uint64, err error) {
	var kind, first, second int64
	var data []byte
	collect := func(rows *sql.Rows) error {
		if err := rows.Scan(&kind, &first, &second, &data); err != nil {
			return err
		}
		switch kind {
		case pageRow:
			reading.Pages = append(reading.Pages, directory.Page{ID: first, RunPages: second, Data: data})
		case editRow:
			reading.Edits = append(reading.Edits, directory.NewEntry(directory.Key(first), directory.Range(second)))
		case unlistedRow:
			reading.Unlisted = append(reading.Unlisted, directory.Range(first))
		case listedBelowRow:
			listedBelow = uint64(first)
		}
		return nil
	}
	conn := how.conn
	query := directoryQuery
	if len(keys) >= sqldb.LongList {
		conn = conn.Replanned()
	} else if how.probes {
		query += probeUnlisted
		reading.UnlistedProbed = true
	}
	wanted := conn.SelectIntegers("$1")
	if conn.Postgres() {
		wanted = "SELECT wanted FROM " + eachWanted
	}
	err = conn.Each(ctx, collect, fmt.Sprintf(query, wanted, how.links), conn.List(hashesOf(keys)), useRuns)
	slices.Sort(reading.Unlisted)
	return reading, listedBelow, err
}

// Runs implements directory.Store.
func (s *directoryStore) Runs(ctx context.Context) ([]directory.Run, error) {
	const query = "SELECT id, first_range, end_range, entries, pages FROM directory_runs WHERE state = 1 ORDER BY 2"
	scan := func(rows *sql.Rows) (run directory.Run, err error) {
		err = rows.Scan(&run.ID, &run.First, &run.End, &run.Entries, &run.Pages)
		return run, err
	}
	return sqldb.All(ctx, s.db.Conn, scan, query)
}

// Pages implements directory.Store.
func (s *directoryStore) Pages(ctx context.Context, run directory.Run, first, end int64) ([]directory.Page, error) {
	const query = "SELECT id, data FROM directory_pages WHERE id >= $1 AND id < $2 ORDER BY id"
	scan := func(rows *sql.Rows) (page directory.Page, err error) {
		page.RunPages = run.Pages
		err = rows.Scan(&page.ID, &page.Data)
		return page, err
	}
	return sqldb.All(ctx, s.db.Conn, scan, query, run.ID+first, run.ID+end)
}
