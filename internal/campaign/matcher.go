package campaign

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sort"
	"strings"
	"time"

	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/policy/destination"
	"hop/internal/table"
)

// matcher finds the recipient for each row of a file, in whatever order they come. It goes by
// the reference, and by the links' destinations too wherever the file has the columns to tell it.
type matcher struct {
	plan       *plan
	isReminder bool
	tapped     []uint64 // the ids of the recipients who did, in order

	recipients []matchable // sorted by compareLinks, and then by id
	// padded has the keys of the references that start with 0 or +, as a spreadsheet would leave them.
	padded keySet

	// These give a row's destination. Each is nil, or noColumn, if the file lacks its columns.
	byCampaign, byGiven *fileTemplate
	urlColumn           int
	hashes              []uint64 // of the destinations that the current row may have

	values valueMatcher
}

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

// match is what a row comes to.
type match struct {
	outcome outcome
	id      uint64
	problem string
}

// fileTemplate is a template with the places of its values in a file.
type fileTemplate struct {
	template *destination.Template
	fields   []field
	buffer   []byte
}

func bindTemplate(template *destination.Template, header table.Header) (*fileTemplate, error) {
	bound := &fileTemplate{template: template, fields: make([]field, len(template.Columns()))}
	file := plan{columns: header}
	for _, i := range template.NamedColumns() {
		found, err := file.useField(template.Columns()[i])
		if err != nil {
			return nil, err
		}
		bound.fields[i] = found
	}
	return bound, nil
}

func (t *fileTemplate) hash(cells []string) uint64 {
	t.buffer = t.template.Append(t.buffer[:0], func(i int) []byte { return []byte(t.fields[i].value(cells)) })
	return maphash.Bytes(rowSeed, t.buffer)
}

// newMatcher returns a matcher for a bound plan. url is the template that the file was added with, or "".
func (s *Service) newMatcher(p *plan, url string) (*matcher, error) {
	c := p.campaign
	values, err := newValueMatcher(c, p.columns)
	if err != nil {
		return nil, err
	}
	m := &matcher{plan: p, urlColumn: noColumn, values: values}
	if c.Template != nil {
		m.byCampaign, _ = bindTemplate(c.Template, p.columns) // Without its columns, the reference must do.
	}
	if column, err := p.columns.Column(urlColumn); err == nil {
		m.urlColumn = column
	}
	if url == "" {
		return m, nil
	}
	template, err := destination.ParseTemplate(destination.InheritUTM(strings.TrimSpace(url), c.utmURL()))
	if err == nil {
		m.byGiven, err = bindTemplate(template, p.columns)
	}
	return m, fault.In("url", err)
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

// match finds the recipient of the row that the plan has just read. No recipient is given to two rows.
func (m *matcher) match(row *table.Row) match {
	p := m.plan
	if problem := cmp.Or(row.Problem, p.checkSpreadsheetDamage(row.Cells), p.checkValues(row.Cells)); problem != "" {
		return match{outcome: p.outcomeOfBadRow(), problem: problem}
	}
	person := p.row.person
	hasOthersNumber := p.claimNumber(row.Line)
	if p.hasOptedOut() {
		return match{outcome: optedOut}
	}
	own := equalRange(m.recipients, func(r *matchable) int { return cmp.Compare(r.person, person) })
	switch {
	case len(own) == 0 && m.padded.has(uint64(person)):
		const format = "%s is %s, which the campaign has only with 0 or + in front, as if a spreadsheet had dropped that: " +
			"format the column as text and export it again"
		return match{outcome: invalid, problem: fmt.Sprintf(format, p.columns[p.ref], p.row.ref)}
	case hasOthersNumber:
		return match{outcome: repeated}
	case len(own) == 0:
		return match{outcome: absent}
	case own[0].outcome == heldOut:
		return take(own) // They have no destinations to be told apart by.
	}
	return m.matchAmong(own, row.Cells)
}

// matchAmong chooses among the recipients who have the row's reference.
func (m *matcher) matchAmong(own []matchable, cells []string) match {
	for _, hash := range m.destinations(cells) {
		for _, hasOwnURL := range []bool{false, true} {
			wanted := matchable{person: own[0].person, destination: hash, hasOwnURL: hasOwnURL}
			alike := equalRange(own, func(r *matchable) int { return compareMainLinks(*r, wanted) })
			if len(alike) > 0 {
				return m.matchByValues(alike, cells)
			}
		}
	}
	first, last := own[0], own[len(own)-1]
	switch {
	case m.canCompare(first) && m.canCompare(last):
		return match{outcome: absent}
	case compareMainLinks(first, last) == 0 && !m.plan.campaign.Setup.MixedRefs:
		return m.matchByValues(own, cells)
	}
	return match{outcome: invalid, problem: whichLink}
}

const whichLink = "the reference does not tell which link is this row's: " +
	"the file needs the columns that its destinations were made from, and its URL template if that was not the campaign's"

// matchByValues chooses among the recipients who have the row's reference and main destination.
func (m *matcher) matchByValues(alike []matchable, cells []string) match {
	values := m.values.ofRow(cells, alike[0].hasOwnURL)
	same := equalRange(alike, func(r *matchable) int { return cmp.Compare(r.values, values) })
	switch {
	case len(same) == 0 && alike[0].taken > 0 && !m.plan.AllowRepeats:
		return match{outcome: repeated}
	case len(same) == 0:
		return match{outcome: absent}
	case same[0].lacking != same[len(same)-1].lacking:
		return match{outcome: invalid, problem: whichLink}
	}
	return take(same)
}

// canCompare reports whether the file has what it takes to tell that a row is not a recipient's.
func (m *matcher) canCompare(r matchable) bool {
	if r.hasOwnURL {
		return m.urlColumn != noColumn || m.byGiven != nil
	}
	return m.byCampaign != nil
}

// take gives out the next of some recipients who are all alike.
func take(recipients []matchable) match {
	first := &recipients[0]
	if int(first.taken) == len(recipients) {
		return match{outcome: repeated}
	}
	next := recipients[first.taken]
	first.taken++
	return match{outcome: next.outcome, id: next.id}
}

// destinations returns the hash of each destination that a row could have been given.
func (m *matcher) destinations(cells []string) []uint64 {
	c := m.plan.campaign
	m.hashes = m.hashes[:0]
	if m.byGiven != nil {
		m.hashes = append(m.hashes, m.byGiven.hash(cells))
	}
	if m.urlColumn != noColumn {
		// The first file's URLs were given the campaign's UTM parameters, and later ones only those that they lacked.
		raw, utm := cells[m.urlColumn], c.fixedUTMURL()
		for _, url := range []string{destination.InheritUTM(raw, utm), destination.ReadUTM(utm).Apply(raw)} {
			if exact, err := m.plan.policy.policy.Check(c.Account, url); err == nil {
				m.hashes = append(m.hashes, maphash.String(rowSeed, exact))
			}
		}
	}
	if m.byCampaign != nil {
		m.hashes = append(m.hashes, m.byCampaign.hash(cells))
	}
	return m.hashes
}
