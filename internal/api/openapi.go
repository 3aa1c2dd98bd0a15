package api

import (
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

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
