package fault

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
)

// DecodeJSON reads a user's JSON into v. It fails with Invalid, also on a
// field that v lacks: a misspelt option must not pass for an absent one.
func DecodeJSON(data []byte, v any) error {
	if !utf8.Valid(data) { // the decoder would swap the bytes for others, and say nothing
		return Invalid.Errorf("the JSON is not UTF-8 text")
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if err == nil {
		if len(bytes.TrimSpace(data[dec.InputOffset():])) > 0 {
			return Invalid.Errorf("there is more text after the JSON value")
		}
		return nil
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := e.Field[strings.LastIndexByte(e.Field, '.')+1:]
		if field == "" {
			return Invalid.Errorf("expected %s, not JSON %s", jsonType(e.Type), e.Value)
		}
		return In(field, Invalid.Errorf("%s must be %s, not JSON %s", field, jsonType(e.Type), e.Value))
	}
	if e, ok := errors.AsType[*time.ParseError](err); ok {
		return Invalid.Errorf("%.40q is not an RFC 3339 time such as 2030-01-31T19:00:00+05:30", e.Value)
	}
	if strings.HasPrefix(err.Error(), "Time.UnmarshalJSON") { // it has no type of its own
		return Invalid.Errorf("a time must be RFC 3339 text such as 2030-01-31T19:00:00+05:30")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Invalid.Errorf("not valid JSON: %v", err)
	}
	return Invalid.Errorf("%.200s", strings.TrimPrefix(err.Error(), "json: "))
}

func jsonType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}
