package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"hop/internal/campaign"
	"hop/internal/person"
	"hop/internal/store/sqldb"
)

// optOutsPerRead lets a slow download hold no connection.
const optOutsPerRead = 5000

var (
	optOutColumns    = []string{"person", "ref", "opted_out_at", "account_id"}
	optOutLogColumns = []string{"id", "person", "ref", "at", "account_id", "opted_out", "source", "campaign"}
	optOutsByPerson  = lookupByName[int64]{
		columns: "account_id, person", table: "opt_outs", scope: "account_id", name: "person",
	}
)

// OptedOutAt implements person.Reader.
func (r peopleReader) OptedOutAt(ctx context.Context, account int64, key campaign.PersonKey) (time.Time, error) {
	const query = "SELECT opted_out_at FROM opt_outs WHERE account_id = $1 AND person = $2"
	var at int64
	if _, err := r.conn.One(ctx, []any{&at}, query, account, int64(key)); err != nil {
		return time.Time{}, fmt.Errorf("checking for an opt-out: %w", err)
	}
	return sqldb.Time(at), nil
}

// CountOptOuts implements person.Store.
func (s *People) CountOptOuts(ctx context.Context, account int64) (count int64, err error) {
	_, err = s.db.Heavy().One(ctx, []any{&count}, "SELECT count(*) FROM opt_outs WHERE account_id = $1", account)
	if err != nil {
		return 0, fmt.Errorf("counting the opt-outs: %w", err)
	}
	return count, nil
}

// EachOptOut implements person.Store.
func (s *People) EachOptOut(ctx context.Context, account int64, visit func(person.OptOut) error) error {
	const query = `SELECT person, ref, opted_out_at FROM opt_outs
		WHERE account_id = $1 AND person >= $2 ORDER BY person LIMIT $3`
	from := int64(math.MinInt64)
	for {
		// The row after the page says where the next one starts.
		page, err := sqldb.All(ctx, s.db.Heavy(), scanOptOut, query, account, from, optOutsPerRead+1)
		if err != nil {
			return fmt.Errorf("reading the opt-outs: %w", err)
		}
		for _, entry := range page[:min(len(page), optOutsPerRead)] {
			if err := visit(entry); err != nil {
				return err
			}
		}
		if len(page) <= optOutsPerRead {
			return nil
		}
		from = int64(page[optOutsPerRead].Person)
	}
}

func scanOptOut(rows *sql.Rows) (entry person.OptOut, err error) {
	var key, at int64
	err = rows.Scan(&key, &entry.Ref, &at)
	entry.Person = campaign.PersonKey(key)
	entry.At = sqldb.Time(at)
	return entry, err
}

// OptOutChanges implements person.OptOutLog.
func (s *People) OptOutChanges(ctx context.Context, after int64, limit int) ([]person.OptOutChange, error) {
	const query = `SELECT id, person, ref, at, account_id, opted_out, source, campaign FROM opt_out_log
		WHERE id > $1 ORDER BY id LIMIT $2`
	scan := func(rows *sql.Rows) (c person.OptOutChange, err error) {
		var key, at int64
		err = rows.Scan(&c.ID, &key, &c.Ref, &at, &c.Account, &c.OptedOut, &c.Source, &c.Campaign)
		c.Person = campaign.PersonKey(key)
		c.At = sqldb.Time(at)
		return c, err
	}
	return sqldb.All(ctx, s.conn, scan, query, after, limit)
}

// LastOptOutChange implements person.OptOutLog.
func (r peopleReader) LastOptOutChange(ctx context.Context) (id int64, err error) {
	_, err = r.conn.One(ctx, []any{&id}, "SELECT COALESCE(max(id), 0) FROM opt_out_log")
	return id, err
}

// OptedOutAmong implements person.Tx.
func (t peopleTx) OptedOutAmong(ctx context.Context, people []person.ListKey) (map[person.ListKey]bool, error) {
	byAccount := map[int64][]int64{}
	for _, who := range people {
		byAccount[who.Account] = append(byAccount[who.Account], int64(who.Person))
	}
	listed := map[person.ListKey]bool{}
	err := optOutsByPerson.each(ctx, t.tx, byAccount, func(rows *sql.Rows) error {
		var account, key int64
		err := rows.Scan(&account, &key)
		listed[person.ListKey{Account: account, Person: campaign.PersonKey(key)}] = true
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("checking who has opted out: %w", err)
	}
	return listed, nil
}

// SaveOptOutChanges implements person.Tx.
func (t peopleTx) SaveOptOutChanges(ctx context.Context, changes []*person.OptOutChange) error {
	if len(changes) == 0 {
		return nil
	}
	id, err := t.LastOptOutChange(ctx)
	if err != nil {
		return err
	}
	var logged, listed []any
	for _, c := range changes {
		id++
		key := int64(c.Person)
		at := sqldb.Millis(c.At)
		logged = append(logged, id, key, c.Ref, at, c.Account, c.OptedOut, string(c.Source), c.Campaign)
		if c.OptedOut {
			listed = append(listed, key, c.Ref, at, c.Account)
			continue
		}
		// The person may be among those who have just been listed.
		if err := t.tx.QueueRows(ctx, "opt_outs", optOutColumns, listed); err != nil {
			return err
		}
		listed = nil
		if err := t.tx.Queue(ctx, "DELETE FROM opt_outs WHERE account_id = $1 AND person = $2", c.Account, key); err != nil {
			return err
		}
	}
	if err := t.tx.QueueRows(ctx, "opt_outs", optOutColumns, listed); err != nil {
		return err
	}
	return t.tx.QueueRows(ctx, "opt_out_log", optOutLogColumns, logged)
}

// EraseOptOutRef implements person.Tx.
func (t peopleTx) EraseOptOutRef(ctx context.Context, account int64, key campaign.PersonKey) error {
	const erase = " SET ref = '' WHERE account_id = $1 AND person = $2"
	if err := t.tx.Queue(ctx, "UPDATE opt_outs"+erase, account, int64(key)); err != nil {
		return err
	}
	return t.tx.Queue(ctx, "UPDATE opt_out_log"+erase, account, int64(key))
}

// ErasedPerson implements person.Reader.
func (r peopleReader) ErasedPerson(ctx context.Context, recipient uint64) (campaign.PersonKey, error) {
	var key int64
	_, err := r.conn.One(ctx, []any{&key}, "SELECT person FROM erased_recipients WHERE id = $1", int64(recipient))
	return campaign.PersonKey(key), err
}

// PurgedPeople implements person.Reader.
func (r peopleReader) PurgedPeople(ctx context.Context, run uint64) (*campaign.PurgedPeople, error) {
	people := &campaign.PurgedPeople{Run: run}
	_, err := r.conn.One(ctx, []any{&people.Data}, "SELECT data FROM purged_people WHERE id = $1", int64(run))
	return people, err
}

// KeepErasedPerson implements person.Tx.
func (t peopleTx) KeepErasedPerson(ctx context.Context, recipient uint64, key campaign.PersonKey) error {
	const insert = "INSERT INTO erased_recipients (id, person) VALUES ($1, $2) ON CONFLICT DO NOTHING"
	return t.tx.Queue(ctx, insert, int64(recipient), int64(key))
}
