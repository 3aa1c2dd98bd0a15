package sqldb

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"hop/internal/limit"
)

// takenBefore queues a flood of one account's writes and then one more write.
// It returns how many of the flood the writer takes ahead of that.
func takenBefore(t *testing.T, floodWeight int, account int64, weight int) (ahead int) {
	synctest.Test(t, func(t *testing.T) {
		const flooder, flood = 2, 100
		queue := newWriteQueue()
		var senders sync.WaitGroup
		send := func(account int64, queued *write) {
			senders.Go(func() {
				if err := queue.handOver(limit.WithAccount(t.Context(), account), context.Background(), queued); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		for range flood {
			send(flooder, &write{weight: floodWeight})
		}
		last := &write{weight: weight}
		send(account, last)

		var taken []*write
		for range flood + 1 {
			taken = append(taken, <-queue.writes)
		}
		senders.Wait()
		ahead = slices.Index(taken, last)
	})
	return ahead
}

func TestAFloodOfWritesKeepsOthersWaitingForItsShareOnly(t *testing.T) {
	for _, c := range []struct {
		name                      string
		account                   int64
		floodWeight, weight, want int
	}{
		{name: "plain writes", floodWeight: plainWeight, account: 3, weight: plainWeight, want: 2},
		{name: "large writes", floodWeight: largeWeight, account: 3, weight: largeWeight, want: 1},
		{name: "merged writes", floodWeight: 500, account: 3, weight: 1, want: 4},
		{name: "more than the share", floodWeight: 3 * queueShare, account: 3, weight: 1, want: 1},
		{name: "the flooder's own block", floodWeight: plainWeight, account: 2, weight: 1, want: 2},
	} {
		if got := takenBefore(t, c.floodWeight, c.account, c.weight); got != c.want {
			t.Errorf("%s: %d went first, want %d", c.name, got, c.want)
		}
	}
}

func TestASmallWritePassesTheLargeOnesThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := open(t, filepath.Join(t.TempDir(), "hop.db"))
		var saved []string
		resume := make(chan struct{})
		merger := NewMerger(db, func(_ context.Context, _ *Tx, names []string) error {
			<-resume
			saved = append(saved, names...)
			return nil
		})
		var senders sync.WaitGroup
		send := func(name string, rows int) {
			senders.Go(func() {
				if err := merger.Write(t.Context(), name, rows); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		// Each round has one large write under way, which is too full for the small one to join.
		const rounds, large = 20, 5
		for range rounds {
			saved = nil
			resume = make(chan struct{})
			for range large {
				send("large", groupRows)
			}
			send("small", 1)
			close(resume)
			senders.Wait()
			if place := slices.Index(saved, "small"); place != 1 {
				t.Fatalf("the writes were saved in the order %v", saved)
			}
		}
	})
}
