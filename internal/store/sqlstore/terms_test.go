package sqlstore

import (
	"testing"
	"time"

	"hop/internal/link"
)

func TestPurgeSparesALinkWithAFallback(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, location string) {
		s := openNode(t, location)
		l := &link.Link{URL: "https://example.com/", ExpiresAt: link.Now().Add(-48 * time.Hour)}
		l.Terms = &link.StoredTerms{Terms: link.Terms{FallbackURL: "https://example.com/over"}}
		insertAll(t, s, l)
		if n, err := s.Purge(t.Context(), time.Now()); n != 0 || err != nil || resolve(t, s, 1, l.Code).Deleted {
			t.Fatalf("purged %d: %v", n, err)
		}
	})
}
