package table

import (
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"

	"hop/internal/fault"
)

// maxIndexPart bounds the parts that are decoded whole: lists of sheets and styles.
const maxIndexPart = 32 << 20

// workbook is what the sheets of an XLSX file share. They are read here rather
// than by excelize, which unpacks large ones into named temporary files that
// would outlive a crash, and takes a damaged sheet for a short one.
type workbook struct {
	parts   map[string]*zip.File
	sheets  []sheetEntry
	strings sharedStrings
	formats *numberFormats
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// openWorkbook reads the first visible sheet that has the most wanted columns.
func (r *Reader) openWorkbook(file *io.SectionReader, opts Options) error {
	book, err := readWorkbook(file)
	if err != nil {
		return err
	}
	var best layout
	var chosen sheetEntry
	var names []string
	for _, entry := range book.sheets {
		src, err := book.openSheet(entry)
		if err != nil {
			return err
		}
		l, err := survey(src, opts.Want)
		if err != nil {
			return err
		}
		if l.line == 0 {
			continue
		}
		names = append(names, entry.Name)
		if best.line == 0 || l.matches > best.matches {
			best, chosen = l, entry
		}
	}
	if best.line == 0 {
		return errEmpty
	}
	for _, name := range names {
		if name != chosen.Name {
			r.OtherSheets = append(r.OtherSheets, name)
		}
	}
	r.Sheet = chosen.Name
	src, err := book.openSheet(chosen)
	if err != nil {
		return err
	}
	return r.start(src, best, true)
}

func readWorkbook(file *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, damaged(err)
	}
	book := &workbook{parts: map[string]*zip.File{}}
	var unpacked uint64
	for _, part := range archive.File {
		// The zip reader fails a part that is longer than it says here.
		if unpacked += min(part.UncompressedSize64, MaxUnpacked+1); unpacked > MaxUnpacked {
			return nil, fault.TooLarge.Errorf("the workbook is larger than %d GiB once unpacked, the limit: save it as CSV", MaxUnpacked>>30)
		}
		book.parts[partKey(part.Name)] = part
	}
	const index = "xl/workbook.xml"
	if book.parts[index] == nil {
		return nil, fault.Invalid.Errorf("the file is a zip archive but not an XLSX workbook: save it as .xlsx or CSV")
	}
	var doc struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	var rels struct {
		List []relation `xml:"Relationship"`
	}
	if err := book.decode(index, &doc); err != nil {
		return nil, err
	}
	if err := book.decode("xl/_rels/workbook.xml.rels", &rels); err != nil {
		return nil, err
	}
	var styles styleSheet
	var stringsPart, stylesPart string
	sheetParts := map[string]string{}
	for _, rel := range rels.List {
		if !path.IsAbs(rel.Target) {
			rel.Target = path.Join("xl", rel.Target)
		}
		switch path.Base(rel.Type) {
		case "worksheet":
			sheetParts[rel.ID] = rel.Target
		case "sharedStrings":
			stringsPart = rel.Target
		case "styles":
			stylesPart = rel.Target
		}
	}
	if book.parts[partKey(stylesPart)] != nil {
		if err := book.decode(stylesPart, &styles); err != nil {
			return nil, err
		}
	}
	book.formats = newNumberFormats(styles, doc.Properties.Date1904)
	for _, entry := range doc.Sheets {
		if entry.part = sheetParts[entry.ID]; entry.part != "" && (entry.State == "" || entry.State == "visible") {
			book.sheets = append(book.sheets, entry)
			delete(sheetParts, entry.ID)
		}
	}
	if book.parts[partKey(stringsPart)] == nil {
		return book, nil
	}
	part, err := book.open(stringsPart)
	if err != nil {
		return nil, err
	}
	return book, book.strings.read(newTags(part))
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// open returns a part of the archive. Parts hold only memory, so none is closed.
func (b *workbook) open(name string) (io.Reader, error) {
	part := b.parts[partKey(name)]
	if part == nil {
		return nil, damaged(errors.New("it lacks " + name))
	}
	r, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	return r, nil
}

func (b *workbook) decode(name string, into any) error {
	part, err := b.open(name)
	if err != nil {
		return err
	}
	if err := xml.NewDecoder(io.LimitReader(part, maxIndexPart)).Decode(into); err != nil {
		return damaged(err)
	}
	return nil
}

func damaged(cause error) error {
	return fault.Invalid.Errorf("the workbook is damaged or cut short (%v): save it again", cause)
}
