package rollup

import (
	"slices"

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

// add leaves Uniques to settle.
func (r *Row) add(other *Row) (err error) {
	r.Series = r.Series.plus(other.Series)
	r.Breakdown = r.Breakdown.plus(other.Breakdown)
	r.Visitors, err = union(r.Visitors, other.Visitors)
	return err
}

func (r *Row) settle() (err error) {
	r.Breakdown = r.Breakdown.bounded()
	if r.Part == DayPart {
		r.Uniques, err = r.Visitors.estimate()
	}
	return err
}

// summer turns events into what they add to rows.
type summer struct {
	events   *Events
	clicks   []int64 // by label; all zero between groups
	met      []Label
	entries  []labelled
	visitors []uint32
}

// rows returns the quarters' and days' rows of a kind, for the ids that id gives.
func (e *Events) rows(kind Kind, id func(*Event) (int64, bool)) []Row {
	s := summer{events: e, clicks: make([]int64, max(1, len(e.labels)))}
	quarters := e.groupBy(Quarter, id)
	rows := make([]Row, 0, 2*len(quarters))
	days := make(map[Key][]int, len(quarters))
	for i, g := range quarters {
		rows = append(rows, s.sum(Key{kind, g.id, QuarterPart, g.start}, g.members))
		day := Key{kind, g.id, DayPart, Floor(g.start, Day)}
		days[day] = append(days[day], i)
	}
	for key, parts := range days {
		day := rows[parts[0]]
		if len(parts) > 1 {
			var members []int32
			for _, i := range parts {
				members = append(members, quarters[i].members...)
			}
			day = s.sum(key, members)
		}
		day.Key, day.Series = key, nil
		for _, i := range parts {
			day.Series = day.Series.plus(coarse(&rows[i]))
		}
		rows = append(rows, day)
	}
	return rows
}

// coarse is a quarter's series with its minutes run together.
func coarse(quarter *Row) Counts {
	var sums [2]int64
	for key, n := range quarter.Series.All {
		sums[key&1] += n
	}
	var w countsWriter
	w.put(seriesKey(quarter.Start, false), sums[0])
	w.put(seriesKey(quarter.Start, true), sums[1])
	return w.counts
}

// sum makes a row, whose series is right only for a quarter.
func (s *summer) sum(key Key, members []int32) Row {
	var minutes [Quarter / Minute]Slot
	pace.Breathe()
	s.met, s.entries, s.visitors = s.met[:0], s.entries[:0], s.visitors[:0]
	for _, i := range members {
		event := &s.events.List[i]
		minute := &minutes[event.Time%Quarter/Minute]
		if event.Verdict == Person {
			s.visitors = append(s.visitors, event.Visitor)
		} else {
			minute.Bots++
		}
		people := event.Verdict.people()
		if people == 0 {
			continue
		}
		minute.Clicks += people
		for _, label := range &event.Labels {
			if s.clicks[label] == 0 {
				s.met = append(s.met, label)
			}
			s.clicks[label] += people
		}
	}

	for _, label := range s.met {
		if label != 0 && s.clicks[label] != 0 {
			s.entries = append(s.entries, labelled{s.events.labels[label], s.clicks[label]})
		}
		s.clicks[label] = 0
	}
	pace.Breathe()
	series := countsWriter{counts: make(Counts, 0, 24)}
	for i, minute := range minutes {
		series.put(seriesKey(key.Start+int64(i)*Minute, false), minute.Clicks)
		series.put(seriesKey(key.Start+int64(i)*Minute, true), minute.Bots)
	}
	row := Row{Key: key, Series: series.counts, Breakdown: packBreakdown(s.entries)}
	if key.Kind != CampaignRows { // a campaign's uniques are its links that were tapped
		row.Visitors = newSketch(s.visitors)
	}
	return row
}

// merged adds the stored rows into the fresh ones that have the same keys, and
// returns those with the other stored ones after them.
func merged(fresh, stored []Row) ([]Row, error) {
	index := make(map[Key]int, len(fresh))
	for i, row := range fresh {
		index[row.Key] = i
	}
	all := slices.Clone(fresh)
	for _, row := range stored {
		pace.Breathe()
		if i, ok := index[row.Key]; !ok {
			all = append(all, row)
		} else if err := all[i].add(&row); err != nil {
			return nil, err
		}
	}
	for i := range fresh {
		pace.Breathe()
		if err := all[i].settle(); err != nil {
			return nil, err
		}
	}
	return all, nil
}
