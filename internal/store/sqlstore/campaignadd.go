package sqlstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// recipientWeight is how many links are saved in the time of one recipient, who must first be looked for.
const recipientWeight = 4

// Add implements campaign.Store.
func (s *Campaigns) Add(ctx context.Context, addition *campaign.Addition) error {
	return s.additions.Write(ctx, addition, recipientWeight*addition.Len())
}

// PauseAdditions implements campaign.Store.
func (s *Campaigns) PauseAdditions(ctx context.Context, id int64, until time.Time) error {
	return s.db.WriteOne(ctx, "UPDATE campaigns SET paused_until = $1 WHERE id = $2", sqldb.Millis(until), id)
}

// forgetTail drops the remembered tail after an edit of any run, since it may hold values that were erased.
func (s *Campaigns) forgetTail(c *change.Change) error {
	isRun := func(span change.Span) bool { return span.Kind == change.ByRun }
	if c.Action != campaign.Added && !c.Creates() && slices.ContainsFunc(c.Stale, isRun) {
		s.lastTail.Store(nil)
	}
	return nil
}

// addAll reads once for all additions, lets package campaign decide, and writes with the commit.
func (s *Campaigns) addAll(ctx context.Context, tx *sqldb.Tx, additions []*campaign.Addition) error {
	byCampaign := map[int64][]*campaign.Addition{}
	for _, addition := range additions {
		id := addition.Campaign.ID
		byCampaign[id] = append(byCampaign[id], addition)
	}
	facts, err := readAdditionFacts(ctx, tx, byCampaign, s.lastTail.Load())
	if err != nil {
		return fmt.Errorf("reading the campaigns' ends and their people: %w", err)
	}
	facts.known.Receipts, err = readAdditionReceipts(ctx, tx, additions)
	if err != nil {
		return err
	}
	for id, additions := range byCampaign {
		tail := facts.tails[id]
		growth, err := campaign.Grow(ctx, campaignTx{tx: tx}, tail.Tail, &facts.known, additions)
		if err != nil {
			return err
		}
		if growth == nil {
			continue
		}
		tail.Tail = growth.Tail
		tail.stamp = 1 + rand.Int64N(1<<62)
		if err := saveGrowth(ctx, tx, growth, tail.stamp); err != nil {
			return err
		}
		if growth.SegmentsGrew {
			s.lastTail.Store(nil) // Its lists are no longer those that are stored.
		} else {
			s.lastTail.Store(&tail)
		}
	}
	return saveAdditionReceipts(ctx, tx, additions)
}

func readAdditionReceipts(
	ctx context.Context, tx *sqldb.Tx, additions []*campaign.Addition,
) (map[link.ReceiptKey]*campaign.Receipt, error) {
	keys := make([]link.ReceiptKey, len(additions))
	for i, addition := range additions {
		keys[i] = addition.Key()
	}
	receipts := map[link.ReceiptKey]*campaign.Receipt{}
	collect := func(key link.ReceiptKey, fingerprint []byte, rows []campaign.RowReceipt) {
		receipts[key] = &campaign.Receipt{Fingerprint: fingerprint, Rows: rows}
	}
	return receipts, eachReceipt(ctx, tx, keys, collect)
}

func saveAdditionReceipts(ctx context.Context, tx *sqldb.Tx, additions []*campaign.Addition) error {
	var receipts newReceipts
	for _, addition := range additions {
		if receipt := addition.NewReceipt(); receipt != nil {
			receipts.add(addition.Key(), receipt.Fingerprint, receipt.Rows)
		}
	}
	return receipts.save(ctx, tx)
}

// MayFill implements campaign.IDSource.
func (t campaignTx) MayFill(ctx context.Context, run uint64) (bool, error) {
	return t.tx.IDs.InStretch(ctx, run*link.RunSize)
}

func saveGrowth(ctx context.Context, tx *sqldb.Tx, g *campaign.Growth, stamp int64) error {
	part := g.Tail.Part
	ranges, err := part.EncodeRanges()
	if err != nil {
		return err
	}
	// queue does nothing once a statement has failed.
	queue := func(statement string, args ...any) {
		if err == nil {
			err = tx.Queue(ctx, statement, args...)
		}
	}
	queue(`INSERT INTO campaign_parts (id, campaign_id, fingerprint, ranges, published, indexed_people, touched_at)
		VALUES ($1, $2, '', $3, TRUE, TRUE, $4) ON CONFLICT (id) DO UPDATE SET ranges = excluded.ranges`,
		part.ID(), part.Campaign, ranges, sqldb.Millis(time.Now()))
	var newRuns []any
	for _, run := range g.Runs {
		if run.IsNew {
			newRuns = append(newRuns, int64(run.Number), part.Campaign, []byte(run.Stored))
		} else {
			queue("UPDATE runs SET packed_rows = $1 WHERE id = $2", []byte(run.Stored), int64(run.Number))
		}
	}
	for _, block := range g.Roster {
		queue(`INSERT INTO roster_blocks (id, data, campaign_id, part_id) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET data = excluded.data`, int64(block.First), block.Data, part.Campaign, part.ID())
	}
	queue(`INSERT INTO open_parts (campaign_id, part_id, run_id, roster_id, stamp) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (campaign_id) DO UPDATE SET part_id = excluded.part_id, run_id = excluded.run_id,
			roster_id = excluded.roster_id, stamp = excluded.stamp`,
		part.Campaign, part.ID(), int64(g.Runs[len(g.Runs)-1].Number), int64(g.Tail.Roster.First), stamp)
	queue(`UPDATE campaigns SET links = links + $1, held_out = held_out + $2,
		kept_until = CASE WHEN kept_until < $3 THEN $3 ELSE kept_until END WHERE id = $4`,
		g.Links, g.HeldOut, sqldb.Millis(g.KeptUntil), part.Campaign)
	if err != nil {
		return err
	}
	if err := tx.QueueRows(ctx, "runs", runColumns, newRuns); err != nil {
		return err
	}
	if err := tx.QueueRows(ctx, "people_index", peopleIndexColumns, peopleIndexValues(part, g.Index)); err != nil {
		return err
	}
	for _, entry := range g.Changes {
		tx.Log(entry)
	}
	if !g.SegmentsGrew {
		return nil
	}
	return campaignTx{tx: tx}.SaveSegmentValues(ctx, part.Campaign, g.Tail.Segments)
}
