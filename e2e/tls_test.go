package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hop/internal/testserver"
)

// secureGet asks the listener at plainURL for https://host/path, trusting only
// the pool, and returns the status and Location, or the error.
func secureGet(plainURL string, trust *x509.CertPool, host, path string) string {
	request, _ := http.NewRequest(http.MethodGet, "https://"+host+path, nil)
	reply, err := (&http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: trust}, ForceAttemptHTTP2: true, DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", strings.TrimPrefix(plainURL, "http://"))
		},
	}).RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	return strings.TrimSpace(fmt.Sprint(reply.StatusCode, " ", reply.Header.Get("Location")))
}

func TestTLSFromFiles(t *testing.T) {
	t.Parallel()
	dir, plain := t.TempDir(), testserver.Addr(t)
	cert, key, trust := testserver.Certificate(t, dir, "go.example")
	adminCert, adminKey, adminTrust := testserver.Certificate(t, dir, "admin.example")
	n := newNode(t, "--base-url", "go.example", "--tls-cert", cert, "--tls-key", key,
		"--admin-tls-cert", adminCert, "--admin-tls-key", adminKey, "--http-listen", plain)
	n.launch()
	becomes(t, "200", func() string { return secureGet(n.admin, adminTrust, "admin.example", "/ready") })

	// The CLI trusts what the system does.
	roots := filepath.Join(dir, "roots")
	must(t, os.Mkdir(roots, 0o700))
	must(t, os.Link(cert, filepath.Join(roots, "public")))
	must(t, os.Link(adminCert, filepath.Join(roots, "admin")))
	n.env = append(n.env, "SSL_CERT_DIR="+roots, "HOP_SERVER=https"+n.admin[4:])
	equal(t, n.hop("shorten", "example.com/menu", "--alias", "menu"), "https://go.example/menu")
	equal(t, secureGet(n.public, trust, "go.example", "/menu"), "302 https://example.com/menu")
	n.hop("check", "https"+n.public[4:])
	equal(t, n.send("GET", "http://"+plain+"/menu?a=1", nil, "Host", "go.example").is(308).header.Get("Location"), "https://go.example/menu?a=1")

	_, _, trust = testserver.Certificate(t, dir, "go.example")
	_, _, adminTrust = testserver.Certificate(t, dir, "admin.example")
	becomes(t, "302 https://example.com/menu", func() string { return secureGet(n.public, trust, "go.example", "/menu") })
	becomes(t, "200", func() string { return secureGet(n.admin, adminTrust, "admin.example", "/ready") })
	n.stop()
}

func TestTLSByACME(t *testing.T) {
	t.Parallel()
	// The authority reaches only one of hop's two ports, so each challenge is tried alone.
	for _, challenge := range []string{"tls-alpn-01", "http-01"} {
		t.Run(challenge, func(t *testing.T) {
			t.Parallel()
			plain, nowhere := testserver.Addr(t), testserver.Addr(t)
			n := newNode(t, "--base-url", "https://go.example.com", "--acme-dir", "acme", "--http-listen", plain)
			ports := [2]string{nowhere, strings.TrimPrefix(n.public, "http://")}
			if challenge == "http-01" {
				ports = [2]string{plain, nowhere}
			}
			authority := testserver.Pebble(t, t.TempDir(), ports[0], ports[1])
			n.env = append(n.env, "HOP_ACME_URL="+authority.URL, "SSL_CERT_FILE="+authority.CertFile)
			n.start()
			code := n.create(object{"url": "https://example.com/sale"})
			tap := func() string { return secureGet(n.public, authority.Roots, "go.example.com", "/"+code) }
			becomes(t, "302 https://example.com/sale", tap)
			contains(t, secureGet(n.public, authority.Roots, "other.example.com", "/health"), "tls: ")

			n.stop()
			authority.Kill()
			n.flags = append(n.flags, "--admin-acme")
			n.launch()
			becomes(t, "200", func() string { return secureGet(n.admin, authority.Roots, "go.example.com", "/ready") })
			equal(t, tap(), "302 https://example.com/sale")
		})
	}
}

func TestTLSSettingsThatCannotWork(t *testing.T) {
	t.Parallel()
	cert, key, _ := testserver.Certificate(t, t.TempDir(), "go.example")
	for want, flags := range map[string][]string{
		"needs its key":        {"--base-url", "go.example", "--tls-cert", cert},
		"must start with http": {"--tls-cert", cert, "--tls-key", key},
		"not both":             {"--acme-dir", "acme", "--tls-cert", cert, "--tls-key", key},
		"public domain name":   {"--acme-dir", "acme"},
		"goes with --acme-dir": {"--admin-acme"},
		"so it needs":          {"--http-listen", "127.0.0.1:0"},
	} {
		n := newNode(t, flags...)
		n.fails(want, n.flags...)
	}
}
