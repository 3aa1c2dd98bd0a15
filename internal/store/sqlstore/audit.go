package sqlstore

import (
	"context"
	"database/sql"
	"math"

	"hop/internal/account"
	"hop/internal/change"
	"hop/internal/code"
	"hop/internal/fault"
)

// Audit implements account.Store. Its cursors hide the sequence number, which
// would tell one account how busy the others are.
func (s *Store) Audit(ctx context.Context, owner int64, cursor string, limit int) (changes []change.Change, cursors []string, err error) {
	codec, before := s.Codec(), int64(math.MaxInt64)
	if cursor != "" {
		mirrored, ok := codec.Decode(cursor)
		if !ok {
			return nil, nil, fault.In("cursor", fault.Invalid.Errorf("the cursor is not one that the audit log returned"))
		}
		before = int64(code.Space - mirrored)
	}
	whose := "account_id = $3 AND account_id <> 1" // as the index has it
	switch owner {
	case 0:
		whose = "$3 = 0"
	case account.OperatorID:
		whose = "account_id = $3"
	}
	changes, err = All(ctx, s.Conn, func(rows *sql.Rows) (c change.Change, err error) {
		var at int64
		err = rows.Scan(&c.Seq, &at, &c.Actor, &c.Account, &c.Action, &c.Subject, &c.Detail)
		c.At, cursors = Time(at), append(cursors, codec.Encode(code.Space-uint64(max(c.Seq, 1))))
		return c, err
	}, "SELECT seq, at, actor, account_id, action, subject, detail FROM changes WHERE seq < $1 AND "+whose+" ORDER BY seq DESC LIMIT $2", before, limit, owner)
	return changes, cursors, err
}
