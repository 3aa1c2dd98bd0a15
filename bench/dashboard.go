package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
)

func init() {
	register("dashboard", "time and weight of each page of the dashboard, over ten million links", dashboardPages)
}

// assets finds what a page loads, and what a script imports.
var assets = regexp.MustCompile(`(?:src|<link[^>]* href)="([^"]+)"|from "(\./[^"]+)"`)

func dashboardPages(r *Run) {
	hop := r.StartHop(AnyCore)
	_, personal := hop.Campaign("diwali", r.Customers(r.Size(2_000_000), false))
	// Shared links are the ones that lists and search must wade through.
	const batch = 100_000
	options := map[string]any{"title": "The Diwali sale, for one customer", "tags": []string{"diwali", "sms"}}
	bodies := r.bulkBodies(min(batch, r.Size(8_000_000)), options)
	for range r.Size(8_000_000)/batch - 1 {
		for _, body := range bodies {
			hop.Send(http.MethodPost, "/links/bulk", body)
		}
	}
	shared := hop.Shorten(min(batch, r.Size(8_000_000)), options)
	hop.TapAndCount(r.Taps(slices.Concat(personal, shared)), r.Seconds(5))
	hop.Settle()
	hop.Call(http.MethodPost, "/accounts", map[string]any{"name": "acme"}, nil)

	jar, err := cookiejar.New(nil)
	r.Must(err)
	v := viewer{r, &http.Client{Jar: jar}}
	res, err := v.client.PostForm(hop.Admin+"/signin", url.Values{"key": {adminKey}})
	r.Must(err)
	r.Must(res.Body.Close())

	one := "/links/localhost/" + shared[0].Code
	for _, page := range [][2]string{
		{"links", "/links"}, {"search, common word", "/links?q=diwali"}, {"search, one customer", "/links?q=000000042"},
		{"search, no match", "/links?q=nowhere"}, {"tag", "/links?tag=sms"}, {"link", one}, {"edit link", one + "/edit"},
		{"campaigns", "/campaigns"}, {"new campaign", "/campaigns/new"}, {"campaign", "/campaigns/operator/diwali"},
		{"campaign, last hour", "/campaigns/operator/diwali?period=1h"}, {"reports", "/reports"},
		{"keys", "/settings/keys"}, {"domains", "/settings/domains"}, {"webhooks", "/settings/webhooks"},
		{"import and export", "/settings/transfer"}, {"audit log", "/settings/audit"}, {"audit log, filtered", "/settings/audit?action=key"},
		{"accounts", "/operator/accounts"}, {"abuse queue", "/operator/abuse"},
	} {
		name, address := page[0], hop.Admin+page[1]
		r.Report(Figure{name + ", ms", v.millis(address), "/health", v.millis(hop.Admin + "/health"), AtMost(100)})
		r.Report(Figure{Name: name + ", KB", Value: float64(v.weigh(address, map[string]bool{})) / 1000, Target: AtMost(150)})
	}
}

// viewer is a signed-in browser with an empty cache.
type viewer struct {
	run    *Run
	client *http.Client
}

func (v viewer) get(address string) []byte {
	res, err := v.client.Get(address)
	v.run.Must(err)
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(res.Body)
	v.run.Must(err)
	if res.StatusCode != http.StatusOK || res.Request.URL.String() != address {
		v.run.Fatalf("%s answers %s from %s", address, res.Status, res.Request.URL)
	}
	return body
}

// millis is the slowest of five requests, the first one included.
func (v viewer) millis(address string) (slowest float64) {
	for range 5 {
		slowest = max(slowest, 1000*Timed(func() { v.get(address) }))
	}
	return slowest
}

// weigh returns the bytes of a page and of all that it loads, uncompressed.
func (v viewer) weigh(address string, seen map[string]bool) int {
	if seen[address] {
		return 0
	}
	seen[address] = true
	base, err := url.Parse(address)
	v.run.Must(err)
	body := v.get(address)
	weight := len(body)
	for _, match := range assets.FindAllSubmatch(body, -1) {
		asset, err := base.Parse(string(match[1]) + string(match[2]))
		v.run.Must(err)
		weight += v.weigh(asset.String(), seen)
	}
	return weight
}
