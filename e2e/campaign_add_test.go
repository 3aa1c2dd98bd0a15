package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hop/internal/link/code"
	"hop/internal/testserver"
)

// addedRow is one result of POST /campaigns/{name}/recipients.
type addedRow struct {
	Status                                     int
	ShortURL, Variant, Message, LeftOut, Error string
	Links                                      map[string]string
	ExpiresAt                                  time.Time
}

func (r addedRow) code() string { return r.ShortURL[len(r.ShortURL)-code.Length:] }

// orderRows are the people of numberedPeople, from one of them on.
func orderRows(first, count int) (rows []object) {
	for i := first; i < first+count; i++ {
		rows = append(rows, object{"id": fmt.Sprint("C", i), "name": fmt.Sprint("N", i), "city": fmt.Sprint("city", i%3)})
	}
	return rows
}

func orderURL(i int) string { return fmt.Sprintf("https://shop.example/sale?c=C%d&n=N%[1]d", i) }

// emptyCampaign makes a campaign for orderRows, with any further settings.
func (n *node) emptyCampaign(name string, more object) {
	n.t.Helper()
	settings := object{"name": name, "url": personalURL, "ref": "id", "message": "Hi {name}: {short_url}"}
	for key, value := range more {
		settings[key] = value
	}
	equal(n.t, n.api("POST", "/campaigns", settings).is(201).text("links"), "0")
}

func (n *node) addRows(campaign string, rows []object, headers ...string) []addedRow {
	n.t.Helper()
	var reply struct{ Results []addedRow }
	n.api("POST", "/campaigns/"+campaign+"/recipients", object{"rows": rows}, headers...).is(200).into(&reply)
	equal(n.t, len(reply.Results), len(rows))
	return reply.Results
}

func TestRecipientsAreAddedByJSON(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", nil)
		n.api("POST", "/campaigns", object{"name": "orders", "url": "shop.example"}).is(409)
		n.api("POST", "/campaigns", object{"name": "bad", "url": personalURL, "append": true}).is(422, "about a file")
		const path = "/campaigns/orders/recipients"
		n.api("POST", path, object{"rows": []object{}}).is(422, "from 1 to 10,000")
		n.api("POST", path, object{"rows": orderRows(0, 10_001)}).is(422, "10,000")
		n.api("POST", path, `{"rows": [{"id": [`+strings.Repeat("1,", 1_100_000)+`1]}]}`).is(422, "500,000 values")
		n.api("POST", path, object{"rows": orderRows(0, 1), "expires": "soon"}).is(422)
		n.api("POST", "/campaigns/absent/recipients", object{"rows": orderRows(0, 1)}).is(404)

		soon := time.Now().Add(2 * time.Second).UTC().Format(time.RFC3339Nano)
		added := n.addRows("orders", []object{
			{"ID": 7, "name": "A & B"},
			{"id": "7", "name": "A & B"},
			{"name": "nobody"},
			{"id": "8", "name": object{}},
			{"id": "9", "name": "Own", "url": "https://shop.example/own"},
			{"id": "10", "name": "Brief", "expires": soon},
			{"id": "11", "name": "Bad", "url": "javascript:alert(1)"},
		})
		var statuses []int
		for _, row := range added {
			statuses = append(statuses, row.Status)
		}
		equal(t, statuses, []int{201, 200, 422, 422, 201, 201, 422})
		equal(t, added[0].Message, "Hi A & B: "+added[0].ShortURL)
		equal(t, added[1].ShortURL, added[0].ShortURL)
		contains(t, added[2].Error, "no id")
		n.tap(added[0].code()).leadsTo("https://shop.example/sale?c=7&n=A%20%26%20B")
		n.tap(added[4].code()).leadsTo("https://shop.example/own")
		n.comesTo(410, added[5].code())
		n.tap(added[0].code()).is(302)

		body := object{"rows": orderRows(0, 1), "expires": "30d"}
		expiry, err := time.Parse(time.RFC3339, n.api("POST", path, body).is(200).text("results.0.expiresAt"))
		must(t, err)
		equal(t, time.Until(expiry).Round(time.Hour), 30*24*time.Hour)

		many := n.addRows("orders", orderRows(0, 10_000))
		n.restart()
		again := n.addRows("orders", orderRows(0, 10_000))
		for i := 1; i < len(many); i++ {
			equal(t, fmt.Sprint(many[i].Status, again[i].Status, again[i].ShortURL), "201 200"+many[i].ShortURL)
		}
		for i := 0; i < len(many); i += 333 {
			n.tap(many[i].code()).leadsTo(orderURL(i))
		}
		equal(t, n.api("GET", "/campaigns/orders", nil).text("links"), "10003")
		contains(t, n.hop("audit"), "recipient.add")

		n.hop("campaign", "edit", "orders", "--name", "sales")
		n.api("POST", path, object{"rows": orderRows(10_000, 1)}).is(404)
		last := n.addRows("sales", orderRows(10_000, 1))[0]
		n.hop("campaign", "delete", "sales", "--yes")
		n.tap(last.code()).is(410)
		n.api("POST", "/campaigns/sales/recipients", object{"rows": orderRows(10_001, 1)}).is(404)
	})
}

