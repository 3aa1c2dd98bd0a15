package table

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hop/internal/fault"
)

const (
	chunkSize  = 256 << 10
	separators = ",;\t|" // in order of preference
)

// sepLine is the first line by which a file tells Excel its separator.
var sepLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[,;\t ]*(?:\r\n|\r|\n)`)

// markup starts what many systems' "Export to Excel" saves as .xls, and a download that met a sign-in page.
var markup = regexp.MustCompile(`^\s*<(?i:!doctype|\?xml|html|head|meta|style|table)[\s>]`)

// errMore means that a row runs past the text read so far.
var errMore = errors.New("row is incomplete")

// scanner splits separated text into rows. It stands in for encoding/csv, which
// rewrites line ends inside quotes, takes none that are a lone CR, puts no
// bound on a row, and allocates for each.
type scanner struct {
	in     io.Reader
	buf    []byte
	text   string // what is read but not yet scanned; cells are slices of it
	eof    bool
	sep    byte
	line   int // lines consumed
	nextLF int // there is no LF in text before this offset
}

// Text reads a file from its start as UTF-8. Excel and a shell on Windows may
// save UTF-16 instead, with a byte-order mark.
func Text(file *io.SectionReader) io.Reader {
	in := bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), chunkSize)
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

func (r *Reader) openText(in io.Reader, want []string) error {
	s := &scanner{in: in}
	if err := s.fill(); err != nil {
		return err
	}
	if markup.MatchString(s.text) {
		return fault.Invalid.Errorf("the file is a web page or XML, whatever its name: open it in a spreadsheet and save it as .xlsx or CSV")
	}
	candidates := separators
	if m := sepLine.FindStringSubmatch(s.text); m != nil {
		candidates, s.text, s.line = m[1], s.text[len(m[0]):], 1
	}
	var best layout
	var cause error
	for _, sep := range []byte(candidates) {
		l, err := survey(&scanner{text: s.text, eof: s.eof, sep: sep, line: s.line}, want)
		if cause == nil {
			cause = err
		}
		if l.line > 0 && (best.line == 0 || l.matches > best.matches || l.matches == best.matches && l.regular > best.regular) {
			best, s.sep = l, sep
		}
		if l.line == 0 && sep == candidates[0] {
			break
		}
	}
	switch {
	case best.line > 0:
		return r.start(s, best)
	case cause != nil:
		return cause
	case !s.eof:
		return fault.Invalid.Errorf("the file has no header in its first %d KiB", chunkSize>>10)
	}
	return errEmpty
}

func (s *scanner) fill() error {
	if s.in == nil {
		return io.EOF // A survey sees only the first chunk.
	}
	n := len(s.text)
	s.buf = slices.Grow(append(s.buf[:0], s.text...), chunkSize)[:n+chunkSize]
	m, err := io.ReadFull(s.in, s.buf[n:])
	if s.eof = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !s.eof {
		return err
	}
	s.text, s.nextLF = string(s.buf[:n+m]), 0
	if s.eof {
		s.text = strings.TrimSuffix(s.text, "\x1a") // Windows' copy ends the files that it joins with Ctrl-Z.
	}
	return nil
}

func (s *scanner) next(row *Row) error {
	for {
		if s.text == "" && s.eof {
			return io.EOF
		}
		err := s.scan(row)
		if err != errMore { //nolint:errorlint // It is never wrapped, and this runs for every row.
			return err
		}
		if len(s.text) > maxRowBytes {
			return fault.Invalid.Errorf("line %d: the row is longer than %d MiB, the limit, or has a quote that is never closed", row.Line, maxRowBytes>>20)
		}
		if err := s.fill(); err != nil {
			return err
		}
	}
}

// scan consumes one row from the text, or nothing if it returns an error.
func (s *scanner) scan(row *Row) error {
	row.Line, row.Cells, row.Problem = s.line+1, row.Cells[:0], ""
	text, lines := s.text, 1
	end := s.lineEnd(0)
	// Where files were joined, each brings its byte-order mark.
	for at := len(text) - len(strings.TrimPrefix(text, "\ufeff")); at <= end; {
		for at < end && text[at] == ' ' && s.sep != ' ' {
			at++
		}
		var cell string
		quoted, breaks := at < end && text[at] == '"', 0
		if quoted {
			var ok bool
			if cell, at, ok = unquote(text, at+1); !ok && s.eof {
				return fault.Invalid.Errorf("line %d: a quote is opened and never closed", s.line+lines)
			} else if !ok {
				return errMore
			}
			if at > end {
				breaks, end = countBreaks(cell), s.lineEnd(at)
			}
		}
		rest := text[at:end]
		if n := strings.IndexByte(rest, s.sep); n >= 0 {
			rest = rest[:n]
		}
		at += len(rest) + 1
		switch {
		case !quoted:
			for rest != "" && rest[len(rest)-1] == ' ' {
				rest = rest[:len(rest)-1]
			}
			cell = rest
		case blank(rest):
		case breaks > 0:
			// Rows were swallowed, and there is no telling how many.
			return fault.Invalid.Errorf("line %d: a quote is opened and never closed", s.line+lines)
		default:
			cell, row.Problem = `"`+cell+`"`+rest, `there is text after a closing quote: write a quote inside quotes as ""`
		}
		lines += breaks
		row.Cells = append(row.Cells, cell)
	}
	if end+1 >= len(text) && !s.eof {
		return errMore
	}
	if err := checkText(text[:end], row.Line); err != nil {
		return err
	}
	if len(row.Cells) > maxColumns {
		return fault.Invalid.Errorf("line %d: the row has more than %d columns, the limit", row.Line, maxColumns)
	}
	if strings.HasPrefix(text[end:], "\r\n") {
		end++
	}
	end = min(end+1, len(text))
	s.text, s.nextLF, s.line = text[end:], max(s.nextLF-end, 0), s.line+lines
	return nil
}

// lineEnd returns the offset of the first CR or LF from at, or that of the end.
func (s *scanner) lineEnd(at int) int {
	s.nextLF = max(s.nextLF, at)
	if n := strings.IndexByte(s.text[s.nextLF:], '\n'); n >= 0 {
		s.nextLF += n
	} else {
		s.nextLF = len(s.text)
	}
	if n := strings.IndexByte(s.text[at:s.nextLF], '\r'); n >= 0 {
		return at + n
	}
	return s.nextLF
}

// unquote reads the cell that starts at text[start], just inside its quotes,
// and returns the offset after the closing one.
func unquote(text string, start int) (cell string, after int, ok bool) {
	for at := start; ; at++ {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return "", 0, false
		}
		first := at == start
		if at += n + 1; at < len(text) && text[at] == '"' {
			continue
		}
		if cell = text[start : at-1]; !first {
			cell = strings.ReplaceAll(cell, `""`, `"`)
		}
		return cell, at, true
	}
}

func countBreaks(s string) int {
	return strings.Count(s, "\n") + strings.Count(s, "\r") - strings.Count(s, "\r\n")
}

// checkText refuses the file rather than the row: skipping rows in the wrong
// encoding would drop everyone with an accent in their name.
func checkText(text string, line int) error {
	if !utf8.ValidString(text) {
		return fault.Invalid.Errorf(`line %d: the text is not UTF-8, and its encoding cannot be known: save the file as "CSV UTF-8" or XLSX`, line)
	}
	if strings.IndexByte(text, 0) >= 0 {
		return fault.Invalid.Errorf(`line %d: there is a NUL byte, so this is not UTF-8 text: save the file as "CSV UTF-8" or XLSX`, line)
	}
	return nil
}
