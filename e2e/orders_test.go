package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func anOrder(id, ref string, at time.Time, amount, currency string) object {
	return object{"id": id, "ref": ref, "time": at.Format(time.RFC3339Nano), "amount": amount, "currency": currency}
}

// orders returns the account's orders as sorted lines.
func (n *node) orders() (lines []string) {
	n.t.Helper()
	for _, row := range parseCSV(n.t, n.hop("orders", "export"))[1:] {
		lines = append(lines, strings.ReplaceAll(strings.Join(row, " "), "'", ""))
	}
	slices.Sort(lines)
	return lines
}

func TestOrderFilesAsShopsAndPeopleSaveThem(t *testing.T) {
	t.Parallel()
	n := serve(t)
	for _, c := range []struct {
		file, flags string
		want        []string
	}{{
		file: "Name,Email,Financial Status,Currency,Total,Created at,Lineitem name,Cancelled at,Refunded Amount,Id\n" +
			"#1,a@x.example,partially_refunded,EUR,53.91,2027-01-01 09:50:26 +0200,Mug,,3.91,71\n" +
			"#1,a@x.example,,,,2027-01-01 09:50:26 +0200,Tea,,,\n" +
			"#2,b@x.example,paid,EUR,10.00,2027-01-01 10:00:00 +0000,Mug,2027-01-02 10:00:00 +0000,0.00,72\n" +
			"#3,,pending,EUR,7.00,2027-01-01 11:00:00 +0000,Mug,,0.00,73\n",
		want: []string{
			"#1 a@x.example 2027-01-01T07:50:26Z 50.00 EUR", "#2 b@x.example 2027-01-01T10:00:00Z 0.00 EUR",
			"#3  2027-01-01T11:00:00Z 7.00 EUR",
		},
	}, {
		file: "order_id,order_date,status,order_total,refunded_total,order_currency,customer_id,item_name\n" +
			"5,2027-01-01 19:00:00,completed,30.00,5,INR,7,Mug\n5,2027-01-01 19:00:00,completed,30.00,5,INR,7,Tea\n" +
			"6,2027-01-01 19:00:00,wc-pending,9.00,0,INR,0,Mug\n",
		flags: "--tz Asia/Kolkata",
		want:  []string{"5 7 2027-01-01T13:30:00Z 25.00 INR", "6  2027-01-01T13:30:00Z 0.00 INR"},
	}, {
		file: "Date,Order #,Status,Customer,Customer type,Net Sales\n" +
			"2027-01-02 10:00:00,8,refunded,Asha,new,-30\n2027-01-01 10:00:00,8,refunded,Asha,new,30\n",
		flags: "--tz UTC --currency usd",
		want:  []string{"8 Asha 2027-01-01T10:00:00Z 30.00 USD", "8 refund 1798884000000 Asha 2027-01-02T10:00:00Z -30.00 USD"},
	}, {
		file: "Sales\n\nBill;Who;Date;Time;Total\nA;7;03/04/2027;9:30 pm;1.234 €\nB;8;13/04/2027;10:00;2,50 €\n" +
			"A;7;14/04/2027;10:00;-34 €\n;;;;1.202,50 €\n",
		flags: "--tz +02:00 --column order_id=Bill --column ref=who",
		want:  []string{"A 7 2027-04-03T19:30:00Z 1200.00 EUR", "B 8 2027-04-13T08:00:00Z 2.50 EUR"},
	}, {
		file:  "id,ref,date,amount\n1,7,03/04/2027,\"₹1,23,456\"\n2,7,soon,₹5\n",
		flags: "--tz UTC --dates month-first --skip-invalid",
		want:  []string{"1 7 2027-03-04T23:59:59Z 123456.00 INR"},
	}} {
		n.hop(append([]string{"orders", "import", n.file("orders.csv", c.file)}, strings.Fields(c.flags)...)...)
		equal(t, n.orders(), c.want)
		n.hop("orders", "export", "-o", "again.xlsx")
		contains(t, n.hop("orders", "import", "again.xlsx"), "0 new, 0 replaced")
		n.hop("orders", "clear", "--yes")
	}

	const header, good = "order_id,ref,time,amount,currency,sku\n", "1,7,2027-01-01T10:00:00Z,5,INR,a\n"
	for row, cause := range map[string]string{
		"2,7,03/04/2027 10:00Z,5,INR,a":          "--dates",
		"2,7,2027-01-01 10:00,5,INR,a":           "--tz",
		"2,7,2027-01-01T10:00:00Z,1.234,INR,a":   "--decimal",
		"2,7,2027-01-01T10:00:00Z,$5,,a":         "--currency",
		"2,7,2027-01-01T10:00:00Z,,INR,a":        "line 3: amount is empty",
		"2,9.1E+11,2027-01-01T10:00:00Z,5,INR,a": "spreadsheet has shortened",
		"1,7,2027-01-01T10:00:00Z,6,INR,b":       "--column amount=HEADER",
	} {
		n.fails(cause, "orders", "import", n.file("bad.csv", header+good+row+"\n"))
	}
	n.fails("--column ref=HEADER", "orders", "import", n.file("bad.csv", "id,time,amount\n1,2,3\n"))
	bad := []object{anOrder("1", "7", time.Now(), "5", "INR"), anOrder("2", "7", time.Now(), "5.5", "JPY")}
	n.api("POST", "/orders", object{"orders": bad}).is(422, "orders[1].amount")
	contains(t, n.hop("orders", "import", n.file("good.csv", header+good), "--dry-run"), "would import 1 order")
	equal(t, n.orders(), nil)

	n.makeCampaign("sale", "customer\n007\nAsha@x.example\n9\n", "--url", "shop.example/?c={customer}", "--ref", "customer")
	near := header + good + "2,asha@X.example,2027-01-01T10:00:00Z,5,INR,a\n3,9,2027-01-01T10:00:00Z,5,INR,a\n"
	contains(t, n.hop("orders", "import", n.file("near.csv", near)),
		"match no recipient: 2", "2 references differ", "leading zeros or letter case", `"7" here, "007"`)
}

