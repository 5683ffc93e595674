package delimited

import (
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/read/cell"
)

// findFirstRow finds the rows of a file whose columns the user has named. It
// passes over titles, and over a header that the names replace.
func (f *headerFinder) findFirstRow() (layout, error) {
	names := f.options.Columns
	l := layout{separator: ',', names: names, stride: len(names), size: len(f.text)}
	if len(f.starts) == 0 {
		return l, nil
	}
	fits := func(start int, separator byte) bool {
		f.record.split(f.text[start:], separator)
		return f.record.fits(len(names))
	}
	most := 0
	for _, separator := range f.separators {
		n := 0
		for _, start := range f.starts {
			n += truth(fits(start, separator))
		}
		if n > most {
			most, l.separator = n, separator
		}
	}
	if most == 0 {
		start := f.starts[max(0, slices.IndexFunc(f.starts, f.looksLikeData))]
		return l, fmt.Errorf("--columns gives %s, but line %d has %s", cell.Count(len(names), "name"), f.lineOf(start), cell.Count(f.best(start).width, "field"))
	}
	// A malformed first row is not a title: it is left for the reader to report.
	first := slices.IndexFunc(f.starts, func(start int) bool { return fits(start, l.separator) || f.looksLikeData(start) })
	c := f.candidate(f.starts[first], l.separator)
	l.size, l.sure = f.starts[first], c.isData()
	if f.isHeader(c) {
		l.size = c.end
	}
	return l, nil
}

// isHeader reports whether a line has no number, and above numbers has names:
// not amounts or missing marks, which make it a row.
func (f *headerFinder) isHeader(c candidate) bool {
	if c.numbers > 0 {
		return false
	}
	var line record
	line.split(f.text[c.start:], c.separator)
	names, values := false, false
	f.below(c, func(r *record) {
		for j, raw := range r.cells[:min(len(r.cells), len(line.cells))] {
			if above := cell.ValueOf(line.cells[j]); len(above) > 0 && cell.IsNumber(cell.ValueOf(raw)) {
				isValue := !f.isWord(above) || cell.AmountPattern().Match(above)
				names, values = names || !isValue, values || isValue
			}
		}
	})
	return names && !values
}
