package order

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/semaphore"

	"hop/internal/campaign"
	"hop/internal/coalesce"
	"hop/internal/fault"
)

const (
	// lockTime is how long an account's orders stay locked after their writer has crashed.
	lockTime = 20 * time.Second
	// lockPoll is how often a writer asks for a lock that another node holds.
	lockPoll = 25 * time.Millisecond
	// callWait is how long calls may take to be saved. They may have to wait for the largest file.
	callWait = 5 * time.Minute
	// rowsPerWrite and campaign.BytesPerBatch keep a write from holding up others.
	rowsPerWrite = 1024
)

// writer holds an account's lock, and saves changes in writes of bounded size. What fits in one is saved at once.
type writer struct {
	store           Store
	account, holder int64
	renewed         time.Time

	pages map[int64]*Page // not saved yet, by number
	hints []HintChunk
	bytes int
}

// queue is where an account's writers on this node wait.
type queue struct {
	turn  *semaphore.Weighted
	calls coalesce.Batcher[*addCall, struct{}]
}

func (s *Service) queue(account int64) *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues == nil {
		s.queues = map[int64]*queue{}
	}
	if s.queues[account] == nil {
		saveCalls := func(ctx context.Context, calls []*addCall) (none struct{}, err error) {
			s.saveCalls(ctx, account, calls)
			return none, nil
		}
		s.queues[account] = &queue{
			turn:  semaphore.NewWeighted(1),
			calls: coalesce.Batcher[*addCall, struct{}]{Name: "orders", Concurrency: 1, Timeout: callWait, Fetch: saveCalls},
		}
	}
	return s.queues[account]
}

// write runs work as the only writer of an account's orders on any node.
func (s *Service) write(ctx context.Context, account int64, work func(*writer) error) error {
	turn := s.queue(account).turn
	if err := turn.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("waiting for other orders to be saved: %w", err)
	}
	defer turn.Release(1)
	w := &writer{store: s.Store, account: account, holder: rand.Int64() | 1, pages: map[int64]*Page{}}
	err := w.lock(ctx)
	if err == nil {
		err = work(w)
	}
	if err == nil {
		err = w.save(ctx, time.Time{})
	}
	if errors.Is(err, ErrLockLost) {
		return fault.Unavailable.Errorf("saving the orders was interrupted: try again").Because(err)
	}
	if err != nil {
		w.giveUp(ctx)
	}
	return err
}

func (w *writer) lock(ctx context.Context) error {
	for {
		w.renewed = time.Now()
		locked, err := w.store.Lock(ctx, w.account, w.holder, w.renewed.Add(lockTime))
		if err != nil {
			return fmt.Errorf("locking the orders: %w", err)
		}
		if locked {
			return nil
		}
		time.Sleep(lockPoll)
	}
}

// giveUp frees the lock without saving, even if the request was cancelled.
func (w *writer) giveUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockTime)
	defer cancel()
	err := w.store.Save(ctx, w.account, w.holder, time.Time{}, Changes{})
	if err != nil && !errors.Is(err, ErrLockLost) {
		slog.Warn("an account's orders stay locked for a few seconds", "error", err)
	}
}

func (w *writer) putPage(ctx context.Context, page *Page) error {
	w.pages[page.Number] = page
	w.bytes += len(page.figures) + len(page.names)
	return w.saveIfDue(ctx)
}

func (w *writer) putHints(ctx context.Context, chunk HintChunk) error {
	w.hints = append(w.hints, chunk)
	w.bytes += len(chunk.Data)
	return w.saveIfDue(ctx)
}

// saveIfDue saves once there is enough for a write, or the lock needs renewing.
func (w *writer) saveIfDue(ctx context.Context) error {
	isFull := w.bytes >= campaign.BytesPerBatch || len(w.pages)+len(w.hints) >= rowsPerWrite
	if !isFull && time.Since(w.renewed) < lockTime/4 {
		return nil
	}
	w.renewed = time.Now()
	return w.save(ctx, w.renewed.Add(lockTime))
}

func (w *writer) save(ctx context.Context, lockedUntil time.Time) error {
	changes := Changes{Hints: w.hints}
	for _, page := range w.pages {
		changes.Pages = append(changes.Pages, page.stored())
	}
	clear(w.pages)
	w.hints = nil
	w.bytes = 0
	if err := w.store.Save(ctx, w.account, w.holder, lockedUntil, changes); err != nil {
		return fmt.Errorf("saving orders: %w", err)
	}
	return nil
}

// eachPage visits pages as they are with the changes that are not saved yet.
func (w *writer) eachPage(ctx context.Context, numbers []int64, visit func(*Page) error) error {
	var waiting []*Page
	var stored []int64
	for _, number := range numbers {
		if page := w.pages[number]; page != nil {
			waiting = append(waiting, page)
		} else {
			stored = append(stored, number)
		}
	}
	for _, page := range waiting {
		if err := visit(page); err != nil {
			return err
		}
	}
	return eachPage(ctx, w.store, w.account, stored, func(page *Page) error {
		if err := visit(page); err != nil {
			return err
		}
		return w.saveIfDue(ctx)
	})
}

// rewrite passes each order of some pages to keep, which may change its figures within the page's cell.
func (w *writer) rewrite(ctx context.Context, numbers []int64, keep func(*Figures, names) bool) error {
	return w.eachPage(ctx, numbers, func(page *Page) error {
		rewritten := &Page{PageHead: page.PageHead}
		rewritten.figures = make([]byte, 0, len(page.figures))
		rewritten.names = make([]byte, 0, len(page.names))
		var f Figures
		for stored, n := range page.orders() {
			f = stored
			if keep(&f, n) {
				rewritten.add(f, n)
			}
		}
		if string(rewritten.figures) == string(page.figures) {
			return nil
		}
		return w.putPage(ctx, rewritten)
	})
}
