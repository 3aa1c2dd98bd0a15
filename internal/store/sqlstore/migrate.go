package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"text/template"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"hop/internal/code"
)

// Each migration is a text/template over schemaWords, run in one transaction.
//
//go:embed migrations/*.sql
var migrations embed.FS

// schemaWords are the parts of a table's definition that differ.
type schemaWords struct {
	Postgres   bool
	Key        string // a 64-bit primary key
	Name       string // text that is compared and sorted by its bytes
	Blob       string
	Clustered  string // after a table that is best stored in its key's order
	NewCodeKey string
	Now        int64
}

func (s *Store) schemaWords() schemaWords {
	key, now := hex.EncodeToString(code.NewKey()), time.Now().UnixMilli()
	if s.Postgres() {
		return schemaWords{true, "BIGINT PRIMARY KEY", `TEXT COLLATE "C"`, "BYTEA", "", `'\x` + key + `'`, now}
	}
	return schemaWords{false, "INTEGER PRIMARY KEY", "TEXT", "BLOB", "WITHOUT ROWID", "x'" + key + "'", now}
}

func (s *Store) migrate(ctx context.Context) error {
	provider, err := s.migrator()
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("preparing the database: %w", err)
	}
	have, known, err := provider.GetVersions(ctx)
	if err == nil && have > known {
		err = fmt.Errorf("the database has format %d, from a newer hop, and this one knows formats up to %d: upgrade hop (nothing was changed)", have, known)
	}
	return err
}

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.ReadDir(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	var steps []*goose.Migration
	for _, file := range files {
		version, err := goose.NumericComponent(file.Name())
		if err != nil {
			return nil, err
		}
		steps = append(steps, goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			var text strings.Builder
			t := template.Must(template.ParseFS(migrations, "migrations/"+file.Name()))
			if err := t.Execute(&text, s.schemaWords()); err != nil {
				return err
			}
			_, err := tx.ExecContext(ctx, text.String())
			return err
		}}, nil))
	}
	options := []goose.ProviderOption{goose.WithGoMigrations(steps...), goose.WithTableName("schema_versions")}
	if !s.Postgres() {
		return goose.NewProvider(goose.DialectSQLite3, s.writer.pool, nil, options...)
	}
	locker, lockErr := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	provider, err := goose.NewProvider(goose.DialectPostgres, s.writer.pool, nil, append(options, goose.WithSessionLocker(locker))...)
	return provider, errors.Join(lockErr, err)
}
