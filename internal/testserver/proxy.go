package testserver

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
)

// Meddler answers a request in place of a server, or passes it on, or both.
type Meddler func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Proxy stands before an HTTP server, so that a test can make it misbehave.
type Proxy struct {
	Addr string

	meddler     atomic.Pointer[Meddler]
	connections atomic.Int64
}

// NewProxy starts a proxy that passes everything on to addr.
func NewProxy(tb TB, addr string) *Proxy {
	transport := &http.Transport{MaxIdleConnsPerHost: 128}
	server := &httputil.ReverseProxy{
		// The Host header stays, as signatures cover it.
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", addr },
		Transport:    transport,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	p := new(Proxy)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := p.meddler.Load(); m != nil && *m != nil {
			(*m)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	front.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			p.connections.Add(1)
		case http.StateClosed, http.StateHijacked:
			p.connections.Add(-1)
		}
	}
	front.Start()
	tb.Cleanup(func() {
		front.Close()
		transport.CloseIdleConnections()
	})
	p.Addr = front.Listener.Addr().String()
	return p
}

// Meddle gives every request to m from now on; nil ends that.
func (p *Proxy) Meddle(m Meddler) { p.meddler.Store(&m) }

// Connections is how many the proxy's clients hold open.
func (p *Proxy) Connections() int { return int(p.connections.Load()) }

// Answer is a Meddler that gives one reply to everything.
func Answer(status int, body string) Meddler {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}
