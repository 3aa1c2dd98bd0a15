package person

import (
	"context"
	"fmt"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/fault"
)

// AddMovedOptOuts puts people from an account's export on its list, with the times at which
// they opted out, and returns how many were not on it. Their keys must be those that they have here.
func (s *Service) AddMovedOptOuts(
	ctx context.Context, caller account.Caller, owner int64, people []OptOut, dryRun bool,
) (added int, err error) {
	wanted := make([]*OptOutChange, len(people))
	for i, entry := range people {
		if entry.Person == campaign.NoPerson || entry.At.IsZero() || !isText(entry.Ref) {
			return 0, fault.Invalid.Errorf("an opt-out in the export is damaged")
		}
		wanted[i] = importedOptOut(owner, entry)
	}
	if len(people) == 0 {
		return 0, nil
	}
	err = s.Store.Write(ctx, func(ctx context.Context, tx Tx) error {
		changes, err := effective(ctx, tx, wanted)
		if err != nil {
			return err
		}
		added = len(changes)
		if added == 0 || dryRun {
			return nil
		}
		tx.Log(change.Change{Actor: caller.Name, Account: owner, Action: OptedOut, Subject: "people of an export"})
		return tx.SaveOptOutChanges(ctx, changes)
	})
	if err != nil {
		return 0, fmt.Errorf("adding the export's opt-outs: %w", err)
	}
	return added, nil
}
