package rollup

import (
	"bytes"

	"hop/internal/pace"
)

// seriesKey is where a series counts the people, or the robots, of the period starting at t.
func seriesKey(t int64, robots bool) uint64 {
	key := uint64(t/Minute) << 1
	if robots {
		key |= 1
	}
	return key
}

// Slot is one period of a series.
type Slot struct{ Start, Clicks, Bots int64 }

// Slots unpacks the row's series, in order, onto slots.
func (r *Row) Slots(slots []Slot) []Slot {
	first := len(slots)
	for key, n := range r.Series.All {
		start := int64(key>>1) * Minute
		if len(slots) == first || slots[len(slots)-1].Start != start {
			slots = append(slots, Slot{Start: start})
		}
		if slot := &slots[len(slots)-1]; key&1 == 0 {
			slot.Clicks = n
		} else {
			slot.Bots = n
		}
	}
	return slots
}

// row sums a group of events, all of one quarter or one day as part says.
func (e *Events) row(group []Event, part int64, columns Columns) Row {
	pace.Breathe()
	row := Row{Key: Key{Part: part, Start: Floor(group[0].Time, spans[part])}}
	if columns&WithSeries != 0 {
		row.Series = series(group, row.Key)
	}
	if columns&WithBreakdown != 0 {
		row.Breakdown = e.breakdown(group)
	}
	if columns&WithVisitors != 0 {
		row.Visitors = e.visitors(group)
	}
	return row
}

var spans = [...]int64{QuarterPart: Quarter, DayPart: Day}

func series(group []Event, key Key) Counts {
	step := [...]int64{QuarterPart: Minute, DayPart: Quarter}[key.Part]
	var hits [Day / Quarter][Retracted + 1]int64
	var slot, start int64
	for i := range group {
		event := &group[i]
		if uint64(event.Time-start) >= uint64(step) { // seldom, which saves dividing
			slot = (event.Time - key.Start) / step
			start = key.Start + slot*step
		}
		hits[slot][event.Verdict&3]++
	}
	w := countsWriter{counts: make(Counts, 0, 24)}
	for i, n := range hits[:spans[key.Part]/step] {
		start := key.Start + int64(i)*step
		w.put(seriesKey(start, false), n[Person]-n[Retracted])
		w.put(seriesKey(start, true), n[Robot]+n[Suspect]+n[Retracted])
	}
	return w.counts
}

func (e *Events) breakdown(group []Event) Breakdown {
	if len(e.clicks) <= len(e.labels) {
		e.clicks = make([]int64, 2*len(e.labels)+1)
	}
	clicks, met := e.clicks, e.met[:0]
	for i := range group {
		people := group[i].Verdict.people()
		if people == 0 {
			continue
		}
		for _, label := range &group[i].Labels {
			if clicks[label] == 0 {
				met = append(met, label)
			}
			clicks[label] += people
		}
	}
	e.met, e.entries = met, e.entries[:0]
	for _, label := range met {
		if label != 0 && clicks[label] != 0 {
			e.entries = append(e.entries, labelled{e.labels[label], clicks[label]})
		}
		clicks[label] = 0
	}
	pace.Breathe()
	return packBreakdown(e.entries)
}

// andDay returns a quarter's row as one of the given subject, and what it adds to its day's.
func (r Row) andDay(kind Kind, id int64) []Row {
	r.Kind, r.ID = kind, id
	var sums [2]int64
	for key, n := range r.Series.All {
		sums[key&1] += n
	}
	var series countsWriter
	series.put(seriesKey(r.Start, false), sums[0])
	series.put(seriesKey(r.Start, true), sums[1])
	day := r
	day.Part, day.Start, day.Series = DayPart, Floor(r.Start, Day), series.counts
	return []Row{r, day}
}

// merged adds together the fresh and stored rows that have the same key.
func merged(fresh, stored []Row) ([]Row, error) {
	parts := make(map[Key][]Row, len(fresh))
	for _, row := range fresh {
		parts[row.Key] = append(parts[row.Key], row)
	}
	all := make([]Row, 0, max(len(parts), len(stored)))
	for _, row := range stored {
		if more := parts[row.Key]; more != nil {
			parts[row.Key] = append(more, row)
		} else {
			all = append(all, row)
		}
	}
	for _, row := range fresh {
		if rows := parts[row.Key]; rows != nil {
			delete(parts, row.Key)
			sum, err := sumRows(rows)
			if err != nil {
				return nil, err
			}
			all = append(all, sum)
		}
	}
	return all, nil
}

// sumRows adds up rows of one key. The stored one, if any, is last.
func sumRows(rows []Row) (sum Row, err error) {
	pace.Breathe()
	last := rows[len(rows)-1]
	sum = Row{Key: last.Key, Breakdown: sumBreakdowns(rows).bounded(), Uniques: last.Uniques}
	for _, row := range rows {
		sum.Series = sum.Series.plus(row.Series)
	}
	if sum.Visitors, err = union(rows); err != nil || sum.Part != DayPart {
		return sum, err
	}
	// Estimating takes over a millisecond, and those who come again do not change it.
	if sum.Uniques == 0 || !bytes.Equal(sum.Visitors, last.Visitors) {
		sum.Uniques, err = sum.Visitors.estimate()
	}
	return sum, err
}

// sumBreakdowns works by halves, so that no entry is copied often.
func sumBreakdowns(rows []Row) Breakdown {
	if len(rows) == 1 {
		return rows[0].Breakdown
	}
	return sumBreakdowns(rows[:len(rows)/2]).plus(sumBreakdowns(rows[len(rows)/2:]))
}
