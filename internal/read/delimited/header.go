package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// maxTitleLines is how far the search for the header looks, not counting comments and empty lines.
const maxTitleLines = 100

// separators are in order of preference.
var separators = []byte{',', '\t', ';', '|', blanks}

var errTooFewLines = errors.New("more lines are needed")

// A layout is what a delimited file's header says.
type layout struct {
	separator byte
	names     []string
	header    []byte // the names as they came, but separated by commas
	line      []byte // the header as it is written, unless a row could be the same
	cells     int    // in it, counting trailing empty ones
	titles    int    // lines above it
	size      int    // of the text up to its end
}

// A line is a record near the top of the text, split at one separator.
type line struct {
	record
	start     int
	separator byte
	width     int  // without trailing empty cells
	numbers   int  // cells that are numbers
	matches   int  // wanted names among its cells
	complete  bool // none that is needed is lacking
}

func (l *line) names() (names []string) {
	for _, raw := range l.cells {
		names = append(names, strings.ToValidUTF8(string(cell.ValueOf(raw)), "\ufffd"))
	}
	return names
}

// isDivided reports whether the line shows its separator: any line has one cell, and any title has blanks.
func (l *line) isDivided() bool { return l.width > 1 && l.separator != blanks }

func (l *line) isMostlyNumbers() bool { return 2*l.numbers > l.width }

// A search looks for the header. It goes through the lines in order and uses no
// more of them than it must, so that it ends alike however they arrive.
type search struct {
	*delimited
	text    []byte
	final   bool  // no more text will come
	starts  []int // of the lines that are neither empty nor comments
	comment int   // the start of the last comment before those, or -1
}

// findHeader returns errTooFewLines if the text does not settle the layout.
func (d *delimited) findHeader(text []byte, final bool) (layout, error) {
	s := &search{delimited: d, text: text, final: final, comment: -1}
	for i := 0; i < len(text) && len(s.starts) <= maxTitleLines; i = lineEnd(text, i) {
		switch line := text[i:lineEnd(text, i)]; {
		case len(bytes.Trim(line, " \t\r\n,;")) == 0:
		case !isComment(line, line[0] == '#' && s.couldBeCells(i)):
			s.starts = append(s.starts, i)
		case len(s.starts) == 0 && line[0] == '#':
			s.comment = i
		}
	}
	s.final = final || len(s.starts) > maxTitleLines
	switch {
	case bytes.IndexByte(text[:lineEnd(text, 0)], 0) >= 0:
		return layout{}, errBinary
	case len(d.origin.Options.Columns) > 0:
		return s.underGivenNames()
	}
	header, err := s.byNames()
	if err == nil && header == nil {
		header, err = s.byShape()
	}
	if err != nil {
		return layout{}, err
	}
	return s.layoutOf(header)
}

var errBinary = errors.New("this is not a table in a format that blr reads; save it as CSV in UTF-8")

// couldBeCells reports whether a line that starts with # may be more than a
// comment: a header that has # for a name, or a row as wide as the user's names.
func (s *search) couldBeCells(start int) bool {
	return slices.ContainsFunc(s.splits(start), func(l *line) bool {
		return l.separator != blanks && len(l.cells) > 1 && (len(l.cells[0]) == 1 || len(l.cells) == len(s.origin.Options.Columns))
	})
}

// split reads the record that starts at an offset, and goes no further than end.
func (s *search) split(start, end int, separator byte) *line {
	l := &line{start: start, separator: separator}
	if l.split(s.text[start:end], separator); !l.stray {
		names, o := l.names(), s.origin.Options
		l.width, l.matches = l.filled(), source.CountWanted(names, o.Wanted)
		l.complete = l.matches > 0 && o.AreAmong(names)
		for _, raw := range l.cells {
			l.numbers += truth(cell.IsNumber(cell.ValueOf(raw)))
		}
	}
	return l
}

// splits splits one line at each separator.
func (s *search) splits(start int) (lines []*line) {
	for _, separator := range separators {
		if separator == ',' || !s.typed {
			lines = append(lines, s.split(start, lineEnd(s.text, start), separator))
		}
	}
	return lines
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}

