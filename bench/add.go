package main

import (
	"net/http"
	"strings"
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
const oneRecipient = `{"rows":[{"id":"@-#","name":"Asha"}],"expires":"30d"}`

// spreadCampaigns is the number of routes in create.lua.
const spreadCampaigns = 200

// addCase is one way to send single recipients.
type addCase struct {
	name string
	// campaign may have a #, as create.lua's route may.
	campaign string
	// withKeys gives each call an idempotency key, and each of the baseline's too.
	withKeys bool
}

func (r *Run) singleRecipients(flags ...string) {
	hop := r.StartHop(AnyCore, flags...)
	hop.Call(http.MethodPost, "/campaigns", object{
		"name": "orders", "ref": "id", "message": "Hi {name}, track your order: {short_url}",
		"url": "https://shop.example.com/sale/diwali?utm_source=sms&customer={id}",
	}, new(object))
	hop.addSingly(addCase{name: "one campaign", campaign: "orders"})
	hop.addSingly(addCase{name: "with idempotency keys", campaign: "orders", withKeys: true})

	// A file of this size is large enough to have blocks in the index of people.
	file := shortRows(0, 5000)
	for n := range spreadCampaigns {
		hop.Upload(campaignName(n), file, false)
	}
	hop.addSingly(addCase{name: "beside 200 other campaigns", campaign: "orders"})
	hop.addSingly(addCase{name: "spread over those 200", campaign: strings.Replace(campaignName(0), "0", "#", 1)})
}

// addSingly has single recipients take turns with single creates.
func (h *Hop) addSingly(c addCase) {
	r := h.run
	d := r.Seconds(2)
	send := func(body, route string) Load {
		h.awaitUpkeep()
		defer h.Profile(r.name+" "+c.name, d)()
		args := []string{h.key, strings.ReplaceAll(body, "@", newWord()), route}
		if c.withKeys {
			args = append(args, newWord())
		}
		return h.Wrk(h.Admin, "create.lua", connections, d, args...)
	}
	create := func() Load { return send(plainCreate, "/links") }
	add := func() Load {
		before := h.campaignLinks()
		load := send(oneRecipient, "/campaigns/"+c.campaign+"/recipients")
		// A row that is refused has the status 200 around it too.
		if added := h.campaignLinks() - before; added < load.Requests {
			r.Fatalf("%.0f calls were answered, but %.0f links added", load.Requests, added)
		}
		return load
	}
	loads := Alternate(r, create, add)
	r.Report(Figure{
		Name: c.name + ": recipients a second", Values: Each(loads[1], Load.Rate),
		Against: "single creates", Baseline: Each(loads[0], Load.Rate), Target: RatioAtLeast(1),
	})
	r.Report(Figure{Name: c.name + ": p99, ms", Values: Each(loads[1], Load.Tail)})
}

// campaignLinks counts the links of all campaigns.
func (h *Hop) campaignLinks() (links float64) {
	var page struct{ Campaigns []struct{ Links float64 } }
	h.Call(http.MethodGet, "/campaigns?limit=1000", nil, &page)
	for _, c := range page.Campaigns {
		links += c.Links
	}
	return links
}
