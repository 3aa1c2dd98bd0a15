//go:build !linux

package redirect

import (
	"context"
	"net"
)

// Listen opens the public port.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", address)
}
