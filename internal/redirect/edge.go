package redirect

import (
	"github.com/valyala/fasthttp"

	"hop/internal/link"
)

// addressEdge lets a CDN keep the redirect, if the link was chosen for that.
func (h *Handler) addressEdge(v *visit, m *link.Match) {
	if header := &v.Response.Header; h.Edge.Mark(m, v.now, header.Set) {
		// Neither private nor no-store, which a CDN would obey too.
		header.Set(fasthttp.HeaderCacheControl, "max-age=0")
	}
}

// barEdge words no-store so that Fastly heeds it: it would keep a 302 for an hour.
func (v *visit) barEdge() {
	if header := &v.Response.Header; string(header.PeekCanonical(cacheControlHeader)) == string(noStore) {
		header.Set(fasthttp.HeaderCacheControl, "private, no-store")
	}
}
