package redirect

import (
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"
)

const (
	// maxHead has room for 16 KB of headers and the request line.
	maxHead        = 20 << 10
	maxBody        = 8 << 10
	maxConnections = 16_384
	// Browsers hold on to connections that they will never use again. Past
	// this many, each is closed after its reply.
	maxKeptAlive = 2048
	// noProbes turns off TCP keep-alive, which would cost each connection four system calls.
	noProbes     = -1
	readTimeout  = 10 * time.Second
	writeTimeout = 10 * time.Second
	// idleTimeout outlasts the usual load balancer's, which must hang up first.
	idleTimeout = 75 * time.Second
)

// Server is the public listener.
type Server = fasthttp.Server

// NewServer prepares to serve the handler. Metrics may be nil.
func NewServer(h *Handler, metrics prometheus.Registerer) *Server {
	h.metrics = newMetrics(metrics)
	h.metrics.server = &Server{
		Handler:                      h.handle,
		ErrorHandler:                 refuseMalformed,
		ReadBufferSize:               maxHead,
		MaxRequestBodySize:           maxBody,
		Concurrency:                  maxConnections,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 writeTimeout,
		IdleTimeout:                  idleTimeout,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		DisablePreParseMultipartForm: true,
		CloseOnShutdown:              true,
		SecureErrorLogMessage:        true,
		Logger:                       silence{},
	}
	return h.metrics.server
}

// silence stands in for fasthttp's log, whose lines have visitors' addresses in them.
type silence struct{}

func (silence) Printf(string, ...any) {}

func refuseMalformed(ctx *fasthttp.RequestCtx, err error) {
	status := fasthttp.StatusBadRequest
	if _, ok := errors.AsType[*fasthttp.ErrSmallBuffer](err); ok {
		status = fasthttp.StatusRequestHeaderFieldsTooLarge
	} else if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		status = fasthttp.StatusRequestTimeout
	} else if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		status = fasthttp.StatusRequestEntityTooLarge
	}
	(&visit{RequestCtx: ctx}).text(status, fasthttp.StatusMessage(status)+"\n")
}

// finish ends every request, even one that panicked: fasthttp would let that
// end the process.
func (h *Handler) finish(v *visit) {
	if p := recover(); p != nil {
		slog.Error("panic while redirecting", "panic", p, "stack", string(debug.Stack()))
		v.Response.Reset()
		v.show(&unavailablePage)
	}
	if h.metrics.server.GetOpenConnectionsCount() > maxKeptAlive {
		v.SetConnectionClose()
	}
	h.metrics.observe(v)
	visits.Put(v)
}

// unavailable answers when the store cannot, which is never the same as "no such link".
func (h *Handler) unavailable(v *visit, err error) {
	h.metrics.complain.Do(func() { slog.Error("cannot look up links", "error", err) })
	v.Response.Header.Set(fasthttp.HeaderRetryAfter, "5")
	v.show(&unavailablePage)
}
