package api

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	"hop/internal/account"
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
	route(a, op{route: "POST /links/bulk", id: "createLinks", summary: "Create up to 10,000 links, each with its own status", maxBody: maxBulkBody},
		func(ctx context.Context, c account.Caller, in *bulkInput) (BulkReply, error) {
			items, err := links.CreateAll(ctx, c, in.requests, in.OnceKey)
			results, views := make([]BulkResult, len(items)), make([]link.View, len(items))
			for i, item := range items {
				if item.Err != nil {
					e := fault.From(item.Err)
					results[i] = BulkResult{Status: e.Kind.Status(), Error: e.Message}
					continue
				}
				views[i] = links.View(item.Link)
				results[i] = BulkResult{Status: CreatedLink{reused: item.Reused}.status(), Link: &views[i]}
			}
			return BulkReply{results}, err
		})
}
