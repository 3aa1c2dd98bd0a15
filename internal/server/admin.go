package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hop/internal/account"
	"hop/internal/api"
)

func (s *server) startAdmin(context.Context) error {
	s.api = api.New(s.version, s.authenticate, s.metrics)
	if s.sqlAPI = s.api; s.sql == nil {
		s.sqlAPI = s.api.Refusing("this needs SQLite or PostgreSQL, and this server's store is neither")
	}
	s.api.Links(s.links)

	s.admin = http.NewServeMux()
	s.admin.Handle(api.Prefix+"/", s.api)
	s.admin.Handle("GET /metrics", promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	s.admin.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	// Readiness leaves the store out: its outage would take every node, and the
	// links they have cached, out of the load balancer at once.
	s.admin.HandleFunc("GET /ready", func(w http.ResponseWriter, _ *http.Request) {
		if s.draining.Load() {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ready")
	})
	for name, profile := range map[string]http.HandlerFunc{"": pprof.Index, "profile": pprof.Profile, "trace": pprof.Trace} {
		s.admin.Handle("GET /debug/pprof/"+name, s.operatorOnly(profile))
	}
	return nil
}

func (s *server) operatorOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.authenticate(r)
		if err == nil {
			err = caller.Need(account.Operator)
		}
		if err != nil {
			api.WriteError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
