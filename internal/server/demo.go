package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hop/internal/demo"
)

// RunDemo serves a simulated shop from a temporary folder, which it then removes.
func RunDemo(ctx context.Context, settings *Settings, version string) error {
	dir, err := os.MkdirTemp("", "hop-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	settings.Store = filepath.Join(dir, "demo.db")
	s := &server{Settings: settings, version: version, demoFile: filepath.Join(dir, "customers.csv")}
	if err := os.WriteFile(s.demoFile, demo.Customers(5000), 0o600); err != nil {
		return err
	}
	return s.run(ctx, slices.Concat(serving, []step{(*server).startDemo}), (*server).serve)
}

func (s *server) startDemo(ctx context.Context) error {
	d := &demo.Demo{Links: s.links, Campaigns: s.campaigns, Accounts: s.accountService, Abuse: s.abuse, Clicks: s.redirects.Clicks}
	if err := d.Seed(ctx); err != nil {
		return fmt.Errorf("making the demo's data: %w", err)
	}
	s.background(d.Run)
	return nil
}

func (s *server) greetDemo() {
	fmt.Fprintf(os.Stderr, `
  hop is running a demo. Its customers and clicks are simulated.

  Open this link, which signs you in once:
    %s

  API key, to sign in again  %s
  A file to try a campaign   %s

  Ctrl-C ends the demo and deletes its data.

`, s.signInLink, s.keyFile, s.demoFile)
}
