package transfer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"hop/internal/fault"
	"hop/internal/table"
)

// source is a file of links. It has been read through once, so that one which
// cannot be read to its end is refused before anything is imported.
type source struct {
	format string
	rows   int64
	notes  []string
	home   string // the domain of links that name none, if not the default one
	// each gives yield the links of each row, or why the row has none. It may not keep them.
	each func(yield rowFunc) error
}

type rowFunc func(line int, records []Record, problem error) error

var (
	ownStart  = regexp.MustCompile(`^\s*\{\s*"hop"`)
	jsonStart = regexp.MustCompile(`^\s*(\{\s*("|\}|$)|\[\s*(\{|\]|$))`)
)

// opening returns the first characters of a file, which tell its kind.
func opening(file *io.SectionReader) []byte {
	start, _ := io.ReadAll(io.LimitReader(text(file), 512)) // Whatever reads the file next meets the same error.
	return start
}

// openForeign recognises any file but hop's JSON Lines.
func openForeign(file *io.SectionReader) (*source, error) {
	var reader *rowReader
	var src source
	rows := func(yield func(*table.Row) error) error {
		t, err := table.NewReader(rewound(file), table.Options{Want: likelyColumns})
		if err != nil {
			return err
		}
		defer t.Close()
		if reader == nil {
			if reader, err = newRowReader(t.Columns); err != nil {
				return err
			}
			if len(t.OtherSheets) > 0 {
				src.notes = append(src.notes, fmt.Sprintf("Only the sheet %q was read, not %q.", t.Sheet, t.OtherSheets))
			}
		}
		for t.Next() {
			if err := yield(t.Row()); err != nil {
				return err
			}
		}
		return t.Err()
	}
	var listed int64
	if jsonStart.Match(opening(file)) {
		reader, _ = newRowReader(kuttColumns) // They are Kutt's.
		rows = func(yield func(*table.Row) error) (err error) {
			listed, err = readKutt(file, yield)
			return err
		}
	}

	if err := rows(func(row *table.Row) error {
		src.rows++
		reader.survey(row)
		return nil
	}); err != nil {
		return nil, err
	}
	if reader.at[lastRowField] >= 0 && !reader.ended && src.rows > 0 {
		return nil, errCutOff("no row is marked in last_row (delete that column if you left rows out on purpose)")
	}
	if listed > src.rows {
		src.notes = append(src.notes, fmt.Sprintf("Kutt counted %d links and the file has %d: its API sends a page at a time, so import the other pages too.", listed, src.rows))
	}
	src.format = reader.format.name
	src.each = func(yield rowFunc) error {
		var records []Record
		return rows(func(row *table.Row) (problem error) {
			records, problem = reader.read(records[:0], row)
			return yield(row.Line, records, problem)
		})
	}
	return &src, nil
}

// links reads an export of links. Its other lines describe, and are not imported.
func (e *export) links() *source {
	return &source{format: hopFormat.name, rows: e.lines, each: func(yield rowFunc) error {
		records := make([]Record, 1)
		return e.each(func(number int, line []byte) error {
			records[0] = Record{}
			parsed := struct{ Link *Record }{&records[0]}
			if err := json.Unmarshal(line, &parsed); err != nil {
				return yield(number, nil, fault.Invalid.Errorf("the line is damaged: %v", err))
			}
			switch {
			case records[0].Code != "":
				return yield(number, records, nil)
			case bytes.HasPrefix(line, []byte(`{"link"`)):
				return yield(number, nil, fault.Invalid.Errorf("the link has no code"))
			}
			return yield(number, nil, nil)
		})
	}}
}
