package sqlstore

import (
	"context"
	"fmt"

	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// rowWeight is the link.Batch.Weight of an ordinary link.
const rowWeight = 400

// insertion is a batch on its way through a write.
type insertion struct {
	batch *link.Batch
	// restore takes back the outcomes that an undone run of a merged write has given.
	restore func()
	// searchedBelow is the id below which links to reuse have been looked for already.
	searchedBelow uint64
	// draft is set if the batch's rows were made ahead of the write.
	draft *draft
	// created is the links that the write adds, and err why the batch is refused as a whole.
	created []*link.Link
	err     error
}

// Insert implements link.Store.
func (s *Links) Insert(ctx context.Context, batch *link.Batch) error {
	searchedBelow, finished, err := s.reuseAhead(ctx, batch)
	if finished || err != nil {
		return err
	}
	return batch.InParts(func(part *link.Batch) error {
		return s.insertPart(ctx, &insertion{batch: part, searchedBelow: searchedBelow})
	})
}

// reuseAhead gives their outcome to the items that can reuse a stored link. Finished says that no write is needed.
func (s *Links) reuseAhead(ctx context.Context, batch *link.Batch) (searchedBelow uint64, finished bool, err error) {
	if !batch.WantsReuse() {
		return 0, false, nil
	}
	found, err := s.searchAhead(ctx, batch)
	if err != nil {
		return 0, false, fmt.Errorf("looking for links to reuse: %w", err)
	}
	finished = batch.ReuseFrom(found.candidates)
	return found.searchedBelow, finished, nil
}

// insertPart merges a small batch with the others that are waiting.
func (s *Links) insertPart(ctx context.Context, in *insertion) (err error) {
	rows := max(len(in.batch.Items), in.batch.Weight()/rowWeight)
	if rows < bulkInsert {
		in.restore = in.batch.Checkpoint()
		err = s.inserts.Write(ctx, in, rows)
	} else {
		err = s.db.WriteLarge(ctx, func(ctx context.Context, tx *sqldb.Tx) error {
			return s.insertAll(ctx, tx, []*insertion{in})
		})
	}
	if err != nil {
		return err
	}
	return in.err
}

// insert saves one batch as part of a larger write.
func (s *Links) insert(ctx context.Context, tx *sqldb.Tx, in *insertion) error {
	if err := s.insertAll(ctx, tx, []*insertion{in}); err != nil {
		return err
	}
	return in.err
}

// insertMerged is insertAll for batches that an undone run may have given outcomes.
func (s *Links) insertMerged(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) error {
	for _, in := range insertions {
		in.restore()
		in.created = nil
		in.err = nil
	}
	return s.insertAll(ctx, tx, insertions)
}

// insertAll gives batches the outcomes that they would have had one after another, with the
// statements that one would take. It reads, lets package link decide, and writes.
func (s *Links) insertAll(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) error {
	insertions, err := replayStored(ctx, tx, insertions)
	if err != nil || len(insertions) == 0 {
		return err
	}
	facts, err := s.readFacts(ctx, tx, insertions)
	if err != nil {
		return err
	}

	var toPark []int64
	var repeats []*insertion
	withReceipt := map[link.ReceiptKey]*link.Batch{}
	for _, in := range insertions {
		key := receiptKeyOf(in.batch)
		if withReceipt[key] != nil {
			repeats = append(repeats, in)
			continue
		}
		plan := in.batch.Plan(&facts)
		in.created = plan.New
		toPark = append(toPark, plan.Park...)
		if in.batch.Receipt() != nil {
			withReceipt[key] = in.batch
		}
	}

	if err := tx.IDs.Park(ctx, toPark); err != nil {
		return err
	}
	if err := s.saveCreated(ctx, tx, insertions); err != nil {
		return err
	}
	for _, in := range repeats {
		in.err = replayFrom(withReceipt[receiptKeyOf(in.batch)], in.batch)
	}
	return saveReceipts(ctx, tx, withReceipt)
}

// readFacts runs no query for batches that ask for neither a name nor reuse.
func (s *Links) readFacts(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) (facts link.Facts, err error) {
	batches := make([]*link.Batch, len(insertions))
	searchedBelow := tx.IDs.Next
	for i, in := range insertions {
		batches[i] = in.batch
		if in.batch.WantsReuse() {
			searchedBelow = min(searchedBelow, in.searchedBelow)
		}
	}
	all := link.Join(batches)

	facts.Candidates, err = s.readCandidatesFrom(ctx, tx, all.NewReuseSearch(), searchedBelow)
	if err != nil {
		return facts, fmt.Errorf("looking for new links to reuse: %w", err)
	}
	facts.Names, err = readNames(ctx, tx, all.FoldedNames())
	if err != nil {
		return facts, fmt.Errorf("reading the names in use: %w", err)
	}
	facts.Forwarders, err = readForwarders(ctx, tx, all.ParentPaths())
	if err != nil {
		return facts, fmt.Errorf("reading the links above the new names: %w", err)
	}
	facts.Codes = all.SpelledCodes(facts.Names, tx.Codec())
	if len(facts.Codes) == 0 {
		return facts, nil
	}
	if err := tx.IDs.Check(ctx); err != nil {
		return facts, err
	}
	facts.NextID = tx.IDs.Next
	facts.ParkingHorizon = tx.IDs.Horizon()
	facts.PassedIDs, err = readPassedIDs(ctx, tx, facts.Codes)
	return facts, err
}

// saveCreated numbers and writes the links that were planned, and logs a change for each batch that has some.
func (s *Links) saveCreated(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) (err error) {
	count := 0
	for _, in := range insertions {
		count += len(in.created)
	}
	if count >= bulkInsert {
		s.putOffIndexing()
	}
	if first := insertions[0]; len(insertions) == 1 && first.draft.fits(first.created) {
		first.created = first.draft.links
		err = first.draft.write(ctx, tx)
	} else {
		err = writeCreated(ctx, tx, insertions)
	}
	if err != nil {
		return err
	}
	for _, in := range insertions {
		if len(in.created) > 0 {
			tx.Log(in.batch.Change(in.created, keysOfNew(in.created)))
		}
	}
	return nil
}

// writeCreated numbers and writes links that have no draft.
func writeCreated(ctx context.Context, tx *sqldb.Tx, insertions []*insertion) error {
	var links []*link.Link
	var names []nameRow
	for _, in := range insertions {
		names = appendNameRows(names, in.created) // before any reordering: an import's names come sorted
		if in.batch.AnyOrder {
			sortForURLIndex(in.created)
		}
		links = append(links, in.created...)
	}
	if err := numberLinks(ctx, tx, links); err != nil {
		return err
	}
	// So large a batch is not merged, and so is not run again.
	if in := insertions[0]; in.batch.Preview != nil && len(in.created) >= bulkInsert {
		in.batch.Preview(in.batch.Items)
	}
	return writeLinks(ctx, tx, links, names)
}
