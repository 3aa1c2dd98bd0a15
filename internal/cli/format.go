package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// columns writes rows with their cells aligned.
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
			fmt.Fprintf(&line, "%-*s  ", widths[i], cell)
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
