package sqlstore

import (
	"path/filepath"
	"testing"

	"hop/internal/link"
	"hop/internal/testserver"
)

func onEachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "odd ?#% name.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, testserver.Postgres(t)) })
}

func tamper(t *testing.T, s *Store, statement string) {
	t.Helper()
	noError(t, s.writeOne(t.Context(), statement))
}

func insertAll(t *testing.T, s *Store, links ...*link.Link) []link.Item {
	t.Helper()
	b := link.Batch{Account: 1}
	for _, l := range links {
		l.Account, l.Domain, l.CreatedAt = max(l.Account, 1), max(l.Domain, 1), link.Now()
		b.Items = append(b.Items, link.Item{Link: l})
	}
	noError(t, s.Insert(t.Context(), &b))
	return b.Items
}

func resolve(t *testing.T, s *Store, domain int64, path string) *link.Link {
	t.Helper()
	m, err := link.Resolver{Source: s, Decoder: s}.Resolve(t.Context(), domain, path)
	noError(t, err)
	return m.Link
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openNode(t *testing.T, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url, nil)
	noError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func insertLink(t *testing.T, s *Store, alias string) *link.Link {
	t.Helper()
	l := &link.Link{Account: 1, Domain: 1, URL: "https://example.com/", CreatedAt: link.Now(), Code: alias}
	if alias != "" {
		l.Kind = link.Alias
	}
	noError(t, s.Insert(t.Context(), &link.Batch{Account: 1, Items: []link.Item{{Link: l}}}))
	return l
}
