package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestDividingACampaignInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	b := signedInBrowser(n)
	b.open("/campaigns/new")
	b.choose(n.file("winter.csv", "CustomerID;name;phone\n1;J\xfcrgen;1\n1;J\xfcrgen;1\n"+
		strings.ReplaceAll(strings.SplitN(customers(0, 200), "\n", 2)[1], ",", ";")))
	b.sees("#encoding-error", "not UTF-8")
	b.eval(`() => { encoding.value = "windows-1252"; encoding.dispatchEvent(new Event("change", {bubbles: true})) }`)
	b.sees("#sample", "Jürgen")
	equal(t, b.text("#ref"), "CustomerID")

	b.eval(`() => document.querySelectorAll("#design details").forEach((fold, i) => fold.open = i < 3)`)
	b.fill("#url", "shop.example.com/?c={CustomerID}")
	b.fill("#links", "help=shop.example.com/help")
	b.fill("#message", "Hi {name}: {short_url} {opt_out_url}")
	b.fill("#variant-b", "Hallo {name}: {help_url}")
	b.fill("#holdout", "30")
	b.fill("#segments", "name")
	b.fill("#columns", "phone, variant, message")
	b.sees("#preview", "Variant a", "Hi Jürgen", "Variant b", "Hallo Jürgen")
	b.eval(`() => { document.querySelector("[value=check]").click(); message.dispatchEvent(new Event("input", {bubbles: true})) }`)
	b.sees("#checked", "Check again")
	b.press("Check every row first")
	b.sees("#checked", "get b", "in the holdout, 1 repeat")
	b.audit("campaign-audience")
	b.press("Make the links")
	b.sees("#done", "in the holdout")
	sent := b.download("Download winter-send.csv", "winter-send.csv")
	left := b.download("Download the rows left out", "winter-left-out.csv")
	contains(t, sent, "phone,variant,message\n", ",b,Hallo Person")
	contains(t, left, "1,Jürgen,1,repeat\n", ",holdout\n")
	equal(t, strings.Count(sent+left, "\n"), 204)

	// An addition from a workbook that starts with a summary.
	book := excelize.NewFile()
	must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"Month", "Sales"}))
	must(t, book.SetSheetRow("Sheet1", "A2", &[]any{"May", 5}))
	_, err := book.NewSheet("People")
	must(t, err)
	for cell, row := range map[string][]any{"A1": {"CustomerID", "name", "phone"}, "A2": {1, "Jo", 1}, "A3": {2, "Al", 2}} {
		must(t, book.SetSheetRow("People", cell, &row))
	}
	must(t, book.SaveAs(filepath.Join(n.dir, "more.xlsx")))
	b.follow("Open the report")
	b.follow("Add a file")
	b.choose(filepath.Join(n.dir, "more.xlsx"))
	b.sees("#preview", "Hallo Jo")
	b.press("Make the links")
	b.sees("#done", "1 repeat")
	equal(t, strings.Count(n.hop("campaign", "list"), "inter"), 1)
}

func TestBadRowsThatTheSendFileLacksAreDownloadedInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	b := signedInBrowser(n)
	b.open("/campaigns/new")
	b.choose(n.file("winter.csv", "id,name\n1,Asha\n2,#N/A\n"))
	b.sees("#sample", "Asha")
	b.eval(`() => document.querySelectorAll("#design details").forEach((fold, i) => fold.open = i < 3)`)
	b.fill("#url", "shop.example.com/?c={id}")
	b.fill("#message", "Hi {name}: {short_url}")
	b.fill("#columns", "id, message")
	b.eval(`() => document.querySelector("[name=skipInvalid]").click()`)
	b.sees("#preview", "Hi Asha")
	b.press("Make the links")
	b.sees("#done", "1 bad row")
	contains(t, b.download("Download the rows left out", "winter-left-out.csv"), "2,#N/A,name is the spreadsheet error")
}
