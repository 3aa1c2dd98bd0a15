package sqldb

import (
	"context"

	"hop/internal/fault"
	"hop/internal/limit"
)

// An account may have so much waiting in a queue as one group of merged writes would take.
// Its further writes line up outside, so another account's wait behind that much only.
const (
	queueShare = groupRows
	// The weights of other writes, as so many rows of merged ones.
	plainWeight = queueShare / 2
	largeWeight = queueShare
	// A merged write of up to lightWeight rows counts for nothing. So an
	// account's own flood does not hold up its block, and costs others little.
	lightWeight = 10
)

// writeQueue hands writes to the writer, in order of arrival within each account's share.
type writeQueue struct {
	writes chan *write
	shares *limit.Shares[int64]
}

func newWriteQueue() writeQueue {
	return writeQueue{writes: make(chan *write), shares: limit.NewShares[int64](queueShare)}
}

// handOver returns once the writer has taken the write. It gives up when ctx ends, or the writer's life.
func (q writeQueue) handOver(ctx, life context.Context, queued *write) error {
	if account, isRequest := limit.AccountOf(ctx); isRequest && queued.weight > lightWeight {
		release, err := q.shares.TakeMany(ctx, account, queued.weight)
		if err != nil {
			return errTooBusy(err)
		}
		defer release()
	}
	select {
	case q.writes <- queued:
		return nil
	case <-life.Done():
		return fault.Unavailable.Errorf("the server is shutting down")
	case <-ctx.Done():
		return errTooBusy(ctx.Err())
	}
}

func errTooBusy(cause error) error {
	return fault.Unavailable.Errorf("the database is too busy").Because(cause)
}
