package campaign

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/nyaruka/phonenumbers"

	"hop/internal/fault"
)

// The library takes 25 µs for a number. Numbers that differ only in their last digits
// are in one block, and read alike, so it is asked about the first of each block.
const (
	blockDigits = 5
	blockSize   = 100_000
	maxBlocks   = 1 << 18 // that are remembered at once
)

// maxNationalDigits is how long most countries' numbers are without their code. A number that is
// no longer could be either: 6591234567 is a number in India, and with its code one in Singapore.
const maxNationalDigits = 10

// phoneCheck checks a column of phone numbers, and finds a number that two people have.
type phoneCheck struct {
	name   string
	column int
	region string // of numbers without a country code, or ""
	hasher PersonHasher

	blocks map[string]phoneNumber // by the digits that their numbers start with
	digits []byte
	number phoneNumber // that of the row just checked
	key    PhoneKey    // likewise
	// withoutCountry counts the numbers that were refused for lack of one, and example is the first.
	withoutCountry int64
	example        string

	numbers  keySet // of every number so far
	owners   keySet // of each number together with a person who has it
	optedOut keySet // of the numbers of those in the file who have opted out
	shared   rowCount
	unknown  rowCount
}

type phoneNumber struct {
	country  int32
	national uint64
	// inUse says that the library knows its range. That is no condition, since new ranges open all the time.
	inUse bool
}

func (p *plan) bindPhone() error {
	if p.Phone == "" {
		if p.PhoneRegion != "" {
			return fault.InvalidIn("phone", "%s needs the column of numbers too: name it with %s",
				fault.Option("phoneRegion"), fault.Option("phone"))
		}
		return nil
	}
	if p.PhoneRegion != "" && !phonenumbers.GetSupportedRegions()[p.PhoneRegion] {
		return fault.InvalidIn("phoneRegion", "%.20q is no country: write its two letters, such as IN or DE", p.PhoneRegion)
	}
	column, err := p.useColumn(p.Phone)
	if err != nil {
		return fault.In("phone", err)
	}
	p.phones = &phoneCheck{
		name: p.columns[column], column: column, region: p.PhoneRegion, hasher: p.hasher,
		blocks: map[string]phoneNumber{},
	}
	return nil
}

// check returns what is wrong with a row's number, or "".
func (pc *phoneCheck) check(cells []string) (problem string) {
	text := strings.TrimSpace(cells[pc.column])
	if text == "" {
		return pc.name + " is empty"
	}
	isDigits := pc.readDigits(text)
	isNumber := isDigits && pc.parse()
	if isDigits && pc.lacksCountry(isNumber) {
		if pc.withoutCountry == 0 {
			pc.example = string(pc.digits[:min(len(pc.digits), 30)])
		}
		pc.withoutCountry++
		return fmt.Sprintf("%s is %.30q, which does not show its country: start it with + and the country code",
			pc.name, text)
	}
	if !isNumber {
		return fmt.Sprintf("%s is %.30q, which cannot be a phone number", pc.name, text)
	}
	pc.key = pc.hasher.phoneKey(pc.number)
	return ""
}

// lacksCountry reports whether the country of the number just read is unknown. Spreadsheets and
// gateways drop the +, so the first digits are taken for a country code where that leaves little doubt.
func (pc *phoneCheck) lacksCountry(isNumber bool) bool {
	if pc.region != "" || pc.digits[0] == '+' || bytes.HasPrefix(pc.digits, []byte("00")) {
		return false
	}
	return !isNumber || !pc.number.inUse || len(pc.digits) <= maxNationalDigits
}

// readDigits sets pc.digits to a number without its punctuation. It reports false if the text has anything else.
func (pc *phoneCheck) readDigits(text string) bool {
	pc.digits = pc.digits[:0]
	for _, r := range text {
		switch {
		case r >= '0' && r <= '9', r == '+' && len(pc.digits) == 0:
			pc.digits = append(pc.digits, byte(r))
		case !strings.ContainsRune(" -().'/", r) && !unicode.In(r, unicode.Zs, unicode.Pd, unicode.Cf):
			return false
		}
	}
	return len(pc.digits) > blockDigits
}

