package server

import (
	"fmt"
	"log/slog"
	"net"
	"os"

	"hop/internal/api"
)

// defaultAdminURL is where the CLI looks for a server unless told otherwise.
const defaultAdminURL = "http://127.0.0.1:8081"

// adminURL is how to reach the private listener from this machine.
func (s *server) adminURL() string {
	addr := *s.private.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return scheme(s.adminTLS()) + addr.String()
}

// greet says where things are and what to type next.
func (s *server) greet() {
	slog.Info("serving", "version", s.version, "listen", s.public.Addr().String(), "admin", s.private.Addr().String(), "store", s.describeStore())
	if s.LogFormat == "json" {
		return
	}
	if s.demoFile != "" {
		s.greetDemo()
		return
	}
	links := s.base.String() + "/…"
	if s.BaseURL == "" {
		links += "\n               (for links that others can open, name this machine with --base-url)"
	}
	dashboard := s.adminURL()
	if s.signInLink != "" {
		dashboard = s.signInLink + "\n               (this link signs you in once, within an hour)"
	}
	key, next := s.keyFile, "hop shorten https://example.com/a/long/address"
	switch {
	case os.Getenv(adminKeyVariable) != "":
		key, next = "from "+adminKeyVariable, "HOP_API_KEY=… "+next
	case key == "":
		key, next = "not on this machine (if it is lost: hop recover-key)", "HOP_API_KEY=… "+next
	}
	if s.adminURL() != defaultAdminURL {
		next += " --server " + s.adminURL()
	}
	fmt.Fprintf(os.Stderr, `
  hop is running.

  Short links  %s
  Dashboard    %s
  API          %s%s
  Data         %s
  API key      %s

  Next, in another terminal:
    %s

`, links, dashboard, s.adminURL(), api.Prefix, s.describeStore(), key, next)
}
