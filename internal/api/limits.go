package api

import (
	"math"
	"strconv"

	"hop/internal/limit"
)

// showLimit sets the rate-limit headers.
func (e *exchange) showLimit(s limit.Status) {
	header := e.Header()
	header.Set("RateLimit-Limit", strconv.FormatInt(s.Limit, 10))
	header.Set("RateLimit-Remaining", strconv.FormatInt(s.Remaining, 10))
	header.Set("RateLimit-Reset", strconv.Itoa(int(math.Ceil(s.Reset.Seconds()))))
}
