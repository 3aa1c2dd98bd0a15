package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"hop/internal/fault"
)

// sharedStrings is a workbook's table of texts, which cells refer to by number.
type sharedStrings struct {
	all  string
	ends []uint32
}

// read takes the size of the XML, which the texts cannot exceed.
func (s *sharedStrings) read(t *tags, size int) error {
	var all strings.Builder
	all.Grow(size)
	var text []byte
	for {
		err := t.next()
		switch {
		case err != nil:
			return err
		case string(t.name) == "sst" && t.shuts:
			s.all = all.String()
			return t.finish()
		case string(t.name) == "si":
			if text, err = t.richText(text[:0]); err != nil {
				return err
			}
			all.Write(text)
			s.ends = append(s.ends, uint32(all.Len()))
		}
	}
}

func (s *sharedStrings) at(number []byte) (string, error) {
	i, err := strconv.Atoi(string(bytes.TrimSpace(number)))
	if err != nil || i < 0 || i >= len(s.ends) {
		return "", damaged(errors.New("a cell refers to a text that is not there"))
	}
	if i == 0 {
		return s.all[:s.ends[0]], nil
	}
	return s.all[s.ends[i-1]:s.ends[i]], nil
}

// sheet is the source of one worksheet's rows.
type sheet struct {
	book  *workbook
	tags  *tags
	line  int
	kind  []byte // the current cell's type
	value []byte
}

func (b *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	part, err := open(b.part(entry.part))
	if err != nil {
		return nil, err
	}
	return &sheet{book: b, tags: newTags(part)}, nil
}

func (s *sheet) next(row *Row) error {
	row.Cells, row.Problem = row.Cells[:0], ""
	t := s.tags
	for column, size := 0, 0; ; {
		if err := t.next(); err != nil {
			return err
		}
		switch string(t.name) {
		case "c":
			text, err := s.cell(row, &column)
			if err != nil {
				return err
			}
			if size += len(text); size > maxRowBytes || column >= maxColumns {
				return fault.Invalid.Errorf("line %d: the row is past the limit of %d MiB or %d columns", s.line, maxRowBytes>>20, maxColumns)
			}
			if text != "" {
				for len(row.Cells) <= column {
					row.Cells = append(row.Cells, "")
				}
				row.Cells[column] = text
			}
			column++
		case "row":
			if t.opens {
				s.line++
				for name, value := t.attr(); name != nil; name, value = t.attr() {
					if string(name) == "r" {
						number, _ := strconv.Atoi(string(value)) // Without one, rows are counted.
						s.line = max(s.line, number)
						break
					}
				}
			}
			if t.shuts {
				row.Line = s.line
				return nil
			}
		case "sheetData", "worksheet":
			if t.shuts {
				if err := t.finish(); err != nil {
					return err
				}
				return io.EOF
			}
		}
	}
}

// cell reads the current <c> element, and moves column to it if it says where it is.
func (s *sheet) cell(row *Row, column *int) (text string, err error) {
	t, style := s.tags, 0
	s.kind, s.value = s.kind[:0], s.value[:0]
	for name, value := t.attr(); name != nil; name, value = t.attr() {
		switch string(name) {
		case "r":
			*column = columnIndex(value)
		case "s":
			style, _ = strconv.Atoi(string(value)) // An unknown style is the general one.
		case "t":
			s.kind = append(s.kind, value...)
		}
	}
	var formula, saved bool
	for done := t.shuts; !done; {
		if err := t.next(); err != nil {
			return "", err
		}
		switch string(t.name) {
		case "v":
			if saved = true; !t.opens {
				s.value = appendUnescaped(s.value[:0], t.text)
			}
		case "is":
			if s.value, err = t.richText(s.value[:0]); err != nil {
				return "", err
			}
		case "f":
			formula = true
		case "c":
			done = true
		}
	}
	var problem string
	switch kind := string(s.kind); {
	case len(s.value) == 0:
		if formula && (!saved || kind != "str") {
			problem = "is a formula without a saved result: open the file in a spreadsheet and save it"
		}
	case kind == "s":
		if text, err = s.book.strings.at(s.value); err != nil {
			return "", err
		}
	case kind == "b":
		text = strings.ToUpper(strconv.FormatBool(s.value[0] == '1' || s.value[0] == 't'))
	case kind == "" || kind == "n":
		text, problem = s.book.formats.show(string(s.value), style)
	default:
		text = string(s.value)
	}
	if problem != "" {
		row.Problem = fmt.Sprintf("cell %s%d %s", columnName(*column), s.line, problem)
	}
	return strings.Trim(text, " "), checkText(text, s.line)
}

// columnIndex is the column of a reference such as "AB12", counted from 0.
func columnIndex(ref []byte) int {
	n := 0
	for _, c := range ref {
		if c < 'A' || c > 'Z' || n > maxColumns {
			break
		}
		n = n*26 + int(c-'A') + 1
	}
	return max(n-1, 0)
}

func columnName(index int) string {
	if index < 26 {
		return string(rune('A' + index))
	}
	return columnName(index/26-1) + columnName(index%26)
}
