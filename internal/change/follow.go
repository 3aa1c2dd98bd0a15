package change

import (
	"context"
	"log/slog"
	"time"
)

// Follow calls catchUp at each interval until the context ends. It logs the
// start and the end of an outage, not every failure.
func Follow(ctx context.Context, interval time.Duration, catchUp func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := catchUp(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Error("cannot follow the change log; serving what is cached", "error", err)
		} else if err == nil && failing {
			slog.Info("following the change log again")
		}
		failing = err != nil
	}
}
