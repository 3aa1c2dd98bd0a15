package e2e

import (
	"slices"
	"strings"
	"testing"
)

// resent runs send-file or remind on the content, and returns the output's rows.
func (n *node) resent(command, campaign, content string, flags ...string) [][]string {
	n.t.Helper()
	args := append([]string{"campaign", command, campaign, n.file("again.csv", content)}, flags...)
	return parseCSV(n.t, n.hop(args...))
}

func TestSendFileIsMadeAgainFromTheCustomerFile(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		file := numberedPeople(300)
		sent := n.makeCampaign("sale", file, "--url", personalURL, "--ref", "id", "--holdout", "10%",
			"--link", "help=https://shop.example/help?c={id}",
			"--variant", "a=A {name} {short_url} {opt_out_url}", "--variant", "b=B {help_url}")
		equal(t, n.resent("send-file", "sale", file), sent)

		lines := strings.Split(strings.TrimSpace(file), "\n")
		slices.Reverse(lines[1:])
		slices.Reverse(sent[1:])
		reversed := strings.Join(lines, "\n") + "\nstranger,x\n"
		n.hop("campaign", "edit", "sale", "--url", "https://shop.example/new?c={id}")
		equal(t, n.resent("send-file", "sale", reversed), sent)
		equal(t, n.api("GET", "/campaigns/sale/rates", nil).text("people"), n.api("GET", "/campaigns/sale", nil).text("links"))

		n.fails("knows its people by id", "campaign", "send-file", "sale", n.file("other.csv", "customer,name\n1,x\n"))
		n.fails("no row of the file", "campaign", "send-file", "sale", n.file("other.csv", "id,name\n1,x\n"))
		n.fails("would replace", "campaign", "send-file", "sale", "again.csv", "-o", "again.csv")
		n.makeCampaign("plain", file, "--url", personalURL)
		n.fails("without a reference", "campaign", "send-file", "plain", "again.csv")

		// One person's rows are told apart by their destinations.
		const orders = "id,url\n7,https://shop.example/a\n7,https://shop.example/b\n"
		own := n.makeCampaign("own", orders, "--ref", "id")
		equal(t, n.resent("send-file", "own", "id,url\n7,https://shop.example/b\n")[1:], own[2:])
		n.fails("does not tell which link", "campaign", "send-file", "own", n.file("bare.csv", "id\n7\n"))
	})
}

func TestNoOneWhoOptedOutOrWasErasedGetsAMessage(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		flags := []string{"--url", personalURL, "--ref", "id", "--message", "{short_url} Stop: {opt_out_url}"}
		sent := n.makeCampaign("sale", numberedPeople(5), flags...)
		links := columnOf(t, sent, "short_url")
		links = append(links, n.addRows("sale", orderRows(5, 1))[0].ShortURL)
		n.send("POST", columnOf(t, sent, "opt_out_url")[0], nil).is(200)
		n.hop("person", "erase", "C1", "--yes")
		n.tap(n.pathOf(links[2])).is(302)
		becomes(t, "1", func() string { return n.api("GET", "/campaigns/sale/rates", nil).text("tapped") })

		file := numberedPeople(6)
		equal(t, columnOf(t, n.makeCampaign("sale", numberedPeople(5), flags...), "short_url"), links[2:5])
		equal(t, columnOf(t, n.resent("send-file", "sale", file), "short_url"), links[2:])
		reminder := n.resent("remind", "sale", file, "--message", "Last day, {name}: {short_url}")
		equal(t, columnOf(t, reminder, "message"),
			[]string{"Last day, N3: " + links[3], "Last day, N4: " + links[4], "Last day, N5: " + links[5]})
		contains(t, n.hop("campaign", "remind", "sale", "again.csv", "--message", "{short_url}", "--json"),
			`"optedOut":1`, `"tapped":1`, `"absent":1`)
		equal(t, n.api("GET", "/campaigns/sale", nil).text("links"), "6")

		optedOut := []addedRow{{Status: 200, LeftOut: "opted out"}}
		equal(t, n.addRows("sale", orderRows(0, 1)), optedOut)
		n.emptyCampaign("orders", nil)
		n.addRows("orders", orderRows(9, 1))
		equal(t, n.addRows("orders", orderRows(0, 1)), optedOut)
		others := []string{"C1", "C2", "C3", "C4", "C5"}
		equal(t, columnOf(t, n.makeCampaign("orders", file, "--append"), "id"), others)
		equal(t, columnOf(t, n.makeCampaign("next", file, flags...), "id"), others)
	})
}

func TestSendingAgainInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.emptyCampaign("sale", nil)
	b := signedInBrowser(n)
	b.open("/campaigns")
	b.follow("sale")
	b.sees("main", "Hi {name}: {short_url}")
	file := n.file("people.csv", numberedPeople(3))
	b.follow("Add a file")
	b.choose(file)
	b.sees("#preview", "Hi N0")
	b.press("Make the links")
	b.sees("#done", "Download")
	b.download("Download sale-send.csv", "sale-send.csv")
	links := columnOf(t, parseCSV(t, n.hop("campaign", "links", "sale")), "short_url")
	n.tap(n.pathOf(links[0])).is(302)
	becomes(t, "1", func() string { return n.api("GET", "/campaigns/sale/rates", nil).text("tapped") })

	b.follow("Open the report")
	b.follow("Send again")
	b.choose(n.file("latin.csv", "id,name\nC0,Jos\xe9\n"))
	b.press("Make the send file again")
	b.sees("#encoding-error", "name its encoding with this field")
	b.choose(file)
	b.press("Remind those who did not tap")
	b.sees("#message-error", "needs a message")
	b.press("Make the send file again")
	b.sees("#done", "3 links")
	contains(t, b.download("Download sale-again.csv", "sale-again.csv"), "Hi N0: "+links[0], "Hi N2: "+links[2])
	b.fill("#message", "Last day: {short_url}")
	b.reload()
	b.choose(file)
	b.press("Remind those who did not tap")
	b.sees("#done", "2 links", "1 tapped")
	b.audit("campaign-send")
	reminder := b.download("Download sale-reminder.csv", "sale-reminder.csv")
	equal(t, columnOf(t, parseCSV(t, reminder), "short_url"), links[1:])
}

func TestAddingToARenamedCampaignInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.makeCampaign("sale", numberedPeople(2), "--url", personalURL, "--ref", "id")
	b := signedInBrowser(n)
	b.open("/campaigns")
	b.follow("sale")
	b.follow("Add a file")
	n.hop("campaign", "edit", "sale", "--name", "winter")
	b.choose(n.file("more.csv", numberedPeople(3)))
	b.sees("#name-error", `no campaign "sale"`)
	b.fill("#url", personalURL)
	b.press("Make the links")
	b.until(`() => document.querySelector("#progress").hidden ? "" : "still sending"`)
	b.sees("#name-error", `no campaign "sale"`)
	n.api("GET", "/campaigns/sale", nil).is(404)

	b.fill("#name", "winter")
	b.sees("#preview", "The link leads to")
	b.press("Make the links")
	b.sees("#done", "2 repeats")
}

func TestSendingAgainCountsRepeatsOfTheHoldoutAsTheFirstSendDid(t *testing.T) {
	t.Parallel()
	n := serve(t)
	file := n.file("twice.csv", numberedPeople(100)+strings.SplitN(numberedPeople(100), "\n", 2)[1])
	made := n.run("", "campaign", "create", "sale", file, "--url", personalURL, "--ref", "id", "--holdout", "30%")
	contains(t, made.stderr, "100 repeats")
	contains(t, n.run("", "campaign", "send-file", "sale", file).stderr, "100 repeats")
}

