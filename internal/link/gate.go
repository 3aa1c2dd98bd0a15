package link

import (
	"net/url"
	"strings"

	"hop/internal/account"
	"hop/internal/destination"
	"hop/internal/fault"
)

// Gate decides where links may lead. Every path that sets a destination goes
// through it. It is safe for concurrent use.
type Gate struct {
	Policy    destination.Policy
	Directory *account.Directory
	// OperatorDomains, unless empty, are the registrable domains to which the
	// operator's own links are confined.
	OperatorDomains []string
}

// Check returns the exact form of a destination that the account may link to,
// or fails with the reason.
func (g *Gate) Check(accountID int64, raw string) (string, error) {
	u, err := destination.Parse(raw)
	if err == nil {
		err = g.Allow(accountID, u)
	}
	return u.Text, err
}

// Allow is Check for a destination that is parsed already.
func (g *Gate) Allow(accountID int64, u destination.URL) error {
	if g.loops(u) {
		return fault.Invalid.Errorf("%s is one of this service's own short domains: link to the final destination instead", u.Host)
	}
	if err := g.Policy.Check(u); err != nil {
		return err
	}
	if accountID == account.OperatorID && len(g.OperatorDomains) > 0 && !destination.Within(u.Host, g.OperatorDomains) {
		return fault.Invalid.Errorf("%s is outside the allowed domains (%s)", u.Host, strings.Join(g.OperatorDomains, ", "))
	}
	return nil
}

// loops reports whether the destination is hop itself. When hop has a port of
// its own, as on an intranet, the host's other ports are other services.
func (g *Gate) loops(u destination.URL) bool {
	domain := g.Directory.DomainAt(u.Host)
	if domain == nil {
		return false
	}
	own, _ := url.Parse(domain.BaseURL)
	if own.Port() == "" {
		return true
	}
	_, rest, _ := strings.Cut(u.Text, u.Host)
	return strings.HasPrefix(strings.TrimPrefix(rest, "."), ":"+own.Port()+"/")
}
