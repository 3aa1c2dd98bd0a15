package table

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"hop/internal/fault"
)

// sampleRows is how far down a file the header is looked for.
const sampleRows = 64

var errEmpty = fault.Invalid.Errorf("the file is empty")

// Key is the form in which column names are compared: "Customer ID" and
// "customer_id" have the same.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// Column returns the index of the named column. If there is none, or more than
// one, the error lists the columns that there are.
func (r *Reader) Column(name string) (int, error) {
	exact := func(s string) string { return s }
	for _, form := range []func(string) string{exact, Key} {
		want := form(strings.TrimSpace(name))
		same := func(column string) bool { return column != "" && form(column) == want }
		i := slices.IndexFunc(r.Columns, same)
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(r.Columns[i+1:], same) {
			return 0, fault.Invalid.Errorf("the file has more than one column %q: rename one (its columns are: %s)", name, r.names())
		}
		return i, nil
	}
	if len(r.Columns) == 1 && strings.ContainsAny(r.Columns[0], separators) {
		return 0, fault.Invalid.Errorf("the file has no column %q: its whole header is one value (%s). Split it in the spreadsheet with Text to Columns, and save it again", name, r.names())
	}
	return 0, fault.Invalid.Errorf("the file has no column %q (its columns are: %s)", name, r.names())
}

func (r *Reader) names() string {
	const most = 2000 // A file without a header can have anything in its first row.
	names := strings.Join(slices.DeleteFunc(slices.Clone(r.Columns), blank), ", ")
	if len(names) > most {
		return strings.ToValidUTF8(names[:most], "") + "…"
	}
	return names
}

// layout is one reading of the top of a file: with one separator, or of one sheet.
type layout struct {
	line     int // of the header; 0 if there are no rows
	columns  []string
	maxCells int // the most that a row may have, counting empty ones at its end
	matches  int // wanted names in the header
	regular  int // rows that are as wide as the header, if it has several columns
}

// survey finds the header among the first rows of src: the row with the most
// wanted names, and among equals the first that is shaped like a header. It
// returns what it has found even if a later row could not be read.
func survey(src source, want []string) (layout, error) {
	rows, err := sample(src)
	if len(rows) == 0 {
		return layout{}, err
	}
	wanted := map[string]bool{}
	for _, name := range want {
		wanted[Key(name)] = true
	}
	at, best := 0, 0
	for i, row := range rows {
		score := 2 * countWanted(row.Cells, wanted)
		if spans(row, rows[i+1:]) {
			score++
		}
		if score > best {
			at, best = i, score
		}
	}
	header, below := rows[at], rows[at+1:]
	l := layout{line: header.Line, matches: best / 2, maxCells: len(header.Cells)}
	width, narrowest := extent(header.Cells), maxColumns
	for _, row := range below {
		narrowest = min(narrowest, len(row.Cells))
		if len(row.Cells) == len(header.Cells) {
			width = max(width, extent(row.Cells)) // A column may lack a name.
		}
	}
	if len(below) > 1 {
		// Some programs end every row but the header with a separator.
		l.maxCells = max(l.maxCells, narrowest)
	}
	for _, row := range rows[at:] {
		if width > 1 && row.Problem == "" && len(row.Cells) >= width && extent(row.Cells) <= width {
			l.regular++
		}
	}
	for _, name := range header.Cells[:width] {
		l.columns = append(l.columns, strings.Clone(strings.TrimSpace(name)))
	}
	return l, err
}

// sample returns the first rows that are not empty.
func sample(src source) ([]Row, error) {
	var rows []Row
	for len(rows) < sampleRows {
		var row Row
		if err := src.next(&row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		if extent(row.Cells) > 0 {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func countWanted(cells []string, wanted map[string]bool) int {
	found := map[string]bool{}
	for _, cell := range cells {
		if key := Key(cell); key != "" && wanted[key] {
			found[key] = true
		}
	}
	return len(found)
}

// spans reports whether row is mostly filled and reaches as far as a typical
// row below it, which a title, a note or a row of group names does not.
func spans(row Row, below []Row) bool {
	if len(below) == 0 {
		return false
	}
	extents := make([]int, len(below))
	for i, r := range below {
		extents[i] = extent(r.Cells)
	}
	slices.Sort(extents)
	typical := extents[(len(extents)-1)/2]
	filled := len(slices.DeleteFunc(slices.Clone(row.Cells), blank))
	numbered := filled == typical-1 && blank(row.Cells[0]) // Row numbers come without a name.
	return extent(row.Cells) >= typical && (3*filled >= 2*typical || numbered)
}

// extent is the number of cells up to the last that is not blank.
func extent(cells []string) int {
	n := len(cells)
	for n > 0 && blank(cells[n-1]) {
		n--
	}
	return n
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }
