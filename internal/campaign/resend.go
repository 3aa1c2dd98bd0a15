package campaign

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/link/code"
	"hop/internal/table"
)

// ResendSettings say how a customer file is written back with the links that its people have already.
type ResendSettings struct {
	Message     string   `json:"message,omitempty" doc:"The text to send. A reminder needs one; otherwise it is the campaign's."`
	URL         string   `json:"url,omitempty" doc:"The template that the file was added with, if not the campaign's. It only tells one person's rows apart."`
	Columns     []string `json:"columns,omitempty" doc:"The send file's columns, in order; as in the campaign if absent."`
	Encoding    string   `json:"encoding,omitempty" doc:"That of a text file which is not UTF-8." example:"windows-1252"`
	Sheet       string   `json:"sheet,omitempty" doc:"The sheet to read of a workbook; the first that has the columns if absent."`
	SkipInvalid bool     `json:"skipInvalid,omitempty" doc:"Mark bad rows in the output instead of refusing the file."`
}

// Resend is a file whose rows are matched to a campaign's recipients. It needs the file until it is written.
type Resend struct {
	Summary
	survey   *surveyed
	codec    *code.Codec
	ids      []uint64       // of the recipient of each row that is to get a message
	problems map[int]string // of the invalid rows
}

// Resender is SendFile or Remind.
type Resender func(context.Context, account.Caller, Ref, ResendSettings, *File) (*Resend, error)

// SendFile makes a campaign's send file again, for those of a file's people who are in it. It makes no link.
func (s *Service) SendFile(
	ctx context.Context, caller account.Caller, ref Ref, settings ResendSettings, file *File,
) (*Resend, error) {
	return s.resend(ctx, caller, ref, settings, file, false)
}

// Remind is SendFile with a new message, for those who have not tapped and whose link has not expired or been blocked.
func (s *Service) Remind(
	ctx context.Context, caller account.Caller, ref Ref, settings ResendSettings, file *File,
) (*Resend, error) {
	if strings.TrimSpace(settings.Message) == "" {
		return nil, fault.InvalidIn("message", "a reminder needs a message, such as Last day: {%s}", shortURLColumn)
	}
	return s.resend(ctx, caller, ref, settings, file, true)
}

func (s *Service) resend(
	ctx context.Context, caller account.Caller, ref Ref, settings ResendSettings, file *File, isReminder bool,
) (*Resend, error) {
	c, err := s.Find(ctx, caller, ref)
	switch {
	case err != nil:
		return nil, err
	case c.Purged:
		return nil, errPurged(c)
	case c.RefColumn == "":
		return nil, fault.Conflict.Errorf("%q was made without a reference, so there is nothing to match a file's rows "+
			"to its links by: only the very file and settings that made it give its send file again", c.Name)
	}
	p, err := s.resendPlan(c, settings)
	if err != nil {
		return nil, err
	}
	reader, err := file.open(p.readAs(), p.want)
	if err != nil {
		return nil, err
	}
	rows := newCustomerRows(reader)
	defer rows.close()
	res := &Resend{codec: s.Store.Codec(), problems: map[int]string{}}
	res.survey, err = p.bindResend(file, rows.columns)
	if err != nil {
		return nil, err
	}
	matcher, err := s.newMatcher(p, settings.URL)
	if err != nil {
		return nil, err
	}
	summary := res.survey.summary
	if isReminder {
		if err := s.readTapped(ctx, matcher, summary); err != nil {
			return nil, err
		}
	}
	if err := s.readRecipients(ctx, matcher); err != nil {
		return nil, err
	}
	rows, err = p.withNumbersReserved(ctx, file, rows)
	if err != nil {
		return nil, err
	}
	defer rows.close()
	if err := res.matchRows(ctx, rows, matcher); err != nil {
		return nil, err
	}
	if err := resendRefusal(summary, p); err != nil {
		return nil, fault.In("file", err)
	}
	if len(reader.OtherSheets) > 0 && p.Sheet == "" {
		summary.noteSheets(reader)
	}
	p.noteIn(summary)
	summary.describe(c)
	summary.noteMirror(s.MirrorState(ctx, c))
	res.Summary = *summary
	s.recordDownload(ctx, caller, c, downloadedSendFile)
	return res, nil
}

