package campaign

import (
	"context"
	"io"
	"strconv"

	"hop/internal/code"
	"hop/internal/sms"
	"hop/internal/table"
)

// codesAtOnce is how many codes are worked out together, which is faster than singly.
const codesAtOnce = 4096

// Write sends out the file with its links: its second pass. If it fails, what
// it has written is not whole.
func (res *Result) Write(ctx context.Context, w io.Writer, format table.Format) error {
	p := res.plan
	r, err := p.open(res.file.reader())
	if err != nil {
		return err
	}
	defer r.Close()
	out := table.NewWriter(w, format)
	header := p.header(p.SkipInvalid || res.Invalid > 0)
	if err := out.Write(header...); err != nil {
		return err
	}
	links := shortURLs{codec: res.service.Store.Codec(), base: p.linkBase, ranges: res.part.Ranges}
	cells := make([]string, len(header))
	for n := 0; r.Next(); n++ {
		if n%rowsPerLook == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		row, shortURL, problem := r.Row(), "", ""
		if !res.part.skips(n) {
			shortURL = links.next()
		} else if problem = p.check(row); problem == "" {
			problem = "the row was refused when the campaign was made"
		}
		p.fill(cells, row, shortURL, problem)
		if err := out.Write(cells...); err != nil {
			return err
		}
	}
	if err := r.Err(); err != nil {
		return err
	}
	return out.Close()
}

// fill sets the output's cells for a row, which has a short link or else a
// problem. They are good until the next row.
func (p *plan) fill(cells []string, row *table.Row, shortURL, problem string) {
	added := cells[copy(cells, row.Cells):]
	clear(added)
	if problem != "" {
		added[len(added)-1] = problem
		return
	}
	if added[0] = shortURL; p.message != nil {
		p.row.text = p.message.append(p.row.text[:0], row.Cells, shortURL)
		added[1] = asString(p.row.text)
		added[2] = strconv.Itoa(sms.Measure(added[1]).Parts)
	}
}

// shortURLs gives out the links of a part in order.
type shortURLs struct {
	codec  *code.Codec
	base   string
	ranges []Range
	taken  uint64 // of the first range
	codes  []byte
	at     int
	url    []byte
}

// next returns a link that is good until the next call.
func (s *shortURLs) next() string {
	if s.at == len(s.codes) {
		if s.taken == s.ranges[0].Count {
			s.ranges, s.taken = s.ranges[1:], 0
		}
		n := min(codesAtOnce, s.ranges[0].Count-s.taken)
		s.codes, s.at = s.codec.AppendRange(s.codes[:0], s.ranges[0].First+s.taken, int(n)), 0
		s.taken += n
	}
	s.url = append(append(s.url[:0], s.base...), s.codes[s.at:s.at+code.Length]...)
	s.at += code.Length
	return asString(s.url)
}
