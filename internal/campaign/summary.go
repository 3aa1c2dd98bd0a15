package campaign

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"hop/internal/campaign/sms"
	"hop/internal/fault"
	"hop/internal/table"
)

// maxProblems is how many bad rows are listed; the rest are counted.
const maxProblems = 100

// Summary is what a file came to, or would.
type Summary struct {
	Name      string    `json:"name"`
	Rows      int64     `json:"rows"`
	Links     int64     `json:"links" doc:"Rows that have a link, and are to get a message."`
	LinksEach int       `json:"linksEach,omitempty" doc:"How many links each of those has, if more than one."`
	Variants  []Share   `json:"variants,omitempty" doc:"How those divide."`
	HeldOut   int64     `json:"heldOut,omitempty" doc:"Rows that are left out as the holdout."`
	Repeats   int64     `json:"repeats,omitempty" doc:"Rows that are left out because they repeat an earlier one."`
	OptedOut  int64     `json:"optedOut,omitempty" doc:"Rows that are left out because the person has opted out."`
	Deleted   int64     `json:"deleted,omitempty" doc:"Rows of a repeated file whose link was deleted or erased since."`
	Tapped    int64     `json:"tapped,omitempty" doc:"Rows that are left out of a reminder because the person has tapped."`
	Expired   int64     `json:"expired,omitempty" doc:"Rows that are left out of a reminder because the link has expired."`
	Blocked   int64     `json:"blocked,omitempty" doc:"Rows that are left out of a reminder because the link was blocked by itself."`
	Absent    int64     `json:"absent,omitempty" doc:"Rows that match no one in the campaign: they were erased, or never added."`
	Invalid   int64     `json:"invalid" doc:"Rows that cannot be used."`
	Problems  []Problem `json:"problems,omitempty" doc:"The first of the invalid rows."`
	Total     int64     `json:"total" doc:"Links in the whole campaign."`
	Repeated  bool      `json:"repeated,omitempty" doc:"The file was sent before, and these are the same links."`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	SMS       *SMSFit   `json:"sms,omitempty"`
	Local     bool      `json:"local,omitempty" doc:"The short domain is localhost or private, so customers cannot reach the links."`
	Notes     []string  `json:"notes,omitempty" doc:"What the sender should know before sending."`

	Mirror MirrorState `json:"mirror,omitempty" enum:"copying,everywhere" doc:"With a mirror: whether every region has the links yet. Send once it is everywhere."`

	// listsBadRows says that the send file has the bad rows, each with its error.
	listsBadRows bool
	// needsRegion, if set, refuses the file in place of a list of the rows whose phone numbers show no country.
	needsRegion error
}

// Share is how many rows get a variant.
type Share struct {
	Name  string `json:"name"`
	Links int64  `json:"links"`
}

func (p *plan) newSummary() *Summary {
	summary := &Summary{Name: p.Name, Repeated: p.saved != nil}
	if p.messages != nil && !p.NoSMS {
		summary.SMS = new(SMSFit)
	}
	for _, variant := range p.Variants {
		summary.Variants = append(summary.Variants, Share{Name: variant.Name})
	}
	return summary
}

// add counts a row that has just been judged.
func (s *Summary) add(line int, result outcome, problem string, state *rowState) {
	switch result {
	case totals:
		s.note("line %d is a row of totals, and was passed over", line)
		return
	case invalid:
		s.Invalid++
		if len(s.Problems) < maxProblems {
			s.Problems = append(s.Problems, Problem{Line: line, Reason: problem})
		}
	case repeated:
		s.Repeats++
	case optedOut, optedOutSince:
		s.OptedOut++
	case heldOut:
		s.HeldOut++
	case deletedSince:
		s.Deleted++
	case tapped:
		s.Tapped++
	case expired:
		s.Expired++
	case blocked:
		s.Blocked++
	case absent:
		s.Absent++
	case sent:
		s.Links++
		if s.Variants != nil {
			s.Variants[state.variant].Links++
		}
		if s.SMS != nil {
			s.SMS.add(sms.Measure(asString(state.text)), line)
		}
	}
	s.Rows++
}

// LeftOut counts the rows that are left out on purpose.
func (s *Summary) LeftOut() int64 {
	return s.HeldOut + s.Repeats + s.OptedOut + s.Deleted + s.Tapped + s.Expired + s.Blocked + s.Absent
}

