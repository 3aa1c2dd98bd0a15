package transfer

import (
	"encoding/json"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"hop/internal/fault"
	"hop/internal/table"
)

// rowReader turns the rows of one file into records.
type rowReader struct {
	*layout
	created, expires dateColumn
	// ended says that the row marked as the last of hop's own export was seen.
	ended bool
}

func newRowReader(columns []string) (*rowReader, error) {
	l, err := recognise(columns)
	if err != nil {
		return nil, err
	}
	return &rowReader{layout: l, created: dateColumn{usual: l.dates}, expires: dateColumn{usual: l.dates}}, nil
}

// survey learns from a row what the others will need, and returns its code, or near enough to sort by.
func (r *rowReader) survey(row *table.Row) string {
	if row.Problem == "" {
		r.created.learn(r.cell(row.Cells, createdField))
		r.expires.learn(r.cell(row.Cells, expiresField))
		r.ended = r.ended || r.cell(row.Cells, lastRowField) == lastRowMark
	}
	code := r.cell(row.Cells, codeField)
	if code == "" && r.at[shortURLField] >= 0 {
		_, path, _ := splitShort(r.cell(row.Cells, shortURLField))
		code = strings.TrimPrefix(path, "/")
	}
	return code
}

// read appends a record for each short link in the row. Clicks are counted for
// the row, so the first takes them.
func (r *rowReader) read(records []Record, row *table.Row) ([]Record, error) {
	if row.Problem != "" {
		return records, fault.Invalid.Errorf("%s", row.Problem)
	}
	cell := func(f field) string { return r.cell(row.Cells, f) }
	rec, err := r.describe(cell)
	if err != nil {
		return records, err
	}
	addresses := strings.FieldsFunc(cell(customURLField), func(r rune) bool { return r == ',' || r == '|' || r == ';' || unicode.IsSpace(r) })
	short, code := cell(shortURLField), cell(codeField)
	if short == "" && strings.Contains(code, "://") {
		short, code = code, ""
	}
	if short != "" || len(addresses) == 0 {
		if err := r.name(&rec, short, code, cell(domainField)); err != nil {
			return records, err
		}
		records, rec.Clicks = append(records, rec), 0
	}
	for _, address := range addresses {
		if address == short {
			continue
		}
		if err := r.name(&rec, address, "", ""); err != nil {
			return records, err
		}
		records, rec.Clicks = append(records, rec), 0
	}
	return records, nil
}

// name fills in the code and domain. Where a row's code and short URL differ,
// the short URL wins: a spreadsheet turns the code 007 into 7, and the links
// of a shortener that was installed in a folder were sent with that folder.
func (r *rowReader) name(rec *Record, short, code, domain string) error {
	rec.Code, rec.Domain = strings.TrimPrefix(code, "/"), domain
	if r.slashed {
		rec.Code = strings.TrimSuffix(rec.Code, "/")
	}
	if absent(domain) || domain == "DEFAULT" {
		rec.Domain = ""
	}
	// hop writes most codes into their short URLs as they are, and has a column for the domain.
	if asWritten := r.format == hopFormat && code != "" && strings.HasSuffix(short, "/"+code); short != "" && !asWritten {
		host, path, err := splitShort(short)
		if err != nil {
			return err
		}
		if rec.Code = path[1:]; r.format != hopFormat {
			rec.Domain = host
		}
	}
	if rec.Code == "" && r.format.name != plain {
		return fault.Invalid.Errorf("the row has no short link or code")
	}
	return nil
}

// splitShort returns a short link's host, with its scheme if it has one, and its decoded path.
func splitShort(short string) (host, path string, err error) {
	start := 0
	if i := strings.Index(short, "://"); i >= 0 {
		start = i + len("://")
	}
	slash := strings.IndexByte(short[start:], '/')
	if slash < 1 || start+slash == len(short)-1 {
		return "", "", fault.Invalid.Errorf("the short link %.100q has no code after its domain", short)
	}
	if path, err = url.PathUnescape(short[start+slash:]); err != nil {
		return "", "", fault.Invalid.Errorf("the short link %.100q has a %% that is no escape", short)
	}
	return short[:start+slash], path, nil
}

