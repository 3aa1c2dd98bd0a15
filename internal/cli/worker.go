package cli

import (
	"context"

	"hop/internal/server"
)

type workerCommand struct{ server.Settings }

func (*workerCommand) Help() string {
	return `A worker counts clicks and does the other background jobs, so that nodes started with --no-jobs only redirect. Give it the nodes' settings. It opens no public port, and answers /health, /ready and /metrics on --admin-listen. Each job runs on one worker at a time; others stand by.

Example:

  hop worker --store postgres://hop@db/hop --kafka kafka:9092`
}

func (c *workerCommand) Run(ctx context.Context) error {
	return server.RunWorker(ctx, &c.Settings, Version)
}
