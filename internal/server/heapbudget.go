package server

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"hop/internal/job"
)

const (
	// heapBesideCache leaves room, within the cache's size plus 300 MB, for code, stacks and SQLite.
	heapBesideCache = 190 << 20
	// leastHeadroom is how much may always be allocated between two collections of a heap that is as large.
	leastHeadroom = 76 << 20
)

// heapBudget has garbage collected sooner once the heap is large. Go lets a heap double between
// collections, so a full cache would take twice its size. A limit set with GOMEMLIMIT would
// do the same, but would collect without pause when more than that is really in use.
type heapBudget struct{ bytes uint64 }

func (b heapBudget) run(ctx context.Context) {
	current := 100
	adjust := func(context.Context) error {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		if wanted := b.gcPercent(live[0].Value.Uint64()); wanted != current {
			current = wanted
			debug.SetGCPercent(wanted)
		}
		return nil
	}
	job.Job{Name: "heap budget", Wait: job.Every(250 * time.Millisecond), Do: adjust}.Repeat(ctx)
}

// gcPercent is by how much a heap with so many bytes in use may grow before the next collection.
func (b heapBudget) gcPercent(live uint64) int {
	const usual, least = 100, 10
	headroom := max(b.bytes-min(live, b.bytes), leastHeadroom)
	if headroom >= live {
		return usual
	}
	return max(least, int(100*headroom/live))
}