// byNames finds the header by the wanted names. A line that has them all, and
// several, is the header. Any other with one of them is once a row follows
// that fits it. It returns nil if no line has a wanted name.
func (s *search) byNames() (*line, error) {
	var named []*line
	for i, start := range s.starts {
		lines := s.splits(start)
		if i == 0 && slices.ContainsFunc(lines, func(l *line) bool { return l.numbers > 0 }) {
			named = s.commentedHeaders()
		}
		most := slices.MaxFunc(lines, func(a, b *line) int { return a.matches - b.matches }).matches
		fitted := slices.DeleteFunc(slices.Clone(named), func(header *line) bool {
			row := lines[slices.Index(separators, header.separator)]
			return most >= header.matches || !header.admits(row) || row.numbers == 0 && !header.complete && !header.isDivided()
		})
		if len(fitted) > 0 {
			return slices.MaxFunc(fitted, compareHeaders), nil
		}
		for _, l := range lines {
			if l.open && len(named) == 0 && l.separator != blanks { // a name may span lines
				if l = s.split(start, len(s.text), l.separator); l.open && !s.final {
					return nil, errTooFewLines
				}
			}
			if l.complete && l.matches > 1 && l.isDivided() {
				return l, nil
			}
			if l.matches > 0 {
				named = append(named, l)
			}
		}
	}
	if len(s.starts) == 0 {
		named = s.commentedHeaders()
	}
	switch {
	case !s.final:
		return nil, errTooFewLines
	case len(named) == 0:
		return nil, nil
	}
	return slices.MaxFunc(named, compareHeaders), nil
}

func compareHeaders(a, b *line) int {
	rank := func(l *line) []int { return []int{l.matches, truth(l.isDivided()), truth(l.width > 1)} }
	return slices.Compare(rank(a), rank(b))
}

// admits reports whether a row fits under the line.
func (l *line) admits(row *line) bool {
	return row.fits(l.width) || row.fits(len(l.cells)) || l.lacksRowNames(row)
}

// lacksRowNames reports whether a row starts with a name for which the header
// has no cell, as R's write.table writes. Without its quotes, a cell too many is
// more likely a comma in a value.
func (l *line) lacksRowNames(row *line) bool {
	label := cell.ValueOf(row.cells[0])
	isLabel := cell.IsQuoted(l.cells[0]) && cell.IsQuoted(row.cells[0]) ||
		(l.separator == '\t' || l.separator == blanks) && l.width > 1 && (!cell.IsNumber(label) || len(bytes.Trim(label, "0123456789")) == 0)
	return isLabel && len(label) > 0 && len(row.cells) == len(l.cells)+1 && !row.stray && !row.fits(l.width)
}

// commentedHeaders reads the last comment above the rows as their header, which
// is how NumPy writes one.
func (s *search) commentedHeaders() (lines []*line) {
	if s.comment < 0 {
		return nil
	}
	whole := s.splits(s.comment)
	for i, l := range s.splits(len(s.text) - len(bytes.TrimLeft(s.text[s.comment:], "# "))) {
		// The # may instead be part of the first name.
		if w := whole[i]; w.width == l.width && (w.matches > l.matches || bytes.HasPrefix(s.text[s.comment:], []byte("# of "))) {
			l = w
		}
		if l.matches > 0 || len(s.origin.Options.Wanted) == 0 {
			lines = append(lines, l)
		}
	}
	return lines
}

// byShape finds the header where no name is wanted, or none is there. It is
// the first line of words that the next two lines fit, or else the first line.
func (s *search) byShape() (*line, error) {
	if bytes.Count(s.text[:min(len(s.text), 1024)], []byte{0}) >= 8 { // more than a stray one in a cell
		return nil, errBinary
	}
	if len(s.starts) == 0 {
		return nil, errors.New("the input is empty")
	}
	isFitted := func(l *line) bool {
		for row, n := l, 0; n < 2; n++ {
			if row = s.rowUnder(row, true); row == nil {
				break
			} else if !l.admits(row) {
				return false
			}
		}
		return true
	}
	for i, start := range s.starts {
		lines := s.splits(start)
		isData := slices.ContainsFunc(lines, (*line).isMostlyNumbers)
		if isData && i == 0 {
			lines = s.commentedHeaders()
		}
		for _, l := range lines {
			if l.width > 1 && l.numbers == 0 && s.rowUnder(l, true) != nil && isFitted(l) {
				return l, nil
			}
		}
		if isData {
			break
		}
	}
	first := slices.MaxFunc(s.splits(s.starts[0]), func(a, b *line) int {
		rank := func(l *line) []int {
			return []int{truth(l.isDivided()), truth(l.isMostlyNumbers()), truth(isFitted(l)), l.width}
		}
		return slices.Compare(rank(a), rank(b))
	})
	switch {
	case first.width == 0:
		return nil, errors.New("no line is a header; check the first line's quotes, or name the columns with Options.Columns")
	case first.isMostlyNumbers():
		return nil, fmt.Errorf("line %d holds numbers where the header should be; name the columns with Options.Columns", s.lineOf(first.start))
	}
	return first, nil
}

