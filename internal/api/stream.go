package api

import (
	"bufio"
	"errors"
	"io"
	"mime"

	"hop/internal/fault"
	"hop/internal/table"
)

// upload returns the request's body, for a file.
func upload(e *exchange) io.Reader { return bufio.NewReaderSize(uploadReader{e.request.Body}, 256<<10) }

type uploadReader struct{ body io.Reader }

func (r uploadReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = errCutOff(err)
	}
	return n, err
}

func errCutOff(cause error) error {
	return fault.Invalid.Errorf("the request's body did not arrive whole").Because(cause)
}

// download sends its status with the first byte, so that a failure before
// then can still be a problem document.
type download struct {
	*exchange
	success int
}

func (w download) Write(p []byte) (int, error) {
	if w.status == 0 {
		w.WriteHeader(w.success)
	}
	return w.exchange.Write(p)
}

// sendTable answers with a file to save under the name.
func sendTable(e *exchange, status int, name string, format table.Format, write func(io.Writer, table.Format) error) error {
	e.Header().Set("Content-Type", format.ContentType())
	e.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + "." + string(format)}))
	return write(download{e, status}, format)
}

func sendJSON(e *exchange, status int, v any) error {
	e.Header().Set("Content-Type", "application/json")
	e.WriteHeader(status)
	return jsonFormat.Marshal(e, v)
}
