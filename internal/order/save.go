package order

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// fate is what has become of a row of a batch.
type fate uint8

const (
	added     fate = iota // its id was not known
	unchanged             // the same order is stored
	updated               // it has replaced an order in that order's page
	moved                 // it replaces an order of another day or person, which has been removed
)

// save stores a batch, and returns its rows' fates. An interruption may leave some
// of the batch's orders out, but none twice, so the same batch again completes it.
func (s *Service) save(ctx context.Context, account int64, b *batch, dryRun bool) ([]fate, error) {
	if len(b.rows) == 0 {
		return nil, nil
	}
	fates := make([]fate, len(b.rows))
	err := s.write(ctx, account, func(w *writer) error {
		hints, err := readHints(ctx, s.Store, account, b)
		if err != nil {
			return err
		}
		err = w.rewrite(ctx, hints.pages, func(stored *Figures, n names) bool {
			number := b.numberOf(n.id())
			if number < 0 {
				return true
			}
			if b.keepsKnown {
				fates[number] = unchanged
				return true
			}
			fates[number] = compare(stored, &b.rows[number].Figures)
			if dryRun {
				return true
			}
			*stored = b.rows[number].Figures
			return fates[number] != moved
		})
		if err != nil || dryRun {
			return err
		}
		return addRows(ctx, w, hints, b, fates)
	})
	return fates, err
}

// count adds the fates of rows to the summary.
func (s *Summary) count(fates []fate) {
	for _, fate := range fates {
		switch fate {
		case added:
			s.Added++
		case unchanged:
			s.Unchanged++
		default:
			s.Replaced++
		}
	}
}

func compare(stored, given *Figures) fate {
	switch {
	case *stored == *given:
		return unchanged
	case stored.Person == given.Person && stored.cell() == given.cell():
		return updated
	}
	return moved
}

// addRows puts the rows that are in no page into the open pages of their cells, and into new ones.
func addRows(ctx context.Context, w *writer, hints *hints, b *batch, fates []fate) error {
	byCell := map[cell][]int32{}
	for number, fate := range fates {
		if fate == added || fate == moved {
			c := b.rows[number].cell()
			byCell[c] = append(byCell[c], int32(number))
		}
	}
	if len(byCell) == 0 {
		return nil
	}
	additions, err := planPages(ctx, w, byCell)
	if err != nil {
		return err
	}
	for _, addition := range additions {
		for _, number := range addition.rows {
			hints.add(b.rows[number].idKey, addition.Number)
		}
	}
	if err := hints.save(ctx, w); err != nil {
		return err
	}
	for some := range slices.Chunk(additions, pagesPerRead) {
		if err := fillPages(ctx, w, b, some); err != nil {
			return err
		}
	}
	return nil
}

// addition is the rows that go to one page.
type addition struct {
	PageHead
	exists bool
	rows   []int32
}

func planPages(ctx context.Context, w *writer, byCell map[cell][]int32) ([]addition, error) {
	cells := slices.Sorted(maps.Keys(byCell))
	var days []int64
	for _, c := range cells {
		days = append(days, int64(c>>ShardBits))
	}
	heads, err := w.store.PageHeads(ctx, w.account, slices.Compact(days), openPageSize)
	if err != nil {
		return nil, fmt.Errorf("looking for pages of orders that have room: %w", err)
	}
	open := map[cell]PageHead{}
	for _, head := range heads {
		open[cellOf(head.Day, head.Shard)] = head
	}
	last, err := w.store.LastPage(ctx, w.account)
	if err != nil {
		return nil, fmt.Errorf("finding the last page of orders: %w", err)
	}
	var additions []addition
	for _, c := range cells {
		rows := byCell[c]
		if head, found := open[c]; found {
			count := min(len(rows), PageSize-openPageSize)
			additions = append(additions, addition{PageHead: head, exists: true, rows: rows[:count]})
			rows = rows[count:]
		}
		for some := range slices.Chunk(rows, PageSize) {
			last++
			head := PageHead{Number: last, Day: int64(c >> ShardBits), Shard: int(c % Shards)}
			additions = append(additions, addition{PageHead: head, rows: some})
		}
	}
	return additions, nil
}

func fillPages(ctx context.Context, w *writer, b *batch, additions []addition) error {
	var existing []int64
	for _, addition := range additions {
		if addition.exists {
			existing = append(existing, addition.Number)
		}
	}
	pages := map[int64]*Page{}
	err := w.eachPage(ctx, existing, func(page *Page) error {
		pages[page.Number] = page
		return nil
	})
	if err != nil {
		return err
	}
	for _, addition := range additions {
		page := pages[addition.Number]
		if page == nil {
			page = &Page{PageHead: addition.PageHead}
		}
		page.figures = slices.Grow(page.figures, len(addition.rows)*figuresSize)
		for _, number := range addition.rows {
			page.add(b.rows[number].Figures, b.namesOf(&b.rows[number]))
		}
		if err := w.putPage(ctx, page); err != nil {
			return err
		}
	}
	return nil
}
