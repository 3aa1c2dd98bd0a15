package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
)

// rowsPerAddition is how many of a call's rows go into one write, so that other writes wait little.
// Receipts are kept for each such part, so a change would confuse the retries of the day before.
const rowsPerAddition = 500

// save stores the rows that are new, and takes their links from the account's quota.
// With a refusal it stores none, and succeeds only by replaying an earlier call.
func (call *addCall) save(ctx context.Context, rows []newRecipient, refusal error) error {
	sound := soundRows(rows)
	// A retry needs no quota, so a refusal for that counts only if a row turns out to be new.
	unused, overLimit := call.approve(ctx, sound)
	refusal = cmp.Or(refusal, overLimit)
	defer func() {
		if unused > 0 {
			sound[0].plan.policy.refund(ctx, unused)
		}
	}()
	for done := 0; done < len(rows); done += rowsPerAddition {
		asked := rows[done:min(len(rows), done+rowsPerAddition)]
		addition := &Addition{
			Campaign: call.intake.campaign, actor: call.actor, idempotency: call.idempotency.OfPart(done),
			asked: asked, rows: soundRows(asked), refusal: refusal,
		}
		err := call.write(ctx, addition)
		if err == nil && addition.isRefused() {
			return refusal
		}
		if err == nil {
			unused -= addition.newLinks()
			continue
		}
		if done == 0 {
			return err
		}
		for i := done; i < len(rows); i++ {
			rows[i].err = cmp.Or(rows[i].problem, err)
		}
		break
	}
	return nil
}

// soundRows returns the rows that are for the store to judge.
func soundRows(rows []newRecipient) (sound []*newRecipient) {
	for i := range rows {
		if row := &rows[i]; row.err == nil && row.outcome.isRecipient() {
			sound = append(sound, row)
		}
	}
	return sound
}

// write gives an addition's rows their outcomes.
func (call *addCall) write(ctx context.Context, addition *Addition) error {
	if len(addition.rows) == 0 && addition.idempotency == nil {
		return nil
	}
	err := call.service.addWhenResumed(ctx, addition)
	call.confirmed = call.confirmed || !addition.outdated
	switch {
	case err != nil:
		return fmt.Errorf("saving the recipients: %w", err)
	case addition.outdated:
		return errCampaignChanged
	case addition.earlier != nil:
		return call.service.replay(ctx, addition)
	}
	return nil
}

// isRefused reports whether the addition's refusal has met any of its rows.
func (a *Addition) isRefused() bool {
	hasRefusal := func(row newRecipient) bool { return errors.Is(row.err, a.refusal) }
	return a.refusal != nil && a.earlier == nil && slices.ContainsFunc(a.asked, hasRefusal)
}

// newLinks counts the links that the addition has made.
func (a *Addition) newLinks() (links int64) {
	if a.earlier != nil {
		return 0
	}
	for _, row := range a.rows {
		if row.err == nil && row.id != 0 && row.outcome == sent {
			links += row.plan.linksEach()
		}
	}
	return links
}

// approve has each plan's policy pass its rows. It returns how many links it has taken from the quota.
func (call *addCall) approve(ctx context.Context, rows []*newRecipient) (spent int64, err error) {
	for _, p := range []*plan{call.byTemplate, call.byOwnURL} {
		var links int64
		for _, row := range rows {
			if row.plan == p && !row.kept.HeldOut {
				links += p.linksEach()
			}
		}
		if links == 0 {
			continue
		}
		// The policy may change the campaign that it is given, which other requests are reading.
		if err := p.policy.approve(ctx, new(*p.campaign), links); err != nil {
			return spent, err
		}
		spent += links
	}
	return spent, nil
}