// describe reads all that a row says besides its short links.
func (r *rowReader) describe(cell func(field) string) (rec Record, err error) {
	if options := cell(optionsField); options != "" {
		if rec.Details, err = parseDetails(options); err != nil {
			return rec, err
		}
	}
	rec.URL, rec.Kind, rec.Account = cell(destinationField), cell(kindField), cell(accountField)
	if title := cell(titleField); r.format == hopFormat || title != "NULL" && title != `\N` {
		rec.Title = title
	}
	if tags := cell(tagsField); tags != "" && rec.Tags == nil {
		rec.Tags = strings.FieldsFunc(tags, func(c rune) bool { return strings.ContainsRune(r.tagSeparators, c) })
	}
	if rec.CreatedAt, _, err = r.created.parse(cell(createdField)); err != nil {
		return rec, err
	}
	var wholeDay bool
	if rec.ExpiresAt, wholeDay, err = r.expires.parse(cell(expiresField)); err != nil {
		return rec, err
	} else if wholeDay {
		rec.ExpiresAt = rec.ExpiresAt.AddDate(0, 0, 1)
	}
	if rec.Clicks, err = parseCount(cell(clicksField)); err != nil {
		return rec, err
	}
	return rec, rec.readState(cell)
}

func parseDetails(text string) (d Details, err error) {
	if json.Unmarshal([]byte(text), &d) != nil {
		return d, fault.Invalid.Errorf("the options column does not hold the JSON that hop wrote")
	}
	return d, nil
}

// readState errs towards closed: any word but a plain no counts as yes.
func (r *Record) readState(cell func(field) string) error {
	r.Deleted = affirms(cell(deletedField))
	r.HasPassword = r.HasPassword || affirms(cell(passwordField))
	switch status := strings.ToLower(cell(statusField)); status {
	case "", "active", "enabled", "live", "archived", "hidden":
	case "deleted":
		r.Deleted = true
	case "expired":
		if r.ExpiresAt.IsZero() {
			r.ExpiresAt = time.Now()
		}
	case "blocked", "banned", "disabled", "inactive", "deactivated":
		r.closed = "it was " + status + " where it was imported from"
	default:
		return fault.Invalid.Errorf("the status %.40q is not one that hop knows: write active, blocked or deleted", cell(statusField))
	}
	if active := cell(activeField); affirms(cell(disabledField)) || !absent(active) && !affirms(active) {
		r.closed = "it was disabled where it was imported from"
	}
	if affirms(cell(blockedField)) {
		r.closed = "it was blocked where it was imported from"
	}
	if affirms(cell(bannedField)) {
		r.closed = "it was banned where it was imported from"
	}
	return nil
}

// The words for no, among them those that a spreadsheet writes for false in other languages.
var denials = []string{"false", "no", "n", "f", "0", "falsch", "faux", "falso"}

func affirms(cell string) bool {
	return !absent(cell) && !slices.ContainsFunc(denials, func(no string) bool { return strings.EqualFold(no, cell) })
}

// Digits in groups, as 1,234,567 or 12,34,567 or 1.234.
var groupedCount = regexp.MustCompile(`^\d{1,3}([,.' \x{a0}\x{202f}]\d{2,3})*[,.' \x{a0}\x{202f}]\d{3}$`)

// parseCount also takes a whole number as a spreadsheet may write it: 12.0 or 1.2E+01.
func parseCount(cell string) (int64, error) {
	if absent(cell) || cell == "-" || strings.EqualFold(cell, "n/a") {
		return 0, nil
	}
	text := cell
	if strings.ContainsFunc(cell, notDigit) && groupedCount.MatchString(cell) {
		text = strings.Join(strings.FieldsFunc(cell, notDigit), "")
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || n < 0 || n > maxClicks || n != math.Trunc(n) {
		return 0, fault.Invalid.Errorf("%.40q is not a number of clicks", cell)
	}
	return int64(n), nil
}

func notDigit(r rune) bool { return r < '0' || r > '9' }
