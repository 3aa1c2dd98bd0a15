package rollup

import "hop/internal/pace"

// Verdict says how a click is counted. The numbers are stored.
type Verdict uint8

// The verdicts.
const (
	Person  Verdict = iota
	Robot           // by its user agent, method or headers
	Suspect         // by a visitor known to sweep through links
	// Retracted turns an earlier Person, the same in all else, into a Suspect.
	Retracted
)

// people is what the verdict adds to people's clicks.
func (v Verdict) people() int64 { return [...]int64{Person: 1, Retracted: -1}[v&3] }

// Event is a judged click.
type Event struct {
	Time     int64
	Link     uint64
	Campaign int64
	Account  int64
	Labels   [Dimensions]Label
	Visitor  uint32
	Verdict  Verdict
}

// Label stands for a value of a dimension among one set of Events. 0 is no value.
type Label uint32

// Events are clicks to be added to the rollups. The zero value is empty.
type Events struct {
	List   []Event
	labels [][]byte
	known  map[string]Label
}

// Label returns the label for a value, or 0 for an empty one.
func (e *Events) Label(d Dimension, value string) Label {
	if value == "" {
		return 0
	}
	var room [64]byte
	return e.intern(append(append(room[:0], byte(d)), value...))
}

func (e *Events) intern(label []byte) Label {
	if id, ok := e.known[string(label)]; ok {
		return id
	}
	if e.known == nil {
		e.known, e.labels = map[string]Label{}, [][]byte{nil}
	}
	id := Label(len(e.labels))
	text := string(label)
	e.known[text], e.labels = id, append(e.labels, []byte(text))
	return id
}

// Reset empties the set, and ends the meaning of its labels.
func (e *Events) Reset() { *e = Events{List: e.List[:0]} }

// group is some of the events, by their place in the list.
type group struct {
	id, start int64
	members   []int32
}

// groupBy sorts the events into groups by an id and the span of time they fall
// in, in order of first appearance. It leaves out those for which id says no.
func (e *Events) groupBy(span int64, id func(*Event) (int64, bool)) []group {
	var (
		groups []group
		sizes  []int
		at     int32
		index  = map[[2]int64]int32{}
		homes  = make([]int32, len(e.List))
		total  int
	)
	start := -Forever
	for i := range e.List {
		event := &e.List[i]
		id, ok := id(event)
		if !ok {
			homes[i] = -1
			continue
		}
		if uint64(event.Time-start) >= uint64(span) {
			start = Floor(event.Time, span)
		}
		if len(groups) == 0 || groups[at].id != id || groups[at].start != start {
			if at, ok = index[[2]int64{id, start}]; !ok {
				at = int32(len(groups))
				index[[2]int64{id, start}] = at
				groups, sizes = append(groups, group{id: id, start: start}), append(sizes, 0)
			}
		}
		homes[i] = at
		sizes[at]++
		total++
	}
	pace.Breathe()
	members := make([]int32, total)
	for i, size := range sizes {
		groups[i].members, members = members[:0:size], members[size:]
	}
	for i, home := range homes {
		if home >= 0 {
			groups[home].members = append(groups[home].members, int32(i))
		}
	}
	return groups
}
