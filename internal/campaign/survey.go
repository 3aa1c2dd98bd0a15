package campaign

import (
	"context"
	"errors"
	"slices"

	"hop/internal/table"
)

// rowsPerCancelCheck is how often a pass over a file checks whether its request was cancelled.
const rowsPerCancelCheck = 4096

// errMismatch keeps links from going to the wrong rows if a repeated file is
// ever read differently from the first time.
var errMismatch = errors.New("the file's rows do not match the links that were saved for it")

// surveyed is a file after its first pass.
type surveyed struct {
	plan     *plan
	file     *File
	summary  *Summary
	verdicts []verdict // one for each row
	margin   int       // columns at the left with no name and no value, which the output leaves out
	layout   sendLayout
}

// rowVisitor is given row n of a file, counted from 0, while the plan still holds its values.
type rowVisitor func(n int, row *table.Row, result outcome, problem string) error

// survey judges every row of a file before anything is saved.
func (s *Service) survey(ctx context.Context, p *plan, file *File, visit rowVisitor) (*surveyed, error) {
	reader, err := file.open(p.readAs(), p.want)
	if err != nil {
		return nil, err
	}
	rows := newCustomerRows(reader)
	defer rows.close()
	if err := p.bindFile(rows); err != nil {
		return nil, err
	}
	sv := &surveyed{plan: p, file: file, summary: p.newSummary(), margin: emptyAtStart(p.columns)}
	sv.layout, err = p.chosenLayout()
	if err != nil {
		return nil, err
	}
	p.expectedRows = rows.estimate(file.Reader().Size())
	sv.verdicts = slices.Grow(sv.verdicts, p.expectedRows)
	if err := s.recall(ctx, p); err != nil {
		return nil, err
	}
	if err := s.recallSegments(ctx, p); err != nil {
		return nil, err
	}
	rows, err = p.withNumbersReserved(ctx, file, rows)
	if err != nil {
		return nil, err
	}
	defer rows.close()
	if err := sv.judgeRows(ctx, rows, visit); err != nil {
		return nil, err
	}
	if p.saved != nil && int64(p.recipients)*int64(p.campaign.IDsPerRecipient()) != p.saved.ids() {
		return nil, errMismatch
	}
	if len(reader.OtherSheets) > 0 && p.Sheet == "" {
		sv.summary.noteSheets(reader)
	}
	p.noteIn(sv.summary)
	sv.summary.listsBadRows = sv.sendLayout().has(errorCell)
	p.history = history{} // It is large, and has served.
	return sv, nil
}

// bindFile is bind for a file, whose header is in doubt unless it has the columns that the settings name.
func (p *plan) bindFile(rows *customerRows) error {
	err := p.bind(rows.columns)
	isUnproven := len(p.used) == 0 && p.saved == nil
	if isUnproven {
		if err := checkHeader(p.columns, rows.firstCells()); err != nil {
			return err
		}
	}
	return err
}

func (sv *surveyed) judgeRows(ctx context.Context, rows *customerRows, visit rowVisitor) error {
	p, summary := sv.plan, sv.summary
	oddities := newOddities(p.columns)
	watched := p.columnsWithoutDefault()
	for n := 0; ; n++ {
		if n%rowsPerCancelCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if n%rowsPerPrefetch == 0 {
			p.expect(rows.upcoming())
		}
		row, isTotals := rows.next()
		if row == nil {
			break
		}
		sv.margin = emptyAtStart(row.Cells[:sv.margin])
		result, problem := totals, ""
		// An earlier release gave a row of totals a link, which it keeps.
		if !isTotals || p.saved != nil && p.saved.outcomeOf(n) == sent {
			result, problem = p.judge(n, row)
		}
		if result.isRecipient() && p.saved == nil {
			if err := p.placeSegments(); err != nil {
				return err
			}
		}
		summary.add(row.Line, result, problem, &p.row)
		if result == sent {
			oddities.observe(row, watched)
		}
		sv.verdicts = append(sv.verdicts, verdict{outcome: result, variant: p.row.variant})
		if err := visit(n, row, result, problem); err != nil {
			return err
		}
	}
	oddities.noteIn(summary)
	return fileError(rows.err)
}

// emptyAtStart counts the empty cells before the first that has a value.
func emptyAtStart(cells []string) (n int) {
	for n < len(cells) && cells[n] == "" {
		n++
	}
	return n
}
