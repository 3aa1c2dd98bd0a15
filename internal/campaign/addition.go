package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"hop/internal/change"
	"hop/internal/link"
)

// AddStore saves recipients that come without a file.
type AddStore interface {
	// Add reads the campaign's Tail and what is Known of the rows' people, calls Grow, and saves
	// the Growth and any NewReceipt, all in one write. Additions that wait together may share it.
	Add(ctx context.Context, addition *Addition) error
	// PauseAdditions makes the campaign's Tail say that it is Paused, until a time.
	PauseAdditions(ctx context.Context, campaign int64, until time.Time) error
}

// Addition is some checked rows on their way through a write, which gives each its outcome.
type Addition struct {
	// Campaign is the one against which the rows were checked.
	Campaign *Campaign
	actor    string
	// idempotency is nil if the call has no key.
	idempotency *link.Idempotency
	// asked is a stretch of the call's rows, and rows those of them that passed their checks.
	asked []newRecipient
	rows  []*newRecipient
	// refusal, if set, is the error of every row that is not in the campaign yet.
	refusal error
	// outdated says that the campaign has changed since, and so that no row was saved.
	outdated bool
	// paused says that no row was saved because the campaign takes none at the moment.
	paused bool
	// earlier is the receipt of an addition with the same key, if that is why no row was saved.
	earlier *Receipt
	// receipt is the addition's own.
	receipt *Receipt
}

// Len is the number of rows.
func (a *Addition) Len() int { return len(a.asked) }

// EachKey visits the keys of each row's person and phone number, as the index
// of people has them, with the buckets in which they can be.
func (a *Addition) EachKey(visit func(key PersonKey, buckets []int64)) {
	for _, row := range a.rows {
		if row.person != NoPerson {
			visit(row.person, row.person.Buckets())
		}
		if phone := PhoneKey(row.kept.PhoneKey); phone != 0 {
			visit(PersonKey(phone), phone.Buckets())
		}
	}
}

// newRecipient is one row of an AddRequest.
type newRecipient struct {
	plan     *plan
	cells    []string
	person   PersonKey
	identity rowIdentity
	variant  uint8
	segments []string
	kept     link.Row
	// problem is why the row has failed its checks.
	problem error

	// A write sets these. The id and expiry of a repeat are those of the row that it repeats.
	outcome   outcome
	err       error
	id        uint64
	expiresAt time.Time
	run       *link.Run // that of the stored row which it repeats, or nil
}

// rowIdentity is what a repeat has in common with an earlier row. One in the holdout has no destination.
type rowIdentity struct{ ref, destination string }

// takeFrom copies the row that a plan has just checked.
func (r *newRecipient) takeFrom(p *plan) {
	r.outcome = sent
	r.person = p.row.person
	r.variant = p.row.variant
	r.identity.ref = string(p.row.ref)
	if !p.row.heldOut {
		r.identity.destination = strings.Clone(p.destination())
	}
	for _, i := range p.segmentFields {
		r.segments = append(r.segments, string(p.row.values[i]))
	}
	r.kept = *p.pack()
	r.kept.OwnURL = strings.Clone(r.kept.OwnURL)
	r.kept.Values = slices.Clone(r.kept.Values)
}

// Known is what the store has on the people of some additions.
type Known struct {
	OptedOut map[PersonKey]bool
	// Recipients has, by campaign, the ids of those who are any of the people, or have one
	// of their phone numbers. Runs has their runs, by number.
	Recipients map[int64][]uint64
	Runs       map[uint64]*link.Run
	// Receipts has those under the additions' keys. Grow adds the new ones.
	Receipts map[link.ReceiptKey]*Receipt
}

// earlierRows returns a campaign's known recipients, the first of each identity.
func (k *Known) earlierRows(c *Campaign) map[rowIdentity]*newRecipient {
	earlier := map[rowIdentity]*newRecipient{}
	for _, id := range slices.Backward(slices.Sorted(slices.Values(k.Recipients[c.ID]))) {
		run := k.Runs[id/link.RunSize]
		row, _ := run.Row(c.RowOf(id))
		ref := string(c.Ref(row))
		stored := &newRecipient{id: id, run: run, expiresAt: run.ExpiresAt(c.RowOf(id))}
		m := c.Match(run, id)
		if !m.Found() {
			earlier[rowIdentity{ref: ref}] = stored
			continue
		}
		earlier[rowIdentity{ref: ref, destination: string(m.AppendURL(nil))}] = stored
		if c.Retargeting != nil {
			earlier[rowIdentity{ref: ref, destination: m.FirstURL()}] = stored
		}
	}
	return earlier
}

// phoneOwners has, by phone key, the references of those who have the number.
type phoneOwners map[uint64][]string

func (o phoneOwners) add(phone uint64, ref string) {
	if phone != 0 && !slices.Contains(o[phone], ref) {
		o[phone] = append(o[phone], ref)
	}
}

// isTaken reports whether a row's number is only someone else's.
func (o phoneOwners) isTaken(row *newRecipient) bool {
	owners := o[row.kept.PhoneKey]
	return len(owners) > 0 && !slices.Contains(owners, row.identity.ref)
}

