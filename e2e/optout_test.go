package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestOptOutLinkActsOnlyOnPostAndAlwaysWorks(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		flags := []string{"--url", personalURL, "--message", "{short_url} Stop: {opt_out_url}"}
		stop := n.shortURLsByRef("opt_out_url", "sale", numberedPeople(5), flags...)
		isOut := func(ref string) string { return n.api("GET", "/people/"+ref, nil).is(200).text("optedOut") }
		optOut := func(ref string) {
			t.Helper()
			n.tap(stop[ref]).is(200, `method="post"`)
			n.send("HEAD", n.public+"/"+stop[ref], nil).is(200)
			equal(t, isOut(ref), "false")
			for range 2 {
				form, formType := formOfParts(t, "List-Unsubscribe", "One-Click")
				n.send("POST", n.public+"/"+stop[ref], form, "Content-Type", formType).is(200, "You have opted out")
			}
			equal(t, isOut(ref), "true")
		}

		optOut("C0")
		n.fails("opt-out link", "delete", stop["C1"])
		n.fails("opt-out link", "block", stop["C1"])
		n.hop("person", "erase", "C1", "--yes")
		optOut("C1")
		n.tap(n.api("GET", "/people/C4", nil).text("links.0.code")).is(302)
		n.hop("campaign", "block", "sale")
		optOut("C2")
		n.hop("campaign", "unblock", "sale")
		n.expiring("PATCH", "/campaigns/sale", object{}).is(200)
		becomes(t, "expired", func() string { return n.api("GET", "/campaigns/sale", nil).text("status") })
		optOut("C3")

		becomes(t, "1", func() string { return n.api("GET", "/campaigns/sale/stats", nil).text("clicks") })
		equal(t, found(n.hop("person", "export-opt-outs"), "C0", "C1", "C2"), []string{"C0", "C2"})
		next := n.shortURLsByRef("short_url", "next", numberedPeople(5), flags...)
		equal(t, len(next), 1)
		n.tap(next["C4"]).is(302)
	})
}

func TestCrowdOptsOutEachOfTheirOwnAccountOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		acme := n.account("acme")
		flags := []string{"--url", personalURL, "--message", "{short_url} Stop: {opt_out_url}"}
		const people = 80
		first := n.shortURLsByRef("opt_out_url", "first", numberedPeople(people), flags...)
		second := n.shortURLsByRef("opt_out_url", "second", numberedPeople(people), flags...)
		acmes := acme.shortURLsByRef("opt_out_url", "first", numberedPeople(people), flags...)

		// Even people use the operator's links, one of them twice. Odd ones use acme's.
		var want [2][]string
		var crowd errgroup.Group
		for i := range people {
			ref := fmt.Sprint("C", i)
			want[i%2] = append(want[i%2], ref)
			for _, path := range [2][]string{{first[ref], first[ref], second[ref]}, {acmes[ref]}}[i%2] {
				crowd.Go(func() error {
					r, err := n.try("POST", n.public+"/"+path, nil)
					if err == nil && r.status != 200 {
						return fmt.Errorf("%s got %d", ref, r.status)
					}
					return err
				})
			}
		}
		must(t, crowd.Wait())
		for i, owner := range []*node{n, acme} {
			listed := columnOf(t, parseCSV(t, owner.hop("person", "export-opt-outs")), "ref")
			equal(t, slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(want[i])))
		}
	})
}

func TestOptOutsAndOptInsAtOnceLeaveTheListAsTheAuditLogTellsIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		owners := []*node{n.account("acme"), n.account("zenith")}
		var crowd errgroup.Group
		for client := range 32 {
			crowd.Go(func() error {
				for turn := range 20 {
					method := []string{"PUT", "DELETE"}[(client/2+turn)%2]
					r, err := owners[client%2].tryAPI(method, fmt.Sprintf("/people/C%d/opt-out", turn%3), nil)
					if err != nil || r.status >= 300 {
						return fmt.Errorf("%s: %+v: %w", method, r, err)
					}
				}
				return nil
			})
		}
		must(t, crowd.Wait())
		for _, owner := range owners {
			owner.hop("person", "opt-out", "C0")
			listed := columnOf(t, parseCSV(t, owner.hop("person", "export-opt-outs")), "ref")
			audit := owner.api("GET", "/audit?limit=1000", nil).is(200).body
			equal(t, len(listed), strings.Count(audit, "person.opt_out")-strings.Count(audit, "person.opt_in"))
			equal(t, slices.Contains(listed, "C0"), true)
		}
	})
}

