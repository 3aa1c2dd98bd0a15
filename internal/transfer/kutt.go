package transfer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"hop/internal/fault"
	"hop/internal/table"
)

// kuttColumns are the keys of a link in the replies of Kutt's API.
var kuttColumns = []string{"address", "target", "link", "domain", "description", "visit_count", "expire_in", "password", "banned", "created_at"}

// kuttReader reads replies of Kutt's API as rows: one page, several one after
// another or in an array, or the links alone.
type kuttReader struct {
	decoder *json.Decoder
	yield   func(*table.Row) error
	// total is how many links Kutt said it has. It sends them a page at a time.
	total int64

	// The decoder gives only offsets, so a second reader counts lines behind it.
	behind *bufio.Reader
	offset int64
	line   int
}

// Pages in an array hold links in an array.
const kuttDepth = 4

func readKutt(file *io.SectionReader, yield func(*table.Row) error) (total int64, err error) {
	r := kuttReader{decoder: json.NewDecoder(text(file)), yield: yield, behind: bufio.NewReader(text(file)), line: 1}
	r.decoder.UseNumber()
	for err == nil && r.decoder.More() {
		err = r.container(kuttDepth)
	}
	if err == nil {
		if _, err = r.decoder.Token(); errors.Is(err, io.EOF) {
			return r.total, nil
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, fault.Invalid.Errorf("the file is cut off: its JSON stops before its end")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return 0, fault.Invalid.Errorf("the file is not valid JSON after line %d: %v", r.here(), err)
	}
	return 0, err
}

func errNotKutt(line int) error {
	return fault.Invalid.Errorf("line %d: the file is JSON, but neither hop's export nor Kutt's list of links, which have an address and a target", line)
}

// container reads an array, a page or a link.
func (r *kuttReader) container(depth int) error {
	token, err := r.decoder.Token()
	switch {
	case err != nil:
		return err
	case depth > 0 && token == json.Delim('{'):
		return r.object(depth)
	case depth > 0 && token == json.Delim('['):
		for err == nil && r.decoder.More() {
			err = r.container(depth - 1)
		}
	default:
		return errNotKutt(r.here())
	}
	if err == nil {
		_, err = r.decoder.Token()
	}
	return err
}

func (r *kuttReader) object(depth int) error {
	row := table.Row{Line: r.here(), Cells: make([]string, len(kuttColumns))}
	page, known := false, false
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if err != nil {
			return err
		}
		if key == "data" {
			if page, err = true, r.container(depth-1); err != nil {
				return err
			}
			continue
		}
		var value any
		if err := r.decoder.Decode(&value); err != nil {
			return err
		}
		if n, ok := value.(json.Number); ok && key == "total" {
			r.total, _ = n.Int64()
		}
		known = known || key == "address" || key == "target"
		for i, column := range kuttColumns {
			if key == column && value != nil {
				row.Cells[i] = strings.TrimSpace(fmt.Sprint(value))
			}
		}
	}
	switch _, err := r.decoder.Token(); {
	case page || err != nil:
		return err
	case !known:
		return errNotKutt(row.Line)
	}
	return r.yield(&row)
}

// here is the line that the decoder has reached.
func (r *kuttReader) here() int {
	for end := r.decoder.InputOffset(); r.offset < end; r.offset++ {
		if b, _ := r.behind.ReadByte(); b == '\n' {
			r.line++
		}
	}
	return r.line
}