func TestOrdersAreErasedMovedAndKeptApart(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		rival := n.account("rival")
		at := time.Date(2027, 1, 1, 10, 0, 0, 0, time.UTC)
		var writers sync.WaitGroup
		for writer := range 4 {
			writers.Go(func() {
				var orders []object
				for i := range 3000 {
					orders = append(orders, anOrder(fmt.Sprint(i), fmt.Sprint(i%7+writer), at.AddDate(0, 0, writer), "1", "INR"))
				}
				n.api("POST", "/orders", object{"orders": orders}).is(200)
			})
		}
		writers.Wait()
		before := n.orders()
		equal(t, len(before), 3000)
		equal(t, rival.orders(), nil)

		n.api("POST", "/orders", object{"orders": []object{anOrder("ORDER-OKAPI", "REF-ZEBRA", at, "9", "INR")}}).is(200)
		equal(t, n.inStore(store, "ORDER-OKAPI", "REF-ZEBRA"), []string{"ORDER-OKAPI", "REF-ZEBRA"})
		n.api("GET", "/people/REF-ZEBRA", nil).is(200, `"orders":1`)
		n.hop("person", "erase", "REF-ZEBRA", "--yes")
		equal(t, n.inStore(store, "ORDER-OKAPI", "REF-ZEBRA"), nil)
		equal(t, n.orders(), before)

		moved := serve(t)
		moved.hop("import", moved.file("all.jsonl", n.hop("export")))
		equal(t, moved.orders(), before)
		contains(t, moved.hop("orders", "import", moved.file("again.csv", n.hop("orders", "export"))), "3,000 unchanged")
	})
}

func TestOrdersThatAreSentAtOnceEachGetTheirOwnSummary(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		at := time.Date(2027, 1, 1, 10, 0, 0, 0, time.UTC)
		// Two clients send each order, as after a timeout. A call has from one to three.
		const pairs, calls = 12, 8
		var summaries [2][pairs * calls]struct{ Orders, Added, Replaced, Unchanged int }
		var clients sync.WaitGroup
		for client := range 2 * pairs {
			clients.Go(func() {
				for call := client / 2; call < pairs*calls; call += pairs {
					var orders []object
					for i := range 1 + call%3 {
						orders = append(orders, anOrder(fmt.Sprint(call, "-", i), fmt.Sprint("C", call), at, "5", "INR"))
					}
					if r, err := n.tryAPI("POST", "/orders", object{"orders": orders}); err == nil {
						_ = json.Unmarshal([]byte(r.body), &summaries[client%2][call]) // A failure leaves zeros.
					}
				}
			})
		}
		clients.Wait()

		var want []string
		for call := range pairs * calls {
			size := 1 + call%3
			first, second := summaries[0][call], summaries[1][call]
			equal(t, []int{first.Orders, second.Orders}, []int{size, size})
			equal(t, []int{first.Added, first.Unchanged}, []int{second.Unchanged, second.Added})
			equal(t, first.Added+second.Added, size)
			for i := range size {
				want = append(want, fmt.Sprintf("%d-%d C%[1]d 2027-01-01T10:00:00Z 5.00 INR", call, i))
			}
		}
		slices.Sort(want)
		equal(t, n.orders(), want)
	})
}

func TestAnOrderIsNotSavedAfterItsSenderHasGivenUpWaiting(t *testing.T) {
	onEachStore(t, func(t *testing.T, store string) {
		n := serve(t, "--store", store)
		at := time.Date(2027, 1, 1, 10, 0, 0, 0, time.UTC)
		call := func(id string) object { return object{"orders": []object{anOrder(id, "C1", at, "5", "INR")}} }
		// Another node is saving a large file, and the first call waits for it.
		damageRows(t, store, "INSERT INTO order_locks (account_id, holder, held_until) VALUES (1, 1, 9000000000000)")
		var first sync.WaitGroup
		first.Go(func() { _, _ = n.tryAPI("POST", "/orders", call("first")) })
		time.Sleep(time.Second)

		body, err := json.Marshal(call("given up"))
		must(t, err)
		request, err := http.NewRequest(http.MethodPost, n.admin+"/api/v1/orders", bytes.NewReader(body))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+n.key)
		if reply, err := (&http.Client{Timeout: time.Second}).Do(request); err == nil {
			_ = reply.Body.Close()
			t.Fatalf("the call did not wait, and got %s", reply.Status)
		}
		time.Sleep(time.Second)

		damageRows(t, store, "DELETE FROM order_locks")
		first.Wait()
		n.api("POST", "/orders", call("last")).is(200)
		equal(t, n.orders(), []string{"first C1 2027-01-01T10:00:00Z 5.00 INR", "last C1 2027-01-01T10:00:00Z 5.00 INR"})
	})
}
