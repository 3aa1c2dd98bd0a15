package campaign

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"hop/internal/fault"
	"hop/internal/link"
)

// Receipt says what became of the rows of one Addition. It is saved in the same write, under the call's
// idempotency key. With no reference, value or message, it holds nothing that an erasure must find.
type Receipt struct {
	Fingerprint []byte
	Rows        []RowReceipt
}

// RowReceipt is what became of one row. It is stored as JSON.
type RowReceipt struct {
	Failed  bool    `json:"failed,omitempty"`
	Outcome outcome `json:"outcome,omitempty"`
	ID      uint64  `json:"id,omitempty"` // 0 if the row got no link
	Variant uint8   `json:"variant,omitempty"`
}

func receiptOf(row *newRecipient) RowReceipt {
	if row.err != nil {
		return RowReceipt{Failed: true}
	}
	if row.kept.HeldOut {
		return RowReceipt{Outcome: row.outcome}
	}
	return RowReceipt{Outcome: row.outcome, ID: row.id, Variant: row.variant}
}

// newIdempotency returns nil if there is no key. A key may well be an order's number or
// a customer's reference, so neither it nor a plain hash of the rows is to be stored.
func newIdempotency(key string, campaign int64, request AddRequest) (*link.Idempotency, error) {
	if key == "" {
		return nil, nil
	}
	digest := hmac.New(sha256.New, []byte(key))
	if err := json.NewEncoder(digest).Encode([]any{campaign, request}); err != nil {
		return nil, fmt.Errorf("taking the fingerprint of a request: %w", err)
	}
	hash := sha256.Sum256([]byte("recipients\n" + key))
	return &link.Idempotency{Key: hex.EncodeToString(hash[:16]), Fingerprint: digest.Sum(nil)}, nil
}

// Key returns that of the addition's receipt, or the zero key if its call has no idempotency key.
func (a *Addition) Key() link.ReceiptKey { return a.idempotency.KeyIn(a.Campaign.Account) }

// NewReceipt returns the receipt that Grow has made for the addition, or nil.
func (a *Addition) NewReceipt() *Receipt { return a.receipt }

// claimKey reports whether the addition is the first with its key, or has none.
// A refused addition leaves its key free, so that the call can be made again.
func (k *Known) claimKey(a *Addition) (isFirst bool) {
	if a.idempotency == nil {
		return true
	}
	a.earlier = k.Receipts[a.Key()]
	if a.earlier != nil {
		return false
	}
	if a.refusal == nil {
		a.receipt = &Receipt{Fingerprint: a.idempotency.Fingerprint}
		k.Receipts[a.Key()] = a.receipt
	}
	return true
}

// fillReceipt notes the rows' outcomes, once they are final.
func (a *Addition) fillReceipt() {
	if a.receipt == nil {
		return
	}
	for i := range a.asked {
		a.receipt.Rows = append(a.receipt.Rows, receiptOf(&a.asked[i]))
	}
}

var errNotAdded = fault.Conflict.Errorf("the first call with this Idempotency-Key did not add the row: use a new key")

// replay gives an addition's rows the outcomes of the first call with its key.
// Those who have opted out since are left out.
func (s *Service) replay(ctx context.Context, a *Addition) error {
	if !bytes.Equal(a.earlier.Fingerprint, a.idempotency.Fingerprint) {
		return link.ErrIdempotencyMismatch
	}
	optedOutNow, err := s.optedOutAmong(ctx, a)
	if err != nil {
		return err
	}
	runs := map[uint64]*link.Run{}
	for i, before := range a.earlier.Rows {
		row := &a.asked[i]
		if before.Failed || row.cells == nil {
			row.err = cmp.Or[error](row.problem, errNotAdded)
			continue
		}
		// A row that got a link keeps it, even if it would be refused now.
		*row = newRecipient{plan: row.plan, cells: row.cells, outcome: before.Outcome, variant: before.Variant}
		switch {
		case before.ID == 0:
		case optedOutNow[row.plan.personOf(row.cells)]:
			row.outcome = optedOut
		default:
			if err := s.findAdded(ctx, row, before.ID, runs); err != nil {
				return err
			}
		}
	}
	return nil
}

// optedOutAmong returns those of an addition's people who have opted out.
func (s *Service) optedOutAmong(ctx context.Context, a *Addition) (map[PersonKey]bool, error) {
	var people []PersonKey
	for _, row := range a.asked {
		if row.cells != nil {
			people = append(people, row.plan.personOf(row.cells))
		}
	}
	found, err := s.Store.OptedOutAmong(ctx, a.Campaign.Account, people)
	optedOut := map[PersonKey]bool{}
	for _, person := range found {
		optedOut[person] = true
	}
	return optedOut, err
}

// personOf returns the key of a row's reference.
func (p *plan) personOf(cells []string) PersonKey {
	if p.ref < 0 {
		return NoPerson
	}
	return p.hasher.Key([]byte(strings.TrimSpace(cells[p.ref])))
}

// findAdded gives a row the stored recipient with an id. runs has those that were read so far.
func (s *Service) findAdded(ctx context.Context, row *newRecipient, id uint64, runs map[uint64]*link.Run) error {
	number := id / link.RunSize
	if runs[number] == nil {
		found, err := s.Store.Runs(ctx, number, number+1)
		if err != nil {
			return err
		}
		runs[number] = found[0]
	}
	row.id = id
	row.run = runs[number]
	return nil
}