func TestAddedRecipientsAreInEveryReport(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", object{
			"message": "", "holdout": 20, "segments": []string{"city"},
			"links": []object{{"name": "help", "url": "https://shop.example/help?c={id}"}},
			"variants": []object{
				{"name": "a", "message": "A {short_url} {help_url} {opt_out_url}"}, {"name": "b", "message": "B {short_url}"},
			},
		})
		var added []addedRow
		for i := range 40 {
			added = append(added, n.addRows("orders", orderRows(i, 1))...)
		}
		file := n.makeCampaign("orders", "id,name,city\nC1,N1,city1\nF1,x,city1\nF2,x,town\nF3,x,town\n", "--append")
		added = append(added, n.addRows("orders", orderRows(40, 60))...)

		listed := map[string]string{}
		for _, row := range parseCSV(t, n.hop("campaign", "recipients", "orders"))[1:] {
			listed[row[0]] = strings.Join(row[1:4], " ")
		}
		equal(t, len(listed), 103)
		sent, tapped, lastSent := len(file)-1, 0, 0
		for i, row := range added {
			if row.ShortURL == "" {
				equal(t, fmt.Sprint(row.Status, row.LeftOut, row.Message), "200holdout")
				equal(t, listed[fmt.Sprint("C", i)], fmt.Sprint(" holdout city", i%3))
				continue
			}
			sent++
			lastSent = i
			equal(t, listed[fmt.Sprint("C", i)], fmt.Sprintf("%s %s city%d", row.ShortURL, row.Variant, i%3))
			contains(t, row.Message, strings.ToUpper(row.Variant)+" "+row.ShortURL)
			if i%3 == 0 {
				tapped++
				visitor := from(fmt.Sprintf("198.51.%d.1", i))
				n.tap(n.pathOf(row.Links["help"]), visitor...).leadsTo(fmt.Sprint("https://shop.example/help?c=C", i))
			}
		}
		rates := func() *response { return n.api("GET", "/campaigns/orders/rates?by=city", nil).is(200) }
		becomes(t, fmt.Sprint(tapped), func() string { return rates().text("tapped") })
		equal(t, rates().text("people"), fmt.Sprint(sent))
		rates().is(200, fmt.Sprintf(`"name":"city0","people":%d,"tapped":%[1]d`, tapped))
		equal(t, len(parseCSV(t, n.hop("campaign", "recipients", "orders", "--tapped"))), 1+tapped)

		ref, row := fmt.Sprint("C", lastSent), added[lastSent]
		contains(t, n.hop("person", "show", ref), "orders", row.ShortURL)
		n.hop("delete", row.Links["help"])
		equal(t, n.addRows("orders", orderRows(lastSent, 1))[0], addedRow{Status: 200, LeftOut: "deleted"})
		contains(t, n.hop("campaign", "show", "orders"), "Variant b", "B {short_url}", "20%", "city", "shop.example/help")
	})
}

func TestAddedLinkIsTheSameAndWorksAtOnceOnEveryNode(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		flags := []string{"--store", store, "--redis", testserver.Redis(t).URL}
		a, b := serve(t, flags...), serve(t, flags...)
		b = b.as(a.key)
		a.emptyCampaign("orders", nil)
		for i := range 70 {
			row := a.addRows("orders", orderRows(i, 1))[0]
			b.tap(row.code()).leadsTo(orderURL(i))
			a, b = b, a
		}

		const people = 30
		var answers [6][people]string
		var clients sync.WaitGroup
		for client := range answers {
			clients.Go(func() {
				for i := range people {
					body := object{"rows": orderRows(100+i, 1)}
					r, err := []*node{a, b}[client%2].tryAPI("POST", "/campaigns/orders/recipients", body)
					if err == nil && r.status == 200 {
						url := r.text("results.0.shortUrl")
						answers[client][i] = url[max(0, len(url)-code.Length):]
					}
				}
			})
		}
		clients.Wait()
		for _, codes := range answers {
			equal(t, codes, answers[0])
		}
		for i, path := range answers[0] {
			b.tap(path).leadsTo(orderURL(100 + i))
		}
		equal(t, a.api("GET", "/campaigns/orders", nil).text("links"), "100")
	})
}

