// Package xlsx reads a sheet of an Excel workbook, as ECMA-376 defines it.
//
// A sheet becomes CSV text, so that titles, empty rows and missing marks mean
// what they do there, and a line's number is the row's. No library is used:
// excelize tells a date from a number only by loading the whole sheet, and would
// slow the start of every command by a third.
package xlsx

import (
	"fmt"
	"io"
	"strings"

	"github.com/blr-go/blr/internal/read/delimited"
	"github.com/blr-go/blr/internal/read/source"
)

// A workbook is the sheets of a file, and what their cells refer to.
type workbook struct {
	archive
	sheets   []sheet
	strings  []string
	displays []display // by style
	from1904 bool      // days are counted from then, and not from 1900
}

type sheet struct {
	name, part string
	hidden     bool
}

// Open reads the header of the sheet that the options choose.
func Open(o *source.Origin, file *io.SectionReader) (source.Table, error) {
	w := new(workbook)
	if err := source.Guard("xlsx", func() error { return w.load(o, file) }); err != nil {
		return nil, err
	}
	chosen, err := w.choose(o.Options)
	if err != nil {
		return nil, err
	}
	var marked ranges
	if err := source.Guard("xlsx", func() error { return marked.load(w.archive, chosen.part) }); err != nil {
		return nil, err
	}
	for _, total := range marked.totals {
		o.Note("row %d is left out: the workbook declares it to be the totals of a table", total.top)
	}
	return w.openSheet(o, chosen, marked)
}

func (w *workbook) openSheet(o *source.Origin, s sheet, marked ranges) (source.Table, error) {
	var text io.Reader
	err := source.Guard("xlsx", func() (err error) {
		text, o.Total, err = w.open(s.part, maxSheetBytes)
		return err
	})
	if err != nil {
		return nil, err
	}
	o.Done.Store(0)
	return delimited.OpenTyped(o, newSheetReader(w, &source.CountingReader{Src: text, Count: &o.Done}, marked))
}

// choose returns the sheet that is named, or else the first of the visible ones
// with the most wanted names: the table may follow a sheet of notes.
func (w *workbook) choose(o source.Options) (sheet, error) {
	var candidates []sheet
	var names []string
	for _, s := range w.sheets {
		if strings.EqualFold(s.name, o.Sheet) || o.Sheet == "" && !s.hidden {
			candidates = append(candidates, s)
		}
		names = append(names, s.name)
	}
	if len(candidates) == 0 {
		return sheet{}, fmt.Errorf("the workbook has no sheet %q; choose one of %q with Options.Sheet", o.Sheet, names)
	}
	o.Note = nil // of a sheet that may not be chosen
	best, most := candidates[0], 0
	for _, s := range candidates {
		if len(candidates) == 1 || most == len(o.Wanted) {
			break
		}
		if table, err := w.openSheet(&source.Origin{Options: o}, s, ranges{}); err == nil && source.CountWanted(table.Names(), o.Wanted) > most {
			best, most = s, source.CountWanted(table.Names(), o.Wanted)
		}
	}
	return best, nil
}

func (w *workbook) load(o *source.Origin, file *io.SectionReader) (err error) {
	if w.archive, err = openArchive(file); err != nil {
		return err
	}
	main, err := w.mainPart()
	if err != nil {
		return err
	}
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decode(main, &book); err != nil {
		return err
	}
	links, err := w.links(main)
	worksheets := map[string]string{}
	for i := 0; i < len(links) && err == nil; i++ {
		l := links[i]
		if f := w.archive[l.Part]; f != nil && (l.Kind == "sharedStrings" || l.Kind == "styles") { // which are held whole
			if err := o.Reserve(2 * int64(min(f.UncompressedSize64, maxPartBytes))); err != nil {
				return err
			}
		}
		switch l.Kind {
		case "worksheet":
			worksheets[l.ID] = l.Part
		case "sharedStrings":
			err = w.loadStrings(l.Part)
		case "styles":
			var s styles
			err = w.decode(l.Part, &s)
			w.displays = s.displays()
		}
	}
	for _, s := range book.Sheets {
		if part, ok := worksheets[s.Link]; ok { // and not a sheet that is one chart
			w.sheets = append(w.sheets, sheet{string(unescapeUnits([]byte(s.Name))), part, s.State == "hidden" || s.State == "veryHidden"})
		}
	}
	if err == nil && len(w.sheets) == 0 {
		return source.Refuse("this document has no worksheet; save the table as xlsx or CSV")
	}
	w.from1904 = book.Properties.Date1904
	return err
}

func (w *workbook) loadStrings(part string) error {
	text, _, err := w.open(part, maxPartBytes)
	if err != nil {
		return err
	}
	s := newScanner(text)
	var value []byte
	for s.next() {
		if s.starts("si") {
			value = s.content(value[:0])
			w.strings = append(w.strings, string(value))
		}
	}
	return s.failure(part)
}
