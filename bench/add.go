package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

func init() {
	const incomparable = "the released binary adds recipients only from files"
	register(scenario{name: "add", incomparable: incomparable, run: func(r *Run) { r.singleRecipients() },
		about: "durable single recipients from 64 clients, against single creates"})
	register(scenario{name: "add-postgres", incomparable: incomparable,
		run:   func(r *Run) { r.singleRecipients("--store", r.StartPostgres().URL) },
		about: "the same on PostgreSQL a millisecond away"})
}

// oneRecipient is a body like plainCreate.
const oneRecipient = `{"rows":[{"customer":"@-#","name":"Asha"}],"expires":"30d"}`

func (r *Run) singleRecipients(flags ...string) {
	hop := r.StartHop(AnyCore, flags...)
	hop.addSingly("orders", "")
	// A file of this size is large enough to have blocks in the index of people.
	file := shortRows(0, 5000)
	campaigns := r.Size(200)
	for n := range campaigns {
		hop.Upload(campaignName(n), file, false)
	}
	hop.addSingly("returns", fmt.Sprintf(" beside %d other campaigns", campaigns))
}

// addSingly makes a campaign, and has single recipients take turns with single creates.
func (h *Hop) addSingly(name, when string) {
	r := h.run
	var campaign struct{ Links float64 }
	h.Call(http.MethodPost, "/campaigns", object{
		"name": name, "ref": "customer", "message": "Hi {name}, track your order: {short_url}",
		"url": "https://shop.example.com/sale/diwali?utm_source=sms&customer={customer}",
	}, &campaign)
	d := r.Seconds(3)
	var creates Samples
	answered := 0.0
	loads := Repeat(r, func() Load {
		h.awaitUpkeep()
		creates = append(creates, h.Create(plainCreate, connections, d).Rate())
		h.awaitUpkeep()
		defer h.Profile(r.name+" "+name, d)()
		body := strings.ReplaceAll(oneRecipient, "@", newWord())
		load := h.Wrk(h.Admin, "create.lua", connections, d, h.key, body, "/campaigns/"+name+"/recipients")
		answered += load.Requests
		return load
	})
	// A row that is refused has the status 200 around it too.
	h.Call(http.MethodGet, "/campaigns/"+name, nil, &campaign)
	if campaign.Links < answered {
		r.Fatalf("%.0f calls were answered, but the campaign has %.0f links", answered, campaign.Links)
	}
	r.Report(Figure{
		Name: "recipients a second" + when, Values: Each(loads, Load.Rate),
		Against: "single creates", Baseline: creates, Target: RatioAtLeast(1),
	})
	r.Report(Figure{Name: "µs of CPU a recipient" + when, Values: Each(loads, Load.Micros)})
	r.Report(Figure{Name: "p99" + when + ", ms", Values: Each(loads, Load.Tail)})
}

// awaitUpkeep waits for the indexing that creates leave to background jobs, which must not run in another's turn.
func (h *Hop) awaitUpkeep() {
	const longerThanTheJobsWait = 2200 * time.Millisecond
	time.Sleep(longerThanTheJobsWait)
	h.AwaitIdle(time.Minute)
}
