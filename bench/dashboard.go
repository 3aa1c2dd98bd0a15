package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
)

// assets finds what a page loads, and what a script imports.
var assets = regexp.MustCompile(`(?:src|<link[^>]* href)="([^"]+)"|from "(\./[^"]+)"`)

// dashboardPages are the pages' names and paths.
func dashboardPages(l Link, campaign, commonWord, rareWord string) [][2]string {
	one, whole := "/links/localhost/"+l.Code, "/campaigns/operator/"+campaign
	return [][2]string{
		{"links", "/links"}, {"search, common word", "/links?q=" + commonWord}, {"search, one link", "/links?q=" + rareWord},
		{"search, no match", "/links?q=nowhere0"}, {"tag", "/links?tag=" + commonWord}, {"link", one}, {"edit link", one + "/edit"},
		{"campaigns", "/campaigns"}, {"new campaign", "/campaigns/new"}, {"campaign", whole},
		{"campaign, last hour", whole + "?period=1h"}, {"reports", "/reports"},
		{"keys", "/settings/keys"}, {"domains", "/settings/domains"}, {"webhooks", "/settings/webhooks"},
		{"import and export", "/settings/transfer"}, {"audit log", "/settings/audit"}, {"audit log, filtered", "/settings/audit?action=key"},
		{"accounts", "/operator/accounts"}, {"abuse queue", "/operator/abuse"},
	}
}

func (h *Hop) heaviestPage(l Link, campaign string) (kilobytes float64) {
	browser := h.signIn()
	for _, page := range dashboardPages(l, campaign, "example", "example") {
		kilobytes = max(kilobytes, float64(browser.weigh(h.Admin+page[1], map[string]bool{}))/1000)
	}
	return kilobytes
}

func (h *Hop) signIn() viewer {
	jar, err := cookiejar.New(nil)
	h.run.Must(err)
	v := viewer{h.run, &http.Client{Jar: jar}}
	res, err := v.client.PostForm(h.Admin+"/signin", url.Values{"key": {adminKey}})
	h.run.Must(err)
	h.run.Must(res.Body.Close())
	return v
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