func (s *search) lineOf(offset int) int { return 1 + bytes.Count(s.text[:offset], newline) }

// rowUnder returns the first row below a line, or nil if the text has none.
// Unless it is wanted whole, it ends with its first line.
func (s *search) rowUnder(l *line, whole bool) *line {
	for _, start := range s.starts {
		if end := lineEnd(s.text, start); start >= l.start+l.size && !decoration().Match(s.text[start:end]) {
			return s.split(start, max(end, len(s.text)*truth(whole)), l.separator)
		}
	}
	return nil
}

func (s *search) layoutOf(header *line) (layout, error) {
	written := s.text[header.start : header.start+header.size]
	isAccented := func(name string) bool {
		return utf8.RuneCountInString(name) < len(name) && !strings.Contains(name, "\ufffd")
	}
	if !utf8.Valid(written) && slices.ContainsFunc(s.origin.Options.Wanted, isAccented) {
		return layout{}, fmt.Errorf("the header on line %d is not UTF-8; name the file's encoding with Options.Encoding, such as windows-1252", s.lineOf(header.start))
	}
	l := layout{separator: header.separator, size: header.start + header.size, cells: len(header.cells)}
	l.titles, _ = slices.BinarySearch(s.starts, header.start)
	if header.numbers == 0 {
		l.line = bytes.Clone(bytes.TrimRight(written, "\r\n"))
	}
	above := s.rowsAbove(header, l.titles)

	// The first row is awaited only if it could change the layout.
	var row *line
	if len(above) > 0 || header.width < len(header.cells) || cell.IsQuoted(header.cells[0]) || l.separator == '\t' || l.separator == blanks {
		if row = s.rowUnder(header, false); row == nil && !s.final {
			return l, errTooFewLines
		}
	}
	alike := func(a, b []byte) bool { return s.sortOf(a)*s.sortOf(b) >= 0 }
	if slices.ContainsFunc(above, func(a *line) bool {
		return row == nil || !row.fits(header.width) || slices.EqualFunc(a.cells[:header.width], row.cells[:header.width], alike)
	}) {
		return l, fmt.Errorf("the header is on line %d, and the lines above it are rows, as after sorting; move it to the top, or start each title with #", s.lineOf(header.start))
	}
	width := header.width
	if row != nil && header.lacksRowNames(row) {
		header.cells = slices.Insert(header.cells, 0, nil)
		width = len(header.cells)
	} else if row != nil {
		width = max(width, min(row.width, len(header.cells)))
	}
	l.names, l.header = header.names()[:width], header.appendTo(nil, width, false)
	return l, nil
}

// rowsAbove returns those of the titles that may be rows: they have numbers, and
// they and all between them and the header have its width.
func (s *search) rowsAbove(header *line, titles int) (rows []*line) {
	end := header.start
	for _, start := range slices.Backward(s.starts[:titles]) {
		l := s.split(start, end, header.separator)
		if start+l.size != end || !l.fits(header.width) {
			break
		}
		if end = start; l.numbers > 0 && 2*l.width > header.width {
			rows = append(rows, l)
		}
	}
	return rows
}

// sortOf is 1 for a cell with a number, an amount or a time, -1 for a word, and 0 if it is missing.
func (d *delimited) sortOf(raw []byte) int8 {
	switch value := cell.ValueOf(raw); {
	case d.missing.InNumbers(value):
		return 0
	case d.missing.IsWord(value):
		return -1
	}
	return 1
}
