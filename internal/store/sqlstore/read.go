package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"hop/internal/change"
	"hop/internal/code"
	"hop/internal/link"
)

// linkSelect is for linkScanner.
const linkSelect = "SELECT id, account_id, domain_id, url, created_at, expires_at, kind, name, extras, blocks, deleted, campaign_id, version FROM links "

// linkScanner reads rows of linkSelect. A campaign's link gets its code
// without the campaign's prefix.
func linkScanner(codec *code.Codec) func(*sql.Rows) (*link.Link, error) {
	return func(rows *sql.Rows) (*link.Link, error) {
		l := new(link.Link)
		// database/sql converts to any integer but int64 by way of text.
		var n struct{ id, created, expires, kind, blocks, version int64 }
		var extras string
		err := rows.Scan(&n.id, &l.Account, &l.Domain, &l.URL, &n.created, &n.expires, &n.kind, &l.Code, &extras, &n.blocks, &l.Deleted, &l.Campaign, &n.version)
		if err != nil {
			return nil, err
		}
		l.ID, l.Kind, l.Blocks, l.Version = uint64(n.id), link.Kind(n.kind), link.Blocks(n.blocks), int32(n.version)
		l.CreatedAt, l.ExpiresAt = Time(n.created), Time(n.expires)
		if l.Kind == link.Generated {
			l.Code = codec.Encode(l.ID)
		}
		return l, l.DecodeExtras(extras)
	}
}

// Read implements link.Source.
func (s *Store) Read(ctx context.Context, key change.Key) (link.Entry, error) {
	if s.Postgres() && gathers(key) {
		found, err := s.gatherer.read(ctx, key)
		return found.entries[key.ID], err
	}
	return s.read(ctx, s.Codec(), key)
}

// Read implements link.Source, and sees the write's own work.
func (tx *Tx) Read(ctx context.Context, key change.Key) (link.Entry, error) {
	return tx.read(ctx, tx.store.Codec(), key)
}

// ReadLinks reads keys of the kind ByID together. It leaves out absent links,
// which another node may be about to create.
func (s *Store) ReadLinks(ctx context.Context, keys []change.Key) (map[change.Key]link.Entry, error) {
	first, last := keys[0].ID, keys[0].ID
	for _, key := range keys {
		first, last = min(first, key.ID), max(last, key.ID)
	}
	links, err := All(ctx, s.Conn, linkScanner(s.Codec()), linkSelect+"WHERE id BETWEEN $1 AND $2", int64(first), int64(last))
	if err != nil {
		return nil, err
	}
	entries := make(map[change.Key]link.Entry, len(links))
	for _, l := range links {
		if key := (change.Key{Kind: change.ByID, ID: l.ID}); slices.Contains(keys, key) {
			entries[key] = link.Entry{Link: l}
		}
	}
	return entries, nil
}

func (c Conn) read(ctx context.Context, codec *code.Codec, key change.Key) (link.Entry, error) {
	const named = linkSelect + "WHERE id = (SELECT link_id FROM names WHERE domain_id = $1 AND fold = $2 AND spelling = $3)"
	id := int64(key.ID)
	var links []*link.Link
	var err error
	switch key.Kind {
	case change.ByRun:
		return c.readRun(ctx, id)
	case change.ByCampaign:
		return c.readCampaign(ctx, id)
	case change.ByID:
		links, err = All(ctx, c, linkScanner(codec), linkSelect+"WHERE id = $1", id)
	case change.ByName:
		links, err = All(ctx, c, linkScanner(codec), named, id, link.Fold(key.Name), key.Name)
	case change.ByAlias:
		links, err = All(ctx, c, linkScanner(codec), named, id, key.Name, "")
	}
	if err != nil || len(links) == 0 {
		return link.Entry{}, err
	}
	return link.Entry{Link: links[0]}, nil
}

func (c Conn) readRun(ctx context.Context, number int64) (link.Entry, error) {
	var campaign, edited int64
	var packed []byte
	found, err := c.One(ctx, []any{&campaign, &edited, &packed}, "SELECT campaign_id, edited, packed FROM runs WHERE id = $1", number)
	if err != nil || !found {
		return link.Entry{}, err
	}
	return link.Entry{Run: &link.Run{Campaign: campaign, Edited: uint64(edited), Rows: packed}}, nil
}

func (c Conn) readCampaign(ctx context.Context, id int64) (link.Entry, error) {
	found, err := c.oneCampaign(ctx, "WHERE id = $1", id)
	if found == nil {
		return link.Entry{}, err
	}
	return link.Entry{Campaign: &found.Campaign}, nil
}