func TestAliasCannotTakeAnUnusedIDOfAnOpenRun(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", nil)
		first := n.addRows("orders", orderRows(0, 1))[0]
		db := openReleaseDatabase(t, store)
		defer func() { _ = db.Close() }()
		var key []byte
		must(t, db.QueryRow("SELECT code_key FROM installation").Scan(&key))
		codec, err := code.NewCodec(key)
		must(t, err)
		id, _ := codec.Decode(first.code())
		next := codec.Encode(id + 1)

		n.tap(next).is(404)
		n.api("POST", "/links", object{"url": "shop.example/other", "alias": next}).is(409, "is taken")
		n.run("", "import", n.file("old.csv", "code,url\n"+next+",https://shop.example/imported\n"))
		n.tap(next).is(404)
		equal(t, n.addRows("orders", orderRows(1, 1))[0].code(), next)
		n.tap(next).leadsTo(orderURL(1))
	})
}

func TestRestoredOpenRunReissuesNothing(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.emptyCampaign("orders", nil)
	n.emptyCampaign("unused", nil)
	other := serve(t)
	other.emptyCampaign("own", nil)
	kept := n.addRows("orders", orderRows(0, 1))[0]
	export := n.hop("export")
	other.fails("has campaigns of its own", "import", other.file("hop.jsonl", export))
	n.hop("backup", "copy.db")

	issued := map[string]bool{}
	addNew := func(n *node) {
		t.Helper()
		n.tap(kept.code()).leadsTo(orderURL(0))
		equal(t, n.addRows("orders", orderRows(0, 1))[0].code(), kept.code())
		first := 1 + len(issued)
		for i, row := range append(n.addRows("orders", orderRows(first, 5)), n.addRows("unused", orderRows(first+5, 1))...) {
			equal(t, issued[row.code()], false)
			issued[row.code()] = true
			n.tap(row.code()).leadsTo(orderURL(first + i))
		}
	}
	addNew(n)
	addNew(serve(t, "--store", filepath.Join(n.dir, "copy.db")).as(n.key))
	moved := serve(t, "--store", testserver.Postgres(t))
	moved.hop("import", moved.file("hop.jsonl", export))
	addNew(moved)

	n.kill()
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	must(t, os.CopyFS(snapshot, os.DirFS(n.dir)))
	for range 2 {
		must(t, os.RemoveAll(n.dir))
		must(t, os.CopyFS(n.dir, os.DirFS(snapshot)))
		n.start()
		addNew(n)
		n.kill()
	}
}

func TestEmptyCampaignWorksEverywhere(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store).account("acme")
		n.emptyCampaign("empty", object{"segments": []string{"city"}})
		for _, command := range []string{"show", "stats", "taps", "links", "rates", "recipients", "warm", "block", "unblock"} {
			n.hop("campaign", command, "empty")
		}
		n.api("GET", "/campaigns/empty/recipients?format=json", nil).is(200)
		n.hop("export")
		n.hop("export", "-o", "links.csv")
		n.hop("campaign", "edit", "empty", "--url", "https://shop.example/new?c={id}")
		n.tap(n.addRows("empty", orderRows(0, 1))[0].code()).leadsTo("https://shop.example/new?c=C0")
		contains(t, n.hop("export"), "https://shop.example/new?c=C0")

		n.emptyCampaign("gone", nil)
		n.hop("campaign", "delete", "gone", "--yes")
		n.emptyCampaign("gone", nil)
		n.tap(n.campaignPaths("gone", "id,name\nC0,N0\n", "--append", "--columns", "id,short_url")[0]).leadsTo(orderURL(0))
	})
}

func TestPurgeWaitsForARecipientsOwnExpiry(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		for _, name := range []string{"empty", "outlived", "over"} {
			n.emptyCampaign(name, object{"expires": "1d"})
		}
		lasting := n.addRows("outlived", []object{{"id": "C0", "name": "N0", "expires": "30d"}})[0]
		gone := n.addRows("over", orderRows(1, 1))[0]
		n.stop()
		execInStore(t, store, "UPDATE campaigns SET expires_at = 1000")
		n.flags = append(n.flags, "--purge-after-days", "1")
		n.start()

		becomes(t, "0", func() string { return n.api("GET", "/campaigns/over", nil).text("links") })
		n.tap(gone.code()).is(410)
		equal(t, n.api("GET", "/people/C1", nil).text("links"), "[]")
		n.tap(lasting.code()).leadsTo(orderURL(0))
		for _, name := range []string{"empty", "outlived", "over"} {
			n.api("POST", "/campaigns/"+name+"/recipients", object{"rows": orderRows(2, 1)}).is(409)
		}
	})
}

func TestSteadyAdditionsStarveNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n, other := serve(t, "--store", store), serve(t, "--store", store)
		other = other.as(n.key)
		n.emptyCampaign("orders", object{"segments": []string{"city"}})
		const inFile = 20_000
		file := strings.ReplaceAll(numberedPeople(inFile), "\n", ",city\n")

		// The clients add the file's own people, so that any which were missed would get two links.
		var next, failed atomic.Int64
		var stop atomic.Bool
		var clients sync.WaitGroup
		defer clients.Wait()
		defer stop.Store(true)
		for range 4 {
			clients.Go(func() {
				for !stop.Load() {
					i := int(next.Add(1))
					rows := append(orderRows(i%inFile, 1), orderRows(inFile+i, 1)...)
					r, err := other.tryAPI("POST", "/campaigns/orders/recipients", object{"rows": rows})
					if err != nil || r.status != 200 || strings.Contains(r.body, `"error"`) {
						failed.Add(1)
					}
				}
			})
		}
		becomes(t, true, func() bool { return next.Load() > 20 })
		sent := n.makeCampaign("orders", file, "--append", "--columns", "id,short_url")
		n.hop("campaign", "edit", "orders", "--url", "https://shop.example/new?c={id}")
		for _, command := range []string{"rates", "recipients", "links"} {
			n.hop("campaign", command, "orders")
		}
		resumed := next.Load() + 20
		becomes(t, true, func() bool { return next.Load() > resumed })
		stop.Store(true)
		clients.Wait()

		equal(t, failed.Load(), 0)
		n.tap(n.pathOf(sent[1][1])).leadsTo("https://shop.example/new?c=" + sent[1][0])
		refs := columnOf(t, parseCSV(t, n.hop("campaign", "recipients", "orders")), "ref")
		equal(t, len(refs), inFile+int(next.Load()))
		slices.Sort(refs)
		equal(t, len(slices.Compact(refs)), inFile+int(next.Load()))
		equal(t, strings.Contains(n.hop("campaign", "links", "orders"), "shop.example/sale"), false)
	})
}

func TestAddedValuesAreReadAsJSONWritesThem(t *testing.T) {
	t.Parallel()
	n := serve(t)
	n.emptyCampaign("orders", nil)
	add := func(rows string) *response {
		return n.api("POST", "/campaigns/orders/recipients", `{"rows": [`+rows+`]}`)
	}
	add(`{"id": 1, "name": "Zo\u00eb \"Z\""}, {"id": "2", "name": null}, null`).
		is(200, `Hi Zoë \"Z\": `, `"Hi: `, "the row has no")
	add(`{"id": "3", "name": "a", "NAME": "b"}`).is(422, "more than once")
	add(`{"id": "3", "name": "a", "name": "b"}`).is(422, "more than once")
	add("{\"id\": \"3\", \"name\": \"\xff\"}").is(422, "UTF-8")
}

func TestAddedRowsMayHaveColumnsThatNoTemplateNames(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		const byOrder = "https://shop.example/track?o={order}"
		for name, settings := range map[string]object{
			"by-order": {"url": byOrder, "message": "Hi {name}, track your order: {short_url}"},
			"fixed":    {"url": "https://shop.example/track?o=1042"},
			"own-url":  {},
			"compared": {"url": byOrder, "segments": []string{"city"}, "phone": "phone"},
		} {
			settings["name"] = name
			settings["ref"] = "customer"
			n.api("POST", "/campaigns", settings).is(201)
		}
		n.makeCampaign("from-file", "customer,order\n6,1041\n", "--url", byOrder, "--ref", "customer")

		for _, name := range []string{"by-order", "fixed", "own-url", "compared", "from-file"} {
			row := object{"customer": "7", "name": "Asha", "order": 1042, "city": "Pune", "phone": "+919876500001"}
			if name == "own-url" {
				row["url"] = "https://shop.example/track?o=1042"
			}
			added := n.addRows(name, []object{row, row})
			equal(t, []int{added[0].Status, added[1].Status}, []int{201, 200})
			equal(t, n.tap(added[0].code()).header.Get("Location"), "https://shop.example/track?o=1042")
			n.api("GET", "/people/7", nil).is(200, added[0].ShortURL)

			delete(row, "customer")
			contains(t, n.addRows(name, []object{row})[0].Error, "customer")
		}
	})
}

func TestARepeatedRowGetsNoLinkThatHasExpired(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", nil)
		rows := orderRows(0, 2)
		soon := time.Now().Add(3 * time.Second)
		for _, row := range rows {
			row["expires"] = soon.UTC().Format(time.RFC3339Nano)
		}
		first := n.addRows("orders", rows)
		n.hop("edit", first[1].code(), "--expires", "30d")
		time.Sleep(time.Until(soon))

		again := n.addRows("orders", orderRows(0, 2))
		equal(t, again[0], addedRow{Status: 200, LeftOut: "expired"})
		equal(t, again[1].ShortURL, first[1].ShortURL)
		equal(t, time.Until(again[1].ExpiresAt) > 29*24*time.Hour, true)
	})
}
