package delimited

import (
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/read/cell"
)

// underGivenNames finds the rows of a file whose columns the user has named.
// They start at the first line that has as many cells, unless that is a header
// for the names to replace.
func (s *search) underGivenNames() (layout, error) {
	names := s.origin.Options.Columns
	l := layout{separator: ',', names: names, size: len(s.text)}
	malformed := -1 // the first line of numbers, which is no title: it is left for the reader to report
	for i, start := range s.starts {
		lines := s.splits(start)
		if malformed < 0 && slices.ContainsFunc(lines, (*line).isMostlyNumbers) {
			malformed = i
		}
		if lines = slices.DeleteFunc(lines, func(l *line) bool { return !l.fits(len(names)) }); len(lines) == 0 {
			continue
		}
		first := slices.MaxFunc(lines, func(a, b *line) int {
			// Commas and blanks are also found inside values.
			rank := func(l *line) int { return 2*l.numbers + truth(l.separator != ',' && l.separator != blanks) }
			return rank(a) - rank(b)
		})
		if l.separator, l.titles, l.size = first.separator, i, start; malformed >= 0 {
			l.titles, l.size = malformed, s.starts[malformed]
			return l, nil
		}
		isHeader, err := s.isHeader(first)
		if isHeader {
			l.size += first.size
		}
		return l, err
	}
	if !s.final {
		return l, errTooFewLines
	}
	if len(s.starts) == 0 {
		return l, nil
	}
	widest := slices.MaxFunc(s.splits(s.starts[max(0, malformed)]), func(a, b *line) int { return a.numbers + a.width - b.numbers - b.width })
	return l, fmt.Errorf("Options.Columns gives %s, but line %d has %s", cell.Count(len(names), "name"), s.lineOf(widest.start), cell.Count(widest.width, "field"))
}

// isHeader reports whether a line has only words, and either the wanted names
// or a word above a number.
func (s *search) isHeader(l *line) (bool, error) {
	if slices.ContainsFunc(l.cells, func(raw []byte) bool { return s.sortOf(raw) > 0 }) {
		return false, nil
	}
	if l.complete {
		return true, nil
	}
	row := s.rowUnder(l, false)
	if row == nil && !s.final {
		return false, errTooFewLines
	}
	return row != nil && s.headsNumbers(&l.record, &row.record), nil
}

// headsNumbers reports whether a record has a word where a row has a number.
func (d *delimited) headsNumbers(r, row *record) bool {
	for j := range min(len(r.cells), len(row.cells)) {
		if d.sortOf(r.cells[j]) < 0 && d.sortOf(row.cells[j]) > 0 {
			return true
		}
	}
	return false
}
