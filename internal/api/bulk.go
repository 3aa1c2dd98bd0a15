package api

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"

	"hop/internal/fault"
	"hop/internal/link"
)

const maxBulkBody = 32 << 20

// BulkRequest asks for many links.
type BulkRequest struct {
	Links []link.Request `json:"links" maxItems:"10000"`
}

// BulkReply has a result for each request, in order.
type BulkReply struct {
	Results []BulkResult `json:"results"`
}

// BulkResult is what a single call would have answered.
type BulkResult struct {
	Status int        `json:"status"`
	Link   *link.View `json:"link,omitempty"`
	Error  string     `json:"error,omitempty"`
}

type bulkInput struct {
	OnceParam
	requests []link.Request
}

func (*bulkInput) bodyType() reflect.Type { return reflect.TypeFor[BulkRequest]() }

// decode reads one request at a time, so that a malformed one fails alone and
// an overlong list is refused before it is held.
func (in *bulkInput) decode(data []byte) error {
	misshapen := fault.Invalid.Errorf(`the body must be {"links": [...]} in valid JSON`)
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	expect := func(tokens ...json.Token) bool {
		for _, want := range tokens {
			if got, err := dec.Token(); err != nil || got != want {
				return false
			}
		}
		return true
	}
	if !expect(json.Delim('{'), "links", json.Delim('[')) {
		return misshapen
	}
	in.requests = make([]link.Request, 0, min(bytes.Count(data, []byte("{")), link.MaxBatch))
	for dec.More() {
		if len(in.requests) == link.MaxBatch {
			return link.ErrBatchSize
		}
		in.requests = append(in.requests, link.Request{})
		r, start := &in.requests[len(in.requests)-1], dec.InputOffset()
		if err := dec.Decode(r); err != nil {
			text := bytes.TrimLeft(data[start:dec.InputOffset()], ", \t\r\n")
			if !json.Valid(text) {
				return misshapen
			}
			r.Err = fault.DecodeJSON(text, r)
		}
	}
	if !expect(json.Delim(']'), json.Delim('}')) || dec.More() {
		return misshapen
	}
	return nil
}

func (a *API) bulk(links *link.Service) {
	routeStream(a, op{
		route: "POST /links/bulk", id: "createLinks", summary: "Create up to 10,000 links, each with its own status",
		status: http.StatusOK, maxBody: maxBulkBody, streams: reflect.TypeFor[BulkReply](),
	}, media{gives: "application/json"},
		func(e *exchange, in *bulkInput) error {
			items, err := links.CreateAll(e.request.Context(), e.caller, in.requests, in.OnceKey)
			if err != nil {
				return err
			}
			return writeResults(e, links, items)
		})
}

// writeResults writes a BulkReply. Encoding it is a fifth of the call's work,
// so it is done in parts on every core, and sent as the parts are ready.
func writeResults(w io.Writer, links *link.Service, items []link.Item) error {
	var parts []chan []byte
	for part := range slices.Chunk(items, 500) {
		encoded := make(chan []byte, 1)
		parts = append(parts, encoded)
		go func() { encoded <- encodeResults(links, part) }()
	}
	_, err := io.WriteString(w, `{"results":[`)
	for i, part := range parts {
		text := <-part
		if i == 0 {
			text = text[1:]
		}
		if err == nil {
			_, err = w.Write(text)
		}
	}
	if err == nil {
		_, err = io.WriteString(w, "]}\n")
	}
	return err
}

// encodeResults puts a comma before each item's BulkResult.
func encodeResults(links *link.Service, items []link.Item) []byte {
	text := bytes.NewBuffer(make([]byte, 0, 300*len(items)))
	enc := json.NewEncoder(text)
	enc.SetEscapeHTML(false)
	var view link.View
	var result BulkResult
	for _, item := range items {
		if item.Err != nil {
			e := fault.From(item.Err)
			result = BulkResult{Status: e.Kind.Status(), Error: e.Message}
		} else {
			view = links.View(item.Link)
			result = BulkResult{Status: CreatedLink{reused: item.Reused}.status(), Link: &view}
		}
		text.WriteByte(',')
		_ = enc.Encode(&result) // the link was stored as JSON, so it can be encoded
		text.Truncate(text.Len() - len("\n"))
	}
	return text.Bytes()
}
