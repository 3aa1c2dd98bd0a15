package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"hop/internal/testserver"
)

var singles = flag.Int("singles", 2_000_000, "how many of the breadth scenarios' twenty million links are single ones; the rest are a campaign's")

func init() {
	register("breadth", "every everyday call by API, CLI and dashboard, at ten links and at twenty million; then a cold cache", func(r *Run) {
		r.breadth(filepath.Join(r.Dir(), "hop.db"))
	})
	register("breadth-postgres", "the same on PostgreSQL", func(r *Run) {
		r.breadth(testserver.StartPostgres(r, sizedPostgres...).URL)
	})
}

// timing is the slowest of a few tries of one call.
type timing struct {
	name   string
	millis float64
}

func (r *Run) breadth(store string) {
	hop := r.StartHop(AnyCore, "--store", store)
	words := newVocabulary()
	shared := hop.variedLinks(words, 5, true)
	_, personal := hop.Campaign("small", r.Customers(5, false))
	hop.Call(http.MethodPost, "/accounts", map[string]any{"name": "acme"}, nil)
	hop.TapAndCount(r.Taps(slices.Concat(personal, shared)), time.Second)
	small := hop.everyday(words, shared[0], "small", "ten")

	// Shared links are the ones that lists and search must wade through.
	r.Logf("making links took %.0f s", Timed(func() {
		for batch := range max(1, r.Size(*singles)/bulkLimit) {
			shared = append(shared, hop.variedLinks(words, bulkLimit, batch%9 == 0)...)
		}
		hop.Campaign("large", r.Customers(r.Size(max(1000, 20_000_000-*singles)), false))
	}))
	r.Logf("the search index took %.0f s more", Timed(func() {
		for page := (struct{ Next string }{"-"}); page.Next != ""; time.Sleep(time.Second) {
			hop.Call(http.MethodGet, "/links?q=nowhere0", nil, &page)
		}
	}))
	links := slices.Concat(shared, hop.sample("large", 9))
	taps := r.Taps(links)
	hop.TapAndCount(taps, r.Seconds(5))
	for i, t := range hop.everyday(words, shared[len(shared)/2], "large", "many") {
		r.Report(Figure{t.name + ", ms", t.millis, "ten links", small[i].millis, AtMost(100)})
	}
	r.Report(Figure{Name: "KB of the heaviest page", Value: hop.heaviestPage(shared[0], "large"), Target: AtMost(150)})
	hop.Stop()

	// The cache is too small to hold more than one link in thirty.
	hop = r.StartHop(ServerCore, "--store", store, "--cache-size", "16MiB")
	hop.Verify(links)
	taps.Once = true
	defer hop.Profile(r.name, r.Seconds(5))()
	cold := hop.TapAndCount(taps, r.Seconds(5))
	r.Report(Figure{Name: "cold redirects a CPU-second", Value: cold.PerCPUSecond()})
	r.Report(Figure{Name: "cold redirects, p99 ms", Value: cold.P99})
}

// vocabulary makes up words whose frequencies fall off as a language's do.
type vocabulary struct{ *rand.Zipf }

func newVocabulary() vocabulary {
	return vocabulary{rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 1)), 1.1, 2, 200_000)}
}

func (vocabulary) nth(rank uint64) string { return strconv.FormatUint(2e7+rank*7919, 36) }
func (v vocabulary) word() string         { return v.nth(v.Uint64()) }

// variedLinks makes links that differ as people's do, and returns them if asked to.
func (h *Hop) variedLinks(words vocabulary, n int, keep bool) []Link {
	type request struct {
		URL   string   `json:"url"`
		Alias string   `json:"alias,omitempty"`
		Title string   `json:"title,omitempty"`
		Tags  []string `json:"tags,omitempty"`
	}
	requests := make([]request, n)
	for i := range requests {
		requests[i].URL = fmt.Sprintf("https://%s.example.com/%s/%s?id=%x", words.word(), words.word(), words.word(), rand.Uint32())
		if i%10 == 0 {
			requests[i].Title, requests[i].Tags = words.word()+" "+words.word(), []string{words.word()}
		}
		if i%50 == 1 {
			requests[i].Alias = fmt.Sprintf("%s-%x", words.word(), rand.Uint64())
		}
	}
	body, err := json.Marshal(map[string]any{"links": requests})
	h.run.Must(err)
	if reply := h.Send(http.MethodPost, "/links/bulk", body); keep {
		return h.run.created(reply)
	}
	return nil
}

