package sqldb

import "context"

// dialect is what SQLite and PostgreSQL do differently.
type dialect interface {
	// Among is the condition that a column has one of the values in a parameter made by List.
	Among(column, parameter string) string
	// List makes one parameter of a slice.
	List(values any) any
	// SelectIntegers is a query for the integers in a parameter made by List.
	SelectIntegers(parameter string) string
	// JSONItems is a table of the items of a JSON array in a parameter. Its column is named value.
	JSONItems(parameter string) string
	// ILike is the LIKE that ignores the case of ASCII letters.
	ILike() string
	// insertRows is Tx.InsertRows for at least one row.
	insertRows(ctx context.Context, tx *Tx, table string, columns []string, values []any) error
	// explain words an error for users if its cause is the database's state, such as a full disk, and not a bug.
	explain(err error) error
}
