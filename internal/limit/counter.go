// Package limit owns the counting behind rate limits: how often a client or an
// account has done something lately, in a fixed amount of memory.
package limit

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"time"
)

const ways = 8

var (
	seed  = maphash.MakeSeed() // secret, so that no client can choose whose slot it shares
	start = time.Now()
)

// clock is monotonic, so that setting the system's time frees or holds no one.
func clock() time.Duration { return time.Since(start) }

// Status is a key's standing in its current window.
type Status struct {
	OK        bool // whether what was asked for fitted
	Limit     int64
	Remaining int64
	Reset     time.Duration // until the window ends
}

// counter counts by key in windows that open with a key's first event. It
// never grows: a new key takes the place of the least used of eight, so a
// flood of one-time clients displaces its own kind and not a busy one.
type counter struct {
	window time.Duration
	sets   []set
}

type set struct {
	mu    sync.Mutex
	slots [ways]slot
}

type slot struct {
	key  uint64
	used int64
	ends time.Duration
}

func (s *slot) usedAt(now time.Duration) int64 {
	if now >= s.ends {
		return 0
	}
	return s.used
}

func newCounter(window time.Duration, keys int) *counter {
	return &counter{window: window, sets: make([]set, keys/ways)}
}

// take adds n to the key's count unless that would pass limit. A negative n gives back.
func (c *counter) take(key uint64, n, limit int64) Status {
	now := clock()
	set := &c.sets[key%uint64(len(c.sets))]
	set.mu.Lock()
	defer set.mu.Unlock()

	place := &set.slots[0]
	for i := range set.slots {
		s := &set.slots[i]
		if s.key == key {
			place = s
			break
		}
		if s.usedAt(now) < place.usedAt(now) {
			place = s
		}
	}
	s := *place
	if s.key != key || s.usedAt(now) == 0 {
		s = slot{key: key, ends: now + c.window}
	}
	ok := n <= 0 || s.used+n <= limit
	if ok && n != 0 {
		s.used = max(0, s.used+n)
		if s.used > 0 || place.key == key {
			*place = s
		}
	}
	return Status{OK: ok, Limit: limit, Remaining: max(0, limit-s.used), Reset: s.ends - now}
}

// wait is how long until a key that has used all of limit may go on, or 0.
func (c *counter) wait(key uint64, limit int64) time.Duration {
	if s := c.take(key, 0, limit); s.Remaining == 0 {
		return s.Reset
	}
	return 0
}

// Network is the part of an address that stands for one client: all of an
// IPv4 address, and the /64 of an IPv6 one, since a subscriber holds all of that.
func Network(addr netip.Addr) netip.Addr {
	if addr = addr.Unmap(); !addr.Is6() {
		return addr
	}
	network, _ := addr.Prefix(64) // cannot fail for IPv6
	return network.Addr()
}

// Public reports whether an address stands for one network on the internet. A
// private one is usually a proxy that hop was not told of, with everyone behind it.
func Public(addr netip.Addr) bool {
	addr = addr.Unmap()
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !carrierNAT.Contains(addr)
}

var carrierNAT = netip.MustParsePrefix("100.64.0.0/10")

func addressKey(addr netip.Addr) uint64 {
	return maphash.Comparable(seed, Network(addr).As16())
}