// everyday times what people do all day. In a call, # stands for a text that is new each time.
func (h *Hop) everyday(words vocabulary, l Link, campaign, label string) (timings []timing) {
	serial := 0
	measure := func(name, call string, do func(call string)) {
		t := timing{name: name}
		for range 3 {
			serial++
			call := strings.ReplaceAll(call, "#", label+strconv.Itoa(serial))
			t.millis = max(t.millis, 1000*Timed(func() { do(call) }))
		}
		timings = append(timings, t)
	}
	common, middling := words.nth(0), words.nth(300)
	unique := l.URL[strings.LastIndexByte(l.URL, '=')+1:]
	one, whole := "/links/"+url.PathEscape(l.Code), "/campaigns/"+campaign
	for _, c := range [][2]string{
		{"create", `POST /links {"url":"example.com/#"}`},
		{"create with an alias", `POST /links {"url":"example.com","alias":"a-#"}`},
		{"create with reuse", `POST /links {"url":"example.com/#","reuse":true}`},
		{"show", "GET " + one},
		{"edit", "PATCH " + one + ` {"title":"#"}`},
		{"block", "PATCH " + one + ` {"blocked":true,"blockReason":"#"}`},
		{"unblock", "PATCH " + one + ` {"blocked":false,"title":"#"}`},
		{"QR code", "GET " + one + "/qr.png"},
		{"list", "GET /links"},
		{"list an account's", "GET /links?account=acme"},
		{"search, common word", "GET /links?q=" + common},
		{"search, two words", "GET /links?q=" + middling + "+" + words.nth(301)},
		{"search, one link", "GET /links?q=" + unique},
		{"search, no match", "GET /links?q=nowhere#"},
		{"search, part of a word", "GET /links?q=" + middling[1:]},
		{"search, a whole URL", "GET /links?q=" + url.QueryEscape(l.URL)},
		{"search an account's", "GET /links?account=acme&q=" + common},
		{"search by tag", "GET /links?tag=" + middling},
		{"link report", "GET " + one + "/stats"},
		{"account report", "GET /stats"},
		{"campaigns", "GET /campaigns"},
		{"campaign report", "GET " + whole + "/stats?interval=hour&tz=Asia/Kolkata"},
		{"block a campaign", "PATCH " + whole + ` {"blocked":true,"blockReason":"#"}`},
		{"unblock a campaign", "PATCH " + whole + ` {"blocked":false}`},
		{"create an account", `POST /accounts {"name":"#"}`},
		{"create a key", `POST /accounts/acme/keys {"role":"reader"}`},
		{"add a domain", `POST /domains {"host":"#.example.org"}`},
		{"audit log", "GET /audit"},
		{"abuse queue", "GET /abuse"},
		{"webhooks", "GET /webhooks"},
	} {
		measure("API: "+c[0], c[1], func(call string) {
			parts := append(strings.SplitN(call, " ", 3), "")
			h.Send(parts[0], parts[1], []byte(parts[2]))
		})
	}
	five := h.run.Customers(5, true).Path
	for _, c := range [][2]string{
		{"shorten", "shorten example.com/# --alias c-#"},
		{"list", "list"},
		{"search", "list " + unique},
		{"show", "show " + l.Code},
		{"edit", "edit " + l.Code + " --title #"},
		{"qr", "qr " + l.Code},
		{"stats", "stats " + l.Code},
		{"campaign create, five rows", "campaign create # " + five},
		{"campaign list", "campaign list"},
		{"campaign stats", "campaign stats " + campaign},
		{"import, five rows", "import " + h.run.File("links.csv", []byte("url,alias\n"+strings.ReplaceAll("a.example,#1\na.example,#2\na.example,#3\na.example,#4\na.example,#5\n", "#", label)))},
		{"audit", "audit"},
	} {
		measure("CLI: "+c[0], c[1], func(call string) { h.CLI(strings.Fields(call)...) })
	}
	browser := h.signIn()
	for _, page := range dashboardPages(l, campaign, common, unique) {
		measure("page: "+page[0], page[1], func(path string) { browser.get(h.Admin + path) })
	}
	return timings
}
