// Package sqlstore keeps everything in SQLite or PostgreSQL. Statements are
// written once, with $1 placeholders; a dialect holds what must differ.
//
// Start with store.go, conn.go and tx.go. The files, by how their names begin:
//
//	store, conn, tx, writer  opening, statements, writes, and their shared commits
//	migrate, installation    the schema, and the one row that every write holds
//	sqlite, postgres, pg     the dialects, and what only PostgreSQL has
//	id                       the counter, and how it avoids names and restores
//	log                      the change log and its readers
//	read                     what redirects read
//	link, search             creating, editing and listing links; their index
//
// Each of the others serves the package that it is named after, except for
// session.go (the dashboard) and replies.go (the API).
package sqlstore
