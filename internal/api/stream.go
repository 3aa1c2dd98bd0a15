package api

import (
	"bufio"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"hop/internal/fault"
	"hop/internal/table"
)

// steadyBody returns the request's body for an upload, which may take any time
// as long as it keeps coming.
func steadyBody(e *exchange) io.Reader {
	return bufio.NewReaderSize(steadyReader{e.request.Body, http.NewResponseController(e)}, 256<<10)
}

type steadyReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (r steadyReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(bodyTimeout))
	n, err := r.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, errCutOff(err)
	}
	// A deadline left standing would cancel the request while it is worked on.
	_ = r.control.SetReadDeadline(time.Time{})
	return n, err
}

func errCutOff(cause error) error {
	return fault.Invalid.Errorf("the request's body did not arrive whole").Because(cause)
}

// steadyWriter sends its status with the first byte, so that a failure before
// then can still be a problem document.
type steadyWriter struct {
	*exchange
	success int
}

func (w steadyWriter) Write(p []byte) (int, error) {
	if w.status == 0 {
		w.WriteHeader(w.success)
	}
	_ = http.NewResponseController(w.exchange).SetWriteDeadline(time.Now().Add(bodyTimeout))
	return w.exchange.Write(p)
}

// sendTable answers with a file to save under the name.
func sendTable(e *exchange, status int, name string, format table.Format, write func(io.Writer, table.Format) error) error {
	e.Header().Set("Content-Type", format.ContentType())
	e.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + "." + string(format)}))
	return write(steadyWriter{e, status}, format)
}

func sendJSON(e *exchange, status int, v any) error {
	e.Header().Set("Content-Type", "application/json")
	e.WriteHeader(status)
	return jsonFormat.Marshal(e, v)
}
