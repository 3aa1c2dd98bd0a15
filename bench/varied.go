package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// word returns a made-up word by its rank: the lower, the more often varied links use it.
func word(rank uint64) string { return strconv.FormatUint(2e7+rank*7919, 36) }

var commonWord = word(0)

// rareWord returns a part of a varied link's destination that hardly any other has.
func (l Link) rareWord() string { return l.URL[strings.LastIndexByte(l.URL, '=')+1:] }

// variedRequest is a link to be created.
type variedRequest struct {
	URL   string   `json:"url"`
	Alias string   `json:"alias,omitempty"`
	Title string   `json:"title,omitempty"`
	Tags  []string `json:"tags,omitempty"`
	Reuse bool     `json:"reuse,omitempty"`
}

// variedRequests makes up links that differ as people's do. The frequencies of
// their words fall off as a language's do. The first has only a destination.
func variedRequests(n int) []variedRequest {
	ranks := rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 1)), 1.1, 2, 200_000)
	next := func() string { return word(ranks.Uint64()) }
	requests := make([]variedRequest, n)
	for i := range requests {
		requests[i].URL = fmt.Sprintf("https://%s.example.com/%s/%s?id=%08x", next(), next(), next(), rand.Uint32())
		if i%10 == 2 {
			requests[i].Title = next() + " " + next()
			requests[i].Tags = []string{next()}
		}
		if i%50 == 1 {
			requests[i].Alias = fmt.Sprintf("%s-%x", next(), rand.Uint64())
		}
	}
	return requests
}

// SendBulk makes a bulk call in which every link should be new, and returns the reply.
func (h *Hop) SendBulk(requests []variedRequest) []byte {
	reply := h.Send(http.MethodPost, "/links/bulk", h.run.JSON(object{"links": requests}))
	if made := bytes.Count(reply, []byte(`"status":201`)); made != len(requests) {
		h.run.Fatalf("a bulk call made %d of %d links: %.500s", made, len(requests), reply)
	}
	return reply
}

// ShortenVaried makes n varied links in one bulk call, and returns every nth of
// them, from the first on. It searches the reply for their codes, because
// decoding it would cost about as much as hop takes to make the links.
func (h *Hop) ShortenVaried(n, nth int) (sample []Link) {
	requests := variedRequests(n)
	reply := h.SendBulk(requests)
	for i, request := range requests {
		_, reply, _ = bytes.Cut(reply, []byte(`"code":"`))
		if i%nth == 0 {
			code, _, _ := bytes.Cut(reply, []byte(`"`))
			sample = append(sample, Link{Code: string(code), URL: request.URL})
		}
	}
	return sample
}

// AwaitIndex waits until the search index holds nearly every link. Until then, a
// search that finds nothing stops early and offers a next page. Its text
// has no word for the directory, which would spare the search most of the index.
func (h *Hop) AwaitIndex() {
	seconds := Timed(func() {
		for {
			var page struct{ Next string }
			h.Call(http.MethodGet, "/links?q=z_z", nil, &page)
			if page.Next == "" {
				return
			}
			time.Sleep(time.Second)
		}
	})
	h.run.Logf("waited %.0f s for the search index", seconds)
}

// awaitUpkeep waits for the indexing that creates leave to background jobs, which must not run in another's turn.
func (h *Hop) awaitUpkeep() {
	const longerThanTheJobsWait = 2200 * time.Millisecond
	time.Sleep(longerThanTheJobsWait)
	h.AwaitIdle(time.Minute)
}
