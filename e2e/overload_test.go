package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// dial opens a connection to one of the node's listeners and writes to it.
func (n *node) dial(listener, text string) net.Conn {
	n.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(listener, "http://"))
	must(n.t, err)
	n.t.Cleanup(func() { _ = conn.Close() })
	must(n.t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	_, err = io.WriteString(conn, text)
	must(n.t, err)
	return conn
}

func (n *node) residentMB() float64 { return n.metric("process_resident_memory_bytes") / (1 << 20) }

func TestFaultSlowClientsAreShed(t *testing.T) {
	n := serve(t)
	code := n.create(object{"url": "example.com"})
	var slow []net.Conn
	for range form(50, 1500) {
		slow = append(slow,
			n.dial(n.public, "GET /"+code+" HTTP/1.1\r\nHost: hop\r\nX-Slow: "),
			n.dial(n.public, "POST /"+code+" HTTP/1.1\r\nHost: hop\r\nContent-Length: 100\r\n\r\npass"),
			n.dial(n.admin, "GET /api/v1/links HTTP/1.1\r\nHost: "),
			n.dial(n.admin, "POST /api/v1/links HTTP/1.1\r\nHost: hop\r\nContent-Length: 100\r\n\r\n{"))
	}
	slow = append(slow, n.dial(n.admin, "POST /api/v1/import HTTP/1.1\r\nHost: hop\r\nAuthorization: Bearer "+adminKey+"\r\nContent-Length: 100\r\n\r\nurl\n"))
	n.tap(code).is(302)
	n.create(object{"url": "example.com"})
	t.Parallel() // only now, so that the server's timeouts run while this test waits its turn
	for i, conn := range slow {
		must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
		if _, err := io.Copy(io.Discard, conn); err != nil && !strings.Contains(err.Error(), "reset") {
			t.Fatalf("connection %d was kept: %v", i, err)
		}
	}
}

func TestFaultOversizedInputIsRefused(t *testing.T) {
	t.Parallel()
	n := serve(t)
	code := n.create(object{"url": "example.com"})
	nested := strings.Repeat(`{"rules":[`, 50_000)
	for _, call := range []string{"POST /links", "POST /links/bulk", "PATCH /links/" + code, "POST /accounts", "POST /webhooks", "POST /import"} {
		method, path, _ := strings.Cut(call, " ")
		for _, body := range []string{nested, `{"links":[` + nested, strings.Repeat("[", 900_000)} {
			if r := n.api(method, path, body); r.status/100 != 4 {
				t.Errorf("%s: %d %.200s", call, r.status, r.body)
			}
		}
		if path == "/import" {
			continue // the operator may import a whole installation, of any size
		}
		// The refusal must come before the body does.
		conn := n.dial(n.admin, fmt.Sprintf("%s /api/v1%s HTTP/1.1\r\nHost: hop\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", method, path, adminKey, 1<<50))
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		if _ = reply.Body.Close(); reply.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("%s with a petabyte: %s", call, reply.Status)
		}
	}
	n.api("POST", "/links/bulk", `{"links":[`+strings.Repeat("{},", 10<<20)+"{}]}").is(413)
	n.send("POST", n.public+"/"+code, strings.Repeat("x", 9000)).is(413)
	if mb := n.residentMB(); mb > 300 {
		t.Errorf("%.0f MB are resident", mb)
	}
}

func TestFaultOverloadIsRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	n := serve(t)
	code := n.create(object{"url": "example.com"})

	// Bulk calls that have announced their bodies hold all the room there is.
	statuses := make(chan int, 64)
	var calls sync.WaitGroup
	var conns []net.Conn
	for range cap(statuses) {
		conn := n.dial(n.admin, fmt.Sprintf("POST /api/v1/links/bulk HTTP/1.1\r\nHost: hop\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", adminKey, 30<<20))
		conns = append(conns, conn)
		calls.Go(func() { _, _ = conn.Write(blanks) })
		calls.Go(func() {
			if reply, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil && reply.Header.Get("Retry-After") != "" {
				statuses <- reply.StatusCode
				_ = reply.Body.Close()
			}
		})
	}
	becomes(t, true, func() bool { return len(statuses) >= cap(statuses)/2 })
	equal(t, <-statuses, 503)

	// Twice as many browsers as are kept alive: the rest are answered and sent away.
	sentAway := 0
	for range 2 * 2048 {
		reply, err := http.ReadResponse(bufio.NewReaderSize(n.dial(n.public, "GET /"+code+" HTTP/1.1\r\nHost: hop\r\n\r\n"), 16), nil)
		must(t, err)
		equal(t, reply.StatusCode, 302)
		if _ = reply.Body.Close(); reply.Close {
			sentAway++
		}
	}
	if mb := n.residentMB(); mb > 500 || sentAway < 2000 {
		t.Errorf("%.0f MB are resident, and %d connections were closed", mb, sentAway)
	}
	for _, conn := range conns {
		_ = conn.Close()
	}
	calls.Wait()
	n.api("POST", "/links/bulk", `{"links":[{"url":"example.com"}]}`).is(200)
}

var blanks = []byte(strings.Repeat(" ", 29<<20))
