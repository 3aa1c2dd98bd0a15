package web

import (
	"io"
	"net/http"
	"net/url"
	"time"
)

// stallTimeout ends a transfer that has stopped moving, however long it may take in all.
const stallTimeout = 2 * time.Minute

// patient reads a request or writes a reply for as long as it keeps moving.
type patient struct {
	control *http.ResponseController
	r       io.Reader
	w       io.Writer
	wrote   bool
}

func (p *patient) Read(b []byte) (int, error) {
	_ = p.control.SetReadDeadline(time.Now().Add(stallTimeout))
	defer func() { _ = p.control.SetReadDeadline(time.Time{}) }()
	return p.r.Read(b)
}

func (p *patient) Write(b []byte) (int, error) {
	p.wrote = true
	_ = p.control.SetWriteDeadline(time.Now().Add(stallTimeout))
	return p.w.Write(b)
}

// upload reads what upload.js sends: a part with the form's fields, then the
// file. It streams, where net/http's own parser would leave customers' data in
// a named file.
func (v *visit) upload() (*form, io.Reader, error) {
	v.r.Body = io.NopCloser(&patient{control: http.NewResponseController(v.w), r: v.r.Body})
	missing := invalid("file", "the file did not arrive: choose it again")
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
