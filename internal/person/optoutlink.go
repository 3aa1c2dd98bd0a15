package person

import (
	"context"
	"fmt"

	"hop/internal/campaign"
	"hop/internal/fault"
	"hop/internal/job"
	"hop/internal/link"
)

// OptOutByLink opts out the person whose opt-out link this is, even if they were erased or the
// campaign is gone. It fails with NotFound if it is not known who that is.
func (s *Service) OptOutByLink(ctx context.Context, m *link.Match) error {
	runs, err := s.Store.Runs(ctx, []uint64{m.ID / link.RunSize})
	if err != nil {
		return fmt.Errorf("reading a recipient: %w", err)
	}
	person, err := s.personIn(ctx, s.Store, runs, m)
	if err != nil {
		return err
	}
	// A repeat costs no write, so that nobody can hold up the writer by reloading the page.
	since, err := s.Store.OptedOutAt(ctx, m.Account(), person.Person)
	if err != nil || !since.IsZero() {
		return err
	}
	request := &listRequest{match: m, wanted: OptOutChange{
		Account: m.Account(), OptedOut: true, Source: FromLink, Campaign: m.Campaign.Name,
	}}
	if person.Ref == "" { // Finding the reference takes further reads, which many must not add up in one write.
		s.changeTogether(ctx, []*listRequest{request})
		return request.err
	}
	return s.changeList(ctx, request)
}

// namedPersonIn is personIn, with a reference if any campaign still has it.
// The sender's other systems know people only by that.
func (s *Service) namedPersonIn(
	ctx context.Context, store Reader, runs map[uint64]*link.Run, m *link.Match,
) (OptOut, error) {
	person, err := s.personIn(ctx, store, runs, m)
	if err != nil || person.Ref != "" {
		return person, err
	}
	person.Ref, err = refElsewhere(ctx, store, m.Account(), person.Person)
	return person, job.IgnoreDamage(err)
}

// personIn returns whom a campaign's link is for, given runs by their numbers as the store has them now.
func (s *Service) personIn(
	ctx context.Context, store Reader, runs map[uint64]*link.Run, m *link.Match,
) (_ OptOut, err error) {
	var ref []byte
	if run := runs[m.ID/link.RunSize]; run != nil {
		row, _ := run.Row(m.Campaign.RowOf(m.ID))
		ref = m.Campaign.Ref(row)
	}
	person := OptOut{Person: s.hasher(m.Account()).Key(ref)}
	if isText(string(ref)) {
		person.Ref = string(ref)
	}
	if person.Person == campaign.NoPerson {
		kept := KeptKeys{Store: store}
		person.Person, err = kept.Of(ctx, m)
		if err != nil {
			return OptOut{}, fmt.Errorf("reading whom an opt-out link is for: %w", err)
		}
	}
	if person.Person == campaign.NoPerson {
		return OptOut{}, fault.NotFound.Errorf("the campaign no longer knows whom the link is for")
	}
	return person, nil
}

// refElsewhere returns the reference of the person with a key if any campaign still has it, or else "".
func refElsewhere(ctx context.Context, store Reader, account int64, key campaign.PersonKey) (string, error) {
	found, err := readIndex(ctx, store, identity{account: account, key: key})
	if err != nil {
		return "", err
	}
	newest := found.recipients[:min(len(found.recipients), recipientsPerWrite)]
	recipients, err := readRecipients(ctx, store, newest)
	if err != nil || len(recipients) == 0 || !isText(string(recipients[0].ref())) {
		return "", err
	}
	return string(recipients[0].ref()), nil
}

// KeptKeys tells whom opt-out links are for after an erasure or a purge has emptied their rows.
type KeptKeys struct {
	Store  Reader
	purged *campaign.PurgedPeople // of the last run that was asked about
}

// Of returns the key that is kept for an opt-out link, or NoPerson.
func (k *KeptKeys) Of(ctx context.Context, m *link.Match) (campaign.PersonKey, error) {
	if run := m.ID / link.RunSize; k.purged == nil || k.purged.Run != run {
		purged, err := k.Store.PurgedPeople(ctx, run)
		if err != nil {
			return campaign.NoPerson, err
		}
		k.purged = purged
	}
	key, err := k.purged.Person(m.Campaign.RowOf(m.ID))
	if err != nil || key != campaign.NoPerson {
		return key, err
	}
	return k.Store.ErasedPerson(ctx, m.Campaign.RecipientID(m.ID))
}
