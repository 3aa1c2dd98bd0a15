// Package order owns an account's orders: reading them from files and calls, and keeping them for results.
//
// Start with import.go, which reads a file (columns.go, file.go) into a batch (batch.go) and saves
// it (save.go), or with add.go for calls. Orders are stored in pages by day and person (page.go),
// and found by id through hints (hints.go).
package order

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/table"
)

// The actions that are logged for orders.
const (
	Imported   change.Action = "orders.import"
	Cleared    change.Action = "orders.clear"
	downloaded change.Action = "download.orders"
)

// Service is the one way in which orders are added, read and erased.
type Service struct {
	Store     Store
	Campaigns campaign.Store
	Directory *account.Directory
	Audit     change.Recorder
	Uploads   *table.UploadPool
	// IndexPeople completes an account's index of people.
	IndexPeople func(ctx context.Context, account int64) error

	mu     sync.Mutex
	queues map[int64]*queue // by account
}

// Order is an order as users give and get it.
type Order struct {
	ID       string  `json:"id" doc:"A known id replaces its order."`
	Ref      *string `json:"ref" nullable:"false" doc:"The customer, as campaigns know them; empty for a guest."`
	Time     string  `json:"time" format:"date-time" doc:"RFC 3339, with its offset."`
	Amount   string  `json:"amount" example:"1234.50" doc:"0 if it was cancelled; negative for a refund with its own id."`
	Currency string  `json:"currency" example:"INR"`
}

// Totals says what an account holds.
type Totals struct {
	Orders   int64  `json:"orders"`
	FirstDay string `json:"firstDay,omitempty" format:"date" doc:"In UTC."`
	LastDay  string `json:"lastDay,omitempty" format:"date"`
}

// Totals counts the orders of the caller's account.
func (s *Service) Totals(ctx context.Context, caller account.Caller) (Totals, error) {
	extent, err := s.Store.Extent(ctx, caller.Account)
	if err != nil {
		return Totals{}, fmt.Errorf("counting the orders: %w", err)
	}
	if extent.Orders == 0 {
		return Totals{}, nil
	}
	date := func(day int64) string { return time.UnixMilli(day * DayMillis).UTC().Format(time.DateOnly) }
	return Totals{Orders: extent.Orders, FirstDay: date(extent.FirstDay), LastDay: date(extent.LastDay)}, nil
}

// Export writes the orders of the caller's account, in no order, as a file that Import reads.
func (s *Service) Export(ctx context.Context, caller account.Caller, w io.Writer, format table.Format) error {
	s.Audit.Record(ctx, change.Change{Actor: caller.Name, Account: caller.Account, Action: downloaded, Subject: "orders"})
	out := table.NewWriter(w, format)
	_ = out.Write("order_id", "ref", "time", "amount", "currency") // A failure shows again at the next write.
	err := s.Each(ctx, caller.Account, func(o Order) error {
		return out.Write(o.ID, *o.Ref, o.Time, o.Amount, o.Currency)
	})
	if err != nil {
		return err
	}
	return out.Close()
}
