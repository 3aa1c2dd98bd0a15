package campaign

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sort"
	"time"

	"hop/internal/link"
)

// matchable is a stored recipient.
type matchable struct {
	person      PersonKey
	destination uint64 // a hash
	// values and lacking are the hashes of valueMatcher.ofRecipient.
	values, lacking uint64
	id              uint64
	// taken counts, on the first of several equal recipients, those that have been given to a row.
	taken     uint32
	hasOwnURL bool
	outcome   outcome
}

func compareMainLinks(a, b matchable) int {
	switch {
	case a.person != b.person:
		return cmp.Compare(a.person, b.person)
	case a.hasOwnURL == b.hasOwnURL:
		return cmp.Compare(a.destination, b.destination)
	case a.hasOwnURL:
		return 1
	}
	return -1
}

func compareLinks(a, b matchable) int {
	return cmp.Or(compareMainLinks(a, b), cmp.Compare(a.values, b.values), cmp.Compare(a.lacking, b.lacking))
}

// equalRange returns those of the sorted recipients for whom compare gives 0.
func equalRange(sorted []matchable, compare func(*matchable) int) []matchable {
	first := sort.Search(len(sorted), func(i int) bool { return compare(&sorted[i]) >= 0 })
	rest := sorted[first:]
	return rest[:sort.Search(len(rest), func(i int) bool { return compare(&rest[i]) > 0 })]
}

// readRecipients gives a matcher the campaign's recipients, and the account's opt-outs.
func (s *Service) readRecipients(ctx context.Context, m *matcher) (err error) {
	c := m.plan.campaign
	m.plan.history.optedOut, err = s.readOptedOut(ctx, c.Account)
	if err != nil {
		return err
	}
	m.recipients = make([]matchable, 0, c.recipients())
	err = Walk(ctx, s.Store, c.ID, func(first uint64, runs []*link.Run) error {
		for n, run := range runs {
			for i := range c.RowsPerRun() {
				id := (first+uint64(n))*link.RunSize + uint64(i)*c.IDsPerRecipient()
				if err := s.readRecipient(ctx, m, run, id); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	})
	slices.SortFunc(m.recipients, func(a, b matchable) int {
		return cmp.Or(compareLinks(a, b), cmp.Compare(a.id, b.id))
	})
	return err
}

func (s *Service) readRecipient(ctx context.Context, m *matcher, run *link.Run, id uint64) (err error) {
	p, c := m.plan, m.plan.campaign
	row, _ := run.Row(c.RowOf(id))
	ref := c.Ref(row)
	if len(ref) == 0 {
		return nil // The run has ended, or the recipient was erased.
	}
	if bare := bytes.TrimLeft(ref, "+0"); len(bare) < len(ref) {
		m.padded.add(uint64(p.hasher.Key(bare)))
	}
	recipient := matchable{person: p.hasher.Key(ref), id: id, hasOwnURL: row.HasOwnURL(), outcome: heldOut}
	if phone := PhoneKey(run.PhoneKey(c.RowOf(id))); phone != 0 && p.phones != nil {
		p.phones.recall(phone, recipient.person)
	}
	if main := c.Match(run, id); main.Found() {
		p.row.buf = main.AppendURL(p.row.buf[:0])
		if recipient.hasOwnURL && c.Retargeting != nil { // The file still has the one from before the change.
			p.row.buf = append(p.row.buf[:0], main.FirstURL()...)
		}
		recipient.destination = maphash.Bytes(rowSeed, p.row.buf)
		recipient.values, recipient.lacking = m.values.ofRecipient(&main, recipient.hasOwnURL)
		recipient.outcome, err = s.outcomeOf(ctx, m, run, main)
	}
	m.recipients = append(m.recipients, recipient)
	return err
}

// outcomeOf says whether the recipient with a main link is to get a message.
func (s *Service) outcomeOf(ctx context.Context, m *matcher, run *link.Run, main link.Match) (outcome, error) {
	main, deleted, err := s.currentLink(ctx, run, main)
	if err != nil {
		return invalid, err
	}
	if deleted {
		return deletedSince, nil
	}
	if !m.isReminder {
		return sent, nil
	}
	if _, found := slices.BinarySearch(m.tapped, main.ID); found {
		return tapped, nil
	}
	if main.OwnRow != nil && main.OwnRow.Blocks != 0 {
		return blocked, nil
	}
	if link.Expired(main.ExpiresAt(), time.Now()) {
		return expired, nil
	}
	return sent, nil
}

// currentLink returns a recipient's main link with what was changed on it singly, and
// reports whether any of their links was deleted. Someone in the holdout has none to delete.
func (s *Service) currentLink(
	ctx context.Context, run *link.Run, main link.Match,
) (current link.Match, deleted bool, err error) {
	if !main.Found() {
		return main, false, nil
	}
	current = main
	for number := range uint64(main.Campaign.LinksPerRecipient()) {
		if !run.HasOwnRow(main.ID + number) {
			continue
		}
		edited, err := s.Links.ByID(ctx, main.ID+number)
		if err != nil {
			return current, false, fmt.Errorf("reading an edited link: %w", err)
		}
		if !edited.Found() || edited.Deleted() {
			return current, true, nil
		}
		if number == 0 {
			current = edited
		}
	}
	return current, false, nil
}
