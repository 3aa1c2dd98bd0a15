package campaign

import (
	"context"
	"fmt"
	"hash/maphash"

	"hop/internal/link"
	"hop/internal/table"
)

// history is what is known of a file's people before the file is read, and what its rows have added since.
type history struct {
	optedOut keySet // of PersonKeys
	// rows has the rowKey of each recipient so far. A stored one who is held out has that of no destination.
	rows keySet
	// messaged has the people who get a message, and second counts their further rows.
	messaged keySet
	second   rowCount
	// deleted has the recipients of a repeated file, by their place in its part, who have lost a link since.
	deleted bitset
}

var rowSeed = maphash.MakeSeed()

// rowKey stands for a person and a destination together.
func rowKey(person PersonKey, destination string) uint64 {
	return uint64(person) ^ maphash.String(rowSeed, destination)
}

// readOptedOut returns the keys of an account's people who have opted out.
func (s *Service) readOptedOut(ctx context.Context, account int64) (optedOut keySet, err error) {
	people, err := s.Store.OptedOut(ctx, account)
	if err != nil {
		return optedOut, fmt.Errorf("reading who has opted out: %w", err)
	}
	optedOut.reserve(len(people))
	for _, person := range people {
		optedOut.add(uint64(person))
	}
	return optedOut, nil
}

// recall reads the history that the rows of a whole file are judged by.
func (s *Service) recall(ctx context.Context, p *plan) (err error) {
	p.history.optedOut, err = s.readOptedOut(ctx, p.campaign.Account)
	if err != nil {
		return err
	}
	switch {
	case p.saved != nil:
		return s.recallDeleted(ctx, p)
	case !p.checksRepeats():
		return nil
	}
	p.history.rows.reserve(int(p.campaign.recipients()) + p.expectedRows)
	if !p.hasOneDestinationEach() {
		p.history.messaged.reserve(int(p.campaign.recipients()) + p.expectedRows)
	}
	if p.isNew {
		return nil
	}
	return Walk(ctx, s.Store, p.campaign.ID, func(first uint64, runs []*link.Run) error {
		for n, run := range runs {
			for i := range p.campaign.RowsPerRun() {
				p.recallRecipient(first+uint64(n), run, i)
			}
		}
		return ctx.Err()
	})
}

// recallRecipient makes a row like recipient i of the run with that number count as a repeat,
// and so too someone else's row with their phone number.
func (p *plan) recallRecipient(number uint64, run *link.Run, i int) {
	row, ok := run.Row(i)
	if !ok {
		return
	}
	person := p.hasher.Key(p.campaign.Ref(row))
	if person == NoPerson {
		return
	}
	if phone := PhoneKey(run.PhoneKey(i)); phone != 0 && p.phones != nil {
		p.phones.recall(phone, person)
	}
	if run.IsHeldOut(i) {
		p.history.rows.add(rowKey(person, ""))
		return
	}
	p.history.messaged.add(uint64(person))
	m := p.campaign.Match(run, number*link.RunSize+uint64(i)*p.campaign.IDsPerRecipient())
	p.row.buf = m.AppendURL(p.row.buf[:0])
	p.history.rows.add(rowKey(person, asString(p.row.buf)))
	if p.campaign.Retargeting != nil { // A corrected file may still have the destination of before the change.
		p.history.rows.add(rowKey(person, m.FirstURL()))
	}
}

// recallDeleted finds the recipients of a repeated file who were erased, or have had a link deleted.
func (s *Service) recallDeleted(ctx context.Context, p *plan) error {
	c := p.campaign
	place := 0 // of the run's first recipient
	visit := func(first uint64, runs []*link.Run) error {
		for n, run := range runs {
			for m := range c.Matches(first+uint64(n), run) {
				deleted := m.Deleted()
				if !deleted && run.HasOwnRow(m.ID) {
					edited, err := s.Links.ByID(ctx, m.ID)
					if err != nil {
						return fmt.Errorf("reading an edited link: %w", err)
					}
					deleted = edited.Found() && edited.Deleted()
				}
				if deleted {
					p.history.deleted.set(place + c.RowOf(m.ID))
				}
			}
			place += c.RowsPerRun()
		}
		return ctx.Err()
	}
	return walkRanges(ctx, s.Store, p.saved.Ranges, visit, false)
}

func (p *plan) checksRepeats() bool { return p.ref >= 0 && !p.AllowRepeats }

// hasOneDestinationEach reports whether all of a person's rows in the campaign are sure to lead to the same place.
func (p *plan) hasOneDestinationEach() bool { return p.isNew && p.refDecidesURL }

// countSecondMessage counts the row just judged if its person gets a message with another destination too.
// That is meant where rows are orders, but may also come of a name that is spelled in two ways.
func (p *plan) countSecondMessage(line int) {
	if p.checksRepeats() && !p.hasOneDestinationEach() && !p.history.messaged.add(uint64(p.row.person)) {
		p.history.second.add(line)
	}
}

// rowsPerPrefetch is how many rows' places in the history are fetched together.
const rowsPerPrefetch = 64

// expect speeds up isRepeat for the rows that come next, where their references are all that it needs.
func (p *plan) expect(rows []table.Row) {
	if !p.checksRepeats() || !p.hasOneDestinationEach() {
		return
	}
	keys := make([]uint64, 0, rowsPerPrefetch)
	for i := range min(len(rows), rowsPerPrefetch) {
		p.row.buf = append(p.row.buf[:0], rows[i].Cells[p.ref]...)
		keys = append(keys, uint64(p.hasher.Key(p.row.buf)))
	}
	p.history.rows.prefetch(keys)
}

// isRepeat reports whether the row just checked has the reference and destination of an earlier one.
// If not, later rows are compared with it too.
func (p *plan) isRepeat() bool {
	if !p.checksRepeats() {
		return false
	}
	state := &p.row
	if p.hasOneDestinationEach() {
		return !p.history.rows.add(uint64(state.person))
	}
	if state.heldOut && p.history.rows.has(rowKey(state.person, "")) {
		return true
	}
	return !p.history.rows.add(rowKey(state.person, p.destination()))
}
