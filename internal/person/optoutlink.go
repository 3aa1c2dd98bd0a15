package person

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hop/internal/campaign"
	"hop/internal/coalesce"
	"hop/internal/fault"
	"hop/internal/job"
	"hop/internal/link"
)

// optOutBatchTimeout bounds the wait for a store that has hung.
const optOutBatchTimeout = 20 * time.Second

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
	request := &linkOptOut{match: m}
	if person.Ref == "" { // Finding the reference takes further reads, which many must not add up in one write.
		s.optOutTogether(ctx, []*linkOptOut{request})
		return request.err
	}
	if _, err := s.linkOptOuts().Do(ctx, request); err != nil {
		return fault.Unavailable.Errorf("the database is too busy").Because(err)
	}
	return request.err
}

// linkOptOut is one use of an opt-out link.
type linkOptOut struct {
	match *link.Match
	err   error // set by the write
}

// linkOptOuts lets those who wait together share writes, since many people opt out right after a send.
func (s *Service) linkOptOuts() *coalesce.Batcher[*linkOptOut, struct{}] {
	s.batchingOnce.Do(func() {
		s.batching = &coalesce.Batcher[*linkOptOut, struct{}]{
			Name: "opt-outs", Concurrency: 1, Timeout: optOutBatchTimeout, Fetch: s.optOutByCampaign,
		}
	})
	return s.batching
}

func (s *Service) optOutByCampaign(ctx context.Context, requests []*linkOptOut) (none struct{}, err error) {
	byCampaign := map[int64][]*linkOptOut{}
	for _, request := range requests {
		id := request.match.Campaign.ID
		byCampaign[id] = append(byCampaign[id], request)
	}
	for _, ofCampaign := range byCampaign {
		for some := range slices.Chunk(ofCampaign, optOutsPerWrite) {
			s.optOutTogether(ctx, some)
		}
	}
	return none, nil
}

// optOutTogether gives requests of one campaign their outcomes, in one write.
func (s *Service) optOutTogether(ctx context.Context, requests []*linkOptOut) {
	first := requests[0].match
	common := OptOutChange{Account: first.Account(), OptedOut: true, Source: FromLink, Campaign: first.Campaign.Name}
	var numbers []uint64
	for _, request := range requests {
		numbers = append(numbers, request.match.ID/link.RunSize)
	}
	err := s.Store.Write(ctx, func(ctx context.Context, tx Tx) error {
		// Read again, or the reference of someone who has just been erased would be stored.
		runs, err := tx.Runs(ctx, numbers)
		if err != nil {
			return fmt.Errorf("reading the recipients: %w", err)
		}
		var people []OptOut
		for _, request := range requests {
			var person OptOut
			person, request.err = s.namedPersonIn(ctx, tx, runs, request.match)
			if request.err == nil {
				people = append(people, person)
			} else if !fault.Is(request.err, fault.NotFound) {
				return request.err
			}
		}
		_, err = applyChanges(ctx, tx, common, people)
		return err
	})
	for _, request := range requests {
		request.err = cmp.Or(err, request.err)
	}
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
