package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// bulkLimit is the most links that one bulk call takes.
const bulkLimit = 10_000

// Link is a short link that a server under test should know.
type Link struct {
	Code string `json:"code"`
	URL  string `json:"url"`
}

// Destination returns the i-th of a series of distinct, typical destinations.
func Destination(i int) string {
	return fmt.Sprintf("https://shop.example.com/sale/diwali?utm_source=sms&utm_campaign=diwali&customer=%09d", i)
}

// Shorten creates n links, each with the given options of POST /links.
func (h *Hop) Shorten(n int, options map[string]any) (links []Link) {
	for _, body := range h.run.bulkBodies(n, options) {
		links = append(links, h.run.created(h.Send(http.MethodPost, "/links/bulk", body))...)
	}
	return links
}

func (r *Run) bulkBodies(n int, options map[string]any) (bodies [][]byte) {
	links := make([]map[string]any, n)
	for i := range links {
		links[i] = map[string]any{"url": Destination(i)}
		maps.Copy(links[i], options)
	}
	for chunk := range slices.Chunk(links, bulkLimit) {
		body, err := json.Marshal(map[string]any{"links": chunk})
		r.Must(err)
		bodies = append(bodies, body)
	}
	return bodies
}

// created reads the reply to a bulk call in which every link should be new.
func (r *Run) created(reply []byte) (links []Link) {
	var bulk struct {
		Results []struct {
			Status int
			Error  string
			Link   Link
		}
	}
	r.Must(json.Unmarshal(reply, &bulk))
	for _, result := range bulk.Results {
		if result.Status != http.StatusCreated {
			r.Fatalf("bulk create: status %d: %s", result.Status, result.Error)
		}
		links = append(links, result.Link)
	}
	return links
}

// Ask makes one request, with headers given as name, value, name, value…, and
// returns the status and Location of the reply.
func (r *Run) Ask(method, url string, headers ...string) (status int, location string) {
	request, err := http.NewRequestWithContext(r.Ctx, method, url, nil)
	r.Must(err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	r.Must(err)
	r.Must(reply.Body.Close())
	return reply.StatusCode, reply.Header.Get("Location")
}

// URL is the server's short link for a code.
func (p *Process) URL(code string) string { return "http://" + p.Addr + "/" + code }

// Verify checks that a hundred of the links, evenly spread, lead where they
// should. It uses HEAD, which is never a click.
func (p *Process) Verify(links []Link) {
	for i := 0; i < len(links); i += max(1, len(links)/100) {
		if status, got := p.run.Ask(http.MethodHead, p.URL(links[i].Code)); got != links[i].URL {
			p.run.Fatalf("%s answers %d and %q, want %q", p.URL(links[i].Code), status, got, links[i].URL)
		}
	}
}

// BlockSpread blocks each link in turn, and reports the longest that another
// node, which has it cached, goes on serving it.
func (h *Hop) BlockSpread(other *Hop, links []Link, promised time.Duration) {
	var slowest float64
	for i, l := range links {
		other.Verify([]Link{l})
		time.Sleep(time.Duration(i) * 10 * time.Millisecond) // it has just polled, so the first blocks wait longest
		h.Call(http.MethodPatch, "/links/"+l.Code, map[string]bool{"blocked": true}, nil)
		slowest = max(slowest, Timed(func() {
			other.await(func() error {
				if status, _ := h.run.Ask(http.MethodHead, other.URL(l.Code)); status != http.StatusGone {
					return fmt.Errorf("%s answers %d", other.URL(l.Code), status)
				}
				return nil
			})
		}))
	}
	h.run.Report(Figure{Name: "ms until another node obeys a block, at worst", Value: 1000 * slowest, Target: AtMost(float64(promised.Milliseconds()))})
}
