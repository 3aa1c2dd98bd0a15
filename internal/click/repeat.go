package click

import (
	"context"
	"log/slog"
	"time"
)

// repeat does a job at once and then at each interval or wake-up, until ctx
// ends. It logs when the job starts to fail and when it works again.
func repeat(ctx context.Context, name string, interval time.Duration, wake <-chan struct{}, job func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := job(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			slog.Warn(name+" failed, and will be tried again", "error", err)
		case err == nil && failing:
			slog.Info(name + " works again")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
