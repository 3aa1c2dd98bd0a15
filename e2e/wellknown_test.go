package e2e

import (
	"strings"
	"testing"
)

func TestWellKnownFiles(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		const apple, android = `{"applinks": {"details": []}}`, `[{"relation": ["delegate_permission/common.handle_all_urls"]}]`
		n.tap("robots.txt").is(200, "Disallow:\n")
		n.tap(".well-known/assetlinks.json").is(404)

		n.hop("well-known", "set", "apple-app-site-association", n.file("apple.json", "\ufeff"+apple))
		n.api("PUT", "/well-known/assetlinks.json", android).is(204)
		equal(t, n.run("User-agent: *\nDisallow: /\n", "well-known", "set", "robots.txt", "-").status, 0)
		n.stop()
		n.start()
		for path, want := range map[string]string{
			".well-known/apple-app-site-association": apple, "apple-app-site-association": apple, ".well-known/assetlinks.json": android,
		} {
			r := n.tap(path).is(200)
			equal(t, []string{r.body, r.header.Get("Content-Type")}, []string{want, "application/json"})
		}
		n.tap("robots.txt").is(200, "Disallow: /")
		equal(t, n.hop("well-known", "show", "assetlinks.json"), android)

		n.api("POST", "/domains", object{"host": "go.brand.example"}).is(201)
		n.tap(".well-known/assetlinks.json", "Host", "go.brand.example").is(404)
		n.api("PUT", "/well-known/assetlinks.json?domain=go.brand.example", "[]").is(204)
		equal(t, n.tap(".well-known/assetlinks.json", "Host", "go.brand.example").is(200).body, "[]")
		n.api("DELETE", "/domains/go.brand.example", nil).is(204)
		n.api("POST", "/domains", object{"host": "go.other.example"}).is(201)
		n.tap(".well-known/assetlinks.json", "Host", "go.other.example").is(404)

		n.api("PUT", "/well-known/assetlinks.json", apple).is(422, "list")
		n.api("PUT", "/well-known/assetlinks.json", "[{,]").is(422, "not valid JSON")
		n.api("PUT", "/well-known/robots.txt", "").is(422, "empty")
		n.api("PUT", "/well-known/robots.txt", strings.Repeat("#", 200_000)).is(413)
		n.api("PUT", "/well-known/index.html", "<p>").is(404, "robots.txt")
		n.fails("reserved", "shorten", "example.com", "--alias", "apple-app-site-association")
		n.hop("well-known", "delete", "robots.txt")
		n.tap("robots.txt").is(200, "Disallow:\n")
	})
}
