package order

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/semaphore"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/fault"
	"hop/internal/money"
	"hop/internal/table"
)

// The most orders in one call and in one file.
const (
	MaxPerCall = 10_000
	MaxPerFile = 10_000_000
)

// Options say how to read a file.
type Options struct {
	IDColumn       string `query:"idColumn" doc:"The header of this column, if it has none of the usual ones."`
	RefColumn      string `query:"refColumn" doc:"Likewise."`
	TimeColumn     string `query:"timeColumn" doc:"Likewise."`
	AmountColumn   string `query:"amountColumn" doc:"Likewise."`
	CurrencyColumn string `query:"currencyColumn" doc:"Likewise."`
	RefundedColumn string `query:"refundedColumn" doc:"Likewise, for what is to be taken off the amount."`
	StatusColumn   string `query:"statusColumn" doc:"Likewise, for whether the order was cancelled."`

	Currency    string `query:"currency" doc:"That of amounts for which the file gives none."`
	TZ          string `query:"tz" doc:"The zone of times that state none: Asia/Kolkata or +05:30."`
	Dates       string `query:"dates" doc:"day-first or month-first, for dates such as 03/04/2027."`
	Decimal     string `query:"decimal" doc:"point or comma, for amounts such as 1.234."`
	Encoding    string `query:"encoding" doc:"That of a text file that is not Unicode."`
	Sheet       string `query:"sheet" doc:"The sheet of a workbook."`
	SkipInvalid bool   `query:"skipInvalid" doc:"Leave out bad rows, instead of refusing the file."`
	DryRun      bool   `query:"dryRun" doc:"Say what would happen, and change nothing."`
}

// Summary is what some orders came to, or would.
type Summary struct {
	Orders    int64 `json:"orders"`
	Added     int64 `json:"added"`
	Replaced  int64 `json:"replaced"`
	Unchanged int64 `json:"unchanged"`
	// Revenue lets the sender check the import against the shop.
	Revenue   map[string]string  `json:"revenue" doc:"The sum of these orders, by currency."`
	Unmatched int64              `json:"unmatched" doc:"References that match no recipient. Their orders are kept."`
	Invalid   int64              `json:"invalid,omitempty" doc:"Rows that were left out."`
	Problems  []campaign.Problem `json:"problems,omitempty" doc:"The first of those."`
	Format    string             `json:"format,omitempty" doc:"The shop whose export the file is."`
	Columns   []Column           `json:"columns,omitempty" doc:"The columns that were read."`
	DryRun    bool               `json:"dryRun,omitempty"`
	Notes     []string           `json:"notes,omitempty"`

	// example is the part of a note that quotes references.
	example string
}

// WithoutPeople returns the summary of Service.Add without the references that its notes quote.
func (s Summary) WithoutPeople() Summary {
	s.Notes = slices.Clone(s.Notes)
	for i, note := range s.Notes {
		s.Notes[i] = strings.Replace(note, s.example, "", 1)
	}
	return s
}

func (s *Summary) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// readingRoom bounds the files whose orders are in memory at once, by their bytes. One file takes half at most.
const readingRoom = 256 << 20

var reading = semaphore.NewWeighted(readingRoom)

// Import adds the orders of a file. It saves none unless every row can be read, or Options.SkipInvalid is set.
func (s *Service) Import(ctx context.Context, caller account.Caller, file io.Reader, o Options) (*Summary, error) {
	if err := caller.Require(account.Writer); err != nil {
		return nil, err
	}
	reader, err := s.newFileReader(ctx, caller.Account, o)
	if err != nil {
		return nil, err
	}
	upload, err := s.Uploads.Receive(table.Sender{Account: caller.Account}, file)
	if err != nil {
		return nil, inFile(err)
	}
	defer upload.Close()
	room := min(upload.Reader().Size(), readingRoom/2)
	if err := reading.Acquire(ctx, room); err != nil {
		return nil, fmt.Errorf("waiting for other files of orders: %w", err)
	}
	defer reading.Release(room)
	b, summary, err := reader.read(ctx, upload)
	if err != nil {
		return nil, inFile(err)
	}
	if err := s.describe(ctx, caller.Account, b, summary, nearMissRecipients); err != nil {
		return nil, err
	}
	fates, err := s.save(ctx, caller.Account, b, summary.DryRun)
	if err != nil {
		return nil, err
	}
	summary.count(fates)
	if !summary.DryRun {
		s.recordImport(ctx, caller.Name, caller.Account, summary.Added+summary.Replaced)
	}
	return summary, nil
}

// inFile marks an error as being about the file, unless it is about an option.
func inFile(err error) error {
	switch {
	case table.NeedsEncoding(err):
		return fault.InvalidIn("encoding", "%s, or name its encoding with %s", fault.From(err), fault.Option("encoding"))
	case fault.Is(err, fault.Internal) || fault.From(err).Field != "":
		return err
	}
	return fault.In("file", err)
}

// describe sums up a batch that is not saved yet. It compares unmatched references with so many recipients'.
func (s *Service) describe(ctx context.Context, account int64, b *batch, summary *Summary, compared int) error {
	summary.Orders = int64(len(b.rows))
	var revenue money.Sums
	for i := range b.rows {
		revenue.Add(b.rows[i].Currency, b.rows[i].Amount)
	}
	summary.Revenue = revenue.Texts()
	return s.matchRefs(ctx, account, b, summary, compared)
}

// recordImport writes to the audit log how many orders someone has added or replaced, if any.
func (s *Service) recordImport(ctx context.Context, actor string, account, changed int64) {
	if changed > 0 {
		subject := english.Plural(int(changed), "order", "")
		s.Audit.Record(ctx, change.Change{Actor: actor, Account: account, Action: Imported, Subject: subject})
	}
}
