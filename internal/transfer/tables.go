package transfer

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/valyala/fastjson"

	"hop/internal/fault"
)

// An installation is exported as its tables. A "table" line names one and its
// columns; each of its rows is then a line under the table's name, without the
// columns that are zero, false or empty.

// Type is what a column holds. Any of them may also hold nil.
type Type uint8

// The types, with the Go type of their values.
const (
	Integer Type = iota // int64
	Real                // float64
	Boolean             // bool
	Text                // string
	Blob                // []byte, written in base64
)

var zeros = [...]any{Integer: int64(0), Real: 0.0, Boolean: false, Text: "", Blob: []byte{}}

// Table describes one of a store's tables.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Types   []Type   `json:"-"`
}

// TableWriter takes the tables of a store, one after another.
type TableWriter interface {
	Table(Table) error
	// Row must not keep the values. The code is that of a generated link, which
	// its row lacks: it is written for those who read the export without hop.
	Row(values []any, code string) error
}

// Rows is some rows of a table, as their values one after another.
type Rows struct {
	Table  Table
	Values []any
}

type tableWriter struct {
	*lineWriter
	start []byte   // {"table":{
	keys  [][]byte // "column":
}

func (w *tableWriter) Table(t Table) error {
	w.start, w.keys = append(appendString([]byte("{"), t.Name), ":{"...), nil
	for _, column := range t.Columns {
		w.keys = append(w.keys, append(appendString(nil, column), ':'))
	}
	return w.line("table", t)
}

func (w *tableWriter) Row(values []any, code string) error {
	buf := append(w.buf, w.start...)
	for i, value := range values {
		if isZero(value) {
			continue
		}
		if buf[len(buf)-1] != '{' {
			buf = append(buf, ',')
		}
		buf = append(buf, w.keys[i]...)
		switch v := value.(type) {
		case int64:
			buf = strconv.AppendInt(buf, v, 10)
		case string:
			buf = appendString(buf, v)
		case []byte:
			buf = append(base64.StdEncoding.AppendEncode(append(buf, '"'), v), '"')
		default:
			var err error
			if buf, err = appendJSON(buf, v); err != nil {
				return err
			}
		}
	}
	if buf = append(buf, '}'); code != "" {
		buf = appendString(append(buf, `,"code":`...), code)
	}
	w.buf = append(buf, '}')
	return w.endLine()
}

func isZero(value any) bool {
	switch v := value.(type) {
	case int64:
		return v == 0
	case string:
		return v == ""
	case bool:
		return !v
	case []byte:
		return len(v) == 0
	}
	return false
}

// A batch of rows ends at either limit.
const (
	batchRows  = 8192
	batchBytes = 4 << 20
)

// tableReader turns an export's lines into rows of a schema. A table or column
// that the export lacks is from a later migration, and keeps its default.
type tableReader struct {
	schema []Table
	yield  func(Rows) error

	parser fastjson.Parser
	rows   Rows
	bytes  int
}

// readTables gives yield the export's rows, which it may keep.
func (e *export) readTables(schema []Table, yield func(Rows) error) error {
	r := tableReader{schema: schema, yield: yield}
	if err := e.each(r.line); err != nil {
		return err
	}
	return r.flush()
}

func (r *tableReader) line(number int, line []byte) error {
	damaged := func(why any) error {
		return fault.Invalid.Errorf("line %d of the export is damaged: %.200v. Nothing was imported", number, why)
	}
	v, err := r.parser.ParseBytes(line)
	if err != nil {
		return damaged("it is not JSON")
	}
	row := v.GetObject(r.rows.Table.Name)
	if row == nil {
		if v.GetObject("table") == nil {
			return damaged("it is neither a table nor one of its rows")
		}
		if err := r.flush(); err != nil {
			return err
		}
		if err := r.begin(v.Get("table")); err != nil || len(r.rows.Table.Columns) > 0 {
			return err
		}
		return damaged("the table has no columns")
	}
	if err := r.add(row); err != nil {
		return damaged(err)
	}
	if r.bytes += len(line); r.bytes < batchBytes && len(r.rows.Values) < batchRows*len(r.rows.Table.Columns) {
		return nil
	}
	return r.flush()
}

func (r *tableReader) begin(v *fastjson.Value) error {
	t := Table{Name: string(v.GetStringBytes("name"))}
	at := slices.IndexFunc(r.schema, func(known Table) bool { return known.Name == t.Name })
	if at < 0 {
		return errNewer(fmt.Sprintf("the table %.64q", t.Name))
	}
	for _, column := range v.GetArray("columns") {
		name := string(column.GetStringBytes())
		i := slices.Index(r.schema[at].Columns, name)
		if i < 0 {
			return errNewer(fmt.Sprintf("the column %.64q in %s", name, t.Name))
		}
		t.Columns, t.Types = append(t.Columns, name), append(t.Types, r.schema[at].Types[i])
	}
	r.rows.Table = t
	return nil
}

func (r *tableReader) add(row *fastjson.Object) (err error) {
	t, start := &r.rows.Table, len(r.rows.Values)
	for _, typ := range t.Types {
		r.rows.Values = append(r.rows.Values, zeros[typ])
	}
	row.Visit(func(key []byte, v *fastjson.Value) {
		i := slices.Index(t.Columns, string(key))
		switch {
		case err != nil:
		case i < 0:
			err = fmt.Errorf("%s has no column %q", t.Name, key)
		default:
			r.rows.Values[start+i], err = value(v, t.Types[i])
		}
	})
	return err
}

func value(v *fastjson.Value, t Type) (any, error) {
	switch {
	case v.Type() == fastjson.TypeNull:
		return nil, nil
	case t == Integer:
		return v.Int64()
	case t == Real:
		return v.Float64()
	case t == Boolean:
		return v.Bool()
	}
	text, err := v.StringBytes()
	if t == Text || err != nil {
		return string(text), err
	}
	return base64.StdEncoding.AppendDecode([]byte{}, text)
}

func (r *tableReader) flush() error {
	full := r.rows
	if len(full.Values) == 0 {
		return nil
	}
	r.rows.Values, r.bytes = make([]any, 0, len(full.Values)), 0
	return r.yield(full)
}
