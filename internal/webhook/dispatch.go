package webhook

import (
	"context"
	"sync"

	"hop/internal/pace"
)

// Run keeps a courier going for each webhook that is not paused, until ctx ends.
// One node at a time should run it.
func (s *Service) Run(ctx context.Context) {
	type target struct{ id, url string }
	var couriers sync.WaitGroup
	defer couriers.Wait()
	running := map[target]context.CancelFunc{}
	pace.Job{Name: "webhooks", Wait: pace.Every(gather), Do: func(ctx context.Context) error {
		hooks, err := s.store.Webhooks(ctx, 0)
		if err != nil {
			return err
		}
		wanted := map[target]context.CancelFunc{}
		for _, w := range hooks {
			if w.Paused {
				continue
			}
			key := target{w.ID, w.URL}
			if wanted[key] = running[key]; wanted[key] == nil {
				own, stop := context.WithCancel(ctx)
				wanted[key] = stop
				job := pace.Job{Name: "webhook " + w.ID, Wait: pace.Every(gather), Do: (&courier{Service: s, hook: w}).catchUp}
				couriers.Go(func() { job.Repeat(own) })
			}
			delete(running, key)
		}
		for _, stop := range running {
			stop()
		}
		running = wanted
		return nil
	}}.Repeat(ctx)
}