// HasBadRowsLeftOut reports whether there are bad rows that only the list of those left out has.
func (s *Summary) HasBadRowsLeftOut() bool { return s.Invalid > 0 && !s.listsBadRows }

// LeftOutList says how many rows are left out for each reason, as in "2 repeats, 1 opted out".
func (s *Summary) LeftOutList() string {
	var counts []string
	add := func(count int64, what string) {
		if count > 0 {
			counts = append(counts, humanize.Comma(count)+" "+what)
		}
	}
	add(s.Tapped, "tapped")
	add(s.HeldOut, "in the holdout")
	add(s.Repeats, english.PluralWord(int(s.Repeats), "repeat", ""))
	add(s.OptedOut, "opted out")
	add(s.Deleted, "deleted or erased since")
	add(s.Expired, "expired")
	add(s.Blocked, "blocked")
	add(s.Absent, "erased or never added")
	return strings.Join(counts, ", ")
}

// Problem is why a row gets no link.
type Problem struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// SMSFit is the size of a file's messages.
type SMSFit struct {
	Parts     int64 `json:"parts" doc:"Parts to be sent in all."`
	Multipart int64 `json:"multipart" doc:"Messages of more than one part."`
	UCS2      int64 `json:"ucs2" doc:"Messages that GSM-7 cannot hold."`
	// Forced is limited to maxForced characters.
	Forced []Forced `json:"forced,omitempty" doc:"The first characters that forced UCS-2."`
}

// Forced is a character outside GSM-7, and the messages in which it was the first.
type Forced struct {
	Character string `json:"character"`
	Line      int    `json:"line" doc:"Where it first appears."`
	Messages  int64  `json:"messages"`
	char      rune
}

const maxForced = 5

// add counts the message of one line of the file.
func (f *SMSFit) add(size sms.Size, line int) {
	f.Parts += int64(size.Parts)
	if size.Parts > 1 {
		f.Multipart++
	}
	if !size.UCS2 {
		return
	}
	f.UCS2++
	for i := range f.Forced {
		if f.Forced[i].char == size.Forced {
			f.Forced[i].Messages++
			return
		}
	}
	if len(f.Forced) < maxForced {
		f.Forced = append(f.Forced, Forced{Character: string(size.Forced), Line: line, Messages: 1, char: size.Forced})
	}
}

// ForcedByOthers is the number of UCS-2 messages that no character in Forced accounts for.
func (f *SMSFit) ForcedByOthers() int64 {
	others := f.UCS2
	for _, forced := range f.Forced {
		others -= forced.Messages
	}
	return others
}

func (s *Summary) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// noteSheets says that a workbook has other sheets than the one that was read.
func (s *Summary) noteSheets(r *table.Reader) {
	s.note("only the sheet %.40q was read, not %.200s", r.Sheet, strings.Join(r.OtherSheets, ", "))
}

// ProblemList gives the bad rows, each on a new line.
func (s *Summary) ProblemList() string {
	var list strings.Builder
	for _, p := range s.Problems {
		fmt.Fprintf(&list, "\n  line %d: %s", p.Line, p.Reason)
	}
	if more := s.Invalid - int64(len(s.Problems)); more > 0 {
		fmt.Fprintf(&list, "\n  and %d more", more)
	}
	return list.String()
}

// Refusal returns the reason why the file makes no links, if there is one.
func (s *Summary) Refusal(skipInvalid bool) error {
	var err error
	switch {
	case s.Rows == 0:
		err = fault.Invalid.Errorf("the file has no rows below its header")
	case s.Invalid == s.Rows:
		err = fault.Invalid.Errorf("no row can be used, so no link was made:%s", s.ProblemList())
	case s.Invalid > 0 && !skipInvalid:
		err = fault.Invalid.Errorf("%d of %d rows cannot be used, so no link was made; "+
			"fix them, or leave them out with %s:%s",
			s.Invalid, s.Rows, fault.Option("skipInvalid"), s.ProblemList())
	}
	if err != nil && s.needsRegion != nil {
		return s.needsRegion
	}
	return fault.In("file", err)
}

// CountedLinks words how many links the rows have, as in "3 links" or "3 sets of 2 links".
func (s *Summary) CountedLinks() string {
	if s.LinksEach == 0 {
		return english.Plural(int(s.Links), "link", "")
	}
	return fmt.Sprintf("%s of %d links", english.Plural(int(s.Links), "set", ""), s.LinksEach)
}
