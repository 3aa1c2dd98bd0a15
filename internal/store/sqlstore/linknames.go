package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// The names table has a row for each link whose code is not generated, and one for each former alias.
var nameColumns = []string{"fold", "spelling", "link_id", "domain_id"}

// nameLinkAt is where link_id is in nameColumns.
const nameLinkAt = 2

var namesByFold = lookupByName[string]{
	columns: "domain_id, fold, spelling", table: "names", scope: "domain_id", name: "fold",
}

// foldsWorthAProbe is the number of names from which readNames first asks whether any name lies between
// them. A large import comes in order, so on a new domain that one probe clears a whole batch.
const foldsWorthAProbe = 256

// readNames returns the names in use that have one of the folded forms, which are given by domain.
func readNames(ctx context.Context, tx *sqldb.Tx, wanted map[int64][]string) (link.Names, error) {
	count := 0
	for domain, folds := range wanted {
		count += len(folds)
		if len(folds) < foldsWorthAProbe {
			continue
		}
		const probe = "SELECT link_id FROM names WHERE domain_id = $1 AND fold BETWEEN $2 AND $3 LIMIT 1"
		anyInRange, err := tx.One(ctx, []any{new(int64)}, probe, domain, slices.Min(folds), slices.Max(folds))
		if err != nil {
			return nil, err
		}
		if !anyInRange {
			delete(wanted, domain)
		}
	}
	names := make(link.Names, count) // with room for the batch's own
	collect := func(rows *sql.Rows) error {
		var name link.FoldedName
		var spelling string
		if err := rows.Scan(&name.Domain, &name.Fold, &spelling); err != nil {
			return err
		}
		names[name] = append(names[name], spelling)
		return nil
	}
	return names, namesByFold.each(ctx, tx, wanted, collect)
}

// readPassedIDs finds out what became of the codes' ids that the counter has passed.
func readPassedIDs(ctx context.Context, tx *sqldb.Tx, codes map[string]uint64) (map[uint64]link.PassedID, error) {
	var ids []uint64
	for _, id := range codes {
		if id < tx.IDs.Next {
			ids = append(ids, id)
		}
	}
	source, err := prefetchIDs(ctx, tx, ids)
	if err != nil {
		return nil, fmt.Errorf("reading the links whose codes the names spell: %w", err)
	}
	passed := make(map[uint64]link.PassedID, len(ids))
	for _, id := range ids {
		passed[id], err = readPassedID(ctx, tx, source, id)
		if err != nil {
			return nil, fmt.Errorf("checking whether a name is a generated code: %w", err)
		}
	}
	return passed, nil
}

// readPassedID runs queries only for an id that has no link, which few names spell.
func readPassedID(ctx context.Context, tx *sqldb.Tx, source link.Source, id uint64) (link.PassedID, error) {
	match, err := link.Resolver{Source: source}.ByID(ctx, id)
	if err != nil || match.Found() {
		return link.PassedID{Match: match}, err
	}
	skipped, err := tx.IDs.WasSkipped(ctx, id)
	if err != nil {
		return link.PassedID{}, err
	}
	parked, err := tx.IDs.IsParked(ctx, id)
	return link.PassedID{Skipped: skipped, Parked: parked}, err
}

type nameRow struct {
	fold string
	link *link.Link
}

func appendNameRows(names []nameRow, links []*link.Link) []nameRow {
	for i, l := range links {
		for named := range l.EachName() {
			names = slices.Grow(names, len(links)-i)
			names = append(names, nameRow{fold: link.FoldAlias(named.Code), link: l})
		}
	}
	return names
}

// insertNames inserts the rows that encodeNames has made.
func insertNames(ctx context.Context, tx *sqldb.Tx, values []any) error {
	if err := tx.QueueRows(ctx, "names", nameColumns, values); err != nil {
		return fmt.Errorf("inserting names: %w", err)
	}
	return nil
}

// encodeNames puts names in the order of the index, so that each of its pages is visited once, and returns their rows.
func encodeNames(names []nameRow) []any {
	slices.SortFunc(names, func(a, b nameRow) int { return strings.Compare(a.fold, b.fold) })
	values := make([]any, 0, len(names)*len(nameColumns))
	for _, name := range names {
		values = append(values, name.fold, name.link.Spelling(), int64(name.link.ID), name.link.Domain)
	}
	return values
}

// EachName implements cache.NameStore.
func (s *Links) EachName(ctx context.Context, visit func(domain int64, fold string)) error {
	const (
		pageSize = 1000
		query    = `SELECT domain_id, fold FROM names WHERE (domain_id, fold) > ($1, $2)
			ORDER BY domain_id, fold LIMIT $3`
	)
	var last link.FoldedName
	for {
		count := 0
		scan := func(rows *sql.Rows) error {
			if err := rows.Scan(&last.Domain, &last.Fold); err != nil {
				return err
			}
			visit(last.Domain, last.Fold)
			count++
			return nil
		}
		if err := s.db.Each(ctx, scan, query, last.Domain, last.Fold, pageSize); err != nil {
			return fmt.Errorf("listing the names of links: %w", err)
		}
		if count < pageSize {
			return nil
		}
	}
}
