package order

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/limit"
	"hop/internal/money"
)

// addCall is a call of Add on its way through a save.
type addCall struct {
	actor string
	batch *batch
	// ended tells why the caller has stopped waiting, if so.
	ended func() error
	// The save completes the summary, or sets err.
	summary Summary
	err     error
}

// Add adds orders that a program gives, all or none. Of two with one id, the later counts.
func (s *Service) Add(ctx context.Context, caller account.Caller, orders []Order) (*Summary, error) {
	if err := caller.Require(account.Writer); err != nil {
		return nil, err
	}
	if len(orders) == 0 || len(orders) > MaxPerCall {
		return nil, fault.InvalidIn("orders", "give from 1 to 10,000 orders, not %d; a file can have more", len(orders))
	}
	b := s.newBatch(caller.Account)
	for i := range orders {
		if field, err := orders[i].addTo(b); err != nil {
			field = fmt.Sprintf("orders[%d].%s", i, field)
			return nil, fault.InvalidIn(field, "%s: %s", field, fault.From(err))
		}
	}
	call := &addCall{actor: caller.Name, batch: b, ended: ctx.Err}
	if err := s.describe(ctx, caller.Account, b, &call.summary, len(orders)*nearMissRecipients/MaxPerCall); err != nil {
		return nil, err
	}
	if _, err := s.queue(caller.Account).calls.Do(ctx, call); err != nil {
		return nil, fmt.Errorf("waiting for other orders to be saved: %w", err)
	}
	return &call.summary, call.err
}

// addTo checks the order. With an error it returns the field at fault.
func (o *Order) addTo(b *batch) (field string, err error) {
	id := strings.TrimSpace(o.ID)
	if err := checkName("it", id); err != nil {
		return "id", err
	}
	if o.Ref == nil {
		return "ref", fault.Invalid.Errorf(`it is missing: give "" for a guest`)
	}
	ref := strings.TrimSpace(*o.Ref)
	if err := checkName("it", ref); ref != "" && err != nil {
		return "ref", err
	}
	at, err := time.Parse(time.RFC3339, o.Time)
	if err != nil || at.Unix() <= 0 || at.UTC().Year() > 9999 {
		return "time", fault.Invalid.Errorf("%.60q is not a time such as 2027-01-31T19:00:00+05:30", o.Time)
	}
	f := Figures{Time: at.UnixMilli()}
	f.Currency, err = money.ParseCurrency(o.Currency)
	if err != nil {
		return "currency", err
	}
	f.Amount, err = f.Currency.ParseDecimal(o.Amount)
	if err != nil {
		return "amount", err
	}
	b.put(id, ref, f)
	return "", nil
}

// saveCalls saves the calls of an account that have waited together, in order. A shop sends each order
// as it is made, and a save takes a dozen round trips, however many orders it has.
func (s *Service) saveCalls(ctx context.Context, account int64, calls []*addCall) {
	ctx = limit.WithAccount(ctx, account)
	// Whoever has given up may since have sent a correction to another node.
	calls = slices.DeleteFunc(slices.Clone(calls), func(call *addCall) bool {
		call.err = call.ended()
		return call.err != nil
	})
	for len(calls) > 0 {
		joined := s.newBatch(account)
		count := 0
		for count < len(calls) && len(joined.rows) < MaxPerCall && joined.join(calls[count].batch) {
			count++
		}
		s.saveJoined(ctx, account, joined, calls[:count])
		calls = calls[count:]
	}
}

// saveJoined saves a batch that has the rows of some calls, one call after another.
func (s *Service) saveJoined(ctx context.Context, account int64, joined *batch, calls []*addCall) {
	fates, err := s.save(ctx, account, joined, false)
	changed := map[string]int64{} // by actor
	for _, call := range calls {
		call.err = err
		if err != nil {
			continue
		}
		rows := len(call.batch.rows)
		call.summary.count(fates[:rows])
		fates = fates[rows:]
		changed[call.actor] += call.summary.Added + call.summary.Replaced
	}
	for actor, orders := range changed {
		s.recordImport(ctx, actor, account, orders)
	}
}
