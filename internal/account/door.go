package account

import (
	"context"
	"net/netip"
	"strings"
	"time"

	"hop/internal/fault"
	"hop/internal/limit"
)

const failuresPerMinute = 20

// Door is how every face finds out who is calling. It slows down those who keep failing.
type Door struct {
	directory *Directory
	// Tokens is nil unless an OIDC issuer is configured.
	Tokens   *Tokens
	failures *limit.Attempts
}

// NewDoor accepts the directory's keys and, unless tokens is nil, JWTs.
func NewDoor(directory *Directory, tokens *Tokens) *Door {
	return &Door{directory: directory, Tokens: tokens, failures: limit.NewAttempts(failuresPerMinute, time.Minute)}
}

// Enter returns who holds a credential, an API key or a JWT, that came from an
// address. It fails with Unauthorized, Forbidden, TooFast or Unavailable.
func (d *Door) Enter(ctx context.Context, credential string, from netip.Addr) (Caller, error) {
	return d.Try(from, func() (Caller, error) {
		c, err := d.directory.Authenticate(credential)
		if err == nil || d.Tokens == nil || strings.Count(credential, ".") != 2 {
			return c, err
		}
		identity, err := d.Tokens.Verify(ctx, credential)
		if err != nil {
			return Caller{}, err
		}
		return d.directory.CallerFor(identity)
	})
}

// Try runs any way of signing in under the limit on failures, which are its
// Unauthorized errors. Past the limit a public address is refused even with
// the right credential, or the reply would still tell a guesser when it is
// right. A private one may be a proxy for everyone, so it is not locked out.
func (d *Door) Try(from netip.Addr, signIn func() (Caller, error)) (Caller, error) {
	public := limit.Public(from)
	if public {
		if wait := d.failures.Wait(from); wait > 0 {
			return Caller{}, errTooManyFailures(wait)
		}
	}
	c, err := signIn()
	if fault.Is(err, fault.Unauthorized) {
		if wait := d.failures.Take(from); wait > 0 {
			return Caller{}, errTooManyFailures(wait)
		}
	}
	if public {
		c.Addr = from
	}
	return c, err
}

func errTooManyFailures(wait time.Duration) error {
	err := fault.TooFast.Errorf("too many wrong keys or failed sign-ins from this address")
	err.RetryAfter = wait
	return err
}
