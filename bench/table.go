package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// Figure is one row of the results.
type Figure struct {
	Name  string // what was measured, with its unit
	Value float64

	Against  string // the baseline's name, if there is one
	Baseline float64

	Target Target // optional
}

// Target is a bound on a figure, or on its ratio to the baseline.
type Target struct {
	text string
	met  func(Figure) bool
}

// AtLeast bounds the figure from below.
func AtLeast(bound float64) Target {
	return Target{"≥ " + number(bound), func(f Figure) bool { return f.Value >= bound }}
}

// AtMost bounds the figure from above.
func AtMost(bound float64) Target {
	return Target{"≤ " + number(bound), func(f Figure) bool { return f.Value <= bound }}
}

// RatioAtLeast bounds the figure divided by the baseline from below.
func RatioAtLeast(bound float64) Target {
	return Target{"≥ " + number(bound) + "×", func(f Figure) bool { return f.Value/f.Baseline >= bound }}
}

// RatioAtMost bounds the figure divided by the baseline from above.
func RatioAtMost(bound float64) Target {
	return Target{"≤ " + number(bound) + "×", func(f Figure) bool { return f.Value/f.Baseline <= bound }}
}

// Report adds a figure to the results.
func (r *Run) Report(f Figure) {
	row := [...]string{r.name, f.Name, number(f.Value), "", "", f.Target.text, ""}
	if f.Against != "" {
		row[3] = number(f.Baseline) + " (" + f.Against + ")"
		row[4] = fmt.Sprintf("%.2f×", f.Value/f.Baseline)
	}
	switch {
	case f.Target.met == nil:
	case *scale != 1:
		row[6] = "not judged"
	case f.Target.met(f):
		row[6] = "met"
	default:
		row[6] = "MISSED"
		r.results.fail(fmt.Errorf("%s missed its target for %s", r.name, f.Name))
	}
	r.results.add(row)
}

type table struct {
	mu       sync.Mutex
	rows     [][7]string
	failures []error
}

func (t *table) add(row [7]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = append(t.rows, row)
}

func (t *table) fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failures = append(t.failures, err)
}

// print writes the table, and returns the failures and missed targets.
func (t *table) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "\nSCENARIO\tFIGURE\tHOP\tBASELINE\tRATIO\tTARGET\t")
	for _, row := range t.rows {
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", row[0], row[1], row[2], row[3], row[4], row[5], row[6])
	}
	return errors.Join(append(t.failures, w.Flush())...)
}

func number(v float64) string {
	if math.Abs(v) >= 100 {
		return humanize.Comma(int64(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
