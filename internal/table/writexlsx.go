package table

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zip"
)

// SheetRows is how many rows fit below the header of one sheet. An XLSX file
// with more goes on in further sheets.
const SheetRows = 1<<20 - 1

const (
	schemas    = "http://schemas.openxmlformats.org/"
	mainNS     = schemas + "spreadsheetml/2006/main"
	relationNS = schemas + "officeDocument/2006/relationships"
	partType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

// xlsxWriter streams sheets of text cells into the archive. excelize would
// gather them in a named temporary file first.
type xlsxWriter struct {
	archive *zip.Writer
	part    io.Writer
	buf     []byte
	header  []string
	columns []string
	sheets  int
	line    int
	err     error
}

func newXLSXWriter(w io.Writer) *xlsxWriter {
	x := &xlsxWriter{archive: zip.NewWriter(w)}
	x.beginSheet()
	return x
}

func (x *xlsxWriter) Write(cells ...string) error {
	if x.header == nil {
		x.header = slices.Clone(cells)
	}
	if x.line > SheetRows {
		x.endSheet()
		x.beginSheet()
		x.row(x.header)
	}
	if x.row(cells); len(x.buf) >= chunkSize {
		x.flush()
	}
	return x.err
}

func (x *xlsxWriter) row(cells []string) {
	x.line++
	line := strconv.Itoa(x.line)
	x.add(`<row r="`, line, `">`)
	for i, cell := range cells {
		if i == len(x.columns) {
			x.columns = append(x.columns, columnName(i))
		}
		if cell != "" {
			x.add(`<c r="`, x.columns[i], line, `" t="inlineStr"><is><t xml:space="preserve">`)
			x.text(cell)
			x.add(`</t></is></c>`)
		}
	}
	x.add(`</row>`)
}

func (x *xlsxWriter) text(cell string) {
	for i, r := range cell {
		switch {
		case r == '&' || r == '<' || r == '>' || r == '\r':
			x.add("&#", strconv.Itoa(int(r)), ";")
		case r < ' ' && r != '\n' && r != '\t', r == 0xfffe, r == 0xffff,
			r == '_' && len(cell) > i+6 && cell[i+1] == 'x' && unitEscape.MatchString(cell[i:i+6]+"_"):
			x.buf = fmt.Appendf(x.buf, "_x%04X_", r)
		default:
			x.buf = append(x.buf, string(r)...)
		}
	}
}

func (x *xlsxWriter) Close() error {
	x.endSheet()
	var types, sheets, rels strings.Builder
	for n := 1; n <= x.sheets; n++ {
		fmt.Fprintf(&types, `<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%sworksheet+xml"/>`, n, partType)
		fmt.Fprintf(&sheets, `<sheet name="Sheet%d" sheetId="%[1]d" r:id="rId%[1]d"/>`, n)
		fmt.Fprintf(&rels, `<Relationship Id="rId%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, n, relationNS)
	}
	const relsOpen = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	x.begin("xl/workbook.xml", `<workbook xmlns="`, mainNS, `" xmlns:r="`, relationNS, `"><sheets>`, sheets.String(), `</sheets></workbook>`)
	x.begin("xl/_rels/workbook.xml.rels", relsOpen, rels.String(), `</Relationships>`)
	x.begin("_rels/.rels", relsOpen, `<Relationship Id="rId1" Type="`, relationNS, `/officeDocument" Target="xl/workbook.xml"/></Relationships>`)
	x.begin("[Content_Types].xml", `<Types xmlns="`, schemas, `package/2006/content-types">`,
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`,
		`<Override PartName="/xl/workbook.xml" ContentType="`, partType, `sheet.main+xml"/>`, types.String(), `</Types>`)
	if x.flush(); x.err != nil {
		return x.err
	}
	return x.archive.Close()
}

func (x *xlsxWriter) beginSheet() {
	x.sheets, x.line = x.sheets+1, 0
	x.begin(fmt.Sprintf("xl/worksheets/sheet%d.xml", x.sheets),
		`<worksheet xmlns="`, mainNS, `"><sheetFormatPr defaultColWidth="24" defaultRowHeight="15"/><sheetData>`)
}

func (x *xlsxWriter) endSheet() { x.add(`</sheetData></worksheet>`) }

// begin starts the archive's next part.
func (x *xlsxWriter) begin(name string, content ...string) {
	if x.flush(); x.err == nil {
		x.part, x.err = x.archive.Create(name)
	}
	x.add(xml.Header)
	x.add(content...)
}

func (x *xlsxWriter) add(pieces ...string) {
	for _, piece := range pieces {
		x.buf = append(x.buf, piece...)
	}
}

func (x *xlsxWriter) flush() {
	if x.err == nil && len(x.buf) > 0 {
		_, x.err = x.part.Write(x.buf)
	}
	x.buf = x.buf[:0]
}
