package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"hop/internal/campaign"
	"hop/internal/change"
	"hop/internal/job"
	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// storedTail is a campaign's tail, with the stored values by which to tell that it has not changed.
type storedTail struct {
	campaign.Tail
	id            int64
	stamp         int64 // random, and new with each write that adds recipients
	extras, lists string
}

// additionFacts is all that a write needs to know in order to add recipients.
type additionFacts struct {
	tails map[int64]storedTail
	known campaign.Known
	// keys has, by bucket, those of the people who are being added, and of their phone numbers.
	keys map[int64][]campaign.PersonKey
}

// The kinds of row that additionQuery gives.
const (
	tailRow = iota
	indexRow
	optOutRow
)

// additionQuery is one query, since each costs a round trip that holds up every node's writes.
// $1 lists the campaigns, and $2 the buckets of the index of people to look in for each: see bucketList.
// A tail that is just as $3 to $7 say is left out, so new people in a busy campaign give no rows at all.
// $8 is the time.
//
// The verbs stand for the two lists, and for the joins that have each look-up use the whole of the
// right index. Otherwise it would pass over the account's other campaigns, or the campaign's other people.
// The buckets up to 8191 are shared by many people, and any other is a person's whole key.
const additionQuery = `WITH asked (id) AS (%s), wanted (account, campaign, bucket) AS NOT MATERIALIZED (%s)
	SELECT 0, a.id, COALESCE(o.part_id, 0), COALESCE(o.roster_id, 0), c.extras, p.ranges, s.lists,
		(SELECT packed_rows FROM runs WHERE id = o.run_id), (SELECT data FROM roster_blocks WHERE id = o.roster_id),
		COALESCE(c.paused_until > $8, FALSE)
	FROM asked a LEFT JOIN campaigns c ON c.id = a.id LEFT JOIN open_parts o ON o.campaign_id = a.id
		LEFT JOIN campaign_parts p ON p.id = o.part_id LEFT JOIN segment_values s ON s.campaign_id = a.id
	WHERE NOT COALESCE(a.id = $3 AND o.stamp = $4 AND c.extras = $5 AND COALESCE(s.lists, '') = $6
		AND (SELECT packed_rows FROM runs WHERE id = o.run_id) = $7 AND c.paused_until <= $8, FALSE)
	UNION ALL SELECT 1, w.campaign, b.first_id, b.bucket, NULL, NULL, NULL, b.data, NULL, FALSE
	FROM wanted w CROSS JOIN %s
	WHERE b.account_id = w.account AND b.bucket = w.bucket AND b.campaign_id = w.campaign
		AND (SELECT published FROM campaign_parts WHERE id = b.part_id)
	UNION ALL SELECT 2, w.campaign, b.person, 0, NULL, NULL, NULL, NULL, NULL, FALSE
	FROM wanted w CROSS JOIN %s
	WHERE w.bucket NOT BETWEEN 0 AND 8191 AND b.account_id = w.account AND b.person = w.bucket`

var (
	sqliteAdditionQuery = fmt.Sprintf(additionQuery,
		"SELECT value FROM json_each($1)",
		`SELECT c.account_id, c.id, bucket.value
			FROM jsonb_each($2) list CROSS JOIN campaigns c ON c.id = list.key CROSS JOIN json_each(list.value) bucket`,
		"people_index b INDEXED BY people_index_by_bucket", "opt_outs b")
	// The inner SELECTs hide the lists' lengths, or PostgreSQL would plan the query anew for each write.
	// The array and the order choose the index, as in sqldb.Conn.ScopeOf.
	postgresAdditionQuery = fmt.Sprintf(additionQuery,
		"SELECT unnest((SELECT $1::bigint[]))",
		`SELECT l[i], l[i + 1], l[i + 2]
			FROM (SELECT $2::bigint[] AS l OFFSET 0) list, generate_series(1, cardinality(l), 3) i`,
		`LATERAL (SELECT * FROM people_index WHERE account_id = ANY(ARRAY[w.account])
			AND bucket = w.bucket AND campaign_id = w.campaign ORDER BY account_id OFFSET 0) b`,
		"LATERAL (SELECT * FROM opt_outs WHERE account_id = w.account AND person = w.bucket OFFSET 0) b")
)

