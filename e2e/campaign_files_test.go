package e2e

import (
	"strings"
	"testing"
)

func TestCampaignWarnsOfWhatAGatewayCannotUse(t *testing.T) {
	n := serve(t)
	file := n.file("c.csv", "customer_id,phone\n1,919876543210\n2,9.19876E+11\n3,9.19877E+11\n")
	create := []string{"campaign", "create", "sale", file, "--url", saleTemplate}
	n.fails(".csv or .xlsx", append(create, "-o", "send.xls")...)
	contains(t, n.run("", create...).stderr, "Made 3 links", "phone is a number that a spreadsheet has shortened", "in 2 of the rows, first on line 3")
	n.fails(".csv or .xlsx", "campaign", "taps", "sale", "-o", "taps.tsv")
}

func TestCampaignLeavesOutAnEmptyMargin(t *testing.T) {
	rows := serve(t).makeCampaign("sale", ",,customer_id,phone\n,,1,5\n,vip,2,6\n,,3,7\n", "--url", saleTemplate)
	equal(t, rows[0], []string{"", "customer_id", "phone", "short_url"})
	equal(t, rows[2][:3], []string{"vip", "2", "6"})
}

func TestCampaignCursorsTellNothingOfOtherAccounts(t *testing.T) {
	n := serve(t)
	acme := n.account("acme")
	for _, maker := range []*node{acme, n} {
		for _, name := range []string{"दिवाली", "holi 2027"} {
			maker.makeCampaign(name, "customer_id\n1\n", "--url", saleTemplate)
		}
	}
	walk := func(n *node) (names, cursors []string) {
		for cursor := ""; ; cursors = append(cursors, cursor) {
			page := n.api("GET", "/campaigns?limit=1&cursor="+cursor, nil).is(200)
			if names, cursor = append(names, page.text("campaigns.0.name")), page.text("next"); cursor == "" {
				return names, cursors
			}
		}
	}
	names, cursors := walk(n)
	equal(t, names, []string{"holi 2027", "दिवाली", "holi 2027", "दिवाली"})
	acme.api("GET", "/campaigns?cursor=1z", nil).is(422, "cursor")

	// The account's cursor is the same on a server where no one else has made anything.
	alone := serve(t).account("acme")
	for _, name := range []string{"दिवाली", "holi 2027"} {
		alone.makeCampaign(name, "customer_id\n"+strings.Repeat("1\n", 100), "--url", saleTemplate)
	}
	_, want := walk(alone)
	equal(t, cursors[2:], want)
	_, cursors = walk(acme)
	equal(t, cursors, want)
}

func TestCellWithTwoURLsIsABadRow(t *testing.T) {
	n := serve(t)
	file := n.file("c.csv", "url,alias\n\"https://example.com/a\nhttps://example.com/b\",lines\n"+
		"https://example.com/a https://example.com/b,spaced\nhttps://example.com/annual report.pdf,good\n")
	for _, command := range [][]string{{"campaign", "create", "c", file}, {"import", file}} {
		out := n.run("", command...)
		equal(t, out.status, 1)
		contains(t, out.stderr, "line 2: ", "line break", "line 4: ", "a second URL")
	}
	n.comesTo(404, "lines", "spaced")
	n.fails("a second URL", "edit", "good", "--url", "https://example.com/a https://example.com/b")
	n.tap("good").leadsTo("https://example.com/annual%20report.pdf")
}

func TestOutputSentInAgainHasNoColumnTwice(t *testing.T) {
	rows := serve(t).makeCampaign("third", "customer_id,original_short_url,short_url\n1,a,b\n", "--url", saleTemplate)
	equal(t, rows[0], []string{"customer_id", "original_short_url", "original_original_short_url", "short_url"})
}
