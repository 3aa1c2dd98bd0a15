package order

import (
	"context"
	"fmt"
	"time"

	"hop/internal/fault"
)

// Each visits an account's orders in no order. It checks nobody's rights.
func (s *Service) Each(ctx context.Context, account int64, visit func(Order) error) error {
	heads, err := s.Store.PageHeads(ctx, account, nil, PageSize+1)
	if err != nil {
		return fmt.Errorf("listing the pages of orders: %w", err)
	}
	var numbers []int64
	for _, head := range heads {
		numbers = append(numbers, head.Number)
	}
	return eachPage(ctx, s.Store, account, numbers, func(page *Page) error {
		for f, names := range page.orders() {
			err := visit(Order{
				ID: string(names.id()), Ref: new(string(names.ref())),
				Time:   time.UnixMilli(f.Time).UTC().Format(time.RFC3339Nano),
				Amount: f.Currency.Format(f.Amount), Currency: f.Currency.String(),
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// AddMoved adds the orders of an account's export whose ids are new, and counts them. It checks nobody's rights.
func (s *Service) AddMoved(ctx context.Context, account int64, orders []Order, dryRun bool) (int64, error) {
	b := s.newBatch(account)
	b.keepsKnown = true
	for i := range orders {
		if field, err := orders[i].addTo(b); err != nil {
			return 0, fault.Invalid.Errorf("the export's order %.60q has a wrong %s: %s",
				orders[i].ID, field, fault.From(err))
		}
	}
	fates, err := s.save(ctx, account, b, dryRun)
	var summary Summary
	summary.count(fates)
	return summary.Added, err
}
