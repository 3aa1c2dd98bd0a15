package e2e

import (
	"fmt"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

func (b *browser) goBack() {
	b.t.Helper()
	from := b.eval(`() => location.href`)
	b.leave(`() => history.back()`)
	b.until(`from => location.href != from && document.readyState == "complete" ? "" : "still at " + from`, from)
	b.eval(`() => { window.left = false }`) // A page that the browser kept has its mark from loads.
}

// tickedLinks returns the codes that the list's form would send.
func (b *browser) tickedLinks() string {
	b.t.Helper()
	return b.eval(`() => new FormData(document.querySelector(".chooser")).getAll("link").map(ref => ref.split("/")[1]).sort().join()`)
}

func (b *browser) tickLink(code string) {
	b.t.Helper()
	b.eval(`code => document.querySelector(".list [value$='/" + code + "']").click()`, code)
}

func TestReorderedRulesSurviveBackInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	b := signedInBrowser(n)
	code := n.create(object{"url": "example.com", "utm": object{"source": "poster"}, "rules": []object{
		{"os": []string{"ios"}, "url": "example.com/ios"},
		{"os": []string{"android"}, "from": "2020-01-01T00:00:30Z", "split": []object{
			{"url": "example.com/a", "weight": 1}, {"url": "example.com/b", "weight": 2},
		}},
	}})
	rules := n.storedLink(code).get("rules").([]any)
	reordered := any([]any{rules[1], rules[0]})

	b.open(editPage(code))
	b.audit("link-edit-rules")
	b.press("Move up")
	b.follow("Save")
	equal(t, n.storedLink(code).get("rules"), reordered)
	b.goBack()
	b.follow("Save")
	b.sees("main", "Nothing was changed.")
	equal(t, n.storedLink(code).get("rules"), reordered)

	// A conflict, and then a sign-in that has ended, lose nothing that was typed.
	b.open(editPage(code))
	b.fill("#title", "Mine")
	b.press("Remove this destination")
	n.api("PATCH", "/links/"+code, object{"title": markup}).is(200)
	b.follow("Save")
	b.sees("#title-error", markup)
	b.audit("link-edit-conflict")
	must(t, b.page.SetCookies(nil))
	b.follow("Save")
	b.sees("main", "Not saved yet")
	b.audit("resend")
	b.fill("#signInKey", n.key)
	b.enter()
	b.sees("main", "Saved.", "Mine")
	equal(t, n.storedLink(code).text("rules.0.url"), "https://example.com/b?utm_source=poster")
}

func TestTicksStayOnTheirLinksInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	for i := range 28 {
		n.create(object{"url": "example.com", "alias": fmt.Sprintf("link%02d", i)})
	}
	b := signedInBrowser(n)
	b.tickLink("link27")
	b.follow("Next page")
	b.tickLink("link00")
	b.sees("[data-chosen]", "2 ticked")
	b.follow("First page")
	equal(t, b.tickedLinks(), "link00,link27")
	b.follow("Delete")
	b.follow("Delete 2 links")
	b.sees("main", "Deleted 2 links.")
	equal(t, b.tickedLinks(), "")

	// Back shows the list as it is, or else the page that the browser kept.
	b.leave(`() => history.back()`)
	b.until(`() => document.querySelector("h1")?.innerText == "Delete 2 links" || document.body.innerText.includes("had been deleted")
		? "" : document.body.innerText`)
	b.leave(`() => { navigation.traverseTo(navigation.entries().findLast(e => e.url.includes("/links?link=")).key) }`)
	b.until(`() => location.href.includes("/links?link=") && document.readyState == "complete" ? "" : location.href`)
	if ticked := b.tickedLinks(); ticked != "" && ticked != "link00,link27" {
		t.Fatalf("after Back, the ticks are on %s", ticked)
	}
}

func TestTheLinkListOnAPhoneInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.create(object{"url": "example.com/दिवाली", "title": "Sale"})
	n.create(object{
		"url": "bücher.example.com/München", "alias": "spring-menu", "password": "sesame",
		"startsAt": "2090-01-01T00:00:00Z", "tags": []string{"print", "Pune, India"},
	})
	b := signedInBrowser(n)
	b.audit("links-badges")
	b.resize(360, "light")
	b.sees(".list", "bücher.example.com/München", "दिवाली", "Not started", "Password", "print", "Pune, India")
	b.until(`() => { const code = document.querySelector(".list .short").lastChild, text = new Range()
		text.selectNodeContents(code)
		return text.getBoundingClientRect().width > code.getBoundingClientRect().width + 0.01 ? "the code is cut" : "" }`)

	// Half a date in a folded section is shown, not passed over.
	b.fill("#url", "example.com/new")
	b.press("Options")
	b.press("Lifetime")
	b.eval(`() => document.querySelector("#expiresAt").focus()`)
	b.keys(input.Digit1, input.Digit2)
	b.eval(`() => document.querySelectorAll("details").forEach(section => { section.open = false })`)
	b.press("Shorten")
	b.until(`() => document.activeElement.id == "expiresAt" ? "" : "the focus is not on the date"`)
}
