package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"hop/internal/campaign"
	"hop/internal/job"
	"hop/internal/store/sqldb"
)

// ofPublishedPart is the condition that a block, named b, belongs to a published part.
const ofPublishedPart = "EXISTS (SELECT 1 FROM campaign_parts p WHERE p.id = b.part_id AND p.published)"

var rosterColumns = []string{"id", "data", "campaign_id", "part_id"}

// SaveRosterBlocks implements campaign.Store.
func (s *Campaigns) SaveRosterBlocks(ctx context.Context, part *campaign.Part, blocks []campaign.RosterBlock) error {
	values := make([]any, 0, len(blocks)*len(rosterColumns))
	for _, block := range blocks {
		values = append(values, int64(block.First), block.Data, part.Campaign, part.ID())
	}
	return s.insertForPart(ctx, part, "roster_blocks", rosterColumns, values)
}

// EachRosterBlock implements campaign.Store.
func (s *Campaigns) EachRosterBlock(ctx context.Context, id int64, visit func(*campaign.RosterBlock) error) error {
	const query = "SELECT id, data FROM roster_blocks b WHERE campaign_id = $1 AND " + ofPublishedPart + " ORDER BY id"
	return s.db.Each(ctx, func(rows *sql.Rows) error {
		var block campaign.RosterBlock
		if err := rows.Scan(&block.First, &block.Data); err != nil {
			return err
		}
		return visit(&block)
	}, query, id)
}

// RosterBlockAt implements campaign.Store.
func (s *Campaigns) RosterBlockAt(ctx context.Context, id int64, recipient uint64) (*campaign.RosterBlock, error) {
	const query = "SELECT id, data FROM roster_blocks WHERE campaign_id = $1 AND id <= $2 ORDER BY id DESC LIMIT 1"
	block := new(campaign.RosterBlock)
	found, err := s.db.One(ctx, []any{&block.First, &block.Data}, query, id, int64(recipient))
	if err == nil && !found {
		err = job.DamagedError("campaign", fmt.Sprint("the roster of campaign ", id), errors.New("it is missing"))
	}
	return block, err
}

// SegmentValues implements campaign.Store.
func (s *Campaigns) SegmentValues(ctx context.Context, id int64) (campaign.SegmentValues, error) {
	return readSegmentValues(ctx, s.db.Conn, id)
}

// SegmentValues implements campaign.Tx.
func (t campaignTx) SegmentValues(ctx context.Context, id int64) (campaign.SegmentValues, error) {
	return readSegmentValues(ctx, t.tx.Conn, id)
}

func readSegmentValues(ctx context.Context, c sqldb.Conn, id int64) (campaign.SegmentValues, error) {
	var lists []byte
	found, err := c.One(ctx, []any{&lists}, "SELECT lists FROM segment_values WHERE campaign_id = $1", id)
	if !found {
		return nil, err
	}
	var values campaign.SegmentValues
	if err := json.Unmarshal(lists, &values); err != nil {
		return nil, job.DamagedError("campaign", fmt.Sprint("the segments of campaign ", id), err)
	}
	return values, nil
}

// SaveSegmentValues implements campaign.Tx.
func (t campaignTx) SaveSegmentValues(ctx context.Context, id int64, values campaign.SegmentValues) error {
	lists, err := json.Marshal(values)
	if err != nil {
		return fmt.Errorf("encoding the values: %w", err)
	}
	_, err = t.tx.Exec(ctx, `INSERT INTO segment_values (campaign_id, lists) VALUES ($1, $2)
		ON CONFLICT (campaign_id) DO UPDATE SET lists = excluded.lists`, id, string(lists))
	return err
}

// DeleteRecipients implements campaign.Store.
func (s *Campaigns) DeleteRecipients(ctx context.Context, part *campaign.Part) error {
	// The limits keep each write to a few megabytes.
	const ofPart = " WHERE campaign_id = $1 AND part_id = $2"
	for _, statement := range []string{
		"DELETE FROM roster_blocks WHERE id IN (SELECT id FROM roster_blocks" + ofPart + " LIMIT 16)",
		"DELETE FROM people_index" + ofPart +
			" AND (first_id, bucket) IN (SELECT first_id, bucket FROM people_index" + ofPart + " LIMIT 256)",
	} {
		if err := s.db.WriteUntilDone(ctx, statement, part.Campaign, part.ID()); err != nil {
			return err
		}
	}
	return nil
}
