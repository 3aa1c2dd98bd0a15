package table

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A spreadsheet keeps this many digits of a number and zeroes the rest.
const exactDigits = 15

type styleSheet struct {
	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Cells []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

// formatter shows a number, which it is given as plain digits too.
type formatter func(digits string, value float64) (string, error)

// numberFormats turns a sheet's numbers into text. Leading zeros and the plus
// of a phone number often exist only in the cell's format.
type numberFormats struct {
	styles   styleSheet
	date1904 bool
	byID     map[int]formatter
	renderer func(id int, code string) func(string) (string, error)
}

func newNumberFormats(styles styleSheet, date1904 bool) *numberFormats {
	return &numberFormats{styles: styles, date1904: date1904, byID: map[int]formatter{}, renderer: newRenderer()}
}

// show returns a number as the sheet shows it, but with dates in ISO form and
// never with an exponent, or else what is wrong with it.
func (f *numberFormats) show(raw string, style int) (text, problem string) {
	value, err := strconv.ParseFloat(strings.TrimSpace(raw), 64)
	if err != nil || math.IsNaN(value) {
		return raw, ""
	}
	digits := raw
	if !allDigits(raw) {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', exactDigits-1, 64), 64) // It was just formatted.
		digits = strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	if math.Abs(value) >= 1e15 {
		if len(strings.Trim(digits, "-0")) <= exactDigits {
			problem = "is a number of more than 15 digits, of which a spreadsheet drops the last: format the column as text and enter it again"
		}
		return digits, problem
	}
	id := 0
	if style >= 0 && style < len(f.styles.Cells) {
		id = f.styles.Cells[style].Format
	}
	format := f.byID[id]
	if format == nil {
		format = f.compile(id)
		f.byID[id] = format
	}
	if text, err = format(digits, value); err != nil {
		return digits, "cannot be shown in its number format: format the column as text"
	}
	return text, ""
}

// compile returns the formatter for a format id. Those below 164 are built
// into the standard (ECMA-376 part 1, 18.8.30) unless the file defines them.
func (f *numberFormats) compile(id int) formatter {
	code := map[int]string{
		0: "General", 1: "0", 11: "General", 48: "General", 49: "General",
		14: "d", 15: "d", 16: "d", 17: "d", 22: "d",
	}[id]
	for _, custom := range f.styles.Formats {
		if custom.ID == id {
			code = custom.Code
		}
	}
	if condition.MatchString(code) {
		return conditional(code, func(section string) formatter { return f.compileCode(id, section) })
	}
	return f.compileCode(id, code)
}

func (f *numberFormats) compileCode(id int, code string) formatter {
	var date, exponent bool
	parser := nfp.NumberFormatParser()
	for _, section := range parser.Parse(code) {
		exponent = exponent || slices.ContainsFunc(section.Items, func(t nfp.Token) bool { return t.TType == nfp.TokenTypeExponential })
		date = date || slices.ContainsFunc(section.Items, func(t nfp.Token) bool {
			return t.TType == nfp.TokenTypeDateTimes && strings.ContainsAny(t.TValue, "dDyY")
		})
	}
	switch {
	case date, code == "" && (id >= 27 && id <= 31 || id == 36 || id >= 50 && id <= 58): // East Asian dates
		return f.isoDate
	case exponent, code == "@", strings.EqualFold(code, "General"):
		return func(digits string, _ float64) (string, error) { return digits, nil }
	}
	zerosOnly := code != "" && strings.Trim(code, "0") == ""
	render := f.renderer(id, code)
	return func(digits string, _ float64) (string, error) {
		if zerosOnly && allDigits(digits) {
			return code[min(len(digits), len(code)):] + digits, nil
		}
		return render(digits)
	}
}

// newRenderer keeps a scratch workbook, since excelize formats only cells. In a
// field, that would make the linker keep every method of the library.
func newRenderer() func(id int, code string) func(string) (string, error) {
	var scratch *excelize.File
	rows := 0
	return func(id int, code string) func(string) (string, error) {
		if scratch == nil {
			scratch = excelize.NewFile()
		}
		const sheet = "Sheet1"
		rows++
		cell := "A" + strconv.Itoa(rows)
		style := &excelize.Style{NumFmt: id}
		if code != "" {
			style = &excelize.Style{CustomNumFmt: &code}
		}
		styleID, err := scratch.NewStyle(style)
		unusable := errors.Join(err, scratch.SetCellStyle(sheet, cell, cell, styleID))
		return func(digits string) (string, error) {
			if err := errors.Join(unusable, scratch.SetCellDefault(sheet, cell, digits)); err != nil {
				return "", err
			}
			return scratch.GetCellValue(sheet, cell)
		}
	}
}

func (f *numberFormats) isoDate(_ string, value float64) (string, error) {
	at, err := excelize.ExcelDateToTime(value, f.date1904)
	if value == math.Trunc(value) {
		return at.Format(time.DateOnly), err
	}
	return at.Round(time.Second).Format(time.DateTime), err
}

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
