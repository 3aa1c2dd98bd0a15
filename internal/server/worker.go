package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
)

// RunWorker does the background jobs until the context ends. It is put
// together like a node, so that it has every job that a node would have, but
// answers neither visitors nor the API.
func RunWorker(ctx context.Context, settings *Settings, version string) error {
	settings.NoJobs, settings.HTTPListen = false, ""
	s := &server{Settings: settings, version: version, worker: true}
	steps := slices.Clone(serving)
	steps[0] = (*server).listenAsWorker
	return s.run(ctx, steps, (*server).work)
}

func (s *server) listenAsWorker(context.Context) error {
	nodes, err := net.ResolveTCPAddr("tcp", s.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	return s.listenPrivately(nodes)
}

func (s *server) work(ctx context.Context) error {
	if s.sql == nil {
		return errors.New("a worker needs SQLite or PostgreSQL: this store has no background jobs")
	}
	mux := http.NewServeMux()
	for _, path := range []string{"/health", "/ready", "/metrics", "/debug/pprof/"} {
		mux.Handle(path, s.admin)
	}
	private := privateServer(mux)
	defer context.AfterFunc(ctx, func() { _ = private.Close() })()
	slog.Info("working", "version", s.version, "admin", s.private.Addr().String(), "store", s.describeStore())
	if err := private.Serve(s.private); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
