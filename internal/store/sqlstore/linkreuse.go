package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"hop/internal/link"
	"hop/internal/search/directory"
	"hop/internal/store/sqldb"
)

// The url_key column finds links by destination. Its high bits are the link's
// range of ids, and its low hashBits are a hash of the destination. New links
// therefore touch only the last few megabytes of the index however large it grows.
// The directory tells a look-up which ranges to probe. Changing the layout takes a migration.
const hashBits = 32

const (
	// rangesInFirstRound is enough for the newest range and one more, which is all that most destinations need.
	rangesInFirstRound = 2
	// maxProbesPerRound bounds the keys in a query, though each destination gets one.
	maxProbesPerRound = 1 << 15
)

func urlHash(l *link.Link) int64 { return int64(directory.DestinationKey(l)) }

func urlKey(l *link.Link) int64 {
	return urlKeyIn(directory.RangeOf(int64(l.ID)), directory.DestinationKey(l))
}

func urlKeyIn(r directory.Range, key directory.Key) int64 { return int64(r)<<hashBits | int64(key) }

func rangeOfURLKey(urlKey int64) directory.Range { return directory.Range(urlKey >> hashBits) }

// readCandidates offers the search the links with its destinations, oldest first. Since a million links
// may share one, it probes a few ranges for each, and twice as many in each further round.
// It may miss the links from the id below on.
func (s *Links) readCandidates(
	ctx context.Context, conn sqldb.Conn, search *link.ReuseSearch, below uint64,
) (link.Candidates, error) {
	if search.Remaining() == 0 {
		return search.Candidates, nil
	}
	var keys []directory.Key
	for wanted := range search.Wanted() {
		keys = append(keys, directory.DestinationKey(wanted))
	}
	places, err := s.Directory.Find(ctx, destinationReader{store: s.directoryStore, conn: conn, below: below}, keys)
	if err != nil {
		return nil, err
	}
	for done, count := 0, rangesInFirstRound; search.Remaining() > 0; done, count = done+count, 2*count {
		count = min(count, max(1, maxProbesPerRound/search.Remaining()))
		probes := probesFor(search, places, done, count)
		if len(probes) == 0 {
			break
		}
		if err := s.offerProbed(ctx, conn, search, probes); err != nil {
			return nil, err
		}
	}
	return search.Candidates, nil
}

// probesFor returns, in order, the url_keys that the links still looked for
// would have in the next count of their ranges, after those that are done.
func probesFor(search *link.ReuseSearch, places directory.Places, done, count int) []int64 {
	var probes []int64
	for wanted := range search.Wanted() {
		key := directory.DestinationKey(wanted)
		ranges := places.Of(key)
		for _, r := range ranges[min(done, len(ranges)):min(done+count, len(ranges))] {
			probes = append(probes, urlKeyIn(r, key))
		}
	}
	slices.Sort(probes)
	return probes
}

func (s *Links) offerProbed(ctx context.Context, conn sqldb.Conn, search *link.ReuseSearch, probes []int64) error {
	if conn.Postgres() && len(probes) >= sqldb.LongList {
		return s.offerByPartition(ctx, conn, search, probes, 0)
	}
	query := linkSelect + "WHERE " + conn.Among("url_key", "$1") + " ORDER BY url_key, id"
	return conn.Each(ctx, s.offerTo(search), query, conn.List(probes))
}

// offerByPartition is offerProbed for many probes on PostgreSQL, and for the links from an id on.
// One query would look for every probe in every partition.
func (s *Links) offerByPartition(
	ctx context.Context, conn sqldb.Conn, search *link.ReuseSearch, probes []int64, from int64,
) error {
	query := linkSelect + "WHERE " + conn.Among("url_key", "$1") + " AND id >= $2 AND id < $3 ORDER BY url_key, id"
	for len(probes) > 0 && search.Remaining() > 0 {
		first := rangeOfURLKey(probes[0]).FirstID()
		nextPartition := directory.RangeOf(sqldb.PartitionEnd(first))
		count, _ := slices.BinarySearch(probes, urlKeyIn(nextPartition, 0))
		end := (rangeOfURLKey(probes[count-1]) + 1).FirstID()
		err := conn.Replanned().Each(ctx, s.offerTo(search), query, conn.List(probes[:count]), max(first, from), end)
		if err != nil {
			return err
		}
		probes = probes[count:]
	}
	return nil
}

// offerTo returns the scan that offers the search each row of linkSelect.
func (s *Links) offerTo(search *link.ReuseSearch) func(*sql.Rows) error {
	scan := linkScanner(s.db.Codec())
	return func(rows *sql.Rows) error {
		stored, err := scan(rows)
		if err != nil {
			return err
		}
		search.Offer(stored)
		if search.Remaining() == 0 {
			return sqldb.ErrStop
		}
		return nil
	}
}
