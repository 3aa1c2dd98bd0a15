package sqlstore

import (
	"math"
	"slices"
	"testing"

	"hop/internal/link"
	"hop/internal/testserver"
)

// In each table, the quiet account has the middle third of the rows.
const (
	quietAccount = 2
	crowdedRows  = `FROM generate_series(1001, 31000) n,
		LATERAL (SELECT CASE WHEN n BETWEEN 11001 AND 21000 THEN 2 ELSE 3 END) AS owner (account)`
)

func TestPagesOfAQuietAccountPassOverNoOtherRows(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t, append(slices.Clone(testserver.Fast), "autovacuum=off")...)
	loader := openNode(t, server.URL)
	insertLink(t, loader, "") // for the partition
	noError(t, loader.db.Close())
	// The changes lie before the log's start, so that the node does not follow them. An empty block reads as one entry.
	for _, insert := range []string{
		`links (id, account_id, domain_id, url, url_key, created_at) SELECT n, account, 1, 'https://example.com/', n, 1`,
		`campaigns (id, account_id, domain_id, name, url_template, prefix, created_at) SELECT n, account, 1, n, '', '', 1`,
		`changes (seq, at, actor, account_id, action, subject, detail, stale)
			SELECT -n, 1, '', account, 'key.create', '', '', 'null'`,
		`change_blocks (first_seq, last_seq, account_id, data) SELECT n, n, account, ''`,
	} {
		server.Query(t, "INSERT INTO "+insert+" "+crowdedRows)
	}
	server.Query(t, "ANALYZE")
	before := rowsRead(t, server)

	s := openNode(t, server.URL)
	ctx := t.Context()
	const limit = 50
	// PostgreSQL may change to another plan once it has run a statement five times.
	for range 8 {
		page, err := s.List(ctx, link.Query{Account: quietAccount, Limit: limit})
		noError(t, err)
		campaigns, err := s.campaigns.Campaigns(ctx, quietAccount, math.MaxInt64, limit)
		noError(t, err)
		entries, _, err := NewAccounts(s.db).Audit(ctx, quietAccount, "", limit)
		noError(t, err)
		if page.Links[0].ID != 21000 || campaigns[0].ID != 21000 || entries[0].Seq != 21000 {
			t.Fatalf("the pages begin at %d, %d and %d", page.Links[0].ID, campaigns[0].ID, entries[0].Seq)
		}
	}
	noError(t, s.db.Close())

	after := rowsRead(t, server)
	for table := range after {
		if read := after[table] - before[table]; read == 0 || read > 5000 {
			t.Errorf("%d rows of %s were read", read, table)
		}
	}
}

// rowsRead returns, by table, how many rows the sessions so far have read. It waits for them to end.
func rowsRead(t *testing.T, server *testserver.PostgresServer) map[string]int {
	t.Helper()
	server.AwaitNoSessions(t)
	byTable := map[string]int{}
	for _, table := range []string{"links_0", "campaigns", "changes", "change_blocks"} {
		var read int
		server.Query(t, "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = '"+table+"'", &read)
		byTable[table] = read
	}
	return byTable
}
