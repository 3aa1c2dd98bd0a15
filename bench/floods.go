package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

func init() {
	const incomparable = "the released binary lacks most of these calls"
	register(scenario{name: "floods", incomparable: incomparable, run: func(r *Run) { r.floods() },
		about: "64 clients of one account repeat each kind of write, while another account creates and blocks"})
	register(scenario{name: "floods-postgres", incomparable: incomparable,
		run:   func(r *Run) { r.floods("--store", r.StartPostgres().URL) },
		about: "the same on PostgreSQL a millisecond away"})
}

// floodCalls are "METHOD PATH BODY". In them, # is a new word, and @ a person who is in the campaign.
var floodCalls = []call{
	{name: "creates", text: `POST /links {"url":"example.com/#"}`},
	{name: "opt-outs", text: "PUT /people/#/opt-out"},
	{name: "orders", text: `POST /orders {"orders":[{"id":"#","ref":"@","time":"2027-01-01T19:30:00Z",` +
		`"amount":"12.50","currency":"INR"}]}`},
	{name: "new campaigns", text: `POST /campaigns {"name":"#","url":"example.com/{id}","ref":"id"}`},
	{name: "calls of 500 links", text: bulkCall(500)},
	{name: "calls of 5,000 links", text: bulkCall(5000)},
	{name: "calls of 500 recipients",
		text: `POST /campaigns/sale/recipients {"rows":[` + listOf(500, `{"id":"#-%d"}`) + "]}"},
	{name: "erasures", text: "DELETE /people/@"},
}

func bulkCall(links int) string {
	return `POST /links/bulk {"links":[` + listOf(links, `{"url":"example.com/#/%d"}`) + "]}"
}

// listOf joins so many items, each with its number in the format.
func listOf(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func (r *Run) floods(flags ...string) {
	people := r.Size(200_000)
	hop := r.StartHop(AnyCore, flags...)
	tenants := hop.AddTenants(2)
	busy, other := hop.As(tenants[0]), hop.As(tenants[1])
	hop.Call(http.MethodPatch, "/accounts/client-0", object{"rateLimit": 100_000_000, "dailyQuota": 100_000_000}, nil)
	file := r.File("customers.csv", shortRows(0, people))
	busy.CLI("campaign", "create", "sale", file, "--url", "https://example.com/{id}", "--ref", "id")

	createAndBlock := func() float64 {
		var made Link
		create := Millis(func() { other.Call(http.MethodPost, "/links", object{"url": "example.com/" + newWord()}, &made) })
		block := Millis(func() { other.Call(http.MethodPatch, "/links/"+made.Code, object{"blocked": true}, nil) })
		return max(create, block)
	}
	var turn atomic.Int64
	nextPerson := func() string { return strconv.Itoa(int(turn.Add(1)) % people) }
	for _, c := range floodCalls {
		var slowest Samples
		rates := Repeat(r, func() float64 {
			var millis Samples
			stop := r.Meanwhile(20*time.Millisecond, func() { millis = append(millis, createAndBlock()) })
			rate := busy.flood(c.text, nextPerson)
			stop()
			slowest = append(slowest, slices.Max(millis))
			return rate
		})
		r.Report(Figure{Name: c.name + " a second", Values: rates})
		r.Report(Figure{Name: "  slowest write of another account, ms", Values: slowest, Target: AtMost(100)})
	}
}

// flood repeats one of floodCalls from many clients, and returns how many were made in a second.
func (h *Hop) flood(text string, nextPerson func() string) float64 {
	r := h.run
	var calls atomic.Int64
	end := time.Now().Add(r.Seconds(2))
	seconds := Timed(func() {
		r.Parallel(connections, connections, func(int) {
			for time.Now().Before(end) {
				filled := strings.NewReplacer("#", newWord(), "@", nextPerson()).Replace(text)
				method, rest, _ := strings.Cut(filled, " ")
				path, body, _ := strings.Cut(rest, " ")
				_, err := h.request(method, "/api/v1"+path, []byte(body))
				// hop refuses large bodies that it has no room for.
				if refusal, _ := errors.AsType[statusError](err); refusal.status != http.StatusServiceUnavailable {
					r.Must(err)
					calls.Add(1)
				}
			}
		})
	})
	return float64(calls.Load()) / seconds
}
