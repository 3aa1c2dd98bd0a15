package redirect

import "bytes"

// toldPlace is where a CDN says that the visitor is. Anyone can send such
// headers, so they count only from a trusted proxy.
func (h *Handler) toldPlace(v *visit) (country, city []byte) {
	if h.CountryHeader == "" || !h.Proxies.Trusts(v.peer) {
		return nil, nil
	}
	if h.CityHeader != "" {
		city = v.Request.Header.Peek(h.CityHeader)
	}
	return bytes.TrimSpace(v.Request.Header.Peek(h.CountryHeader)), city
}
