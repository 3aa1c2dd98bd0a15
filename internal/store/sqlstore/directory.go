package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"hop/internal/account"
	"hop/internal/change"
)

// LoadDirectory is an account.Loader. Keys are read before accounts, so that
// each key's account is there.
func (s *Store) LoadDirectory(ctx context.Context) (r account.Records, err error) {
	r.Keys, err = All(ctx, s.Conn, func(rows *sql.Rows) (k account.Key, err error) {
		var hash []byte
		var created int64
		err = rows.Scan(&k.ID, &k.Account, &k.Name, &k.Role, &hash, &created)
		copy(k.Hash[:], hash)
		k.CreatedAt = Time(created)
		return k, err
	}, "SELECT id, account_id, name, role, hash, created_at FROM api_keys")
	if err != nil {
		return r, err
	}
	r.Domains, err = All(ctx, s.Conn, func(rows *sql.Rows) (d account.Domain, err error) {
		err = rows.Scan(&d.ID, &d.Account, &d.Host, &d.BaseURL)
		return d, err
	}, "SELECT id, account_id, host, base_url FROM domains")
	if err != nil {
		return r, err
	}
	r.Accounts, err = All(ctx, s.Conn, func(rows *sql.Rows) (a account.Account, err error) {
		var destinations []byte
		var created int64
		if err = rows.Scan(&a.ID, &a.Name, &a.Verified, &a.Suspended, &destinations, &created); err == nil {
			a.CreatedAt, err = Time(created), json.Unmarshal(destinations, &a.Destinations)
		}
		return a, err
	}, "SELECT id, name, verified, suspended, destinations, created_at FROM accounts")
	return r, err
}

// SetAdminKey gives the operator a first key, or with replace set a new one in
// its place. Only if a key is needed does it call issue, which returns the
// hash of a secret that it has put somewhere safe.
func (s *Store) SetAdminKey(ctx context.Context, replace bool, issue func() (account.KeyHash, error)) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		const theKey = " FROM api_keys WHERE account_id = $1 AND name = $2"
		if exists, err := tx.One(ctx, []any{new(int64)}, "SELECT id"+theKey, account.OperatorID, account.AdminKeyName); err != nil || exists && !replace {
			return err
		}
		hash, err := issue()
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "DELETE"+theKey, account.OperatorID, account.AdminKeyName); err != nil {
			return err
		}
		tx.Log(change.Change{Actor: "server", Account: account.OperatorID, Action: "key.create", Subject: account.AdminKeyName})
		_, err = tx.Exec(ctx, `INSERT INTO api_keys (id, account_id, name, role, hash, created_at)
			VALUES ((SELECT COALESCE(max(id), 0) + 1 FROM api_keys), $1, $2, $3, $4, $5)`,
			account.OperatorID, account.AdminKeyName, string(account.Operator), hash[:], Millis(time.Now()))
		return err
	})
}
