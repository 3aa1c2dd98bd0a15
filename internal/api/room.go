package api

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"hop/internal/fault"
)

// bodyRoom bounds the bytes of JSON that are being worked on at once: about a
// thousand single calls, or a dozen bulk ones.
var bodyRoom = semaphore.NewWeighted(128 << 20)

// roomPatience is how long a call waits for room before it is sent away.
const roomPatience = 2 * time.Second

// makeRoom reserves, until the reply is sent, room for a body of at most limit
// bytes and for what it is decoded into.
func (e *exchange) makeRoom(limit int64) error {
	if e.room > 0 {
		return nil
	}
	size := e.request.ContentLength
	if size < 0 {
		size = limit
	}
	// A list of empty objects grows some hundreds of times when it is decoded.
	need := max(size+min(300*size, limit/4), 128<<10)
	if !bodyRoom.TryAcquire(need) {
		ctx, cancel := context.WithTimeout(e.request.Context(), roomPatience)
		defer cancel()
		if bodyRoom.Acquire(ctx, need) != nil {
			return &fault.Error{Kind: fault.Unavailable, Message: "the server is overloaded, and did nothing of this call", RetryAfter: time.Second}
		}
	}
	e.room = need
	return nil
}
