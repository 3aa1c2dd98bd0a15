package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"hop/internal/redirect"
)

// drainTimeout leaves time to save clicks within the 30 s that supervisors usually allow.
const drainTimeout = 20 * time.Second

// listen comes first, so that a port in use is found before anything is written.
func (s *server) listen(ctx context.Context) (err error) {
	if s.public, err = redirect.Listen(ctx, s.Listen); err != nil {
		return fmt.Errorf("%w (choose another address with --listen)", err)
	}
	if s.private, err = net.Listen("tcp", s.AdminListen); err != nil {
		return fmt.Errorf("%w (choose another address with --admin-listen)", err)
	}
	s.private = timedListener{s.private}
	s.base, err = s.baseURL(s.public.Addr())
	return err
}

func (s *server) serve(ctx context.Context) error {
	public := redirect.NewServer(s.redirects, s.metrics)
	private := &http.Server{
		Handler:           withoutStalls(s.admin),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		// Its lines have clients' addresses in them, and report only their faults.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return public.Serve(s.public) })
	group.Go(func() error { return private.Serve(s.private) })
	s.greet()
	<-running.Done()

	slog.Info("draining")
	s.draining.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if err := errors.Join(public.ShutdownWithContext(ctx), private.Shutdown(ctx)); err != nil {
		slog.Warn("some requests did not finish in time", "error", err)
		_ = private.Close()
	}
	// Shutdown misses a listener that Serve has not yet taken up.
	_ = s.public.Close()
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
