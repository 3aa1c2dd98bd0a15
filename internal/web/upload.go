package web

import (
	"io"
	"net/http"
	"net/url"

	"hop/internal/fault"
)

// upload reads what upload.js sends: a part with the form's fields, then the
// file. It streams, where net/http's own parser would leave customers' data in
// a named file.
func (v *visit) upload() (*form, io.Reader, error) {
	missing := fault.InvalidIn("file", "the file did not arrive: choose it again")
	parts, err := v.r.MultipartReader()
	if err != nil {
		return nil, nil, missing
	}
	fields, err := parts.NextPart()
	if err != nil {
		return nil, nil, missing
	}
	text, err := io.ReadAll(http.MaxBytesReader(v.w, fields, maxForm))
	if err != nil {
		return nil, nil, errFormSize
	}
	f := v.blank()
	if f.Values, err = url.ParseQuery(string(text)); err != nil {
		return nil, nil, missing
	}
	file, err := parts.NextPart()
	if err != nil {
		return nil, nil, missing
	}
	return f, file, nil
}
