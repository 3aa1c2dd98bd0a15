package limit

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

type accountKey struct{}

// WithAccount returns a context whose work counts against an account's shares.
func WithAccount(ctx context.Context, account int64) context.Context {
	return context.WithValue(ctx, accountKey{}, account)
}

// AccountOf returns the account that was given to WithAccount. Redirects and background jobs have none.
func AccountOf(ctx context.Context) (account int64, ok bool) {
	account, ok = ctx.Value(accountKey{}).(int64)
	return account, ok
}

// Shares keeps one party, such as an account, from using all of something, such as a pool's connections, at once.
type Shares[Key comparable] struct {
	size int

	mu    sync.Mutex
	byKey map[Key]*share // only those that are in use
}

// share is one party's places.
type share struct {
	taken *semaphore.Weighted
	users int // those who hold a place or wait for one
}

// NewShares gives each party so many places.
func NewShares[Key comparable](size int) *Shares[Key] {
	return &Shares[Key]{size: size, byKey: map[Key]*share{}}
}

// Take waits for one of a party's places, in order of arrival, or for the context to end.
func (s *Shares[Key]) Take(ctx context.Context, key Key) (release func(), err error) {
	return s.TakeMany(ctx, key, 1)
}

// TakeMany is Take for several places, or for all if the party has fewer.
func (s *Shares[Key]) TakeMany(ctx context.Context, key Key, places int) (release func(), err error) {
	weight := int64(min(places, s.size))
	own := s.join(key)
	if err := own.taken.Acquire(ctx, weight); err != nil {
		s.leave(key, own)
		return nil, err
	}
	return func() {
		own.taken.Release(weight)
		s.leave(key, own)
	}, nil
}

func (s *Shares[Key]) join(key Key) *share {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byKey[key]
	if own == nil {
		own = &share{taken: semaphore.NewWeighted(int64(s.size))}
		s.byKey[key] = own
	}
	own.users++
	return own
}

func (s *Shares[Key]) leave(key Key, own *share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own.users--
	if own.users == 0 {
		delete(s.byKey, key)
	}
}
