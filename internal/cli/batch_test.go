package cli

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzLinesEndInAnyWayAndArriveInAnyPieces(f *testing.F) {
	f.Add("a\r\nb\rc\n\nd\r")
	f.Add("a\r\r\nb\r\r")
	f.Fuzz(func(t *testing.T, text string) {
		want := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		if last := len(want) - 1; want[last] == "" {
			want = want[:last]
		}
		lines := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(text)))
		lines.Split(scanLines)
		var got []string
		for lines.Scan() {
			got = append(got, lines.Text())
		}
		if lines.Err() == nil && !slices.Equal(got, want) {
			t.Fatalf("%q gives %q", text, got)
		}
	})
}
