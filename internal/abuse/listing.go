package abuse

import (
	"context"
	"sync"
	"time"

	"hop/internal/link"
	"hop/internal/screen"
)

// Listing is the Shelf of a store that can only list: each node sweeps for
// itself, and forgets its place when it stops.
type Listing struct {
	store    link.Store
	screener *screen.Screener
	started  time.Time

	mu       sync.Mutex
	progress map[string]Progress
}

// NewListing starts as if this week's sweep were done, so that a restart costs no calls to Google.
func NewListing(store link.Store, screener *screen.Screener) *Listing {
	return &Listing{store: store, screener: screener, started: time.Now(), progress: map[string]Progress{"weekly": {Round: Week(), Done: true}}}
}

// Shelved implements Shelf. Finding the doubtful links means reading them all,
// so it is done only while this node has lately had a doubt, or has just started.
func (l *Listing) Shelved(ctx context.Context, cursor string, doubtful bool) (link.Page, error) {
	starting := time.Since(l.started) < time.Minute && l.screener.CanDoubt()
	if doubtful && cursor == "" && !starting && !l.screener.DoubtedWithin(4*DoubtsEvery) {
		return link.Page{}, nil
	}
	return l.store.List(ctx, link.Query{Limit: link.MaxLimit, Cursor: cursor})
}

// Progress implements Shelf.
func (l *Listing) Progress(_ context.Context, sweep string) (Progress, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.progress[sweep], nil
}

// SaveProgress implements Shelf.
func (l *Listing) SaveProgress(_ context.Context, sweep string, p Progress) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress[sweep] = p
	return nil
}
