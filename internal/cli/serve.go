package cli

import (
	"context"
	"fmt"

	"hop/internal/server"
)

type serveCommand struct{ server.Settings }

func (*serveCommand) Help() string {
	return `HOP_ADMIN_KEY sets the operator's API key. Without it, the first start makes one and saves it beside the database.

Examples:

  hop serve
  hop serve --base-url https://go.example.com --store /var/lib/hop/hop.db`
}

func (c *serveCommand) Run(ctx context.Context) error { return server.Run(ctx, &c.Settings, Version) }

type recoverKeyCommand struct{ server.StoreSettings }

func (*recoverKeyCommand) Help() string {
	return `Run it where the database is. The old key stops working; the server need not be restarted.

Example:

  hop recover-key --store /var/lib/hop/hop.db`
}

func (c *recoverKeyCommand) Run(ctx context.Context) error {
	secret, err := server.RecoverKey(ctx, &c.StoreSettings)
	if err != nil {
		return err
	}
	say("The new key is saved in %s.", c.KeyFile())
	_, err = fmt.Println(secret)
	return err
}
