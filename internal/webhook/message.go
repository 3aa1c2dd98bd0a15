package webhook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"
)

// maxBody stays under the 100 KB that common web frameworks accept by default.
const maxBody = 90 << 10

// message is one request's worth of events.
type message struct {
	id   string
	body []byte
}

// pack makes a message of as many of the events as fit, and at least one.
// The same events always make the same message.
func pack(webhook string, events []Event) (m message, rest []Event, err error) {
	var packed []json.RawMessage
	size := 0
	for _, e := range events {
		raw, err := json.Marshal(e)
		if err != nil {
			return message{}, nil, err
		}
		if size += len(raw) + 1; size > maxBody && len(packed) > 0 {
			break
		}
		packed = append(packed, raw)
	}
	body, err := json.Marshal(struct {
		Type      string            `json:"type"`
		Timestamp time.Time         `json:"timestamp"`
		Data      []json.RawMessage `json:"data"`
	}{"events.batch", events[len(packed)-1].Timestamp, packed})
	sum := sha256.Sum256(body)
	return message{id: fmt.Sprintf("msg_%s_%x", webhook, sum[:12]), body: body}, events[len(packed):], err
}