// resendPlan returns a plan for messages only: the links are made already.
func (s *Service) resendPlan(c *Campaign, given ResendSettings) (*plan, error) {
	settings := Settings{
		Name: c.Name, Ref: c.RefColumn, Message: given.Message,
		Encoding: given.Encoding, Sheet: given.Sheet, SkipInvalid: given.SkipInvalid,
	}
	settings.Columns = given.Columns
	if err := settings.normalize(); err != nil {
		return nil, err
	}
	p, err := s.newPlan(settings, c, new(Part))
	if err != nil {
		return nil, err
	}
	if len(p.Variants) == 0 && len(c.Setup.Variants) > 0 { // One message takes their place.
		p.grouper.variants = 1
		isVariant := func(name string) bool { return table.SameName(name, "variant") }
		p.Columns = slices.DeleteFunc(slices.Clone(p.Columns), isVariant)
	}
	return p, nil
}

// bindResend is bind for a file that needs only the reference and what the message names.
func (p *plan) bindResend(file *File, header table.Header) (sv *surveyed, err error) {
	p.columns = header
	if err := p.bindRef(); err != nil {
		return nil, fault.InvalidIn("file", "the campaign knows its people by %.64s, but %s", p.Ref, fault.From(err))
	}
	if err := p.bindMessages(); err != nil {
		return nil, err
	}
	if header.Has(p.Phone) {
		if err := p.bindPhone(); err != nil {
			return nil, err
		}
	}
	sv = &surveyed{plan: p, file: file, summary: p.newSummary(), margin: emptyAtStart(header)}
	sv.layout, err = p.chosenLayout()
	return sv, err
}

func (res *Resend) matchRows(ctx context.Context, rows *customerRows, m *matcher) error {
	sv := res.survey
	p := sv.plan
	oddities := newOddities(p.columns)
	watched := p.columnsWithoutDefault()
	for n := 0; ; n++ {
		if n%rowsPerCancelCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		row, isTotals := rows.next()
		if row == nil {
			break
		}
		sv.margin = emptyAtStart(row.Cells[:sv.margin])
		p.read(n, row.Cells)
		found := match{outcome: totals}
		if !isTotals {
			found = m.match(row)
		}
		sv.summary.add(row.Line, found.outcome, found.problem, &p.row)
		sv.verdicts = append(sv.verdicts, verdict{outcome: found.outcome, variant: p.row.variant})
		if found.outcome == sent {
			res.ids = append(res.ids, found.id)
			oddities.observe(row, watched)
		}
		if found.outcome == invalid {
			res.problems[n] = found.problem
		}
	}
	oddities.noteIn(sv.summary)
	return fileError(rows.err)
}

// resendRefusal returns the reason why no send file is made, if there is one.
func resendRefusal(s *Summary, p *plan) error {
	switch {
	case s.Rows == 0:
		return s.Refusal(p.SkipInvalid)
	case s.Invalid > 0 && !p.SkipInvalid:
		return fault.Invalid.Errorf("%d of %d rows cannot be used; fix them, or leave them out with %s:%s",
			s.Invalid, s.Rows, fault.Option("skipInvalid"), s.ProblemList())
	case s.Absent == s.Rows:
		return fault.Invalid.Errorf("no row of the file has the %.64s and the destination of anyone in %q", p.Ref, p.Name)
	}
	return nil
}

// Write writes the send file. If it fails, what it has written is not whole.
func (res *Resend) Write(ctx context.Context, w io.Writer, format table.Format) error {
	sv := res.survey
	p := sv.plan
	layout := sv.sendLayout()
	ids := res.ids
	return sv.write(ctx, table.NewWriter(w, format), layout, func(n int, row *table.Row, out *sendRow) bool {
		if v := sv.verdicts[n]; v.outcome == sent {
			out.links = linksOf(res.codec, p.campaign, p.linkBase, ids[0])
			out.variant, out.message = p.messageFor(v.variant, row.Cells, out.links)
			ids = ids[1:]
			return true
		}
		out.problem = res.problems[n]
		return out.problem != "" && layout.has(errorCell)
	})
}

// readTapped has a matcher leave out those who have tapped, and those who no longer can.
func (s *Service) readTapped(ctx context.Context, m *matcher, summary *Summary) error {
	c := m.plan.campaign
	taps, err := s.tapsIn(ctx, c, Period{})
	if err != nil {
		return err
	}
	if taps.Incomplete {
		summary.note("some taps are damaged or being recounted, so people who tapped may be in the file")
	}
	m.isReminder = true
	err = taps.EachRecipient(&c.Campaign, func(r RecipientTaps) error {
		m.tapped = append(m.tapped, r.ID)
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading the campaign's taps: %w", err)
	}
	return nil
}
