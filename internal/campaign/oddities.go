package campaign

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"hop/internal/policy/destination"
	"hop/internal/table"
)

// oddities is what looks wrong in rows that get a link all the same.
type oddities struct {
	columns   []string
	empty     []rowCount // by column
	shortened []rowCount // by column
	// lastLine and lastLabel are the line and first cell of the last row, which may hold totals.
	lastLine  int
	lastLabel string
}

// rowCount counts some rows, and keeps the line of the first.
type rowCount struct{ rows, firstLine int }

func (c rowCount) String() string {
	return fmt.Sprintf("%s of the rows, first on line %d", humanize.Comma(int64(c.rows)), c.firstLine)
}

func (c *rowCount) add(line int) {
	if c.rows == 0 {
		c.firstLine = line
	}
	c.rows++
}

func newOddities(columns []string) *oddities {
	return &oddities{
		columns:   columns,
		empty:     make([]rowCount, len(columns)),
		shortened: make([]rowCount, len(columns)),
	}
}

func (o *oddities) observe(row *table.Row, watched []int) {
	o.lastLine = row.Line
	o.lastLabel = row.Cells[0]
	for _, column := range watched {
		if strings.TrimSpace(row.Cells[column]) == "" {
			o.empty[column].add(row.Line)
		}
	}
	// Unused columns count too: the link does not need the phone number, but the gateway does.
	for column, cell := range row.Cells {
		if shortened(cell) {
			o.shortened[column].add(row.Line)
		}
	}
}

func (o *oddities) noteIn(summary *Summary) {
	for i, name := range o.columns {
		if count := o.empty[i]; count.rows > 0 {
			summary.note("%.64s is empty in %s", name, count)
		}
		if count := o.shortened[i]; count.rows > 0 {
			summary.note("%.64s is a number that a spreadsheet has shortened, like 9.19876E+11, "+
				"in %s", name, count)
		}
	}
	if totalLabel.MatchString(o.lastLabel) {
		summary.note("line %d looks like a row of totals, and gets a link like any other", o.lastLine)
	}
}

// columnsWithoutDefault returns the columns in which an empty value leaves a gap in a link or a message.
func (p *plan) columnsWithoutDefault() (columns []int) {
	fields := slices.Clone(p.fields)
	for _, m := range p.messages {
		for _, slot := range m.slots {
			if slot.name != "" {
				fields = append(fields, slot.field)
			}
		}
	}
	for _, f := range fields {
		if f.column != noColumn && f.fallback == "" && !slices.Contains(columns, f.column) {
			columns = append(columns, f.column)
		}
	}
	return columns
}

// noteIn tells the sender where the settings may not do what was meant.
func (p *plan) noteIn(summary *Summary) {
	if p.ref < 0 && p.campaign.RefColumn != "" {
		summary.note("these links have no %.64s, so reports cannot say whose they are", p.campaign.RefColumn)
	}
	if p.ref < 0 && p.history.optedOut.count > 0 {
		summary.note("the rows have no reference, so people who have opted out could not be left out")
	}
	if p.isNew && p.recipients == 0 && summary.LeftOut() > 0 {
		summary.note("every row is left out, so there is no campaign to make")
	}
	if second := p.history.second; second.rows > 0 {
		summary.note("%.64s is that of an earlier row with another destination in %s: those people get a message for each",
			p.columns[p.ref], second)
	}
	if p.phones != nil {
		p.phones.noteIn(summary, p.AllowRepeats)
	}
	for i, m := range p.messages {
		name := "the message"
		if len(p.Variants) > 0 {
			name = "variant " + p.Variants[i].Name
		}
		if !m.hasLink(p.optOutLink()) {
			summary.note("%s has no {%s}, so it carries no link", name, shortURLColumn)
		} else if number := m.linkThatRunsOn(); number >= 0 {
			summary.note("text follows {%s} without a space, "+
				"so a phone may take it for part of the link and find no page", p.linkNames[number])
		}
	}
	base, err := url.Parse(p.linkBase)
	summary.Local = err == nil && destination.IsPrivateHost(base.Hostname())
	if summary.Local && p.messages != nil {
		summary.note("the links are on %s, which customers' phones cannot reach: "+
			"give hop a public domain before you send anything", base.Hostname())
	}
}
