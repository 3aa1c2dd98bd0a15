package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"hop/internal/link"
)

// A link's url_key is its segment of ids above a hash of its destination. New
// links therefore touch only the last few megabytes of the index however large
// it grows, and a look-up pays instead, with one probe for each segment.
const (
	segmentBits = 15
	hashBits    = 32

	probesPerRead = 1024
)

// segmentsInUse hops from each segment that holds links to the next.
var segmentsInUse = fmt.Sprintf(`WITH RECURSIVE segments (n) AS (
		SELECT min(id) >> %[1]d FROM links
		UNION ALL SELECT (SELECT min(id) >> %[1]d FROM links WHERE id >= (n + 1) << %[1]d) FROM segments WHERE n IS NOT NULL
	) SELECT n FROM segments WHERE n IS NOT NULL ORDER BY n`, segmentBits)

func urlHash(l *link.Link) int64 {
	return int64(uint32(xxhash.Sum64String(l.URL)) + uint32(l.Account))
}

func urlKey(l *link.Link) int64 { return int64(l.ID>>segmentBits)<<hashBits | urlHash(l) }

// reusePool holds, by destination, the links that a batch may reuse. It is nil
// if no item asks to.
type reusePool map[string][]*link.Link

func (p reusePool) add(l *link.Link) {
	if _, wanted := p[l.URL]; wanted {
		p[l.URL] = append(p[l.URL], l)
	}
}

// settle points the item at an existing link, if it asks for one and one fits.
func (p reusePool) settle(item *link.Item) bool {
	if item.Reuse {
		candidates := p[item.Link.URL]
		if i := slices.IndexFunc(candidates, func(l *link.Link) bool { return link.Reusable(l, item.Link) }); i >= 0 {
			item.Link, item.Reused = candidates[i], true
		}
	}
	return item.Reused
}

func (tx *Tx) reusableLinks(ctx context.Context, b *link.Batch) (reusePool, error) {
	if !slices.ContainsFunc(b.Items, func(item link.Item) bool { return item.Reuse }) {
		return nil, nil
	}
	wanted, hashes := map[string][]*link.Link{}, map[string]int64{}
	pool := reusePool{}
	for _, item := range b.Items {
		if l := item.Link; item.Reuse && item.Err == nil {
			wanted[l.URL], hashes[l.URL], pool[l.URL] = append(wanted[l.URL], l), urlHash(l), nil
		}
	}
	segments, err := All(ctx, tx.Conn, Value[int64], segmentsInUse)
	if err != nil {
		return nil, err
	}
	scan := linkScanner(tx.store.Codec())
	// Oldest first, so that the answer stays the same as links are added.
	for len(wanted) > 0 && len(segments) > 0 {
		n := min(len(segments), 1+probesPerRead/len(wanted))
		keys := make([]int64, 0, n*len(wanted))
		for _, segment := range segments[:n] {
			for url := range wanted {
				keys = append(keys, segment<<hashBits|hashes[url])
			}
		}
		segments = segments[n:]
		slices.Sort(keys)
		err = tx.Each(ctx, func(rows *sql.Rows) error {
			l, err := scan(rows)
			if err != nil {
				return err
			}
			before := wanted[l.URL]
			left := slices.DeleteFunc(before, func(w *link.Link) bool { return link.Reusable(l, w) })
			if len(left) < len(before) {
				pool.add(l)
				if wanted[l.URL] = left; len(left) == 0 {
					delete(wanted, l.URL)
				}
			}
			if len(wanted) == 0 {
				return ErrStop
			}
			return nil
		}, linkSelect+"WHERE "+tx.among("url_key", "$1")+" ORDER BY url_key, id", tx.list(keys))
		if err != nil {
			return nil, err
		}
	}
	return pool, nil
}
