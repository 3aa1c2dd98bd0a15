package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"
)

// columns writes rows with their cells aligned, leaving out a column that is empty.
func columns(w io.Writer, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				fmt.Fprintf(&line, "%-*s  ", widths[i], printable(cell))
			}
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

// facts writes those of the name and value pairs that have a value.
func facts(w io.Writer, pairs ...string) {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, pairs[i:i+2])
		}
	}
	columns(w, rows)
}

// clip shortens text for a terminal, but not for a program.
func clip(text string, width int) string {
	if utf8.RuneCountInString(text) <= width || !isTerminal(os.Stdout) {
		return text
	}
	return fmt.Sprintf("%.*s…", width-1, text)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func nonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// terminalWidth is that of standard output, or 80 if it is no terminal.
func terminalWidth() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return cmp.Or(max(width, 0), 80)
}

// printable keeps other people's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// counted is a number with its noun, as in "1 link" and "2,000 links".
func counted(n int64, noun string) string { return english.Plural(int(n), noun, "") }

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// timeOr is localTime, with a word for the zero time.
func timeOr(t time.Time, none string) string {
	if t.IsZero() {
		return none
	}
	return localTime(t)
}
