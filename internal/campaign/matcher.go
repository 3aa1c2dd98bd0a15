package campaign

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"strings"

	"hop/internal/fault"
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
