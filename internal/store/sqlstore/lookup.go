package sqlstore

import (
	"context"
	"database/sql"
	"fmt"

	"hop/internal/store/sqldb"
)

// lookupByName finds rows by a name or number that is unique within a scope, such as an
// alias within its domain. It is for names that are seldom there: see Tx.EachUnlikely.
type lookupByName[Name string | int64] struct {
	// columns are those to read. The table has an index that begins with the columns scope and name.
	columns, table, scope, name string
}

// each scans the rows that have one of the names, which are given by scope.
// On PostgreSQL that is one query, however many scopes there are.
func (l lookupByName[Name]) each(
	ctx context.Context, tx *sqldb.Tx, wanted map[int64][]Name, scan func(*sql.Rows) error,
) error {
	if len(wanted) == 0 {
		return nil
	}
	if !tx.Postgres() {
		query := fmt.Sprintf("SELECT %s FROM %s WHERE %s = $1 AND ", l.columns, l.table, l.scope)
		query += tx.Among(l.name, "$2")
		for scope, names := range wanted {
			if err := tx.Each(ctx, scan, query, scope, tx.List(names)); err != nil {
				return err
			}
		}
		return nil
	}

	var scopes []int64
	var names []Name
	for scope, inScope := range wanted {
		names = append(names, inScope...)
		for range inScope {
			scopes = append(scopes, scope)
		}
	}
	nameType := "text"
	if _, areNumbers := any(names).([]int64); areNumbers {
		nameType = "bigint"
	}
	// The inner SELECTs hide the number of names, so that one plan serves, and OFFSET keeps it to index probes.
	const query = `SELECT found.* FROM unnest((SELECT $1::bigint[]), (SELECT $2::%s[])) AS wanted (in_scope, named),
		LATERAL (SELECT %s FROM %s WHERE %s = in_scope AND %s = named OFFSET 0) found`
	return tx.EachUnlikely(ctx, scan, fmt.Sprintf(query, nameType, l.columns, l.table, l.scope, l.name), scopes, names)
}
