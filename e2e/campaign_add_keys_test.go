package e2e

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hop/internal/testserver"
)

func TestRepeatedCallWithAKeyKeepsNothingOfAnErasedPerson(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", object{"allowRepeats": true})
		rows := append(orderRows(0, 2), object{"id": "secret-ref", "name": "Secret-name"}, object{"name": "nobody"})
		add := func() []addedRow { return n.addRows("orders", rows, "Idempotency-Key", "for-secret-ref") }
		first := add()
		equal(t, add(), first)
		n.api("POST", "/campaigns/orders/recipients", object{"rows": rows[:1]}, "Idempotency-Key", "for-secret-ref").is(422)
		equal(t, n.api("GET", "/campaigns/orders", nil).text("links"), "3")

		n.hop("person", "opt-out", "C1")
		n.hop("person", "erase", "secret-ref", "--yes")
		equal(t, add(), []addedRow{first[0], {Status: 200, LeftOut: "opted out"}, {Status: 200, LeftOut: "deleted"}, first[3]})
		// The next recipient rewrites the erased one's run.
		n.tap(n.addRows("orders", orderRows(5, 1))[0].code()).leadsTo(orderURL(5))
		n.tap(first[2].code()).is(410)
		equal(t, n.inStore(store, "secret-ref", "Secret-name"), nil)

		n.emptyCampaign("anonymous", object{"ref": ""})
		once := n.addRows("anonymous", rows[:2], "Idempotency-Key", "order-2")
		equal(t, n.addRows("anonymous", rows[:2], "Idempotency-Key", "order-2"), once)
		equal(t, n.addRows("anonymous", rows[:1])[0].Status, 201)
	})
}

// tryKeyedOrder adds person i under a key of their own. It returns their code, or "" if the call failed.
func (n *node) tryKeyedOrder(i int) string {
	body := object{"rows": orderRows(i, 1)}
	r, err := n.tryAPI("POST", "/campaigns/orders/recipients", body, "Idempotency-Key", fmt.Sprint("order-", i))
	if err != nil || r.status != 200 {
		return ""
	}
	return addedRow{ShortURL: r.text("results.0.shortUrl")}.code()
}

func TestKeyAddsARecipientOnceAcrossNodes(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		a := serve(t, "--store", store)
		nodes := []*node{a, serve(t, "--store", store).as(a.key)}
		a.emptyCampaign("orders", object{"allowRepeats": true})

		const people = 40
		var answers [12][people]string
		var clients sync.WaitGroup
		for client := range answers {
			clients.Go(func() {
				for i := range people {
					answers[client][i] = nodes[client%2].tryKeyedOrder(i)
				}
			})
		}
		clients.Wait()
		for _, codes := range answers {
			equal(t, codes, answers[0])
		}
		for i, path := range answers[0] {
			a.tap(path).leadsTo(orderURL(i))
		}
		equal(t, a.api("GET", "/campaigns/orders", nil).text("links"), fmt.Sprint(people))
	})
}

func TestKeyAddsARecipientOnceAcrossACrash(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", object{"allowRepeats": true})

		var next atomic.Int64
		var answered sync.Map
		var clients sync.WaitGroup
		for range 32 {
			clients.Go(func() {
				for {
					i := int(next.Add(1)) - 1
					path := n.tryKeyedOrder(i)
					if path == "" {
						return
					}
					answered.Store(i, path)
				}
			})
		}
		testserver.Eventually(t, func() error {
			if sent := next.Load(); sent < 200 {
				return fmt.Errorf("only %d calls were sent", sent)
			}
			return nil
		})
		n.kill()
		clients.Wait()

		n.start()
		for i := range int(next.Load()) {
			path := n.tryKeyedOrder(i)
			if before, ok := answered.Load(i); ok {
				equal(t, path, before.(string))
			} else {
				n.tap(path).leadsTo(orderURL(i))
			}
		}
		equal(t, n.api("GET", "/campaigns/orders", nil).text("links"), fmt.Sprint(next.Load()))
	})
}

func TestRepeatedCallWithAKeyIsAnsweredWhenANewOneIsRefused(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		acme := serve(t, "--store", store, "--daily-quota", "1300").account("acme")
		acme.emptyCampaign("orders", object{"allowRepeats": true})
		const path = "/campaigns/orders/recipients"

		// These take several writes.
		many := append(orderRows(0, 600), object{"name": "nobody"})
		first := acme.addRows("orders", many, "Idempotency-Key", "many")
		equal(t, acme.addRows("orders", many, "Idempotency-Key", "many"), first)
		acme.addRows("orders", orderRows(600, 698))
		equal(t, acme.addRows("orders", many, "Idempotency-Key", "many"), first)

		// A refused call leaves its key free.
		acme.api("POST", path, object{"rows": orderRows(0, 3)}, "Idempotency-Key", "brief").isThrottled("2 left")
		soon := time.Now().Add(5 * time.Second)
		brief := object{"rows": orderRows(0, 1), "expires": soon.UTC().Format(time.RFC3339Nano)}
		inTime := acme.api("POST", path, brief, "Idempotency-Key", "brief").is(200, `"status":201`)
		equal(t, acme.api("POST", path, brief, "Idempotency-Key", "brief").is(200).body, inTime.body)
		time.Sleep(time.Until(soon))
		acme.api("POST", path, brief, "Idempotency-Key", "brief").is(200, `"leftOut":"expired"`)
		acme.api("POST", path, brief, "Idempotency-Key", "late").is(422, "past")

		acme.emptyCampaign("other", nil)
		acme.api("POST", "/campaigns/other/recipients", object{"rows": many}, "Idempotency-Key", "many").
			is(422, "different request")
		acme.api("POST", "/links", object{"url": "shop.example"}, "Idempotency-Key", "many").is(201)
		equal(t, acme.api("GET", "/campaigns/orders", nil).text("links"), "1299")
	})
}

func TestKeyFollowsItsCampaignNotItsName(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		n.emptyCampaign("orders", object{"allowRepeats": true})
		first := n.addRows("orders", orderRows(0, 2), "Idempotency-Key", "one")
		n.hop("campaign", "edit", "orders", "--name", "parcels")
		equal(t, n.addRows("parcels", orderRows(0, 2), "Idempotency-Key", "one"), first)

		n.emptyCampaign("orders", object{"allowRepeats": true})
		n.api("POST", "/campaigns/orders/recipients", object{"rows": orderRows(0, 2)}, "Idempotency-Key", "one").
			is(422, "different request")
	})
}
