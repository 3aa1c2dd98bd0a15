package sqlstore

import (
	"context"
	"database/sql"
	"fmt"

	"hop/internal/campaign"
	"hop/internal/store/sqldb"
)

const optedOutSelect = "SELECT person FROM opt_outs WHERE account_id = $1"

// OptedOut implements campaign.Store.
func (s *Campaigns) OptedOut(ctx context.Context, account int64) ([]campaign.PersonKey, error) {
	people, err := sqldb.All(ctx, s.db.Heavy(), scanPersonKey, optedOutSelect, account)
	if err != nil {
		return nil, fmt.Errorf("reading who has opted out: %w", err)
	}
	return people, nil
}

// OptedOutAmong implements campaign.Store.
func (s *Campaigns) OptedOutAmong(
	ctx context.Context, account int64, people []campaign.PersonKey,
) ([]campaign.PersonKey, error) {
	query := optedOutSelect + " AND " + s.db.Among("person", "$2")
	found, err := sqldb.All(ctx, s.db.Conn, scanPersonKey, query, account, s.db.List(signed(people)))
	if err != nil {
		return nil, fmt.Errorf("checking who has opted out: %w", err)
	}
	return found, nil
}

// scanPersonKey reads a key, which is stored as a signed number.
func scanPersonKey(rows *sql.Rows) (campaign.PersonKey, error) {
	key, err := sqldb.Value[int64](rows)
	return campaign.PersonKey(key), err
}
