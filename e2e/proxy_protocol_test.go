package e2e

import (
	"bufio"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hop/internal/testserver"
)

// The balancers of these tests connect from balancerAddr, and their visitors come from 127.0.0.1.
const balancerAddr = "127.0.0.2"

// startBalancer runs nginx as a TCP load balancer that sends version 1 of the PROXY protocol.
func startBalancer(n *node, to string) string {
	const module = "/usr/lib/nginx/modules/ngx_stream_module.so"
	if _, err := os.Stat(module); err != nil {
		testserver.Missing(n.t, "nginx's stream module")
	}
	return testserver.Run(n.t, func(addr string) []string {
		config := n.file("nginx-"+addr, fmt.Sprintf(`load_module %s;
			daemon off; master_process off; pid nginx.pid; events {}
			stream { server { listen %s; proxy_pass %s; proxy_bind %s; proxy_protocol on; } }`,
			module, addr, to, balancerAddr))
		return []string{testserver.Program(n.t, "nginx"), "-e", "stderr", "-p", n.dir, "-c", config}
	}).Addr
}

// placedLink returns the flags and a link's fields with which only a visitor from addr is sent to /known.
func placedLink(n *node, addr string) (flags []string, fields object) {
	places := n.file("places.mmdb", geoIPFile(netip.MustParseAddr(addr), "GB", "London"))
	rule := object{"country": []string{"GB"}, "url": "https://example.com/known"}
	return []string{"--geoip", places}, object{"url": "example.com/unknown", "alias": "where", "rules": []object{rule}}
}

// sendFrom sends a header and then GET /where from a local address. It returns the Location, or what went wrong.
func sendFrom(t *testing.T, from, to, header string) string {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	conn, err := dialer.Dial("tcp", to)
	must(t, err)
	defer func() { _ = conn.Close() }()
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, header+"GET /where HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
	must(t, err)
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return "dropped"
	}
	must(t, reply.Body.Close())
	if reply.StatusCode != http.StatusFound {
		return reply.Status
	}
	return reply.Header.Get("Location")
}

func TestProxyProtocolIsTakenFromBalancersAlone(t *testing.T) {
	t.Parallel()
	const (
		known, unknown = "https://example.com/known", "https://example.com/unknown"
		version1       = "PROXY TCP4 81.2.69.142 192.0.2.1 50000 443\r\n"
		signature      = "\r\n\r\n\x00\r\nQUIT\n"
		addresses      = "\x51\x02\x45\x8e\xc0\x00\x02\x01\xc3\x50\x01\xbb"
	)
	for _, sockets := range []string{"--standard-sockets=false", "--standard-sockets=true"} {
		n := newNode(t, "--proxy-protocol", balancerAddr, sockets)
		flags, fields := placedLink(n, "81.2.69.142")
		n.flags = append(n.flags, flags...)
		n.start()
		n.create(fields)

		// Neither a silent connection nor a health check is in the way, or worth a warning.
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(balancerAddr)}}
		silent, err := dialer.Dial("tcp", n.publicAddr())
		must(t, err)
		equal(t, sendFrom(t, balancerAddr, n.publicAddr(), version1), known)
		must(t, silent.Close())
		for header, want := range map[string]string{
			signature + "\x21\x11\x00\x0c" + addresses: known,
			// AWS pads its headers with a field that means nothing.
			signature + "\x21\x11\x01\x0f" + addresses + "\x04\x01\x00" + strings.Repeat("\x00", 256): known,
			"PROXY TCP6 2001:db8::7 2001:db8::1 50000 443\r\n":                                        unknown,
			// These two are a balancer's own requests.
			signature + "\x20\x00\x00\x00": unknown,
			"PROXY UNKNOWN\r\n":            unknown,
		} {
			equal(t, sendFrom(t, balancerAddr, n.publicAddr(), header), want)
		}
		equal(t, strings.Contains(n.log.String(), "PROXY"), false)

		equal(t, sendFrom(t, balancerAddr, n.publicAddr(), "PROXY TCP4 nonsense\r\n"), "dropped")
		equal(t, sendFrom(t, balancerAddr, n.publicAddr(), ""), "dropped")
		n.logs("no PROXY header")
		equal(t, sendFrom(t, "127.0.0.1", n.publicAddr(), ""), unknown)
		equal(t, sendFrom(t, "127.0.0.1", n.publicAddr(), version1), "400 Bad Request")
		n.stop()
	}
	n := newNode(t, "--proxy-protocol", "true")
	n.fails("takes the load balancers' addresses", n.flags...)
	contains(t, n.checkSettings().stdout, "FAILED   Settings: the flags agree: --proxy-protocol")
}

func TestCheckFindsThePROXYProtocolOnOneSideOnly(t *testing.T) {
	t.Parallel()
	expecting, unaware := serve(t, "--proxy-protocol", "loopback"), serve(t)
	contains(t, expecting.run("", "check", "http://"+expecting.publicAddr()).stdout, "FAILED", "--proxy-protocol")
	contains(t, unaware.run("", "check", "http://"+startBalancer(unaware, unaware.publicAddr())).stdout,
		"which is not hop's reply", "--proxy-protocol")
}

func TestProxyProtocolFromNginxWithTLS(t *testing.T) {
	t.Parallel()
	n, plain := newDomainNode(t, "--dashboard-domain", dashboardHost, "--proxy-protocol", balancerAddr)
	flags, fields := placedLink(n, "127.0.0.1")
	n.flags = append(n.flags, flags...)
	roots := x509.NewCertPool()
	for _, host := range []string{shortHost, dashboardHost} {
		cert, key, _ := testserver.Certificate(t, n.dir, host)
		roots.AppendCertsFromPEM([]byte(n.read(filepath.Base(cert))))
		n.flags = append(n.flags, "--tls-cert", cert, "--tls-key", key)
	}
	n.start()
	n.create(fields)
	web := internet{t, startBalancer(n, n.publicAddr()), roots}
	web.send("GET", "https://"+shortHost+"/where", "").leadsTo("https://example.com/known")
	checkDomainsKeepApart(n, web)
	upgrade := n.send("GET", "http://"+startBalancer(n, plain)+"/where", nil, "Host", shortHost).is(308)
	equal(t, upgrade.header.Get("Location"), "https://go.example.com/where")
}

func TestProxyProtocolVersion2FromVarnish(t *testing.T) {
	t.Parallel()
	n := newNode(t, "--proxy-protocol", "loopback", "--trusted-proxies=")
	flags, fields := placedLink(n, "127.0.0.3")
	n.flags = append(n.flags, flags...)
	n.start()
	n.create(fields)
	host, port, _ := net.SplitHostPort(n.publicAddr())
	varnish := testserver.Varnish(t, fmt.Sprintf(`vcl 4.1;
		backend hop { .host = "%s"; .port = "%s"; .proxy_header = 2; }
		sub vcl_recv { return (pass); }`, host, port))
	equal(t, sendFrom(t, "127.0.0.3", varnish.Addr, ""), "https://example.com/known")
	equal(t, sendFrom(t, "127.0.0.4", varnish.Addr, ""), "https://example.com/unknown")
}
