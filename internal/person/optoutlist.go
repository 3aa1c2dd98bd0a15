package person

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"hop/internal/account"
	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/fault"
	"hop/internal/link"
	"hop/internal/table"
)

// The columns of an exported list.
const (
	refColumn  = "ref"
	keyColumn  = "key"
	timeColumn = "opted_out_at"
)

// optOutsPerWrite keeps each write to some tens of milliseconds.
const optOutsPerWrite = 2000

// CountOptOuts returns how many people are on the list of the named account, or of the caller's own.
func (s *Service) CountOptOuts(ctx context.Context, caller account.Caller, accountName string) (int64, error) {
	owner, err := s.owner(caller, account.Reader, accountName)
	if err != nil {
		return 0, err
	}
	return s.Store.CountOptOuts(ctx, owner)
}

// OptOutTable lists who has opted out. Someone who was erased has a key and no reference.
func (s *Service) OptOutTable(
	ctx context.Context, caller account.Caller, accountName string,
) (campaign.Download, error) {
	owner, err := s.owner(caller, account.Reader, accountName)
	if err != nil {
		return nil, err
	}
	hasher := s.hasher(owner)
	return func(w io.Writer, format table.Format) error {
		s.Audit.Record(ctx, change.Change{Actor: caller.Name, Account: owner, Action: downloadedOptOuts, Subject: "opt-outs"})
		out := table.NewWriter(w, format)
		_ = out.Write(refColumn, keyColumn, timeColumn) // A failure shows again at the next write, or at Close.
		err := s.Store.EachOptOut(ctx, owner, func(entry OptOut) error {
			return out.Write(entry.Ref, FormatKey(hasher, entry.Person), entry.At.UTC().Format(time.RFC3339))
		})
		if err != nil {
			return err
		}
		return out.Close()
	}, nil
}

// FormatKey writes a person's key for a list or a webhook. The last digits
// are a check, by which the key of another account or installation is known.
func FormatKey(hasher campaign.PersonHasher, key campaign.PersonKey) string {
	text := fmt.Appendf(nil, "p_%016x", uint64(key))
	// No reference has a zero byte, so the check gives away nothing of anyone's key.
	check := uint32(hasher.Key(append([]byte{0}, text...)))
	return fmt.Sprintf("%s%08x", text, check)
}

// parseKey undoes FormatKey, or returns NoPerson.
func parseKey(hasher campaign.PersonHasher, text string) campaign.PersonKey {
	digits := strings.TrimPrefix(text, "p_")
	key, err := strconv.ParseUint(digits[:min(len(digits), 16)], 16, 64)
	if err != nil || FormatKey(hasher, campaign.PersonKey(key)) != text {
		return campaign.NoPerson
	}
	return campaign.PersonKey(key)
}

// ImportOptions says how to read a list of people who have opted out.
type ImportOptions struct {
	Account string `query:"account" doc:"For the operator: the account whose list it is."`
	Column  string `query:"column" doc:"The column with the references; ref if absent."`
}

// OptOutImport is what an import came to.
type OptOutImport struct {
	Added   int `json:"added"`
	Already int `json:"already" doc:"Rows of people who were on the list, or are in the file twice."`
	Foreign int `json:"foreign" doc:"Rows left out because they have no reference, and their key is another account's."`
}

// ImportOptOuts adds the people in a file to the list. If a row is bad it adds nobody. It can be repeated.
func (s *Service) ImportOptOuts(
	ctx context.Context, caller account.Caller, file io.Reader, options ImportOptions,
) (OptOutImport, error) {
	var result OptOutImport
	owner, err := s.owner(caller, account.Writer, options.Account)
	if err != nil {
		return result, err
	}
	upload, err := s.Uploads.Receive(table.Sender{Account: caller.Account}, file)
	if err != nil {
		return result, aboutFile(err)
	}
	defer upload.Close()
	list := listFile{upload: upload, column: options.Column, hasher: s.hasher(owner)}
	if err := list.each(func(OptOut) error { return ctx.Err() }); err != nil {
		return result, aboutFile(err)
	}

	var batch []*OptOutChange
	save := func() error {
		added, err := s.addToList(ctx, caller, batch)
		result.Added += added
		result.Already += len(batch) - added
		batch = batch[:0]
		return err
	}
	err = list.each(func(person OptOut) error {
		if person.Person == campaign.NoPerson {
			result.Foreign++
			return nil
		}
		person.At = link.Now()
		batch = append(batch, importedOptOut(owner, person))
		if len(batch) < optOutsPerWrite {
			return nil
		}
		return save()
	})
	if err != nil {
		return result, err
	}
	err = save()
	return result, err
}

// addToList saves some of a file's people, and returns how many of them were new.
func (s *Service) addToList(ctx context.Context, caller account.Caller, wanted []*OptOutChange) (added int, err error) {
	err = s.Store.Write(ctx, func(ctx context.Context, tx Tx) error {
		changes, err := effective(ctx, tx, wanted)
		added = len(changes)
		if err != nil || added == 0 {
			return err
		}
		tx.Log(changes[0].auditEntry(caller.Name, added))
		return tx.SaveOptOutChanges(ctx, changes)
	})
	if err != nil {
		return 0, fmt.Errorf("adding to the list of opt-outs: %w", err)
	}
	return added, nil
}

// aboutFile marks an error as the file's, unless it is the server's or names a field.
func aboutFile(err error) error {
	if fault.Is(err, fault.Internal) || fault.From(err).Field != "" {
		return err
	}
	return fault.In("file", err)
}

// listFile is an uploaded list.
type listFile struct {
	upload *table.Upload
	column string // as the sender named it, if they did
	hasher campaign.PersonHasher
}

// each visits the file's people. A key that is not this account's comes as NoPerson.
func (f listFile) each(visit func(OptOut) error) error {
	name := strings.TrimSpace(f.column)
	if name == "" {
		name = refColumn
	}
	r, err := table.NewReader(f.upload.Reader(), name)
	if err != nil {
		return err
	}
	refAt, err := r.Column(name)
	if err != nil {
		// Even an only column is not taken unnamed: the file may have no header, and its first person would be lost.
		return fault.InvalidIn("column", "%s: name the column of references with %s, or head it ref",
			fault.From(err).Message, fault.Option("column"))
	}
	keyAt := slices.Index(r.Columns, keyColumn)
	for r.Next() {
		row := r.Row()
		key := ""
		if keyAt >= 0 && keyAt != refAt {
			key = strings.TrimSpace(row.Cells[keyAt])
		}
		person, problem := f.read(strings.TrimSpace(row.Cells[refAt]), key)
		if problem != "" {
			problem = r.Columns[refAt] + " " + problem
		}
		if row.Problem != "" {
			problem = row.Problem
		}
		if problem != "" {
			return fault.Invalid.Errorf("line %d: %s. Nobody was added", row.Line, problem)
		}
		if err := visit(person); err != nil {
			return err
		}
	}
	return r.Err()
}

// read returns the person in a row, or what is wrong with its reference.
func (f listFile) read(ref, key string) (person OptOut, problem string) {
	if ref == "" && strings.HasPrefix(key, "p_") {
		return OptOut{Person: parseKey(f.hasher, key)}, ""
	}
	// An exported CSV file has an apostrophe before a reference that a spreadsheet would run.
	if bare, quoted := strings.CutPrefix(ref, "'"); quoted && key != "" && table.IsFormula(bare) {
		ref = bare
	}
	return OptOut{Person: f.hasher.Key([]byte(ref)), Ref: ref}, refProblem(ref)
}
