package webhook

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"hop/internal/account"
	"hop/internal/link"
)

const (
	// pace is how long events gather before they are sent, and the shortest wait for a retry.
	pace        = time.Second
	longestWait = 10 * time.Minute
	// saveIdle is how often a position that moved only past others' events is saved.
	saveIdle = time.Minute
)

// Run delivers events until ctx ends. One node at a time should run it.
func (s *Service) Run(ctx context.Context) {
	type target struct{ id, url string }
	var couriers sync.WaitGroup
	defer couriers.Wait()
	running := map[target]context.CancelFunc{}
	for {
		if hooks, err := s.store.Webhooks(ctx, 0); err == nil {
			wanted := map[target]context.CancelFunc{}
			for _, w := range hooks {
				if w.Paused {
					continue
				}
				key := target{w.ID, w.URL}
				if wanted[key] = running[key]; wanted[key] == nil {
					own, stop := context.WithCancel(ctx)
					wanted[key] = stop
					couriers.Go(func() { (&courier{Service: s, hook: w}).run(own) })
				}
				delete(running, key)
			}
			for _, stop := range running {
				stop()
			}
			running = wanted
		} else if ctx.Err() == nil {
			slog.Warn("cannot read the webhooks", "error", err)
		}
		if !sleep(ctx, pace) {
			return
		}
	}
}

// courier serves one webhook, so that a slow receiver holds up no other.
type courier struct {
	*Service
	hook    *Webhook
	savedAt time.Time
}

func (c *courier) run(ctx context.Context) {
	for ctx.Err() == nil {
		behind := false
		for _, topic := range c.hook.Topics {
			more, err := c.advance(ctx, topic)
			if err != nil && ctx.Err() == nil {
				slog.Warn("cannot read a webhook's events", "webhook", c.hook.ID, "topic", topic, "error", err)
			}
			behind = behind || more
		}
		if !behind {
			sleep(ctx, pace)
		}
	}
}

// advance delivers the next page of a topic, and reports whether more should be asked for at once.
func (c *courier) advance(ctx context.Context, topic Topic) (more bool, err error) {
	position := c.hook.Positions[topic]
	if position == nil { // it was imported from another installation, whose logs stayed behind
		c.hook.Positions[topic], err = c.streams[topic].End(ctx)
		if err != nil {
			delete(c.hook.Positions, topic)
			return false, err
		}
		c.save(ctx)
		return true, nil
	}
	// However many webhooks there are, reading for them takes one core at most.
	c.reading.Lock()
	events, next, err := c.streams[topic].Next(ctx, c.hook.Account, position)
	c.reading.Unlock()
	if err != nil || bytes.Equal(next, position) {
		return false, err
	}
	for i := range events {
		events[i].ID = "evt_" + c.store.Disguise(events[i].ID)
	}
	for rest := events; len(rest) > 0; {
		var m message
		if m, rest, err = pack(c.hook.ID, rest); err != nil {
			return false, err
		}
		if !c.deliver(ctx, m) {
			return false, ctx.Err()
		}
	}
	c.hook.Positions[topic] = next
	if len(events) > 0 || time.Since(c.savedAt) > saveIdle {
		c.save(ctx)
	}
	return true, nil
}

// deliver sends the message until it is accepted or ctx ends.
func (c *courier) deliver(ctx context.Context, m message) bool {
	for {
		err := c.send(ctx, c.hook, m)
		if err == nil {
			c.requests.WithLabelValues("delivered").Inc()
			c.hook.DeliveredAt, c.hook.FailingSince, c.hook.LastError = link.Now(), time.Time{}, ""
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		c.requests.WithLabelValues("failed").Inc()
		if c.hook.FailingSince.IsZero() {
			c.hook.FailingSince = link.Now()
			slog.Warn("a webhook is failing and will be retried", "webhook", c.hook.ID, "error", err)
		}
		if c.hook.LastError != err.Error() {
			c.hook.LastError = err.Error()
			c.save(ctx)
		}
		// Waits grow with the outage, so a receiver that is back hears within a fraction of it.
		wait := max(time.Since(c.hook.FailingSince)/4, pace)
		if r, ok := errors.AsType[*refusal](err); ok {
			wait = max(wait, r.retryAfter)
			if r.status == http.StatusGone && c.pause(ctx) {
				wait = longestWait
			}
		}
		if wait = min(wait, longestWait); !sleep(ctx, wait+rand.N(wait/10)) {
			return false
		}
	}
}

// pause obeys a receiver that says it is gone, as the specification asks.
func (c *courier) pause(ctx context.Context) bool {
	paused := *c.hook
	paused.Paused = true
	return c.store.PauseWebhook(ctx, &paused, record(account.System("webhooks"), Edited, &paused)) == nil
}

// save may fail: the worst that follows is that events are sent again.
func (c *courier) save(ctx context.Context) {
	// What was delivered just before a shutdown should not be sent again after it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := c.store.SaveWebhookProgress(ctx, c.hook.ID, c.hook.Progress); err != nil {
		slog.Warn("cannot save a webhook's progress", "webhook", c.hook.ID, "error", err)
		return
	}
	c.savedAt = time.Now()
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
