package table_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"hop/internal/fault"
	"hop/internal/table"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func saved(t *testing.T, book *excelize.File) string {
	t.Helper()
	buf, err := book.WriteToBuffer()
	must(t, err)
	return buf.String()
}

func TestCellsReadAsTheSheetShowsThem(t *testing.T) {
	for _, c := range []struct {
		value        any
		format, want string
	}{
		{"007", "", "007"},
		{"A & <B>\n\"c\"", "", "A & <B>\n\"c\""},
		{919876543210, "", "919876543210"},
		{919876543210, "0.00E+00", "919876543210"},
		{7, "00000", "00007"},
		{1234567, "00000", "1234567"},
		{915550100001, `\+0`, "+915550100001"},
		{555010001, "000-000-0000", "055-501-0001"},
		{5550100002, `[<=9999999]###\-####;\(###\)\ ###\-####`, "(555) 010-0002"},
		{5550100, `[<=9999999]###\-####;\(###\)\ ###\-####`, "555-0100"},
		{500, `[>=1000000]0.0,,"M";[>=1000]0.0,"K";0`, "500"},
		{123456, `[>=10000000]##\,##\,##\,##0;[>=100000]##\,##\,##0;##,##0`, "1,23,456"},
		{0.30000000000000004, "", "0.3"},
		{0.4, "0%", "40%"},
		{12.5, "0.00", "12.50"},
		{int64(1234567890123456789), "", "1234567890123456789"},
		{true, "", "TRUE"},
		{time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC), "dd/mm/yy", "2027-02-01"},
		{time.Date(2027, 2, 1, 19, 30, 0, 0, time.UTC), "", "2027-02-01 19:30:00"},
	} {
		book := excelize.NewFile()
		must(t, book.SetCellValue("Sheet1", "A1", "v"), book.SetCellValue("Sheet1", "A2", c.value))
		if c.format != "" {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
			must(t, err, book.SetCellStyle("Sheet1", "A2", "A2", style))
		}
		expectRows(t, saved(t, book), [][]string{{"v"}, {c.want}})
	}
}

func TestSheetWithTheWantedColumnsIsRead(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("People")
	must(t, err,
		book.SetCellValue("Sheet1", "A1", "Notes"),
		book.SetCellValue("People", "A1", "Customers"),
		book.SetSheetRow("People", "A3", &[]any{"ID", "name", "city"}),
		book.SetSheetRow("People", "A4", &[]any{1, nil, "Pune"}),
		book.SetSheetRow("People", "A6", &[]any{2, "Bo"}),
		book.SetSheetRow("People", "A7", &[]any{4.11111111111111e15, "Cy"}),
		book.SetCellFormula("People", "A8", "A6+1"),
		book.SetSheetRow("People", "A9", &[]any{5, "Di", "Goa", "stray"}))
	rows, problems, err := read(saved(t, book), "id")
	must(t, err)
	if len(rows) != 3 || rows[1][2] != "Pune" || rows[2][1] != "Bo" {
		t.Errorf("rows %q", rows)
	}
	for line, want := range map[int]string{7: "cell A7 is a number of more than 15 digits", 8: "formula", 9: "column D"} {
		if !strings.Contains(problems[line], want) {
			t.Errorf("line %d: %q, want %q", line, problems[line], want)
		}
	}
}

// archive makes a workbook around the XML of one sheet.
func archive(t testing.TB, sheet string, extra ...*zip.FileHeader) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for name, content := range map[string]string{
		"xl/workbook.xml":            `<workbook xmlns:r="r"><sheets><sheet name="S" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="/xl/s.xml"/></Relationships>`,
		"xl/s.xml":                   sheet,
	} {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = io.WriteString(part, content)
	}
	for _, header := range extra {
		_, _ = w.CreateRaw(header)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

const oddSheet = `<?xml version="1.0"?><x:worksheet><x:sheetData>
<x:row><x:c t='inlineStr'><x:is><x:t>name</x:t></x:is></x:c></x:row><x:row/>
<x:row><x:c t = "inlineStr"><x:is><x:r><x:t>a&amp;&#233;</x:t></x:r><!-- <x:t>no</x:t> --><x:r><x:t><![CDATA[<b>&amp;]]>_x000D__x005F_x0041_</x:t></x:r><x:rPh><x:t>no</x:t></x:rPh></x:is></x:c></x:row>
</x:sheetData></x:worksheet>`

func TestXMLAsOtherProgramsWriteIt(t *testing.T) {
	expectRows(t, archive(t, oddSheet), [][]string{{"name"}, {"a&é<b>&amp;\r_x0041_"}})
}

func TestDamagedAndOversizedWorkbooksAreRefused(t *testing.T) {
	for name, file := range map[string]string{
		"cut sheet":    archive(t, oddSheet[:len(oddSheet)-40]),
		"changed byte": strings.Replace(archive(t, oddSheet), ">name<", ">nome<", 1),
	} {
		if _, _, err := read(file); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}
	huge := archive(t, oddSheet, &zip.FileHeader{Name: "xl/big.xml", UncompressedSize64: table.MaxUnpacked})
	if _, _, err := read(huge); !fault.Is(err, fault.TooLarge) {
		t.Errorf("oversized: %v", err)
	}
}

func TestArchiveOfCountlessPartsIsRefusedUnread(t *testing.T) {
	parts := make([]*zip.FileHeader, 50_000)
	for i := range parts {
		parts[i] = &zip.FileHeader{Name: "x"}
	}
	if _, _, err := read(archive(t, oddSheet, parts...)); err == nil || !strings.Contains(err.Error(), "too many parts") {
		t.Fatal(err)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(oddSheet)
	f.Add(`<sheetData><row r="2"><c r="B2" s="1"><f>1</f><v>1.5E3</v></c><c t="b"><v>1</v></c></row></sheetData>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		expectEvenRowsOrACause(t, archive(t, sheet))
	})
}
