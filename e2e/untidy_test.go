package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestShortenNeverJoinsOrGarblesLines(t *testing.T) {
	t.Parallel()
	n := serve(t)
	out := n.run("example.com/1\rexample.com/2\tsale\rexample.com/caf\xe9\rexample.com/café\r", "shorten", "-")
	lines := strings.Split(out.stdout, "\n")
	equal(t, []any{out.status, len(lines), lines[1], lines[2]}, []any{1, 5, "", ""})
	contains(t, out.stderr, "line 2", "tab", "line 3", "UTF-8")
	n.send("GET", lines[0], nil).leadsTo("https://example.com/1")
	n.send("GET", lines[3], nil).leadsTo("https://example.com/caf%C3%A9")

	n.fails("line break", "shorten", "example.com/1\nexample.com/2")
	n.fails("both", "shorten", "-", "--password", "-")
	n.api("POST", "/links", "{\"url\": \"example.com/caf\xe9\"}").is(422, "UTF-8")
	n.api("POST", "/links/bulk", "\ufeff"+`{"links": [{"url": "example.com"}, {"expiresAt": 1900000000}]}`).is(200, "201", "RFC 3339")
	contains(t, n.run("", "shorten", "example.com", "--expires", "6m").stderr, "Expires")
}

func TestPatchDoesAllThatItAccepts(t *testing.T) {
	t.Parallel()
	n := serve(t)
	code := n.create(object{"url": "example.com/a", "fallbackUrl": "example.com/b"})
	for name, value := range (object{"Blocked": true, "Password": "sesame", "URL": "example.com/c", "fallbackURL": "example.com/c"}) {
		n.api("PATCH", "/links/"+code, object{name: value}).is(422, name, "camelCase")
	}
	n.api("PATCH", "/links/"+code, object{"url": "example.com/c", "blocked": false}).is(200)
	n.api("PATCH", "/links/"+code, object{"url": "example.com/d", "blocked": true, "blockReason": "typo"}).is(200)
	if audit := n.api("GET", "/audit", nil).is(200, "link.edit", "typo (and edited url)").body; strings.Contains(audit, "link.unblock") {
		t.Errorf("an edit is logged as an unblock: %s", audit)
	}
}

func TestLinkWithClashingDatesCanBeBlocked(t *testing.T) {
	t.Parallel()
	n := serve(t)
	sent := n.hop("campaign", "create", "sale", n.file("people.csv", "id\n7\n"), "--url", "https://example.com/?c={id}")
	short := strings.TrimSpace(sent[strings.LastIndex(sent, ",")+1:])
	n.hop("edit", short, "--starts", "30d")
	n.hop("campaign", "edit", "sale", "--expires", "7d")
	n.hop("block", short)
	n.send("GET", short, nil).is(410)
}

func TestTimePastTheCalendarFailsAlone(t *testing.T) {
	t.Parallel()
	const never = "9999-12-31T23:59:59-05:00"
	r := serve(t).api("POST", "/links/bulk", object{"links": []object{
		{"url": "example.com", "expiresAt": never}, {"url": "example.com", "startsAt": never},
		{"url": "example.com", "rules": []object{{"until": never, "url": "example.com/a"}}}, {"url": "example.com"},
	}}).is(200)
	for i, status := range []string{"422", "422", "422", "201"} {
		equal(t, r.text(fmt.Sprint("results.", i, ".status")), status)
	}
}