func TestSummaryCountsThoseWhoGetASecondMessage(t *testing.T) {
	t.Parallel()
	n := serve(t)
	summaryOf := func(rows string, flags ...string) string {
		file := n.file("people.csv", "id,name\n"+rows)
		return n.run("", append([]string{"campaign", "create", "sale", file}, flags...)...).stderr
	}
	const note = "id is that of an earlier row with another destination in "
	contains(t, summaryOf("1,Asha\n2,Bo\n1,asha\n2,Bo\n", "--url", personalURL, "--ref", "id"),
		note+"1 of the rows, first on line 4")
	contains(t, summaryOf("3,Cy\n2,Bob\n", "--append"), note+"1 of the rows, first on line 3")
	equal(t, strings.Contains(summaryOf("4,Di\n2,Bob\n", "--append"), note), false)
}

func TestAnAdditionDoesNotChooseBetweenNamesThatDifferInCase(t *testing.T) {
	t.Parallel()
	n := serve(t)
	for _, name := range []string{"sale", "SALE"} {
		n.makeCampaign(name, "id\n1\n", "--url", "shop.example/{id}", "--ref", "id")
	}
	more := n.file("more.csv", "id\n2\n")
	n.fails(`could be the campaign "SALE" or "sale"`, "campaign", "create", "Sale", more, "--append")
	n.hop("campaign", "create", "sale", more, "--append")
	equal(t, n.api("GET", "/campaigns/sale", nil).text("links"), "2")
}

func TestSendingAgainKeepsEachOfAPersonsRowsWithItsOwnLinks(t *testing.T) {
	const byOrder = "https://shop.example/t?o={order}"
	const file, reversed = "id,order\nA,1\nA,1\nA,2\nA,3\n", "id,order\nA,3\nA,2\nA,1\nA,1\n"
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		messages := func(rows [][]string) []string { return slices.Sorted(slices.Values(columnOf(t, rows, "message"))) }
		further := []string{"--url", "shop.example", "--link", "track=" + byOrder, "--message", "{order} {track_url}"}
		for name, flags := range map[string][]string{
			"further": further,
			"repeats": append([]string{"--allow-repeats"}, further...),
			"changed": {"--url", byOrder, "--message", "{order} {short_url}"},
		} {
			sent := messages(n.makeCampaign(name, file, append([]string{"--ref", "id"}, flags...)...))
			n.hop("campaign", "edit", name, "--url", "https://shop.example/sorry")
			equal(t, messages(n.resent("send-file", name, file)), sent)
			equal(t, messages(n.resent("send-file", name, reversed)), sent)
		}
		for _, name := range []string{"repeats", "changed"} {
			n.fails("does not tell which link", "campaign", "remind", name, n.file("bare.csv", "id\nA\n"), "--message", "{short_url}")
		}
	})
}

func TestAReminderLeavesOutALinkThatIsBlocked(t *testing.T) {
	t.Parallel()
	n := serve(t)
	const file = "id\n1\n2\n"
	sent := n.makeCampaign("sale", file, "--url", "shop.example/{id}", "--ref", "id")
	n.hop("block", columnOf(t, sent, "short_url")[0])
	out := n.run(file, "campaign", "remind", "sale", "-", "--message", "Last day: {short_url}")
	equal(t, columnOf(t, parseCSV(t, out.stdout), "id"), []string{"2"})
	contains(t, out.stderr, "1 blocked")
	contains(t, n.run("", "campaign", "edit", "sale", "--sent", "2099-01-01").stderr, "after the campaign's links expire")
}

func TestABadRowOfSomeoneWhoOptedOutIsNotInTheSendFile(t *testing.T) {
	t.Parallel()
	n := serve(t)
	const file = "id,name\nearly,#N/A\nlate,#N/A\ngood,Asha\n"
	flags := []string{"--url", "shop.example/{id}", "--ref", "id", "--message", "Hi {name} {short_url}", "--skip-invalid"}
	n.hop("person", "opt-out", "early")
	equal(t, columnOf(t, n.makeCampaign("sale", file, flags...), "id"), []string{"late", "good"})
	n.hop("person", "opt-out", "late")
	equal(t, columnOf(t, n.makeCampaign("sale", file, flags...), "id"), []string{"good"})
	equal(t, columnOf(t, n.resent("send-file", "sale", file, "--skip-invalid"), "id"), []string{"good"})
}
