package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const inheritTemplate = "https://shop.example/a?c={id}"

func TestCampaignLinksKeepTheirValues(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.campaignCodes("mixed", n.file("a.csv", "id\n1\n"), "--url", inheritTemplate)
		late := n.campaignCodes("mixed", n.file("b.csv", "id\n2\n"), "--append", "--url", "shop.example/b?c={id}")
		n.fails("keep no values", "campaign", "edit", "mixed", "--rule", "shop.example/new?c={id}")
		n.fails("keep no values", "campaign", "edit", "mixed", "--fallback", "shop.example/over?c={id}")
		n.fails("write the value", "edit", late[0], "--rule", "shop.example/new?c={id}")
		n.fails("write the value", "edit", late[0], "--url", "shop.example/new?c={id}")
		n.tap(late[0]).leadsTo("https://shop.example/b?c=2")
		n.hop("campaign", "edit", "mixed", "--rule", "shop.example/closed")
		n.tap(late[0]).leadsTo("https://shop.example/closed")

		codes := n.campaignCodes("even", n.file("c.csv", "id\n1\n2\n..\n"), "--url", inheritTemplate)
		n.fails("another page", "campaign", "edit", "even", "--rule", "shop.example/new/{id}")
		n.hop("edit", codes[0], "--url", "shop.example/own?c={id}", "--max-clicks", "9")
		n.tap(codes[0]).leadsTo("https://shop.example/own?c=1")
		n.hop("edit", codes[1], "--rule", "shop.example/single?c={id}")
		n.hop("campaign", "edit", "even", "--rule", "shop.example/new?c={id}")
		n.tap(codes[0]).leadsTo("https://shop.example/new?c=1")
		n.tap(codes[1]).leadsTo("https://shop.example/single?c=2")

		more := n.file("d.csv", "id\n4\n")
		n.fails("name columns", "campaign", "create", "even", more, "--append", "--url", "shop.example/b?c={id}")
		n.tap(n.campaignCodes("even", more, "--append")[0]).leadsTo("https://shop.example/new?c=4")
	})
}

func TestCampaignLinkOverridesOnlyItsOwnOptions(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		codes := n.campaignCodes("vip", n.file("a.csv", "id\n1\n2\n3\n"), "--url", inheritTemplate, "--password", "first")
		n.hop("edit", codes[0], "--max-clicks", "1")
		n.hop("edit", codes[1], "--password", "")
		n.hop("edit", codes[2], "--forward-query")
		n.hop("edit", codes[2], "--no-forward-query")
		n.hop("campaign", "edit", "vip", "--password", "second", "--max-clicks", "50", "--forward-query",
			"--fallback", "shop.example/over?c={id}")
		n.restart()

		n.tap(codes[0]).is(200, "password")
		equal(t, n.submit(codes[0], "second").is(303).header.Get("Location"), "https://shop.example/a?c=1")
		n.tap(codes[0]).leadsTo("https://shop.example/over?c=1")
		n.tap(codes[1] + "?x=1").leadsTo("https://shop.example/a?c=2&x=1")
		shown := n.api("GET", "/links/"+codes[2], nil).is(200)
		equal(t, []string{shown.text("hasPassword"), shown.text("maxClicks"), shown.text("forwardQuery")}, []string{"true", "50", "true"})
	})
}

func TestCampaignAdditionIgnoresNoSetting(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.campaignCodes("full", n.file("a.csv", "id\n1\n"), "--url", inheritTemplate, "--ref", "id", "--prefix", "ACME",
		"--title", "T", "--tag", "t", "--redirect", "307", "--starts", "2h", "--fallback", "shop.example/over",
		"--forward-query", "--rule", "os=ios shop.example/ios", "--utm-source", "sms")
	add := []string{"campaign", "create", "full", n.file("b.csv", "id\n2\n"), "--append"}
	for cause, flags := range map[string][]string{
		"prefix": {"--prefix", ""}, "same title": {"--title", ""}, "same tags": {"--tag", ""},
		"same redirect": {"--redirect", "0"}, "same start": {"--starts", "never"}, "same fallback": {"--fallback", ""},
		"forwarding": {"--no-forward-query"}, "same rules": {"--rule", ""}, "source": {"--utm-source", ""},
	} {
		n.fails(cause, append(add, flags...)...)
	}
	post := func(settings string) *response {
		const part = "--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		body := fmt.Sprintf(part+part+"--b--\r\n", "settings", `{"name": "full", "append": true, `+settings+"}", "file", "id\n2\n")
		return n.api("POST", "/campaigns?format=json", body, "Content-Type", "multipart/form-data; boundary=b")
	}
	post(`"prefix": ""`).is(409, "same prefix")
	post(`"utm": {"source": ""}`).is(409, "utm_source")
	post(`"url": ""`).is(422, "url")
	equal(t, n.api("GET", "/campaigns/full", nil).text("links"), "1")
	post(`"ref": ""`).is(409, "by id")
	post(`"password": "", "rules": null`).is(201)
}

