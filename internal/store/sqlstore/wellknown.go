package sqlstore

import (
	"context"
	"database/sql"

	"hop/internal/change"
	"hop/internal/wellknown"
)

// DomainFiles implements wellknown.Store.
func (s *Store) DomainFiles(ctx context.Context) (map[wellknown.Key][]byte, error) {
	files := map[wellknown.Key][]byte{}
	return files, s.Each(ctx, func(rows *sql.Rows) error {
		var key wellknown.Key
		var content []byte
		err := rows.Scan(&key.Domain, &key.Name, &content)
		files[key] = content
		return err
	}, "SELECT domain_id, name, content FROM domain_files")
}

// PutDomainFile implements wellknown.Store.
func (s *Store) PutDomainFile(ctx context.Context, key wellknown.Key, content []byte, c change.Change) error {
	if content == nil {
		return s.writeLogged(ctx, c, "DELETE FROM domain_files WHERE domain_id = $1 AND name = $2", key.Domain, key.Name)
	}
	return s.writeLogged(ctx, c, `INSERT INTO domain_files (domain_id, name, content) VALUES ($1, $2, $3)
		ON CONFLICT (domain_id, name) DO UPDATE SET content = excluded.content`, key.Domain, key.Name, string(content))
}