// parse sets pc.number from pc.digits, and reports whether they can be a number.
func (pc *phoneCheck) parse() bool {
	start := pc.digits[:len(pc.digits)-blockDigits]
	end, _ := strconv.ParseUint(asString(pc.digits[len(start):]), 10, 64) // They are digits.
	if block, ok := pc.blocks[string(start)]; ok {
		pc.number = block
		pc.number.national += end
		return true
	}
	text := string(pc.digits)
	hasOwnCountry := pc.region == "" && text[0] != '+'
	if hasOwnCountry {
		text = "+" + strings.TrimPrefix(text, "00")
	}
	parsed, err := phonenumbers.Parse(text, pc.region)
	if err != nil || phonenumbers.IsPossibleNumberWithReason(parsed) != phonenumbers.IS_POSSIBLE {
		return false
	}
	pc.number = phoneNumber{
		country:  parsed.GetCountryCode(),
		national: parsed.GetNationalNumber(),
		inUse:    phonenumbers.IsValidNumber(parsed),
	}
	if len(pc.blocks) == maxBlocks {
		clear(pc.blocks)
	}
	if pc.number.national%blockSize == end {
		block := pc.number
		block.national -= end
		pc.blocks[string(start)] = block
	}
	return true
}

// claim gives the number just checked to a person, and reports whether someone else has it already.
func (pc *phoneCheck) claim(person PersonKey, line int) (isTaken bool) {
	if !pc.number.inUse {
		pc.unknown.add(line)
	}
	key := uint64(pc.key)
	if pc.numbers.add(key) {
		if person != NoPerson {
			pc.owners.add(key ^ uint64(person))
		}
		return false
	}
	if pc.owners.has(key ^ uint64(person)) {
		return false
	}
	pc.shared.add(line)
	return true
}

// claimNumber claims the number of the row just checked, and reports whether the row must be left out for it.
func (p *plan) claimNumber(line int) bool {
	if p.phones == nil {
		return false
	}
	isTaken := p.phones.claim(p.row.person, line)
	return isTaken && !p.AllowRepeats || p.phones.optedOut.has(uint64(p.phones.key))
}

// recall notes that a person has a number before any row is judged.
func (pc *phoneCheck) recall(phone PhoneKey, person PersonKey) {
	pc.numbers.add(uint64(phone))
	pc.owners.add(uint64(phone) ^ uint64(person))
}

// withNumbersReserved returns a file's rows from their start, once those who opted out have their
// numbers. Otherwise a row above theirs would send to their phone under another reference.
func (p *plan) withNumbersReserved(ctx context.Context, file *File, unread *customerRows) (*customerRows, error) {
	if p.phones == nil || p.ref < 0 || p.saved != nil || p.history.optedOut.count == 0 {
		return unread, nil
	}
	if err := p.reserveOptedOutNumbers(ctx, unread); err != nil {
		return nil, err
	}
	// The passes take turns, since an upload has room in memory for one open workbook.
	reader, err := file.open(p.readAs(), p.want)
	if err != nil {
		return nil, err
	}
	return newCustomerRows(reader), nil
}

func (p *plan) reserveOptedOutNumbers(ctx context.Context, rows *customerRows) error {
	ahead := *p.phones // A copy, so that the summary counts no bad number twice.
	for n := 0; ; n++ {
		if n%rowsPerCancelCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		row, _ := rows.next()
		if row == nil {
			return fileError(rows.err)
		}
		person := p.personOf(row.Cells)
		if p.history.optedOut.has(uint64(person)) && ahead.check(row.Cells) == "" {
			p.phones.recall(ahead.key, person)
			p.phones.optedOut.add(uint64(ahead.key))
		}
	}
}

func (pc *phoneCheck) noteIn(summary *Summary, allowRepeats bool) {
	if pc.withoutCountry > 0 {
		rows := humanize.Comma(pc.withoutCountry)
		summary.note("%.64s has no country code in %s of the rows, which are bad until their country is named", pc.name, rows)
		summary.needsRegion = fault.InvalidIn("phoneRegion", "%.64s has no country code in %s of the rows, as in %q: "+
			"name their country with %s, such as IN, or start them with + and the code",
			pc.name, rows, pc.example, fault.Option("phoneRegion"))
	}
	if pc.shared.rows > 0 {
		effect := "they are left out as repeats"
		if allowRepeats {
			effect = "that phone gets a message for each, unless one of them has opted out"
		}
		summary.note("%.64s has the same number as someone else's row in %s: %s", pc.name, pc.shared, effect)
	}
	if pc.unknown.rows > 0 {
		summary.note("%.64s is in no range of numbers that is known to be in use in %s", pc.name, pc.unknown)
	}
}