func TestCampaignUTMIsASetting(t *testing.T) {
	t.Parallel()
	n := serve(t)
	const utm = "utm_source=sms&utm_content=v%20"
	create := []string{"ab", n.file("a.csv", "id,The Variant\n1,a&b\n"), "--url", inheritTemplate,
		"--utm-source", "sms", "--utm-content", "v {The Variant}"}
	codes := n.campaignCodes(create...)
	equal(t, n.campaignCodes(create...), codes)
	n.tap(codes[0]).leadsTo("https://shop.example/a?c=1&" + utm + "a%26b")
	added := n.campaignCodes("ab", n.file("b.csv", "id,The Variant\n2,c\n"), "--append", "--url", inheritTemplate)
	n.hop("campaign", "edit", "ab", "--rule", "shop.example/new?c={id}#top")
	n.tap(added[0]).leadsTo("https://shop.example/new?c=2&" + utm + "c#top")
	n.hop("campaign", "edit", "ab", "--rule", "shop.example/new?utm_source=own")
	n.tap(added[0]).leadsTo("https://shop.example/new?utm_source=own&utm_content=v%20c")

	urls := n.file("urls.csv", "url,v\nshop.example/1,a\n")
	n.fails("URL template", "campaign", "create", "own", urls, "--utm-content", "{v}")
	codes = n.campaignCodes("own", urls, "--utm-source", "sms")
	n.tap(n.campaignCodes("own", n.file("more.csv", "url\nshop.example/2\n"), "--append")[0]).leadsTo("https://shop.example/2?utm_source=sms")
	n.hop("campaign", "edit", "own", "--rule", "shop.example/new")
	n.tap(codes[0]).leadsTo("https://shop.example/new?utm_source=sms")
}

func TestCampaignMessageWithDoubledBraces(t *testing.T) {
	t.Parallel()
	n := serve(t)
	const file = "id,email\n1,a@example.com\n"
	for _, message := range []string{"Hi {{email}} {short_url}", "{short_url} Hi {{ Email }}", "Hi {{short_url}}"} {
		n.fails("single braces", "campaign", "create", "m", n.file("a.csv", file), "--url", inheritTemplate, "--message", message)
	}
	rows := n.makeCampaign("m", file, "--url", inheritTemplate, "--message", "Hi {{SALE}} {{{email}}} {{{{email}}}}")
	equal(t, rows[1][3], "Hi {SALE} {a@example.com} {{email}}")
}

// eightAlphabets has 16 rows: two for each of eight characters that force UCS-2, all with two empty columns.
func eightAlphabets() string {
	file := "id,name,city,shop\n"
	for i, r := range []rune(strings.Repeat("₹’अЖ中ąőș", 2)) {
		file += fmt.Sprintf("%d,%c,,\n", i, r)
	}
	return file
}

func TestCampaignSummaryAddsUp(t *testing.T) {
	t.Parallel()
	n := serve(t)
	out := n.run("", "campaign", "create", "m", n.file("a.csv", eightAlphabets()), "--url", inheritTemplate,
		"--message", "Hi {name} {city} {shop} {short_url}")
	contains(t, out.stderr, "instead of 160: 16.", "Other characters force it in 6 messages",
		"city is empty in 16", "shop is empty in 16")
}

func TestCampaignRepeatCountsTheRowsThatHaveLinks(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.flags = append(n.flags, "--blocklist", n.file("feed.txt", "https://shop.example/p/2\n"))
	n.start()
	create := []string{"campaign", "create", "m", n.file("a.csv", "id\n1\n2\n3\n"), "--url", "shop.example/p/{id}",
		"--message", "Hi {short_url}", "--skip-invalid"}
	first := n.run("", create...)
	n.file("feed.txt", "https://shop.example/unused\n")
	n.restart()
	again := n.run("", create...)
	for _, out := range []output{first, again} {
		contains(t, out.stderr, "2 messages, 2 parts in all", "Left out 1 row", "line 3")
	}
}

func TestCampaignEditsUnderAVersion(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.campaignCodes("m", n.file("a.csv", "id\n1\n"), "--url", inheritTemplate, "--max-clicks", "3")
		edit := func(fields object) *response { return n.api("PATCH", "/campaigns/m", fields) }
		saved := edit(object{"version": 0, "forwardQuery": true}).is(200)
		equal(t, []string{saved.text("version"), saved.text("maxClicks")}, []string{"1", "3"})
		equal(t, edit(object{"version": 0, "forwardQuery": true}).is(200).text("version"), "1")
		edit(object{"version": 0, "maxClicks": 9}).is(409, "changed meanwhile")

		statuses := make(chan int, 8)
		for i := range cap(statuses) {
			go func() {
				reply, err := n.tryAPI("PATCH", "/campaigns/m", object{"version": 1, "ttlDays": i + 1})
				if err != nil {
					statuses <- 0
					return
				}
				statuses <- reply.status
			}()
		}
		counts := map[int]int{}
		for range cap(statuses) {
			counts[<-statuses]++
		}
		equal(t, counts, map[int]int{200: 1, 409: 7})
	})
}

