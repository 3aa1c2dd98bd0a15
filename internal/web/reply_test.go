package web

import (
	"net/http"
	"net/http/httptest"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// A browser's own way of reading addresses is the oracle.
func FuzzOwnPath(f *testing.F) {
	for _, seed := range []string{"/links?q=a", "//example.com", `/\example.com`, "/\t/example.com", `/#/../\example.com`, "/a/..//example.com", "https://example.com", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		reply := httptest.NewRecorder()
		_ = (&visit{w: reply, r: httptest.NewRequest(http.MethodPost, "/signin", nil)}).redirect(ownPath(address))
		to, err := whatwg.ParseRef("https://hop.example/signin", reply.Header().Get("Location"))
		if err != nil || to.Host() != "hop.example" {
			t.Fatalf("%q leads to %v, %v", address, to, err)
		}
	})
}
