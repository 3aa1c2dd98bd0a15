package campaign

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"hop/internal/account"
	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/table"
)

const (
	// MaxAddedRows is how many recipients one call can add.
	MaxAddedRows = 10_000
	// maxFilledMessage bounds a recipient's message, in bytes.
	maxFilledMessage = 16 << 10
	// expiresColumn has a row's own expiry, unless the campaign has another use for it.
	expiresColumn = "expires"
)

// AddRequest asks for recipients to be added to a campaign.
type AddRequest struct {
	Rows    []JSONRow `json:"rows" maxItems:"10000" doc:"Each has the columns that the campaign names, and may have its own url and expires."`
	Expires string    `json:"expires,omitempty" doc:"A lifetime such as 30d or 36h, or an RFC 3339 time. The campaign's expiry if absent."`
}

// AddReply has a result for each row, in order.
type AddReply struct {
	Results []AddResult `json:"results"`
	Notes   []string    `json:"notes,omitempty" doc:"What the sender should know before sending."`
}

// AddResult is what became of one row. Only one with a ShortURL is to get a message.
type AddResult struct {
	Status    int               `json:"status" doc:"201 for a new link, 200 for a repeat or a row that is left out, or that of an error."`
	ShortURL  string            `json:"shortUrl,omitempty"`
	Links     map[string]string `json:"links,omitempty" doc:"The further links, by name."`
	Variant   string            `json:"variant,omitempty"`
	Message   string            `json:"message,omitempty"`
	ExpiresAt time.Time         `json:"expiresAt,omitzero"`
	LeftOut   string            `json:"leftOut,omitempty" enum:"holdout,opted out,repeat,deleted,expired" doc:"Why the row gets no link and no message."`
	Error     string            `json:"error,omitempty"`
}

var errCampaignChanged = overtaken{error: fault.Unavailable.Errorf("the campaign was changed meanwhile: send this again")}

// AddRecipients adds rows to a campaign as a file would, each with its own outcome.
// A row that the campaign has already is answered with the link that it has.
// With an idempotency key, a repeat of the call gets the first one's outcomes and adds no one.
func (s *Service) AddRecipients(
	ctx context.Context, caller account.Caller, ref Ref, request AddRequest, idempotencyKey string,
) (*AddReply, error) {
	if err := s.Limits.Admit(ctx, caller); err != nil {
		return nil, err
	}
	if len(request.Rows) == 0 || len(request.Rows) > MaxAddedRows {
		return nil, fault.InvalidIn("rows", "rows must have from 1 to 10,000 recipients, not %d", len(request.Rows))
	}
	if in := s.intakes.get(intakeKey{account: caller.Account, name: ref.Name}); in != nil && ref.Account == "" {
		call := addCall{service: s, intake: in, actor: caller.Name}
		reply, err := call.run(ctx, request, idempotencyKey)
		// Until the store has confirmed the remembered campaign, a refusal may be due to its age.
		if call.confirmed {
			return reply, err
		}
	}
	for attempt := 1; ; attempt++ {
		in, err := s.readIntake(ctx, caller, ref)
		if err != nil {
			return nil, err
		}
		call := addCall{service: s, intake: in, actor: caller.Name}
		reply, err := call.run(ctx, request, idempotencyKey)
		if attempt == maxAttempts || !errors.As(err, new(overtaken)) {
			return reply, err
		}
	}
}

// addCall is one attempt at an AddRequest.
type addCall struct {
	service *Service
	intake  *intake
	actor   string
	// idempotency is nil if the call has no key.
	idempotency *link.Idempotency

	byTemplate, byOwnURL *plan // nil until a row needs them
	// confirmed says that a write has been made, or may have been, so that the call must not start again.
	confirmed bool
}

func (call *addCall) run(ctx context.Context, request AddRequest, idempotencyKey string) (reply *AddReply, err error) {
	c := call.intake.campaign
	call.idempotency, err = newIdempotency(idempotencyKey, c.ID, request)
	if err != nil {
		return nil, err
	}
	expiresAt, refusal := ownExpiry(c, request.Expires)
	if c.expired() {
		refusal = errExpired(c)
	}
	// An earlier call with the same key may have been in time.
	if refusal != nil && call.idempotency == nil {
		return nil, refusal
	}
	rows := make([]newRecipient, len(request.Rows))
	for i, values := range request.Rows {
		plan, err := call.planFor(values)
		if err != nil {
			return nil, err
		}
		row := &rows[i]
		row.plan = plan
		row.problem = call.check(row, values, expiresAt)
		row.err = cmp.Or(refusal, row.problem)
	}
	if err := call.save(ctx, rows, refusal); err != nil {
		return nil, err
	}
	return call.reply(ctx, rows), nil
}

