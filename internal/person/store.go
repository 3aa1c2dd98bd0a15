package person

import (
	"context"
	"time"

	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/link"
)

// Store keeps opt-outs, and reads and rewrites what campaigns hold about single recipients.
type Store interface {
	Reader
	OptOutLog
	campaign.BackfillStore

	// EachOptOut visits an account's list in no order.
	EachOptOut(ctx context.Context, account int64, visit func(OptOut) error) error
	// CountOptOuts returns the length of an account's list.
	CountOptOuts(ctx context.Context, account int64) (int64, error)

	// PendingErasures returns some of the erasures from before a time that are not finished.
	PendingErasures(ctx context.Context, before time.Time) ([]PendingErasure, error)
	// FinishErasures takes erasures off that list.
	FinishErasures(ctx context.Context, ids []int64) error
	// Scrub overwrites the deleted data that the database's files still hold, where it can reach those.
	// Unless it is thorough, it leaves out what would keep a caller waiting.
	Scrub(ctx context.Context, thorough bool) error

	// Write runs work in a transaction, alone among the writes of every node.
	Write(ctx context.Context, work func(context.Context, Tx) error) error
}

// Reader is what can be read both within a write and outside. Its maps are by id, and lack what does not exist.
type Reader interface {
	// IndexBlocks returns the blocks in some buckets of an account's index of people.
	IndexBlocks(ctx context.Context, account int64, buckets []int64) ([]campaign.IndexBlock, error)
	Campaigns(ctx context.Context, ids []int64) (map[int64]*campaign.Campaign, error)
	Runs(ctx context.Context, numbers []uint64) (map[uint64]*link.Run, error)
	// OwnRows returns those of some campaigns' links that were changed on their own, but for damaged ones.
	OwnRows(ctx context.Context, ids []uint64) (map[uint64]*link.Link, error)
	// OptedOutAt returns when a person opted out, or zero if they have not.
	OptedOutAt(ctx context.Context, account int64, person campaign.PersonKey) (time.Time, error)
	// ErasedPerson returns what Tx.KeepErasedPerson has stored for a recipient, or NoPerson.
	ErasedPerson(ctx context.Context, recipient uint64) (campaign.PersonKey, error)
	// PurgedPeople returns what a purge has kept of a run, which may be nothing.
	PurgedPeople(ctx context.Context, run uint64) (*campaign.PurgedPeople, error)
}

// OptOutLog has every opt-out and opt-in, numbered in commit order.
type OptOutLog interface {
	// OptOutChanges returns up to limit changes with ids above after, in order.
	OptOutChanges(ctx context.Context, after int64, limit int) ([]OptOutChange, error)
	// LastOptOutChange returns the highest id, or 0.
	LastOptOutChange(ctx context.Context) (int64, error)
}

// Tx is what can be done within Store.Write.
type Tx interface {
	Reader
	// Log adds an entry to the change log.
	Log(entry change.Change)

	// OptedOutAmong returns those of some people who have opted out.
	OptedOutAmong(ctx context.Context, people []ListKey) (map[ListKey]bool, error)
	// SaveOptOutChanges numbers and logs the changes, and applies them to the list in order.
	// Each must change something.
	SaveOptOutChanges(ctx context.Context, changes []*OptOutChange) error
	// EraseOptOutRef removes a person's reference from the list and its log, and leaves their key.
	EraseOptOutRef(ctx context.Context, account int64, person campaign.PersonKey) error

	// SaveRun and SaveIndexBlock replace what is stored. DeleteIndexBlock removes a block.
	SaveRun(ctx context.Context, number uint64, run *link.Run) error
	SaveIndexBlock(ctx context.Context, block *campaign.IndexBlock) error
	DeleteIndexBlock(ctx context.Context, block *campaign.IndexBlock) error
	// SaveDeletedLink stores a campaign's link as deleted, whatever it was, and raises its version.
	SaveDeletedLink(ctx context.Context, l *link.Link) error
	// EraseLogDetails empties the details of the change log's entries about the links with these codes.
	EraseLogDetails(ctx context.Context, account int64, codes []string) error
	// EraseReportDetails leaves of the reports of abuse on these links only their number.
	EraseReportDetails(ctx context.Context, links []uint64) error
	// KeepErasedPerson stores whom an erased recipient's opt-out link is for.
	KeepErasedPerson(ctx context.Context, recipient uint64, person campaign.PersonKey) error
	// AddPendingErasure notes that copies of these keys, and deleted data, are to be cleared up.
	AddPendingErasure(ctx context.Context, stale []change.Span) error

	// RosterBlocksUpTo returns up to limit of a campaign's blocks that start at a recipient
	// or before, the last first. It may return fewer, to bound their size.
	RosterBlocksUpTo(ctx context.Context, campaign int64, recipient uint64, limit int) ([]campaign.RosterBlock, error)
	SegmentValues(ctx context.Context, campaign int64) (campaign.SegmentValues, error)
	SaveSegmentValues(ctx context.Context, campaign int64, values campaign.SegmentValues) error
}

// PendingErasure is an erasure whose leftovers may not have been cleared up yet.
type PendingErasure struct {
	ID    int64
	Stale []change.Span
}
