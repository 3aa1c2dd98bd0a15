package destination

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"hop/internal/fault"
)

// Policy is the operator's choice of what may be linked to. The zero value is the default.
type Policy struct {
	AllowPrivate bool // loopback, private and internal hosts, for an intranet
	HTTPSOnly    bool
}

// Check refuses, as fault.Invalid, a URL that the policy does not allow. It looks no name up.
func (p Policy) Check(u URL) error {
	if p.HTTPSOnly && !strings.HasPrefix(u.Text, "https:") {
		return fault.Invalid.Errorf("this server allows only https destinations")
	}
	switch {
	case p.AllowPrivate || !isPrivateHost(u.Host):
		return nil
	case u.Host != "localhost" && !strings.ContainsAny(u.Host, ".["):
		// As in https://example,com and http://https://example.com.
		return fault.Invalid.Errorf("the host %.80q has no dot: it is mistyped, or a private or internal host, which this server does not allow without --allow-private", u.Host)
	}
	return fault.Invalid.Errorf("%.80q is a loopback, private or internal host, which this server does not allow without --allow-private", u.Host)
}

func isPrivateHost(host string) bool {
	if addr, ok := address(host); ok {
		return IsPrivate(addr)
	}
	dot := strings.LastIndexByte(host, '.')
	switch host[dot+1:] {
	case "localhost", "localdomain", "local", "internal", "intranet", "private", "corp", "home", "lan", "svc", "arpa":
		return true
	}
	return dot <= 0
}

// address returns the IP address that a parsed host is, if it is one.
func address(host string) (netip.Addr, bool) {
	if host == "" || host[0] != '[' && host[len(host)-1] > '9' {
		return netip.Addr{}, false
	}
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return addr, err == nil
}

// Within reports whether the registrable domain of a parsed host is one of those given.
// A suffix is not enough: a bucket under s3.amazonaws.com does not belong to amazonaws.com.
func Within(host string, registrable []string) bool {
	return slices.ContainsFunc(registrable, func(domain string) bool {
		return host == domain || strings.HasSuffix(host, domain) && registrableOf(host) == domain
	})
}

// Registrable turns what someone typed, such as www.Example.com, *.example.com
// or a whole URL, into the registrable domain that Within takes. An IP address
// or an intranet's one-word host stands for itself. Failures are fault.Invalid.
func Registrable(domain string) (string, error) {
	text := strings.TrimLeft(strings.TrimSpace(domain), "*.")
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := Parse(text)
	if _, isAddr := address(u.Host); err != nil || u.Host == "" || !isAddr && span(u.Host, 0, inHost) < len(u.Host) {
		return "", fault.Invalid.Errorf("%.80q is not a domain; write it like example.com", domain)
	}
	if suffix, icann := publicsuffix.PublicSuffix(u.Host); registrableOf(u.Host) == "" && (icann || strings.Contains(suffix, ".")) {
		return "", fault.Invalid.Errorf("anyone can have a name under %s; give your own, like example.%[1]s", u.Host)
	}
	if found := registrableOf(u.Host); found != "" {
		return found, nil
	}
	return u.Host, nil
}

// registrableOf is empty for a host that is itself a public suffix.
func registrableOf(host string) string {
	if _, ok := address(host); ok {
		return host
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return domain
}
