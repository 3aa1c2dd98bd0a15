package link

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"hop/internal/fault"
)

const (
	// IdempotencyLifetime is how long a store remembers an idempotency key, at least.
	IdempotencyLifetime = 24 * time.Hour

	maxIdempotencyKey = 255
)

// ErrIdempotencyMismatch means that an idempotency key came with two different requests.
var ErrIdempotencyMismatch = fault.Invalid.Errorf("this Idempotency-Key was already used for a different request")

// Idempotency makes a batch safe to repeat: a later batch of the account with the
// same Key and Fingerprint gets the first one's outcomes and inserts nothing.
type Idempotency struct {
	Key         string
	Fingerprint []byte
}

// ReceiptKey is an idempotency key within its account.
type ReceiptKey struct {
	Account int64
	Key     string
}

// KeyIn returns the key within an account, or the zero ReceiptKey for nil.
func (i *Idempotency) KeyIn(account int64) ReceiptKey {
	if i == nil {
		return ReceiptKey{}
	}
	return ReceiptKey{Account: account, Key: i.Key}
}

// OfPart returns the Idempotency of the part of a call that begins at an item, or nil for nil.
func (i *Idempotency) OfPart(start int) *Idempotency {
	if i == nil || start == 0 {
		return i
	}
	// No header can hold a line break, so no caller has this key.
	return &Idempotency{Key: fmt.Sprintf("%s\n%d", i.Key, start), Fingerprint: i.Fingerprint}
}

// newIdempotency returns nil if there is no key.
func newIdempotency(key string, requests []Request) (*Idempotency, error) {
	if key == "" {
		return nil, nil
	}
	if len(key) > maxIdempotencyKey || !storable(key) {
		return nil, fault.Invalid.Errorf("an Idempotency-Key must be text of at most %d bytes", maxIdempotencyKey)
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(requests); err != nil {
		return nil, fmt.Errorf("taking the fingerprint of a request: %w", err)
	}
	return &Idempotency{Key: key, Fingerprint: digest.Sum(nil)}, nil
}

// Receipt is what a store remembers of a batch under its idempotency key.
type Receipt struct {
	Fingerprint []byte
	Outcomes    []Outcome
}

// Outcome is what one item of a batch came to: a link, or an error. It is stored as JSON.
type Outcome struct {
	LinkID       int64      `json:"i,omitempty"`
	Reused       bool       `json:"r,omitempty"`
	ErrorKind    fault.Kind `json:"k,omitempty"`
	ErrorMessage string     `json:"m,omitempty"`
}

// Receipt returns what to remember of a batch that has been inserted. It is nil
// if the batch has no key, or gave no link: the key may then be used again for a corrected request.
func (b *Batch) Receipt() *Receipt {
	if b.Idempotency == nil {
		return nil
	}
	outcomes := make([]Outcome, len(b.Items))
	gaveLink := false
	for i, item := range b.Items {
		if item.Err != nil {
			refusal := fault.From(item.Err)
			outcomes[i] = Outcome{ErrorKind: refusal.Kind, ErrorMessage: refusal.Message}
			continue
		}
		outcomes[i] = Outcome{LinkID: int64(item.Link.ID), Reused: item.Reused}
		gaveLink = true
	}
	if !gaveLink {
		return nil
	}
	return &Receipt{Fingerprint: b.Idempotency.Fingerprint, Outcomes: outcomes}
}

// LinkIDs returns the ids of the links that Replay needs.
func (r *Receipt) LinkIDs() []int64 {
	ids := make([]int64, 0, len(r.Outcomes))
	for _, outcome := range r.Outcomes {
		if outcome.ErrorMessage == "" {
			ids = append(ids, outcome.LinkID)
		}
	}
	return ids
}

// Replay replaces the items by the outcomes in the receipt for the batch's key. links
// are the receipt's links as they are now, so an edit since then shows in the answer.
func (b *Batch) Replay(receipt *Receipt, links []*Link) error {
	if !bytes.Equal(receipt.Fingerprint, b.Idempotency.Fingerprint) {
		return ErrIdempotencyMismatch
	}
	byID := make(map[int64]*Link, len(links))
	for _, l := range links {
		byID[int64(l.ID)] = l
	}
	b.replayed = true
	b.Items = make([]Item, len(receipt.Outcomes))
	for i, outcome := range receipt.Outcomes {
		b.Items[i] = outcome.item(byID[outcome.LinkID])
	}
	return nil
}

// item returns the outcome as an item. l is its link, or nil if it had none.
func (o Outcome) item(l *Link) Item {
	switch {
	case l == nil:
		return Item{Err: o.ErrorKind.Errorf("%s", o.ErrorMessage)}
	case l.Deleted:
		return Item{Err: fault.Conflict.Errorf("this request made the link %q, which has since been deleted", l.Code)}
	default:
		return Item{Link: l, Reused: o.Reused}
	}
}
