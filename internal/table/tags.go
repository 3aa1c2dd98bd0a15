package table

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// tags walks the XML of a sheet or a string table without allocating. These run
// to hundreds of megabytes, too many for encoding/xml to read in seconds.
type tags struct {
	in    *bufio.Scanner
	text  []byte // what stood before the tag, still escaped
	name  []byte // without its namespace prefix
	attrs []byte
	opens bool // both are true for <a/>
	shuts bool
}

func newTags(r io.Reader) *tags {
	in := bufio.NewScanner(r)
	in.Buffer(make([]byte, 64<<10), maxRowBytes)
	in.Split(splitTag)
	return &tags{in: in}
}

// splitTag yields text together with the tag that follows it. Comments and
// CDATA sections count as text.
func splitTag(data []byte, _ bool) (int, []byte, error) {
	for at := 0; ; {
		n := bytes.IndexByte(data[at:], '<')
		if at += n; n < 0 || at+2 >= len(data) {
			return 0, nil, nil
		}
		if data[at+1] == '!' {
			end := "-->"
			if data[at+2] == '[' {
				end = "]]>"
			}
			if n = bytes.Index(data[at:], []byte(end)); n < 0 {
				return 0, nil, nil
			}
			at += n
			continue
		}
		if n = bytes.IndexByte(data[at:], '>'); n < 0 {
			return 0, nil, nil
		}
		return at + n + 1, data[:at+n], nil
	}
}

// next moves to the next tag. The end of the part is an error, because callers
// stop at a closing tag.
func (t *tags) next() error {
	if !t.in.Scan() {
		if err := t.in.Err(); err != nil {
			return damaged(err)
		}
		return damaged(errors.New("a part ends early"))
	}
	token := t.in.Bytes()
	at := bytes.LastIndexByte(token, '<')
	tag := token[at+1:]
	t.text, t.opens, t.shuts = token[:at], true, false
	if n := len(tag); n > 0 && tag[0] == '/' {
		tag, t.opens, t.shuts = tag[1:], false, true
	} else if n > 0 && tag[n-1] == '/' {
		tag, t.shuts = tag[:n-1], true
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	t.name, t.attrs = tag[start:end], tag[end:]
	return nil
}

// finish reads the rest of the part, which is when its checksum is compared.
func (t *tags) finish() error {
	for t.in.Scan() {
	}
	if err := t.in.Err(); err != nil {
		return damaged(err)
	}
	return nil
}

// attr consumes the tag's next attribute. The name is nil if there is none.
func (t *tags) attr() (name, value []byte) {
	for i, c := range t.attrs {
		if c == '"' || c == '\'' {
			name = bytes.Trim(t.attrs[:i], "= \t\r\n")
			value, t.attrs, _ = bytes.Cut(t.attrs[i+1:], t.attrs[i:i+1])
			return name, value
		}
	}
	return nil, nil
}

// richText appends the text within the current element, an <si> or an <is>.
func (t *tags) richText(dst []byte) ([]byte, error) {
	phonetic := false
	for done := t.shuts; !done; {
		if err := t.next(); err != nil {
			return nil, err
		}
		switch string(t.name) {
		case "t":
			if !t.opens && !phonetic {
				dst = appendUnescaped(dst, t.text)
			}
		case "rPh":
			phonetic = !t.shuts
		case "si", "is":
			done = true
		}
		if len(dst) > maxRowBytes {
			return nil, damaged(errors.New("a cell is too long"))
		}
	}
	return dst, nil
}

var (
	xmlEscape = regexp.MustCompile(`(?s)<!\[CDATA\[.*?]]>|<!--.*?-->|&#?\w+;|\r\n?`)
	// unitEscape is how XLSX writes the characters that XML cannot hold.
	unitEscape = regexp.MustCompile(`(?:_x[[:xdigit:]]{4}_)+`)
)

func appendUnescaped(dst, text []byte) []byte {
	if bytes.ContainsAny(text, "<#\r") {
		text = xmlEscape.ReplaceAllFunc(text, unescapeXML)
	} else if bytes.IndexByte(text, '&') >= 0 {
		text = []byte(html.UnescapeString(string(text))) // The same for named entities, and faster.
	}
	if bytes.Contains(text, []byte("_x")) {
		text = unitEscape.ReplaceAllFunc(text, unescapeUnits)
	}
	return append(dst, text...)
}

func unescapeXML(m []byte) []byte {
	switch s := string(m); {
	case s[0] == '\r':
		return []byte{'\n'}
	case s[0] == '&':
		return []byte(html.UnescapeString(s))
	case strings.HasPrefix(s, "<!["):
		return m[len("<![CDATA[") : len(m)-len("]]>")]
	}
	return nil
}

func unescapeUnits(m []byte) []byte {
	var units []uint16
	for ; len(m) > 0; m = m[len("_x0000_"):] {
		unit, _ := strconv.ParseUint(string(m[2:6]), 16, 16) // The pattern admits only hex digits.
		units = append(units, uint16(unit))
	}
	return []byte(string(utf16.Decode(units)))
}
