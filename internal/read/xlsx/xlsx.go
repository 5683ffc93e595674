// Package xlsx reads a sheet of an Excel workbook.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/read/delimited"
	"github.com/blr-go/blr/internal/read/source"
)

// Limits on the unpacked parts of a workbook. A sheet is streamed; the others are held in memory.
const (
	maxSheetBytes = 4 << 30
	maxPartBytes  = 256 << 20
)

// A workbook is what the cells of an xlsx file refer to. It is read with the
// standard library because excelize tells a date from a number only by loading
// the whole sheet, and would slow the start of every command by a third.
type workbook struct {
	archive *zip.Reader

	Properties struct {
		Date1904 bool `xml:"date1904,attr"`
	} `xml:"workbookPr"`
	Sheets []sheetEntry `xml:"sheets>sheet"`

	Parts []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`

	Strings []richText `xml:"si"`

	Formats []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		Format int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	Part  string `xml:"id,attr"`
}

// richText is a string, whole or in runs of different fonts.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

func (t richText) String() string { return t.Text + strings.Join(t.Runs, "") }

// Open reads a sheet as CSV text, so that titles, blank rows and
// missing marks mean what they do there, and a line's number is the row's.
func Open(o *source.Origin, file *io.SectionReader) (source.Table, error) {
	w := new(workbook)
	if err := source.Guard("xlsx", func() error { return w.load(file) }); err != nil {
		return nil, err
	}
	sheets, err := w.candidateSheets(o.Options.Sheet)
	if err != nil {
		return nil, err
	}
	// The table may follow a sheet of notes.
	best, most := sheets[0], 0
	for _, sheet := range sheets {
		if len(sheets) == 1 || most == len(o.Options.Wanted) {
			break
		}
		if table, err := openSheet(o, w, sheet); err == nil && source.CountWanted(table.Names(), o.Options.Wanted) > most {
			best, most = sheet, source.CountWanted(table.Names(), o.Options.Wanted)
		}
	}
	return openSheet(o, w, best)
}

func openSheet(o *source.Origin, w *workbook, sheet sheetEntry) (source.Table, error) {
	for _, part := range w.Parts {
		if part.ID == sheet.Part {
			text, size, err := w.open(part.Target, maxSheetBytes)
			if err != nil {
				return nil, err
			}
			o.Total = size
			o.Done.Store(0)
			return delimited.OpenTyped(o, newSheetReader(w, &source.CountingReader{Src: text, Count: &o.Done}))
		}
	}
	return nil, fmt.Errorf("the workbook is damaged: sheet %q is absent", sheet.Name)
}

// load decodes each part into the fields of w that bear its elements' names.
func (w *workbook) load(file *io.SectionReader) (err error) {
	if w.archive, err = zip.NewReader(file, file.Size()); err != nil {
		return err
	}
	if err := w.decode("workbook.xml"); err != nil {
		return fmt.Errorf("%w; if this is some other zip archive, unpack it first", err)
	}
	err = w.decode("_rels/workbook.xml.rels")
	for _, part := range w.Parts {
		if kind := path.Base(part.Type); err == nil && (kind == "sharedStrings" || kind == "styles") {
			err = w.decode(part.Target)
		}
	}
	return err
}

func (w *workbook) decode(target string) error {
	text, _, err := w.open(target, maxPartBytes)
	if err != nil {
		return err
	}
	if err := xml.NewDecoder(text).Decode(w); err != nil {
		return fmt.Errorf("%s: %w", target, err)
	}
	return nil
}

// open opens a part. Package zip fails if it unpacks to more than its stated size.
func (w *workbook) open(target string, limit uint64) (io.Reader, int64, error) {
	name, absolute := strings.CutPrefix(target, "/")
	if !absolute {
		name = path.Join("xl", target)
	}
	i := slices.IndexFunc(w.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) })
	if i < 0 {
		return nil, 0, fmt.Errorf("it has no %s", name)
	}
	part := w.archive.File[i]
	if part.UncompressedSize64 > limit {
		return nil, 0, fmt.Errorf("%s unpacks to more than the limit of %d MiB; save the sheet as CSV", name, limit>>20)
	}
	text, err := part.Open()
	return text, int64(part.UncompressedSize64), err
}

// candidateSheets returns the sheet with a name or, for "", those that are visible.
func (w *workbook) candidateSheets(name string) ([]sheetEntry, error) {
	var sheets []sheetEntry
	var names []string
	for _, sheet := range w.Sheets {
		if strings.EqualFold(sheet.Name, name) || name == "" && !strings.HasSuffix(strings.ToLower(sheet.State), "hidden") {
			sheets = append(sheets, sheet)
		}
		names = append(names, sheet.Name)
	}
	if len(sheets) == 0 {
		return nil, fmt.Errorf("the workbook has no sheet %q; choose one of %q with --sheet", name, names)
	}
	return sheets, nil
}

// A display is what a style shows a number as.
type display uint8

const (
	asNumber display = iota
	asDate
	asClock // a time of day or a duration
)

// displays returns the display of each style.
func (w *workbook) displays() []display {
	literal := regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
	elapsed := regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	formats := map[int]display{}
	// The built-in formats, Western and East Asian.
	for _, id := range []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58} {
		formats[id] = asDate
	}
	for _, id := range []int{18, 19, 20, 21, 32, 33, 45, 46, 47} {
		formats[id] = asClock
	}
	for _, f := range w.Formats {
		switch code := literal.ReplaceAllString(f.Code, ""); {
		case strings.ContainsAny(code, "dDyY"):
			formats[f.ID] = asDate
		case strings.ContainsAny(code, "hHsS") || elapsed.MatchString(f.Code):
			formats[f.ID] = asClock
		default:
			formats[f.ID] = asNumber
		}
	}
	displays := make([]display, len(w.Styles))
	for i, style := range w.Styles {
		displays[i] = formats[style.Format]
	}
	return displays
}
