package sqlstore

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"hop/internal/link"
	"hop/internal/link/code"
	"hop/internal/search/directory"
	"hop/internal/store/sqldb"
)

func TestReuseFindsTheOldestLinkInAnyRange(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		var want []uint64
		batch := link.Batch{Account: 1}
		for i := range 5 {
			first := &link.Link{URL: fmt.Sprint("https://example.com/", i)}
			insertAll(t, s, first, &link.Link{URL: "https://example.com/0"})
			tamper(t, s, fmt.Sprint("UPDATE installation SET next_id = next_id + ", 1<<(directory.RangeBits+4*i)))
			want, batch.Items = append(want, first.ID), append(batch.Items, link.Item{Link: new(*first), Reuse: true})
		}
		noError(t, s.Insert(t.Context(), &batch))
		for i, item := range batch.Items {
			if !item.Reused || item.Link.ID != want[i] {
				t.Errorf("%s got id %d, want %d", item.Link.URL, item.Link.ID, want[i])
			}
		}
	})
}

func TestReuseReadsFewPagesAndRangesAtAnySize(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		var links []*link.Link
		var keys []directory.Key
		// The large batch makes a run that takes several reads and writes to merge.
		for _, count := range slices.Concat(slices.Repeat([]int{100}, 20), []int{7000, 1000, 1}) {
			tamper(t, s, fmt.Sprint("UPDATE installation SET next_id = next_id + ", 1<<directory.RangeBits))
			for range count {
				hash := uint64(len(links)) * 0x9E3779B97F4A7C15
				links = append(links, &link.Link{URL: fmt.Sprintf("https://example.com/%016x", hash)})
			}
			for batch := range slices.Chunk(links[len(links)-count:], bulkInsert-1) {
				insertAll(t, s, batch...)
			}
			noError(t, s.Directory.Update(t.Context()))
			reading, err := s.directoryStore.Read(t.Context(), []directory.Key{1}, true)
			if err != nil || len(reading.Pages) > 3 {
				t.Fatalf("at %d links, a look-up read %d pages: %v", len(links), len(reading.Pages), err)
			}
		}
		for _, l := range links {
			keys = append(keys, directory.DestinationKey(l))
		}
		places, err := s.Directory.Find(t.Context(), s.directoryStore, keys)
		noError(t, err)
		for i, l := range links {
			// Its own range, the newest, and by chance one with the same hash.
			probed := places.Of(keys[i])
			if len(probed) > 3 || !slices.Contains(probed, directory.RangeOf(int64(l.ID))) {
				t.Fatalf("reuse looks for link %d in the ranges %v", l.ID, probed)
			}
		}
	})
}

func TestBulkReuseFindsTheOldestLinksInEveryPartition(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		var want []uint64
		batch := link.Batch{Account: 1}
		for part := range 4 {
			links := []*link.Link{{URL: "https://example.com/0/1"}}
			for i := range sqldb.LongList {
				links = append(links, &link.Link{URL: fmt.Sprint("https://example.com/", part, "/", i+2)})
			}
			insertAll(t, s, links...)
			for _, l := range links[min(part, 1):] {
				want = append(want, l.ID)
				batch.Items = append(batch.Items, link.Item{Link: new(*l), Reuse: true})
			}
			tamper(t, s, fmt.Sprint("UPDATE installation SET next_id = ", sqldb.PartitionEnd(int64(links[0].ID))))
			if part == 2 { // so that some ranges are listed and some are not
				noError(t, s.Directory.Update(t.Context()))
			}
		}
		noError(t, s.Insert(t.Context(), &batch))
		for i, item := range batch.Items {
			if !item.Reused || item.Link.ID != want[i] {
				t.Fatalf("item %d has link %d, want to reuse %d", i, item.Link.ID, want[i])
			}
		}
	})
}

func TestReuseFindsLinksMadeSinceItsSearchOnBothSidesOfAPartitionsEnd(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		const count = 4
		first := sqldb.PartitionEnd(int64(insertLink(t, s, "").ID)) - count/2
		// A stretch without an end keeps the ids in a row.
		tamper(t, s, fmt.Sprint("UPDATE installation SET stretch_end = ", code.Space, ", next_id = ", first))
		var made []*link.Link
		for i := range count {
			l := &link.Link{URL: fmt.Sprint("https://example.com/", i)}
			insertAll(t, s, l)
			if l.ID != uint64(first)+uint64(i) {
				t.Fatalf("link %d has the id %d, want one %d after %d", i, l.ID, i, first)
			}
			made = append(made, l)
			for _, earlier := range made {
				batch := &link.Batch{Account: 1, Items: []link.Item{{Link: new(*earlier), Reuse: true}}}
				noError(t, s.insertPart(t.Context(), &insertion{batch: batch, searchedBelow: earlier.ID}))
				if item := batch.Items[0]; !item.Reused || item.Link.ID != earlier.ID {
					t.Fatalf("after link %d, %s got the id %d, want %d", l.ID, earlier.URL, item.Link.ID, earlier.ID)
				}
			}
		}
	})
}

func TestReuseFindsLinksInEarlierPartitionsWhetherOrNotTheyAreListed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		var made []*link.Link
		makeLinkFrom := func(id int64) int64 {
			tamper(t, s, fmt.Sprint("UPDATE installation SET stretch_end = ", code.Space, ", next_id = ", id))
			l := &link.Link{URL: fmt.Sprint("https://example.com/", len(made))}
			insertAll(t, s, l)
			made = append(made, l)
			return int64(l.ID)
		}
		reuseAll := func(when string) {
			noError(t, s.db.CatchUp(t.Context()))
			for _, l := range made {
				batch := &link.Batch{Account: 1, Items: []link.Item{{Link: new(*l), Reuse: true}}}
				noError(t, s.Insert(t.Context(), batch))
				if item := batch.Items[0]; !item.Reused || item.Link.ID != l.ID {
					t.Fatalf("%s, %s got the id %d, want %d", when, l.URL, item.Link.ID, l.ID)
				}
			}
		}
		id := makeLinkFrom(1)
		id = makeLinkFrom(sqldb.PartitionEnd(id))
		id = makeLinkFrom(id + 1<<directory.RangeBits)
		reuseAll("before the directory is built")
		noError(t, s.Directory.Update(t.Context()))
		reuseAll("with only the newest range unlisted")
		noError(t, s.directoryStore.RetireAll(t.Context()))
		reuseAll("after the directory was dropped")
		noError(t, s.Directory.Update(t.Context()))
		reuseAll("after it was built again")
		makeLinkFrom(sqldb.PartitionEnd(id))
		reuseAll("with unlisted ranges in two partitions")
	})
}

func TestBulkCallsAtOnceMakeEachReusedLinkOnce(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		batches := make([]link.Batch, 4)
		var calls errgroup.Group
		for i := range batches {
			batches[i].Account = 1
			for n := range 2 * sqldb.LongList {
				l := &link.Link{URL: fmt.Sprint("https://example.com/", n), Account: 1, Domain: 1, CreatedAt: link.Now()}
				batches[i].Items = append(batches[i].Items, link.Item{Link: l, Reuse: true})
			}
			calls.Go(func() error { return s.Insert(t.Context(), &batches[i]) })
		}
		noError(t, calls.Wait())
		for _, batch := range batches[1:] {
			for n, item := range batch.Items {
				if first := batches[0].Items[n].Link; item.Link.ID != first.ID {
					t.Fatalf("%s has the links %d and %d", first.URL, first.ID, item.Link.ID)
				}
			}
		}
	})
}
