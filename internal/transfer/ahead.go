package transfer

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// ahead has produce make the next value while consume works on the last.
// Consume runs on the caller's goroutine.
func ahead[T any](ctx context.Context, produce func(yield func(T) error) error, consume func(T) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	values := make(chan T)
	var producer errgroup.Group
	producer.Go(func() (err error) {
		defer close(values)
		// net/http would contain a panic on the request's goroutine, but not on this one.
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
		}()
		return produce(func(v T) error {
			select {
			case values <- v:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	for v := range values {
		if err = consume(v); err != nil {
			cancel()
			break
		}
	}
	return cmp.Or(err, producer.Wait())
}
