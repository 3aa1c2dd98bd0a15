package campaign

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/policy/destination"
	"hop/internal/table"
)

// refusedBefore is the problem of a row that looks fine now, but got no link when its file was first sent.
const refusedBefore = "the row was refused when the campaign was made"

// maxRef bounds a reference, in bytes.
const maxRef = 255

// What a spreadsheet leaves in place of a value: an error, or a long number
// cut down to an exponent.
var (
	sheetError = regexp.MustCompile(`^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|####+)$`)
	exponent   = regexp.MustCompile(`^\d([.,]\d+)?E\+[1-9]\d$`)
)

// shortened reports whether a cell is like 9.19876E+11. The cheap test spares most cells the regular expression.
func shortened(cell string) bool {
	return len(cell) > 4 && cell[len(cell)-3] == '+' && exponent.MatchString(cell)
}

// rowState is what checking a row leaves for the steps after it. Its buffers
// are reused, so that a row costs no allocation.
type rowState struct {
	values [][]byte // one for each of plan.fields
	ref    []byte
	person PersonKey
	// variant is set for those who are held out too, so that their rows are checked like the others.
	variant  uint8
	heldOut  bool
	segments []uint16 // see placeSegments
	url      string   // if the row brings its own
	text     []byte   // the message, with sample links
	kept     link.Row
	buf      []byte
}

func (state *rowState) value(i int) []byte { return state.values[i] }

// asString lends out a buffer as text, which must not be kept past the buffer's next use.
func asString(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // A copy for each row would be a tenth of the work.
}

// judge decides what becomes of row n, counted from 0, and leaves its values in p.row.
// Each row must be judged once, in order. Only a bad one has a problem.
func (p *plan) judge(n int, row *table.Row) (result outcome, problem string) {
	p.read(n, row.Cells)
	if p.saved != nil {
		result, problem = p.judgeAsSaved(n, row)
	} else {
		result, problem = p.judgeAfresh(row)
	}
	if result.isRecipient() {
		p.recipients++
	}
	return result, problem
}

func (p *plan) judgeAfresh(row *table.Row) (outcome, string) {
	if problem := p.check(row); problem != "" {
		return p.outcomeOfBadRow(), problem
	}
	hasOthersNumber := p.claimNumber(row.Line)
	switch {
	case p.hasOptedOut():
		return optedOut, ""
	case hasOthersNumber, p.isRepeat():
		return repeated, ""
	case p.row.heldOut:
		return heldOut, ""
	}
	p.countSecondMessage(row.Line)
	return sent, ""
}

// judgeAsSaved judges a row of a file that was sent before. It is a recipient
// exactly if it became one then, whatever it looks like now.
func (p *plan) judgeAsSaved(n int, row *table.Row) (outcome, string) {
	switch before := p.saved.outcomeOf(n); {
	case before == invalid:
		return p.outcomeOfBadRow(), cmp.Or(p.check(row), refusedBefore)
	case before != sent:
		return before, ""
	case p.row.heldOut:
		return heldOut, ""
	case p.history.deleted.has(p.recipients):
		return deletedSince, ""
	case p.hasOptedOut():
		return optedOutSince, ""
	}
	_ = p.checkDestinations(row.Cells) // A preview shows the destination that this finds.
	return sent, ""
}

// outcomeOfBadRow keeps someone who has opted out from being listed in the send file among its bad rows.
func (p *plan) outcomeOfBadRow() outcome {
	if p.SkipInvalid && p.hasOptedOut() {
		return optedOut
	}
	return invalid
}

func (p *plan) hasOptedOut() bool { return p.ref >= 0 && p.history.optedOut.has(uint64(p.row.person)) }

// read takes the values of row n into p.row, whether they are sound or not.
func (p *plan) read(n int, cells []string) {
	state := &p.row
	if state.values == nil {
		state.values = make([][]byte, len(p.fields))
	}
	for i := range p.fields {
		state.values[i] = append(state.values[i][:0], p.fields[i].value(cells)...)
	}
	if p.ref >= 0 {
		state.ref = append(state.ref[:0], strings.TrimSpace(cells[p.ref])...)
		state.person = p.hasher.Key(state.ref)
	}
	state.variant, state.heldOut = p.grouper.place(state.person, n)
	if p.messages != nil {
		state.text = p.messages[state.variant].append(state.text[:0], cells, p.sampleLinks...)
	}
}

