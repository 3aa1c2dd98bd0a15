package e2e

import (
	"fmt"
	"testing"

	"hop/internal/testserver"
)

func TestNewRecipientIsLookedForInTheirOwnCampaignOnly(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t, append([]string{"autovacuum=off"}, testserver.Fast...)...)
	n := serve(t, "--store", server.URL)
	n.emptyCampaign("orders", nil)
	// PostgreSQL keeps the plan that it makes during these, while the index is nearly empty.
	const early, late = 10, 300
	for i := range early {
		n.addRows("orders", orderRows(i, 1))
	}
	// Each of these has a block of the index for most buckets.
	for i := range 4 {
		n.makeCampaign(fmt.Sprint("sale", i), numberedPeople(5000), "--url", personalURL, "--ref", "id")
	}
	for i := range late {
		equal(t, n.addRows("orders", orderRows(early+i, 1))[0].Status, 201)
	}
	equal(t, n.addRows("orders", orderRows(0, 1))[0].Status, 200)
	n.stop()

	server.AwaitNoSessions(t)
	var rows, scansByPart int
	server.Query(t, "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'people_index'", &rows)
	server.Query(t, "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'people_index_by_part'", &scansByPart)
	if rows == 0 || rows > early || scansByPart > early {
		t.Errorf("%d rows of the index were read, and a campaign's were gone through %d times", rows, scansByPart)
	}
}