func TestCampaignFormsReportWhatHappened(t *testing.T) {
	t.Parallel()
	n := serve(t)
	acme := n.account("acme")
	acme.campaignCodes("m", n.file("a.csv", "id\n1\n"), "--url", inheritTemplate)
	s := acme.surf()
	const page = "/campaigns/acme/m"
	expiry := func() string { return acme.api("GET", "/campaigns/m", nil).text("expiresAt") }

	untouched, stale := s.editForm(page), s.editForm(page)
	equal(t, s.editForm(page).with("expiresAt", "2090-01-02T03:04").submit().flashed(), "Saved the new expiry.")
	saved := expiry()
	contains(t, saved, "2090-01-0")
	equal(t, untouched.submit().flashed(), "Nothing was changed.")
	stale.with("expiresAt", "").submit().is(409, "Someone else")
	equal(t, expiry(), saved)

	switchForm := func() *pageForm { return s.formIn(s.get(page+"/block"), page+"/block", "blocked") }
	block := switchForm().with("confirm", "m")
	equal(t, block.submit().flashed(), "Blocked the campaign.")
	equal(t, block.submit().flashed(), "The campaign was already blocked.")
	unblock := switchForm()
	acme.hop("campaign", "block", "m", "--reason", "wrong prices")
	unblock.submit().is(409, "still blocked", "wrong prices")

	n.hop("campaign", "block", "m", "--account", "acme")
	contains(t, n.run("", "campaign", "unblock", "m", "--account", "acme").stderr, "still blocked", "owner")
	equal(t, switchForm().submit().flashed(), "Unblocked the campaign.")
}

func TestBrowserCampaignSurvivesBackReloadAndDoubleTap(t *testing.T) {
	n := serve(t)
	b := signedInBrowser(n)
	file := n.file("m.csv", eightAlphabets())
	b.open("/campaigns/new")
	b.choose(file)
	b.sees("#sample", "city")
	b.fill("#name", "kept")
	b.fill("#url", inheritTemplate)
	b.fill("#message", "Hi {name} {short_url}")
	b.set("#ref", "name")
	b.eval(`() => document.querySelectorAll("#design details").forEach(section => section.open = true)`)
	b.fill("#password", "sesame")
	b.press("Add a rule")
	b.fill("#message", "Hello {name} {short_url}")
	b.sees("#preview", "Hello") // and no error about the rule, which is still empty
	b.press("iOS")
	b.fill(".rule .sides input", "https://shop.example/ios?c={id}")

	makeLinks := func() {
		b.sees("#restored", "Choose the file again")
		b.choose(file)
		b.sees("#sample", "city")
		equal(t, []string{b.text("#name"), b.text("#ref"), b.text("#password")}, []string{"kept", "name", ""})
		equal(t, b.eval(`() => document.querySelector("#campaign").checkValidity()`), "false")
		b.fill("#password", "sesame")
		b.eval(`() => { const button = document.querySelector("[value=create]"); button.click(); button.click() }`)
		b.sees("#done", "kept is made", "16 messages in all", "6 because of other characters")
	}
	b.reload()
	makeLinks()
	b.sees("#done", "Download the result now")
	b.download("Download kept-send.csv", "kept-send.csv")
	made := n.api("GET", "/campaigns/kept", nil).is(200, `"ios"`, "shop.example/ios?c={id}")
	equal(t, []string{made.text("links"), made.text("ref"), made.text("hasPassword")}, []string{"16", "name", "true"})

	// An unload handler keeps the page out of the back-forward cache, so that Back must build it anew.
	b.eval(`() => addEventListener("unload", () => {})`)
	b.follow("Open the report")
	b.loads(func() { b.leave(`() => history.back()`) })
	makeLinks()
	b.sees("#done", "these are the same links")
	equal(t, n.api("GET", "/campaigns/kept", nil).text("links"), "16")
}

func TestSweepSeesWhatAnEditedCampaignLinkInherits(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.flags = append(n.flags, "--blocklist", n.file("feed.txt", "https://shop.example/unused\n"))
	n.start()
	codes := n.campaignCodes("m", n.file("a.csv", "id\n1\n2\n3\n"), "--url", inheritTemplate, "--rule", "shop.example/p/{id}")
	n.hop("edit", codes[0], "--rule", "shop.example/own")
	n.hop("edit", codes[1], "--forward-query")
	n.file("feed.txt", "https://shop.example/p/1\nhttps://shop.example/p/2\n")
	n.restart()
	becomes(t, "true", func() string { return n.api("GET", "/links/"+codes[1], nil).text("blocked") })
	n.tap(codes[0]).leadsTo("https://shop.example/own")
	n.tap(codes[2]).leadsTo("https://shop.example/p/3")
}