func TestOptOutLinksOutliveTheirCampaign(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		flags := []string{"--url", personalURL, "--message", "{short_url} Stop: {opt_out_url}"}
		deleted := n.shortURLsByRef("opt_out_url", "deleted", numberedPeople(70)+"REF-ZEBRA,Quagga\n", flags...)
		purged := n.shortURLsByRef("opt_out_url", "purged", numberedPeople(70), flags...)
		n.hop("person", "erase", "C2", "--yes")
		n.hop("campaign", "delete", "deleted", "--yes")
		n.stop()
		execInStore(t, store, "UPDATE campaigns SET expires_at = 1000")
		n.flags = append(n.flags, "--purge-after-days", "1")
		n.start()
		becomes(t, "0", func() string { return n.api("GET", "/campaigns/purged", nil).text("links") })
		n.makeCampaign("current", "id,name\nC1,N1\n", "--url", personalURL, "--ref", "id")

		optOut := func(n *node, path, ref string) {
			t.Helper()
			n.tap(path).is(200, `method="post"`)
			equal(t, n.api("GET", "/people/"+ref, nil).text("optedOut"), "false")
			n.send("POST", n.public+"/"+path, nil).is(200, "You have opted out")
			equal(t, n.api("GET", "/people/"+ref, nil).text("optedOut"), "true")
		}
		optOut(n, deleted["C1"], "C1")
		optOut(n, deleted["REF-ZEBRA"], "REF-ZEBRA")
		optOut(n, purged["C2"], "C2")
		optOut(n, purged["C69"], "C69")
		// Only someone who is still in a campaign can be named.
		equal(t, found(n.hop("person", "export-opt-outs"), "C1", "C2", "C69", "REF-ZEBRA"), []string{"C1"})
		equal(t, len(n.shortURLsByRef("short_url", "next", numberedPeople(70), flags...)), 67)

		moved := serve(t)
		moved.hop("import", moved.file("account.jsonl", n.hop("export", "--account", "operator")))
		optOut(moved, deleted["C40"], "C40")
		optOut(moved, purged["C68"], "C68")
		equal(t, found(moved.hop("campaign", "list"), "(deleted", "purged"), []string{"purged"})
	})
}

func TestErasureTakesASegmentsValueWithItsLastHolder(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		const file = "id,city\nA,Tinytown\nB,Tinytown\nC,Metropolis\nD,Metropolis\n"
		flags := []string{"--url", "shop.example/?c={id}", "--segment", "city", "--link", "app=shop.example/app?c={id}"}
		app := n.shortURLsByRef("app_url", "sale", file, flags...)
		cities := []string{"Tinytown", "Metropolis"}

		n.hop("delete", app["D"])
		n.tap(n.api("GET", "/people/D", nil).text("links.0.code")).leadsTo("https://shop.example/?c=D")
		n.hop("person", "erase", "A", "--yes")
		n.hop("person", "erase", "C", "--yes")
		n.tap(app["A"]).is(410)
		equal(t, n.inStore(store, cities...), cities)
		n.hop("person", "erase", "B", "--yes")
		equal(t, n.inStore(store, cities...), cities[1:])
		n.api("GET", "/campaigns/sale/rates", nil).is(200, "(erased)")
	})
}

func TestPeopleInABrowser(t *testing.T) {
	t.Parallel()
	n := serve(t)
	rows := n.makeCampaign("sale", numberedPeople(2), "--url", personalURL, "--ref", "id")
	shortURL := rows[1][slices.Index(rows[0], "short_url")]
	b := signedInBrowser(n)
	b.open("/people")
	b.choose(n.file("stop.csv", "customer\nC1\n"))
	b.press("Import")
	b.sees("#column-error", "name the column of references with this field")
	b.fill("#column", "customer")
	b.press("Import")
	b.sees("#outcome", "Added 1")

	// The operator sees every account's campaigns, but a reference is looked up in only one.
	b.open("/people?q=C9")
	b.sees("#person", "No campaign of your own account has this reference")

	b.open("/people?q=" + shortURL)
	b.sees("#person", "C0")
	b.follow("Opt out")
	b.sees("#person", "Opted out")
	b.follow("Erase")
	b.fill("#confirm", "C0")
	b.follow("Erase for good")
	b.sees("main", "Erased the person", "2 people have")
	n.tap(n.pathOf(shortURL)).is(410)
}
