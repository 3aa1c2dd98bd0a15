package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"hop/internal/account"
	"hop/internal/fault"
)

const maxBody = 1 << 20

// op describes a route.
type op struct {
	route   string // "POST /links"
	id      string // for generated clients
	summary string
	status  int   // of success, if not 200
	maxBody int64 // if not the usual
	// streams is the shape of the reply, for a routeStream that writes JSON.
	streams reflect.Type
}

// reply is a handler's result.
type reply[T any] struct {
	Status int
	Body   T
}

// withBody, embedded in a handler's input, takes the request's body as JSON,
// whatever Content-Type it came with.
type withBody[T any] struct{ body T }

func (b *withBody[T]) decode(data []byte) error { return fault.DecodeJSON(data, &b.body) }
func (b *withBody[T]) bodyType() reflect.Type   { return reflect.TypeFor[T]() }

type bodied interface {
	decode([]byte) error
	bodyType() reflect.Type
}

// route adds a JSON route. I holds path, query and header parameters in huma's
// tags, and may embed withBody.
func route[I, O any](a *API, o op, handle func(context.Context, account.Caller, *I) (O, error)) {
	register(a, o, nil, func(e *exchange, in *I) (*reply[O], error) {
		body, err := handle(e.request.Context(), e.caller, in)
		out := &reply[O]{Status: max(o.status, http.StatusOK), Body: body}
		if s, ok := any(body).(interface{ status() int }); ok {
			out.Status = s.status()
		}
		return out, err
	})
}

// routeEmpty adds a route that answers 204.
func routeEmpty[I any](a *API, o op, handle func(context.Context, account.Caller, *I) error) {
	register(a, o, nil, func(e *exchange, in *I) (*struct{}, error) {
		return nil, handle(e.request.Context(), e.caller, in)
	})
}

// media names the types of a stream's request and reply; either may be empty.
type media struct{ takes, gives string }

// routeStream adds a route that reads e.request.Body or writes to e itself.
// An error after the first byte breaks the connection, so that a cut-off reply
// cannot pass for a whole one.
func routeStream[I any](a *API, o op, m media, handle func(e *exchange, in *I) error) {
	register(a, o, &m, func(e *exchange, in *I) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(huma.Context) {
			if m.gives != "" {
				e.Header().Set("Content-Type", m.gives)
			}
			if err := handle(e, in); err != nil && e.status == 0 {
				WriteError(e, err)
			} else if err != nil {
				logFailure(err)
				panic(http.ErrAbortHandler)
			}
		}}, nil
	})
}

func register[I, O any](a *API, o op, m *media, handle func(*exchange, *I) (*O, error)) {
	method, route, _ := strings.Cut(o.route, " ")
	tag, _, _ := strings.Cut(route[1:], "/")
	operation := huma.Operation{Method: method, Path: route, OperationID: o.id, Summary: o.summary, DefaultStatus: o.status, Tags: []string{tag}}
	if m == nil {
		a.onceOnly(&operation, new(I))
	}
	huma.Register(a.huma, operation, func(ctx context.Context, in *I) (out *O, err error) {
		e := exchangeOf(ctx)
		if err = a.refusal; err == nil {
			err = readBody(e, in, max(o.maxBody, maxBody))
		}
		if err == nil {
			out, err = handle(e, in)
		}
		if err != nil {
			return nil, problem(e, err)
		}
		return out, nil
	})
	a.describeBodies(method, route, new(I), m, o.streams)
}

func readBody(e *exchange, in any, limit int64) error {
	b, ok := in.(bodied)
	if !ok {
		return nil
	}
	tooLarge := func() error { return fault.TooLarge.Errorf("the request is larger than %d MiB", limit>>20) }
	if e.request.ContentLength > limit {
		return tooLarge()
	}
	if err := e.makeRoom(limit); err != nil {
		return err
	}
	// A length that is only claimed gets little room in advance.
	data := bytes.NewBuffer(make([]byte, 0, min(max(e.request.ContentLength, 0), 2<<20)+bytes.MinRead))
	_, err := data.ReadFrom(http.MaxBytesReader(e.ResponseWriter, e.request.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge()
	} else if err != nil {
		return errCutOff(err)
	}
	return b.decode(bytes.TrimPrefix(data.Bytes(), []byte("\ufeff"))) // Windows tools start a file with it
}

// describeBodies adds to the description what huma is not asked to handle.
func (a *API) describeBodies(method, route string, in any, m *media, streams reflect.Type) {
	item := a.huma.OpenAPI().Paths[route]
	operation := map[string]*huma.Operation{"GET": item.Get, "POST": item.Post, "PUT": item.Put, "PATCH": item.Patch, "DELETE": item.Delete}[method]
	content := func(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schema}}
	}
	if b, ok := in.(bodied); ok {
		schema := a.huma.OpenAPI().Components.Schemas.Schema(b.bodyType(), true, operation.OperationID+"Body")
		operation.RequestBody = &huma.RequestBody{Required: true, Content: content("application/json", schema)}
	}
	file := &huma.Schema{Type: "string", Format: "binary"}
	if m != nil && m.takes != "" {
		operation.RequestBody = &huma.RequestBody{Required: true, Content: content(m.takes, file)}
	}
	if streams != nil {
		file = a.huma.OpenAPI().Components.Schemas.Schema(streams, true, "")
	}
	for status, response := range operation.Responses {
		if m != nil && m.gives != "" && status[0] == '2' {
			response.Content = content(m.gives, file)
		}
	}
}

// schemaName tells link.View from campaign.View.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, pkg := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if !strings.HasPrefix(t.PkgPath(), "hop/") || pkg == "api" || strings.HasPrefix(strings.ToLower(name), pkg) {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}
