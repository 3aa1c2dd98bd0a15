package redirect

import (
	"github.com/valyala/fasthttp"

	"hop/internal/link"
)

// addressEdge tells a CDN what it may do with a redirect.
func (h *Handler) addressEdge(v *visit, m *link.Match) {
	header := &v.Response.Header
	if h.Edge.Mark(m, v.now, header.Set) {
		// Neither private nor no-store, which a CDN would obey too.
		header.Set(fasthttp.HeaderCacheControl, "max-age=0")
	} else if string(header.PeekCanonical(cacheControlHeader)) == string(noStore) {
		// Fastly keeps a 302 for an hour unless it is private.
		header.Set(fasthttp.HeaderCacheControl, "private, no-store")
	}
}