// check returns what is wrong with the row just read, or "".
func (p *plan) check(row *table.Row) (problem string) {
	if row.Problem != "" {
		return row.Problem
	}
	if problem := p.checkSpreadsheetDamage(row.Cells); problem != "" {
		return problem
	}
	if problem := p.checkDestinations(row.Cells); problem != "" {
		return problem
	}
	return p.checkValues(row.Cells)
}

// checkValues is the part of check that is about the reference, the segments, the message and the number.
func (p *plan) checkValues(cells []string) (problem string) {
	state := &p.row
	if p.ref >= 0 && len(state.ref) == 0 {
		return p.columns[p.ref] + " is empty"
	}
	if len(state.ref) > maxRef {
		return fmt.Sprintf("%s is longer than %d bytes, the limit for a reference", p.columns[p.ref], maxRef)
	}
	for _, i := range p.segmentFields {
		if len(state.values[i]) > maxSegmentValue {
			return fmt.Sprintf("%s is longer than %d bytes, the limit for a segment",
				p.columns[p.fields[i].column], maxSegmentValue)
		}
	}
	if table.IsFormula(asString(state.text)) {
		return fmt.Sprintf("the message would start with %.12q, which a spreadsheet would run as a formula", state.text)
	}
	if p.phones != nil {
		return p.phones.check(cells)
	}
	return ""
}

// checkSpreadsheetDamage looks for values that a spreadsheet has spoiled, in the columns that are used.
func (p *plan) checkSpreadsheetDamage(cells []string) (problem string) {
	for _, column := range p.used {
		cell := strings.TrimSpace(cells[column])
		switch {
		case cell == "":
		case cell[0] == '#' && sheetError.MatchString(cell):
			return fmt.Sprintf("%s is the spreadsheet error %s", p.columns[column], cell)
		case shortened(cell):
			return fmt.Sprintf("%s is %s, a number that a spreadsheet has shortened: "+
				"format the column as text and export it again", p.columns[column], cell)
		}
	}
	return ""
}

func (p *plan) checkDestinations(cells []string) (problem string) {
	state := &p.row
	var err error
	if p.template == nil {
		url := p.UTM.Apply(cells[p.ownURL])
		if p.utmURL != "" {
			url = destination.InheritUTM(url, p.utmURL)
		}
		state.url, err = p.policy.checkURL(url)
	}
	size := 0
	for _, i := range p.urlFields {
		size += len(state.values[i])
	}
	if size == 0 && len(p.urlFields) > 0 {
		return p.columns[p.fields[p.urlFields[0]].column] + " is empty"
	}
	if err == nil {
		err = p.policy.checkValues(state.value)
	}
	if err != nil {
		return fault.From(err).Plain()
	}
	return ""
}

// destination returns the destination of the row just checked. It is good until the next row.
func (p *plan) destination() string {
	if p.template == nil {
		return p.row.url
	}
	p.row.buf = p.template.Append(p.row.buf[:0], p.row.value)
	return asString(p.row.buf)
}

// pack returns what is kept of the row just judged: its reference, its segments, the key of
// its phone number and, unless it is held out, the values that its links need. It is good until the next row.
func (p *plan) pack() *link.Row {
	state := &p.row
	kept := &state.kept
	*kept = link.Row{Values: kept.Values[:0], HasOwnURL: p.ownURLs, HeldOut: state.heldOut}
	if p.phones != nil && p.ref >= 0 {
		kept.PhoneKey = uint64(p.phones.key)
	}
	if !p.ownURLs {
		p.packValues(kept)
		if p.ref >= 0 && p.campaign.RefAt == p.keptFields {
			kept.Values = kept.Values.Append(state.ref)
		}
		return kept
	}
	if !state.heldOut {
		kept.OwnURL = p.destination()
	}
	hasValues := len(p.campaign.Columns) > 0
	if p.ref >= 0 || hasValues {
		kept.Values = kept.Values.Append(state.ref)
	}
	if hasValues {
		p.packValues(kept)
	}
	return kept
}

func (p *plan) packValues(kept *link.Row) {
	for i, value := range p.row.values[:p.keptFields] {
		if kept.HeldOut && p.fields[i].column != p.ref && !slices.Contains(p.segmentFields, i) {
			value = nil
		}
		kept.Values = kept.Values.Append(value)
	}
}