// readAdditionFacts reads the facts for additions. last is a tail that this node has written, or nil.
// It is only a guess, which is checked: another node may have written since, or its own write been undone.
func readAdditionFacts(
	ctx context.Context, tx *sqldb.Tx, byCampaign map[int64][]*campaign.Addition, last *storedTail,
) (*additionFacts, error) {
	facts := &additionFacts{tails: map[int64]storedTail{}, keys: map[int64][]campaign.PersonKey{}}
	facts.known = campaign.Known{OptedOut: map[campaign.PersonKey]bool{}, Recipients: map[int64][]uint64{}}
	var ids []int64
	buckets := map[int64][]int64{}
	for id, additions := range byCampaign {
		ids = append(ids, id)
		for _, addition := range additions {
			addition.EachKey(func(key campaign.PersonKey, ofKey []int64) {
				for _, bucket := range ofKey {
					facts.keys[bucket] = append(facts.keys[bucket], key)
				}
				buckets[id] = append(buckets[id], ofKey...)
			})
		}
	}
	if last == nil {
		last = new(storedTail)
	}
	facts.tails[last.id] = *last
	each := tx.Each
	if len(ids) == 1 && ids[0] == last.id {
		each = tx.EachUnlikely
	}
	query := sqliteAdditionQuery
	if tx.Postgres() {
		query = postgresAdditionQuery
	}
	err := each(ctx, facts.scan, query,
		tx.List(ids), bucketList(tx, byCampaign, buckets), last.id, last.stamp, last.extras, last.lists,
		[]byte(last.Run), sqldb.Millis(time.Now()))
	if err != nil {
		return nil, err
	}
	return facts, facts.readRuns(ctx, tx)
}

// bucketList returns each campaign's buckets in the form that the database reads fastest: for SQLite
// as lists by campaign, and for PostgreSQL as one list with the account and the campaign before each bucket.
func bucketList(tx *sqldb.Tx, byCampaign map[int64][]*campaign.Addition, buckets map[int64][]int64) any {
	if !tx.Postgres() {
		return tx.List(buckets)
	}
	list := []int64{}
	for id, ofCampaign := range buckets {
		account := byCampaign[id][0].Campaign.Account
		for _, bucket := range ofCampaign {
			list = append(list, account, id, bucket)
		}
	}
	return list
}

func (f *additionFacts) scan(rows *sql.Rows) error {
	var kind, id, number, place int64 // Place is a tail's block of the roster, or an index block's bucket.
	var extras, ranges, lists sql.NullString
	var data, roster []byte
	var paused bool
	if err := rows.Scan(&kind, &id, &number, &place, &extras, &ranges, &lists, &data, &roster, &paused); err != nil {
		return err
	}
	switch kind {
	case tailRow:
		tail := storedTail{id: id, extras: extras.String, lists: lists.String}
		tail.Missing = !extras.Valid
		tail.Paused = paused
		tail.Run = data
		tail.Roster = campaign.RosterBlock{First: uint64(place), Data: roster}
		err := tail.decode(number, ranges)
		f.tails[id] = tail
		return err
	case indexRow:
		block := campaign.IndexBlock{Campaign: id, First: uint64(number), Data: data}
		entries, err := block.EntriesOf(f.keys[place])
		for _, entry := range entries {
			f.known.Recipients[id] = append(f.known.Recipients[id], entry.Recipient)
		}
		return err
	case optOutRow:
		f.known.OptedOut[campaign.PersonKey(number)] = true
	}
	return nil
}

// decode fills in the fields that are stored as text.
func (t *storedTail) decode(partID int64, ranges sql.NullString) error {
	var c link.Campaign
	err := c.DecodeExtras(t.extras)
	if err == nil && t.lists != "" {
		err = json.Unmarshal([]byte(t.lists), &t.Segments)
	}
	if err != nil {
		return job.DamagedError("campaign", fmt.Sprint("campaign ", t.id), err)
	}
	t.Version = c.Version
	if !ranges.Valid {
		return nil
	}
	t.Part = &campaign.Part{Campaign: t.id}
	return t.Part.DecodeRanges(partID, []byte(ranges.String))
}

// readRuns reads the runs of the recipients that were found. It runs no query if there are none.
func (f *additionFacts) readRuns(ctx context.Context, tx *sqldb.Tx) error {
	var numbers []int64
	for _, ids := range f.known.Recipients {
		for _, id := range ids {
			numbers = append(numbers, int64(id/link.RunSize))
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	entries, err := readMany(ctx, tx.Conn, tx.Codec(), change.ByRun, numbers)
	if err != nil {
		return err
	}
	f.known.Runs = map[uint64]*link.Run{}
	for _, number := range numbers {
		run := entries[uint64(number)].Run
		if run == nil {
			return job.DamagedError("run", fmt.Sprint("run ", number), errors.New("it is missing"))
		}
		f.known.Runs[uint64(number)] = run
	}
	return nil
}
