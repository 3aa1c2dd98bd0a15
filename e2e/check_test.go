package e2e

import (
	"net/http"
	"strings"
	"testing"

	"hop/internal/testserver"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	n, other := serve(t, "--allow-domain", "example.org"), serve(t)
	contains(t, n.hop("check", n.public+"/", "--to", "example.org"), "ok       a block holds")
	equal(t, n.hop("list"), "")
	contains(t, n.hop("check", n.public, "--to", "example.org", "--json"), `"ok":true`)

	visitor := n.as("")
	visitor.env = nil
	contains(t, visitor.hop("check", n.public), "ok       the store answers", "skipped")

	failsAt := func(n *node, url, step, detail string) {
		t.Helper()
		out := n.run("", "check", url)
		contains(t, out.stdout, "FAILED   "+step, detail)
		equal(t, out.status, 1)
	}
	failsAt(n, "http://"+testserver.Addr(t), "the public listener is healthy", "refused")
	failsAt(n, n.admin, "no admin route is public", "private listener")
	failsAt(n, n.public, "the API makes a link", "allowed domains")
	failsAt(other.as("wrong"), other.public, "the API makes a link", "HOP_API_KEY")
	failsAt(other, n.public, "the link redirects", "same installation")
	n.fails("address alone", "check", n.public+"/menu")

	// A cache in front that keeps redirects defeats a block.
	cdn := testserver.NewProxy(t, strings.TrimPrefix(other.public, "http://"))
	cdn.Meddle(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if len(r.URL.Path) == len("/abc1234") && r.URL.Path != "/metrics" {
			http.Redirect(w, r, "https://example.com/", http.StatusFound)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	failsAt(other, "http://"+cdn.Addr, "a block holds", "still answers 302")
}
