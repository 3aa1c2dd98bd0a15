package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

const personalURL = "https://shop.example/sale?c={id}&n={name}"

// shortURLsByRef makes a campaign with the reference id, and returns a column of the send file by that reference.
func (n *node) shortURLsByRef(column, name, content string, flags ...string) map[string]string {
	n.t.Helper()
	rows := n.makeCampaign(name, content, append(flags, "--ref", "id")...)
	paths := map[string]string{}
	for _, row := range rows[1:] {
		paths[row[slices.Index(rows[0], "id")]] = n.pathOf(row[slices.Index(rows[0], column)])
	}
	return paths
}

// numberedPeople is a customer file of the people C0, C1 and so on.
func numberedPeople(count int) string {
	var file strings.Builder
	file.WriteString("id,name\n")
	for i := range count {
		fmt.Fprintf(&file, "C%d,N%d\n", i, i)
	}
	return file.String()
}

func TestPersonIsFoundAcrossCampaigns(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		operator := serve(t, "--store", store)
		n, rival := operator.account("acme"), operator.account("rival")
		large := n.shortURLsByRef("short_url", "large", numberedPeople(5000), "--url", personalURL, "--prefix", "HDR")
		own := n.shortURLsByRef("short_url", "own", "id,url\nC7,https://shop.example/a\na/b ü,https://shop.example/b\n")
		rival.shortURLsByRef("short_url", "theirs", numberedPeople(10), "--url", personalURL)
		n.tap(large["C7"]).is(302)
		n.hop("block", own["C7"])

		becomes(t, "1", func() string { return n.api("GET", "/people/C7", nil).is(200).text("links.1.clicks") })
		var found struct {
			Ref      string
			OptedOut bool
			Links    []struct{ Campaign, ShortURL, Status string }
		}
		n.api("GET", "/people/C7", nil).into(&found)
		equal(t, fmt.Sprint(found),
			fmt.Sprintf("{C7 false [{own %s/%s blocked} {large %[1]s/%[3]s live}]}", n.public, own["C7"], large["C7"]))
		equal(t, n.api("GET", "/people/"+url.PathEscape("a/b ü"), nil).text("links.0.code"), own["a/b ü"])
		equal(t, n.api("GET", "/people/c7", nil).is(200).text("links"), "[]")
		equal(t, rival.api("GET", "/people/C4999", nil).is(200).text("links"), "[]")

		shortURL := n.public + "/" + large["C7"]
		for _, text := range []string{"C7", " C7 ", shortURL, shortURL + ".", shortURL + ")!", own["C7"]} {
			contains(t, n.hop("person", "show", text), "C7", "large", "own", shortURL)
		}
		contains(t, operator.hop("person", "show", shortURL), "acme", "C7")
		rival.fails("there is no link", "person", "show", shortURL)
		n.fails("in no campaign", "person", "show", n.public+"/"+n.create(object{"url": "shop.example"}))
		n.fails(`reference, "C7"`, "person", "opt-out", shortURL)

		contains(t, n.hop("show", shortURL), "Campaign     large", "Reference    C7")
		contains(t, n.hop("list", shortURL), shortURL, "1 click")
		contains(t, n.hop("list", shortURL+"."), shortURL)
		n.fails("there is no link", "delete", shortURL+".")
		equal(t, rival.hop("list", shortURL), "")
	})
}

