package sqlstore

import (
	"context"

	"hop/internal/change"
	"hop/internal/coalesce"
	"hop/internal/link"
	"hop/internal/search"
	"hop/internal/search/directory"
	"hop/internal/store/sqldb"
)

// bulkInsert is the number of links from which an insert is part of a load.
const bulkInsert = 1024

// Links keeps links and the names that lead to them. It implements link.Store.
type Links struct {
	db      *sqldb.DB
	batched batchedReads
	// Each of these serves the small requests that wait together.
	inserts       *sqldb.Merger[*insertion]
	replacements  *sqldb.Merger[*replacement]
	reuseSearches *coalesce.Batcher[*link.Batch, reusable]
	// Index lists and searches the links.
	Index *search.Index
	// Directory tells reuse and search where to look.
	Directory      *directory.Directory
	directoryStore *directoryStore
}

// NewLinks returns the store on a database.
func NewLinks(db *sqldb.DB) *Links {
	s := &Links{db: db, directoryStore: &directoryStore{db: db}}
	s.Directory = directory.New(s.directoryStore, searchedLinks{db: db})
	s.Index = search.NewIndex(NewSearchSegments(db), searchedLinks{db: db}, s.Directory)
	batches := sqliteBatches
	if db.Postgres() {
		batches = postgresBatches
	}
	s.batched = newBatchedReads(batches, s.fetchBatch)
	s.inserts = sqldb.NewMerger(db, s.insertMerged)
	s.replacements = sqldb.NewMerger(db, replaceAndLog)
	s.reuseSearches = s.newReuseSearches()
	return s
}

// Decode implements link.Decoder.
func (s *Links) Decode(code string) (id uint64, ok bool) { return s.db.IDs.Decode(code) }

// CatchUp implements link.Store.
func (s *Links) CatchUp(ctx context.Context) error { return s.db.CatchUp(ctx) }

// Edits implements cache.History.
func (s *Links) Edits(ctx context.Context, limit int) (change.Position, []change.Change, error) {
	return s.db.Edits(ctx, limit)
}

// putOffIndexing has the search index and the directory wait for bulk work that someone is waiting for.
func (s *Links) putOffIndexing() {
	s.Index.Postpone()
	s.Directory.Postpone()
}