// phoneOwners returns those among a campaign's known recipients.
func (k *Known) phoneOwners(c *Campaign) phoneOwners {
	owners := phoneOwners{}
	for _, id := range k.Recipients[c.ID] {
		run := k.Runs[id/link.RunSize]
		row, _ := run.Row(c.RowOf(id))
		owners.add(run.PhoneKey(c.RowOf(id)), string(c.Ref(row)))
	}
	return owners
}

// Grow gives the additions to one campaign the outcomes that they would have had one after
// another. It returns what is to be saved, or nil. It can be repeated, with what is known afresh.
func Grow(ctx context.Context, ids IDSource, tail Tail, known *Known, additions []*Addition) (*Growth, error) {
	var current []*Addition
	for _, addition := range additions {
		addition.outdated = tail.Missing || addition.Campaign.Version != tail.Version
		addition.paused = tail.Paused && !addition.outdated
		addition.earlier = nil
		addition.receipt = nil
		if !addition.outdated && !addition.paused && known.claimKey(addition) {
			current = append(current, addition)
		}
	}
	if len(current) == 0 {
		return nil, nil
	}
	c := current[0].Campaign
	sorter := rowSorter{
		optedOut: known.OptedOut,
		earlier:  known.earlierRows(c),
		phones:   known.phoneOwners(c),
		segments: newSegmentCoder(c.Setup.Segments, tail.Segments),
		repeats:  map[*newRecipient]*newRecipient{},
		links:    map[string]int{},
	}
	for _, addition := range current {
		sorter.reserveOptedOutNumbers(addition)
		for _, row := range addition.rows {
			sorter.sort(addition, row)
		}
	}
	var growth *Growth
	if len(sorter.fresh) > 0 {
		var err error
		growth, err = extend(ctx, ids, c, tail, sorter.fresh, sorter.roster)
		if err != nil {
			return nil, err
		}
		growth.Tail.Segments = sorter.segments.values
		growth.SegmentsGrew = sorter.segments.values.count() > tail.Segments.count()
		for actor, links := range sorter.links {
			growth.Changes = append(growth.Changes, change.Change{
				Actor: actor, Account: c.Account, Action: Added, Subject: c.Name,
				Detail: fmt.Sprintf("%d links", links), Stale: growth.cacheKeys(),
			})
		}
	}
	for row, first := range sorter.repeats {
		row.id = first.id
		row.run = first.run
		row.expiresAt = first.expiresAt
	}
	for _, addition := range current {
		addition.fillReceipt()
	}
	return growth, nil
}

// rowSorter tells the rows that become recipients from those that do not.
type rowSorter struct {
	optedOut map[PersonKey]bool
	earlier  map[rowIdentity]*newRecipient
	phones   phoneOwners
	// optedOutPhones has the numbers of the rows whose people have opted out.
	optedOutPhones keySet
	segments       segmentCoder

	fresh   []*newRecipient
	roster  Roster                          // of those
	repeats map[*newRecipient]*newRecipient // each with the row that it repeats
	links   map[string]int                  // how many each actor has added
}

// reserveOptedOutNumbers notes the numbers of those who opted out, ahead of any row above theirs.
func (s *rowSorter) reserveOptedOutNumbers(addition *Addition) {
	for _, row := range addition.rows {
		if s.optedOut[row.person] {
			s.optedOutPhones.add(row.kept.PhoneKey)
		}
	}
}

func (s *rowSorter) sort(addition *Addition, row *newRecipient) {
	row.err = nil
	row.id = 0
	row.run = nil
	row.expiresAt = row.kept.ExpiresAt
	numberIsTaken := s.phones.isTaken(row)
	if !numberIsTaken {
		s.phones.add(row.kept.PhoneKey, row.identity.ref)
	}
	if s.optedOut[row.person] {
		row.outcome = optedOut
		return
	}
	first := s.earlier[row.identity]
	isRepeat := first != nil && row.plan.checksRepeats()
	hasOptedOutNumber := row.kept.PhoneKey != 0 && s.optedOutPhones.has(row.kept.PhoneKey)
	switch {
	case !isRepeat && (numberIsTaken && row.plan.checksRepeats() || hasOptedOutNumber):
		row.outcome = repeated
		return
	case row.kept.HeldOut:
		row.outcome = heldOut
	case isRepeat:
		row.outcome = repeated
	default:
		row.outcome = sent
	}
	if isRepeat {
		s.repeats[row] = first
		return
	}
	row.err = addition.refusal
	places := make([]uint16, len(row.segments))
	for i := 0; i < len(places) && row.err == nil; i++ {
		places[i], row.err = s.segments.place(i, []byte(row.segments[i]))
	}
	if row.err != nil {
		return
	}
	s.earlier[row.identity] = cmp.Or(first, row)
	s.fresh = append(s.fresh, row)
	group, links := Group(row.variant), 1
	if row.kept.HeldOut {
		group, links = Holdout, 0
	}
	s.roster.add(group, places)
	s.links[addition.actor] += links
}
