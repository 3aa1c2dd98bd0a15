package change

import (
	"errors"
	"sync"
)

// Feed hands changes to the parts of one process that must know of them.
// The zero value is ready for use.
type Feed struct {
	mu          sync.Mutex
	subscribers []func(*Change) error
}

// Subscribe calls fn, one change at a time, before the write that made the
// change returns on this node and soon after it on the others. A change may
// come twice, and comes again if fn fails. Writers wait for fn, so it must be
// quick and must not write to the store.
func (f *Feed) Subscribe(fn func(*Change) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers = append(f.subscribers, fn)
}

// Publish gives every change to every subscriber, even if some fail.
func (f *Feed) Publish(changes ...Change) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var failures error
	for i := range changes {
		for _, fn := range f.subscribers {
			if err := fn(&changes[i]); err != nil {
				failures = errors.Join(failures, err)
			}
		}
	}
	return failures
}