func TestOptOutListsMoveAndAreReported(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		operator := serve(t, "--store", store, "--allow-private-webhooks")
		n, rival := operator.account("acme"), operator.account("rival")
		hook := newReceiver(t)
		hook.subscribe(n, "--events", "people")
		isOut := func(n *node, ref string) string {
			return n.api("GET", "/people/"+url.PathEscape(ref), nil).is(200).text("optedOut")
		}

		n.hop("person", "opt-out", "A")
		n.hop("person", "opt-out", "A")
		n.hop("person", "opt-in", "A")
		rival.hop("person", "opt-out", "R")
		list := n.file("stop.csv", "Stop list\n\nName;Customer ID\nx;=B\ny; +49 1 \n\nz;gone\nagain;gone\n")
		n.fails("--column", "person", "import-opt-outs", list)
		n.fails("--column", "person", "import-opt-outs", n.file("bare.csv", "1\n2\n"))
		n.fails("line 3: ref is 9.19876E+11", "person", "import-opt-outs", n.file("cut.csv", "ref\nA\n9.19876E+11\n"))
		equal(t, isOut(n, "A"), "false")
		contains(t, n.hop("person", "import-opt-outs", list, "--column", "customer_id", "--json"), `"added":3,"already":1`)
		becomes(t, []string{
			"person.opted_out A sender", "person.opted_in A sender",
			"person.opted_out =B import", "person.opted_out +49 1 import", "person.opted_out gone import",
		}, func() []string { return hook.got("person", "ref", "source") })

		n.hop("person", "erase", "gone", "--yes")
		equal(t, isOut(n, "gone"), "true")
		for _, name := range []string{"out.csv", "out.xlsx"} {
			n.hop("person", "export-opt-outs", "-o", name)
			for _, ref := range []string{"=B", "+49 1", "gone"} {
				n.hop("person", "opt-in", ref)
			}
			contains(t, n.hop("person", "import-opt-outs", name, "--json"), `"added":3,"already":0,"foreign":0`)
			equal(t, isOut(n, "=B")+isOut(n, "+49 1")+isOut(n, "gone"), "truetruetrue")
		}
		equal(t, strings.Contains(n.read("out.csv"), "gone"), false)
		rival.fails("1 row with no reference", "person", "import-opt-outs", "out.csv")
		equal(t, isOut(rival, "=B")+isOut(rival, "gone"), "truefalse")

		contains(t, n.hop("person", "import-opt-outs", n.file("many.csv", numberedPeople(6000)), "--column", "id", "--json"),
			`"added":6000`)
		equal(t, len(parseCSV(t, n.hop("person", "export-opt-outs"))), 1+3+6000)
		contains(t, n.hop("audit"), "person.opt_out", "person.opt_in", "person.erase", "download.opt_outs")
	})
}

func TestReleasedCampaignsGainLookUpAndErasure(t *testing.T) {
	t.Parallel()
	const withPeople = "sqlite postgres installation into sqlite"
	r := pinnedReleases(t)[0]
	for _, fixture := range releaseFixtures {
		if !strings.Contains(withPeople, fixture.name) {
			continue
		}
		t.Run(fixture.name, func(t *testing.T) {
			t.Parallel()
			n := fixture.open(t, r)
			person := func(ref string) *response { return n.api("GET", "/people/"+ref+"?account=acme", nil).is(200) }
			clicks := func() string { return n.api("GET", "/campaigns/diwali/stats?account=acme", nil).is(200).text("links") }
			before := clicks()
			for _, ref := range []string{"001", "002", "064", "065", "070", "075"} {
				equal(t, person(ref).text("links.0.campaign"), "diwali")
			}
			equal(t, person("002").text("links.0.url"), "https://shop.example/single")
			equal(t, person("004").text("links.0.status"), "deleted")

			for _, ref := range []string{"001", "002", "004", "075"} {
				code := person(ref).text("links.0.code")
				n.hop("person", "erase", ref, "--account", "acme", "--yes")
				n.tap(code).is(410)
				equal(t, person(ref).text("links"), "[]")
			}
			n.tap(person("005").text("links.0.code")).leadsTo("https://shop.example/sale?c=005&n=Zo%C3%AB%20%26%205")
			equal(t, clicks(), before)
			if fixture.name != "postgres" {
				path := n.flags[slices.Index(n.flags, "--store")+1]
				equal(t, n.inFiles(path, "Zoë & 75", "shop.example/single", "Zoë & 74"), []string{"Zoë & 74"})
			}
		})
	}
}
