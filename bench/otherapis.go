package main

import (
	"net/url"
	"strings"
	"time"
)

// sendOther is sendText for other shorteners' APIs, whose paths are given whole.
func (h *Hop) sendOther(text string) {
	method, rest, _ := strings.Cut(text, " ")
	path, body, _ := strings.Cut(rest, " ")
	_, err := h.request(method, strings.Replace(path, "signature=", "signature="+h.key, 1), []byte(body))
	h.run.Must(err)
}

const (
	yourlsCall = "GET /yourls-api.php?format=json&signature=&action="
	shlinkList = "GET /rest/v3/short-urls"
)

// awaitLinkCounts waits for the totals that hop adds up in the background, without which a large account has no top links.
func (h *Hop) awaitLinkCounts() {
	deadline := time.Now().Add(10 * time.Minute)
	for {
		_, err := h.request("GET", "/yourls-api.php?format=json&action=stats&limit=1&signature="+h.key, nil)
		if err == nil || !strings.Contains(err.Error(), "still counting") || time.Now().After(deadline) {
			h.run.Must(err)
			return
		}
		time.Sleep(time.Second)
	}
}

// otherAPIListings are the calls that cover all of an account's links.
func otherAPIListings() []call {
	return []call{
		{name: "YOURLS, totals", text: yourlsCall + "db-stats"},
		{name: "YOURLS, top links", text: yourlsCall + "stats&limit=10"},
		{name: "YOURLS, bottom links", text: yourlsCall + "stats&limit=10&filter=bottom"},
		{name: "YOURLS, random links", text: yourlsCall + "stats&limit=10&filter=rand"},
		{name: "Shlink, list", text: shlinkList},
		{name: "Shlink, page 5,000", text: shlinkList + "?page=5000"},
		{name: "Shlink, oldest first", text: shlinkList + "?orderBy=dateCreated-ASC"},
		{name: "Shlink, most visited", text: shlinkList + "?orderBy=visits-DESC"},
		{name: "Shlink, search", text: shlinkList + "?searchTerm=" + commonWord},
		{name: "Shlink, search by tag", text: shlinkList + "?tags[]=" + word(300)},
		{name: "Shlink, tags", text: "GET /rest/v3/tags/stats"},
		{name: "Shlink, domains", text: "GET /rest/v3/domains"},
		{name: "Shlink, visit totals", text: "GET /rest/v3/visits"},
		{name: "Shlink, 5,000 visits", text: "GET /rest/v3/visits/non-orphan?itemsPerPage=5000"},
	}
}

func otherAPICalls(s subjects) []call {
	code := url.PathEscape(s.link.Code)
	return append(otherAPIListings(),
		call{name: "YOURLS, create", text: yourlsCall + "shorturl&url=example.com/#"},
		call{name: "YOURLS, a link's clicks", text: yourlsCall + "url-stats&shorturl=" + code},
		call{name: "Shlink, create", text: `POST /rest/v3/short-urls {"longUrl":"example.com/#"}`},
		call{name: "Shlink, edit", text: "PATCH /rest/v3/short-urls/" + code + ` {"title":"#"}`},
		call{name: "Shlink, a link's visits", text: shlinkList + "/" + code + "/visits?itemsPerPage=5000"},
		call{name: "Kutt, create", text: `POST /api/v2/links {"target":"example.com/#"}`},
	)
}

func init() {
	register(scenario{name: "other-apis", run: otherAPIsOnOneAccount,
		about: "YOURLS's, Shlink's and Kutt's calls for one account that has all of -singles links, beside ten links"})
}

// otherAPIsOnOneAccount is the hard case for totals and page numbers, which breadth spreads over many accounts.
func otherAPIsOnOneAccount(r *Run) {
	hop := r.StartHop(AnyCore)
	timeAll := func(links []Link) (byCall []Samples) {
		hop.TapAndCount(r.Taps(links), time.Second)
		hop.AwaitIndex()
		hop.sendOther(shlinkList) // as a client does first, which has the node read its click log
		hop.awaitUpkeep()         // until the links are counted too
		for _, c := range otherAPICalls(subjects{link: links[len(links)/2]}) {
			byCall = append(byCall, Repeat(r, func() float64 { return timeCall(c, hop.sendOther) }))
		}
		return byCall
	}
	atTen := timeAll(hop.ShortenVaried(10, 1))
	var links []Link
	for left := r.Size(*singles); left > 0; left -= bulkLimit {
		links = append(links, hop.ShortenVaried(min(left, bulkLimit), 9)...)
	}
	calls := otherAPICalls(subjects{})
	for i, millis := range timeAll(links) {
		r.Report(Figure{
			Name: calls[i].name + ", ms", Values: millis, Highest: true,
			Against: "ten links", Baseline: atTen[i], Target: AtMost(100),
		})
	}
}