// reply words the outcomes of the rows.
func (call *addCall) reply(ctx context.Context, rows []newRecipient) *AddReply {
	c := call.intake.campaign
	var summary Summary
	summary.describe(c)
	reply := &AddReply{Results: make([]AddResult, len(rows)), Notes: summary.Notes}
	for i := range rows {
		row := &rows[i]
		if row.run != nil && row.err == nil {
			row.err = call.leaveOutIfDead(ctx, row)
		}
		reply.Results[i] = call.result(row)
	}
	return reply
}

// leaveOutIfDead takes its link from a row that repeats an earlier one, if that link no longer works.
func (call *addCall) leaveOutIfDead(ctx context.Context, row *newRecipient) error {
	main, deleted, err := call.service.currentLink(ctx, row.run, call.intake.campaign.Match(row.run, row.id))
	if err != nil || !main.Found() {
		return err
	}
	row.expiresAt = main.ExpiresAt()
	switch {
	case deleted:
		row.id = 0
		row.outcome = deletedSince
	case link.Expired(row.expiresAt, time.Now()):
		row.id = 0
		row.outcome = expired
	}
	return nil
}

// ownExpiry reads the expiry that a recipient is to have in place of the campaign's. It is zero for none.
func ownExpiry(c *Campaign, text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, nil
	}
	if text == Never && !c.ExpiresAt.IsZero() {
		return time.Time{}, fault.InvalidIn("expires", "only in a campaign that never expires can a link last for ever")
	}
	settings := Settings{Expires: text}
	return settings.expiry(link.Now())
}

// planFor returns the plan for a row, which depends on whether it brings its own destination.
func (call *addCall) planFor(values JSONRow) (*plan, error) {
	if call.intake.campaign.Template != nil {
		p, err := call.ownCopy(&call.byTemplate, call.intake.byTemplate)
		_, hasURL, _ := values.find(urlColumn) // An error shows again when the row is read.
		if err != nil || !hasURL || p.columns.Has(urlColumn) {
			return p, err
		}
	}
	return call.ownCopy(&call.byOwnURL, call.intake.byOwnURL)
}

// ownCopy returns *own, which it first sets to a copy of the shared plan if it is nil.
func (call *addCall) ownCopy(own **plan, shared func() (*plan, error)) (*plan, error) {
	if *own != nil {
		return *own, nil
	}
	p, err := shared()
	if err != nil {
		return nil, err
	}
	*own, err = call.service.copyPlan(p)
	return *own, err
}

// check fills in all of a row that does not depend on who else is in the campaign. It fails with Invalid.
func (call *addCall) check(row *newRecipient, values JSONRow, expiresAt time.Time) (err error) {
	p := row.plan
	row.cells, err = values.cells(p)
	if err != nil {
		return err
	}
	expires, hasExpiry, err := values.text(expiresColumn)
	if hasExpiry && err == nil && expires != "" && !p.columns.Has(expiresColumn) {
		expiresAt, err = ownExpiry(p.campaign, expires)
	}
	if err != nil {
		return err
	}
	n := int(call.intake.turn.Add(1))
	p.read(n, row.cells)
	if problem := p.check(&table.Row{Cells: row.cells}); problem != "" {
		return fault.Invalid.Errorf("%s", problem)
	}
	if len(p.row.text) > maxFilledMessage {
		return fault.Invalid.Errorf("the message would be longer than %d KB, the limit", maxFilledMessage>>10)
	}
	// With a reference, the write compares the number with the whole campaign's.
	if p.phones != nil && p.ref < 0 && p.phones.claim(NoPerson, n) && !p.AllowRepeats {
		row.outcome = repeated
		return nil
	}
	row.takeFrom(p)
	row.kept.ExpiresAt = expiresAt
	return nil
}

func (call *addCall) result(row *newRecipient) AddResult {
	if row.err != nil {
		failure := fault.From(row.err)
		return AddResult{Status: failure.Kind.Status(), Error: failure.Plain()}
	}
	if row.id == 0 || row.kept.HeldOut {
		return AddResult{Status: http.StatusOK, LeftOut: row.outcome.reason()}
	}
	p, c := row.plan, row.plan.campaign
	links := linksOf(call.service.Store.Codec(), c, p.linkBase, row.id)
	result := AddResult{Status: http.StatusOK, ShortURL: links[0], ExpiresAt: cmp.Or(row.expiresAt, c.ExpiresAt)}
	if row.outcome == sent {
		result.Status = http.StatusCreated
	}
	for i, further := range c.FurtherLinks {
		if result.Links == nil {
			result.Links = map[string]string{}
		}
		result.Links[further.Name] = links[i+1]
	}
	variant, message := p.messageFor(row.variant, row.cells, links)
	result.Variant = variant
	result.Message = strings.Clone(message)
	return result
}
