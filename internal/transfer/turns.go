package transfer

import (
	"context"
	"sync"

	"hop/internal/fault"
)

// turns lets two callers work at a time, and has the rest wait. The zero value is ready for use.
type turns struct {
	once  sync.Once
	slots chan struct{}
}

func (t *turns) take(ctx context.Context) (done func(), err error) {
	t.once.Do(func() { t.slots = make(chan struct{}, 2) })
	select {
	case t.slots <- struct{}{}:
		return func() { <-t.slots }, nil
	case <-ctx.Done():
		return nil, fault.Unavailable.Errorf("other imports or exports are running").Because(ctx.Err())
	}
}
