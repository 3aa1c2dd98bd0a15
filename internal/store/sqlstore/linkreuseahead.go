package sqlstore

import (
	"context"
	"errors"
	"slices"

	"hop/internal/coalesce"
	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/search/directory"
	"hop/internal/store/sqldb"
)

// The search for links to reuse comes before the write, so that no one waits for it, and a
// request that finds one needs no write. The write then looks only at the links made since.

const (
	// reuseConcurrency is how many searches for small batches are under way at a time.
	reuseConcurrency = 3
	// maxRangesToCatchUp is the most ranges of ids that a write probes without asking the directory.
	maxRangesToCatchUp = 3
)

// reusable is what a search ahead of the write found.
type reusable struct {
	candidates link.Candidates
	// searchedBelow is an id below which the search saw every link.
	searchedBelow uint64
}

func (s *Links) newReuseSearches() *coalesce.Batcher[*link.Batch, reusable] {
	return &coalesce.Batcher[*link.Batch, reusable]{
		Name:        "database reader",
		Concurrency: reuseConcurrency,
		Timeout:     sqldb.WriteTimeout,
		Fetch:       s.searchAheadForAll,
	}
}

// searchAhead finds the stored links that the batch can reuse.
func (s *Links) searchAhead(ctx context.Context, batch *link.Batch) (reusable, error) {
	if len(batch.Items) > 1 {
		return s.searchAheadForAll(ctx, []*link.Batch{batch})
	}
	found, err := s.reuseSearches.Do(ctx, batch)
	if errors.Is(err, coalesce.ErrAbandoned) {
		return found, fault.Unavailable.Errorf("the database is too busy").Because(ctx.Err())
	}
	return found, err
}

func (s *Links) searchAheadForAll(ctx context.Context, batches []*link.Batch) (found reusable, err error) {
	found.searchedBelow = s.db.IDs.Issued()
	found.candidates, err = s.readCandidates(ctx, s.db.Conn, link.Join(batches).NewReuseSearch(), found.searchedBelow)
	return found, err
}

// readCandidatesFrom is readCandidates within a write, for a search that has seen the links below an id.
func (s *Links) readCandidatesFrom(
	ctx context.Context, tx *sqldb.Tx, search *link.ReuseSearch, first uint64,
) (link.Candidates, error) {
	if search.Remaining() == 0 {
		return search.Candidates, nil
	}
	if err := tx.IDs.Check(ctx); err != nil {
		return nil, err
	}
	if first == tx.IDs.Next {
		return search.Candidates, nil
	}
	firstRange := directory.RangeOf(int64(first))
	lastRange := directory.RangeOf(int64(tx.IDs.Next))
	if lastRange-firstRange >= maxRangesToCatchUp {
		return s.readCandidates(ctx, tx.Conn, search, tx.IDs.Next)
	}
	var probes []int64
	for wanted := range search.Wanted() {
		for r := firstRange; r <= lastRange; r++ {
			probes = append(probes, urlKeyIn(r, directory.DestinationKey(wanted)))
		}
	}
	slices.Sort(probes)
	if tx.Postgres() && len(probes) >= sqldb.LongList {
		return search.Candidates, s.offerByPartition(ctx, tx.Conn, search, probes, int64(first))
	}
	err := tx.EachUnlikely(ctx, s.offerTo(search), catchUpQuery(tx, first), tx.List(probes), int64(first))
	return search.Candidates, err
}

// catchUpQuery reads the links that have one of the url_keys in $1, and an id from $2 on, which is first.
func catchUpQuery(tx *sqldb.Tx, first uint64) string {
	// Adding 0 keeps the planner from choosing the index of ids.
	const fromID = " AND id + 0 >= $2"
	if tx.Postgres() {
		probe := linkSelectFrom + tx.LinksTable(first, tx.IDs.Next-1) + " WHERE url_key = wanted" + fromID + " OFFSET 0"
		return "SELECT found.* FROM " + eachWanted + ", LATERAL (" + probe + ") found ORDER BY wanted, id"
	}
	return linkSelect + "WHERE " + tx.Among("url_key", "$1") + fromID + " ORDER BY url_key, id"
}
