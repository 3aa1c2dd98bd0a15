// Package pace owns the timing of background work: when it is repeated, and
// how it leaves room for redirects on a server with one core.
package pace

import (
	"context"
	"log/slog"
	"time"
)

// Job is work to repeat.
type Job struct {
	Name string
	// Wait says, as a round starts, how long it is until the next.
	Wait func() time.Duration
	// Wake, if not nil, brings the next round forward.
	Wake <-chan struct{}
	Do   func(context.Context) error
}

// Every is a Wait that is always the same.
func Every(interval time.Duration) func() time.Duration {
	return func() time.Duration { return interval }
}

// Repeat does the job at once, and then again until ctx ends. It logs failure
// at most once a minute, and says when the job works again.
func (j Job) Repeat(ctx context.Context) {
	for complained := (time.Time{}); ; {
		next := time.After(j.Wait())
		switch err := j.Do(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil && time.Since(complained) > time.Minute:
			slog.Error("a background job failed and will be tried again", "job", j.Name, "error", err)
			complained = time.Now()
		case err == nil && !complained.IsZero():
			slog.Info("a background job works again", "job", j.Name)
			complained = time.Time{}
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		case <-j.Wake:
		}
	}
}
