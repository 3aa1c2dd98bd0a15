package campaign

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hop/internal/job"
	"hop/internal/table"
)

const (
	// bytesPerRowBatch is how much of a file is handed from one core to the other at a time.
	bytesPerRowBatch = 64 << 10
	// maxExpectedRows bounds the memory that a wrong guess at a file's rows can waste.
	maxExpectedRows = 4 << 20
)

// customerRows reads a file's rows ahead, on another core, and tells a last row of totals from the customers.
type customerRows struct {
	columns []string
	// err says why the rows ended early. It must not be read before they have ended.
	err error

	full, spare chan *rowBatch
	stop        chan struct{}
	stopOnce    sync.Once
	batch       *rowBatch // nil after the last
	taken       int       // of its rows
}

// rowBatch is consecutive rows, and at least one.
type rowBatch struct {
	rows         []table.Row
	cells        []string // of all the rows
	bytes        int
	endsInTotals bool
}

// newCustomerRows uses the reader until close is called.
func newCustomerRows(reader *table.Reader) *customerRows {
	const ahead = 4
	r := &customerRows{
		columns: reader.Columns,
		err:     errors.New("reading the file broke off"),
		full:    make(chan *rowBatch, ahead),
		spare:   make(chan *rowBatch, ahead+2),
		stop:    make(chan struct{}),
	}
	for range cap(r.spare) {
		r.spare <- new(rowBatch)
	}
	job.Go("campaign rows", func() { r.readAll(reader) })
	r.batch = <-r.full
	return r
}

func (r *customerRows) readAll(reader *table.Reader) {
	defer close(r.full)
	for more := reader.Next(); more; {
		var batch *rowBatch
		select {
		case batch = <-r.spare:
		case <-r.stop:
			return
		}
		*batch = rowBatch{rows: batch.rows[:0], cells: batch.cells[:0]}
		for more && batch.bytes < bytesPerRowBatch {
			batch.add(reader.Row())
			more = reader.Next()
		}
		batch.endsInTotals = !more && looksLikeTotals(batch.rows[len(batch.rows)-1].Cells)
		r.full <- batch
	}
	r.err = reader.Err()
}

func (b *rowBatch) add(row *table.Row) {
	start := len(b.cells)
	b.cells = append(b.cells, row.Cells...)
	b.rows = append(b.rows, table.Row{Line: row.Line, Cells: b.cells[start:], Problem: row.Problem})
	for _, cell := range row.Cells {
		b.bytes += len(cell) + len(",")
	}
}

// close waits until the reader is no longer in use.
func (r *customerRows) close() {
	r.stopOnce.Do(func() { close(r.stop) })
	for r.batch != nil {
		r.batch = <-r.full
	}
}

// firstCells returns the first row, if there is one. It must be called before next.
func (r *customerRows) firstCells() []string {
	if r.batch == nil {
		return nil
	}
	return r.batch.rows[0].Cells
}

// estimate guesses from the first rows how many a file of that size has. It must be called before next.
func (r *customerRows) estimate(size int64) int {
	if r.batch == nil {
		return 0
	}
	return int(min(maxExpectedRows, size*int64(len(r.batch.rows))/int64(r.batch.bytes)))
}

// upcoming returns the rows that are at hand for next to give out.
func (r *customerRows) upcoming() []table.Row {
	if r.batch == nil {
		return nil
	}
	return r.batch.rows[r.taken:]
}

// next returns a row that is good until the next call, or nil after the last.
func (r *customerRows) next() (row *table.Row, isTotals bool) {
	if r.batch != nil && r.taken == len(r.batch.rows) {
		r.spare <- r.batch
		r.batch = <-r.full
		r.taken = 0
	}
	if r.batch == nil {
		return nil, false
	}
	r.taken++
	return &r.batch.rows[r.taken-1], r.batch.endsInTotals && r.taken == len(r.batch.rows)
}

var (
	totalLabel = regexp.MustCompile(`(?i)^(grand ?)?(totals?|sum|summe|gesamt(summe)?):?$`)
	amount     = regexp.MustCompile(`^-?\p{Sc}? ?[\d.,' ]* ?[\p{Sc}%]?$`)
)

// looksLikeTotals reports whether a row has the word Total, and after it only gaps and amounts, with a gap among them.
func looksLikeTotals(cells []string) bool {
	filled := cells[emptyAtStart(cells):]
	if len(filled) == 0 || !slices.Contains(cells, "") {
		return false
	}
	isText := func(cell string) bool { return !amount.MatchString(cell) }
	return totalLabel.MatchString(strings.TrimSpace(filled[0])) && !slices.ContainsFunc(filled[1:], isText)
}
