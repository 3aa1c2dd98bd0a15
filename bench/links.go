package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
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
		for name, value := range options {
			links[i][name] = value
		}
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

// Verify checks that a hundred of the links, evenly spread, lead where they
// should. It uses HEAD, which is never a click.
func (p *Process) Verify(links []Link) {
	for i := 0; i < len(links); i += max(1, len(links)/100) {
		req, err := http.NewRequestWithContext(p.run.Ctx, http.MethodHead, "http://"+p.Addr+"/"+links[i].Code, nil)
		p.run.Must(err)
		res, err := http.DefaultTransport.RoundTrip(req)
		p.run.Must(err)
		p.run.Must(res.Body.Close())
		if got := res.Header.Get("Location"); got != links[i].URL {
			p.run.Fatalf("%s answers %s and %q, want %q", req.URL, res.Status, got, links[i].URL)
		}
	}
}
