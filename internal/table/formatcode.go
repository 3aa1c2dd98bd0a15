package table

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// formatCode is a cell's number format, such as #,##0.00;(#,##0.00). It is read
// here because excelize parses the code anew for each cell, which would be most
// of the time that a workbook takes.
type formatCode []section

// section is the part of a format code for some numbers.
type section struct {
	// It applies if the number compares to the bound in one of the ways in operator.
	operator string
	bound    float64

	kind     kind
	pieces   []piece
	point    int  // the index of the decimal point among pieces, or their number
	grouped  bool // in thousands
	shift    int  // the power of ten by which a number is multiplied
	unsigned bool // its own text shows that the number is negative
}

type kind uint8

// In rising order of precedence within a section.
const (
	asPlain kind = iota
	asNumber
	asTime
	asDate
)

// piece is text to be shown as it is, or else a symbol, in lower case, such as 0, # or hh.
type piece struct{ text, symbol string }

func (p piece) isDigit() bool { return p.symbol == "0" || p.symbol == "#" || p.symbol == "?" }

var (
	formatSection = regexp.MustCompile(`(?:^|;)((?:"[^"]*"|[\\_*].|[^;])*)`)
	formatToken   = regexp.MustCompile(`(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|h+|m+|s+|d+|y+|.`)
	condition     = regexp.MustCompile(`^\[([<>=]{1,2}) *(-?\d+(?:\.\d+)?)\]$`)
)

func parseFormatCode(text string) (code formatCode) {
	for _, m := range formatSection.FindAllStringSubmatch(text, 3) { // A fourth is for text.
		if len(code) == 0 || !strings.HasSuffix(m[1], "@") {
			code = append(code, parseSection(m[1]))
		}
	}
	if len(code) > 1 && code[0].operator == "" && code[1].operator == "" {
		code[0].operator, code[1].operator, code[1].unsigned = ">=", "<", true
		if len(code) == 3 {
			code[0].operator = ">"
		}
	}
	return code
}

// section returns the one that applies to a number.
func (c formatCode) section(value float64) *section {
	for i := range c {
		if s := &c[i]; s.operator == "" || strings.IndexByte(s.operator, "<=>"[cmp.Compare(value, s.bound)+1]) >= 0 {
			return s
		}
	}
	return &plainSection
}

var plainSection section

func parseSection(text string) (s section) {
	s.point = -1
	commas, month, plain := 0, false, false
	for _, token := range formatToken.FindAllString(text, -1) {
		p := s.piece(token)
		afterDigit := len(s.pieces) > 0 && s.pieces[len(s.pieces)-1].isDigit()
		switch {
		case p.isDigit():
			// A comma between digits groups them, and each after the last divides by a thousand.
			s.kind, s.grouped, commas = max(s.kind, asNumber), s.grouped || commas > 0, 0
		case token == "," && afterDigit:
			commas++
			continue
		case token == "." && s.point < 0:
			s.point = len(s.pieces)
		case token == "%":
			s.shift += 2
		case token == "/" && afterDigit, p.symbol == "general", p.symbol == "@", p.symbol == "e+", p.symbol == "e-":
			plain = true
		case p.symbol == "":
		case p.symbol[0] == 'd' || p.symbol[0] == 'y':
			s.kind = asDate
		case p.symbol[0] == 'm':
			month = true // unless hours or seconds stand beside it
		default:
			s.kind = max(s.kind, asTime)
		}
		s.pieces = append(s.pieces, p)
	}
	if s.shift -= 3 * commas; s.point < 0 {
		s.point = len(s.pieces)
	}
	if month && s.kind < asTime {
		s.kind = asDate
	} else if plain && s.kind == asNumber {
		s.kind = asPlain
	}
	return s
}

// piece reads one token. It notes a condition, which shows nothing.
func (s *section) piece(token string) piece {
	lower := strings.ToLower(token)
	switch {
	case len(token) == 1 && !strings.Contains("0#?@hmsdy", lower):
	case token[0] == '"':
		return piece{text: token[1 : len(token)-1]}
	case token[0] == '\\':
		return piece{text: token[1:]}
	case token[0] == '_': // a gap as wide as the next character
		return piece{text: " "}
	case token[0] == '*': // a character that fills the cell
		return piece{}
	case strings.HasPrefix(token, "[$"): // a currency and its locale
		currency, _, _ := strings.Cut(token[2:len(token)-1], "-")
		return piece{text: currency}
	case token[0] == '[' && (len(token) == 2 || strings.Trim(lower, "[hms]") != ""):
		if m := condition.FindStringSubmatch(token); m != nil {
			s.operator = m[1]
			s.bound, _ = strconv.ParseFloat(m[2], 64) // Out of range, it is infinite.
		}
		return piece{}
	case token[0] < 0x80:
		return piece{symbol: lower}
	}
	return piece{text: token}
}
