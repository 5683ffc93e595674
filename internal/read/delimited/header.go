package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// How far the search for the header looks.
const (
	maxTitleLines = 100 // not counting comments and empty lines
	witnessRows   = 20  // below a line, that may confirm it
)

// separators are in order of preference.
var separators = []byte{',', '\t', ';', '|', blanks}

// A layout is the shape of a delimited file.
type layout struct {
	separator byte
	names     []string
	header    []byte // the names as they came, but separated by commas
	size      int    // of the text before the first row
	stride    int    // cells in a row, counting trailing empty ones
	numeric   []int  // by column, how many more of the first rows have a number or date than a word
	rowBytes  int    // their mean size
	sure      bool   // more lines would not change it
}

// A headerFinder works out the layout from a file's first lines.
type headerFinder struct {
	text       []byte
	options    source.Options
	separators []byte
	starts     []int // of the lines that are neither empty nor comments
	comment    int   // the start of the last comment before those, or -1
	record     record
}

func newHeaderFinder(text []byte, o source.Options, typed bool) *headerFinder {
	f := &headerFinder{text: text, options: o, separators: separators, comment: -1}
	if typed {
		f.separators = separators[:1]
	}
	for i := 0; i < len(text) && len(f.starts) < maxTitleLines+witnessRows; i = lineEnd(text, i) {
		switch line := text[i:lineEnd(text, i)]; {
		case len(bytes.Trim(line, " \t\r\n,;")) == 0:
		case !isComment(line, f.couldBeCells(line)):
			f.starts = append(f.starts, i)
		case len(f.starts) == 0 && line[0] == '#':
			f.comment = i
		}
	}
	return f
}

// couldBeCells reports whether a line that starts with # may be more than a
// comment: a header that has # for a name, or a row as wide as the user's names.
func (f *headerFinder) couldBeCells(line []byte) bool {
	return line[0] == '#' && slices.ContainsFunc(f.separators, func(separator byte) bool {
		f.record.split(line, separator)
		return separator != blanks && len(f.record.cells) > 1 && (len(f.record.cells[0]) == 1 || len(f.record.cells) == len(f.options.Columns))
	})
}

// A candidate is one line, split at one separator.
type candidate struct {
	start, end int
	separator  byte
	width      int // without trailing empty cells
	named      int // cells that are not empty
	numbers    int
	matches    int // cells that are wanted names
	witnesses  int // rows below it
	agreeing   int // those of the same width
}

func (f *headerFinder) candidate(start int, separator byte) candidate {
	r := &f.record
	r.split(f.text[start:], separator)
	c := candidate{start: start, end: start + r.size, separator: separator, width: r.filled()}
	if r.stray {
		return candidate{}
	}
	var names []string
	for _, raw := range r.cells {
		value := cell.ValueOf(raw)
		if len(value) > 0 {
			c.named++
		}
		if cell.IsNumber(value) {
			c.numbers++
		}
		names = append(names, nameOf(raw))
	}
	c.matches = source.CountWanted(names, f.options.Wanted)
	cells := len(r.cells)
	f.below(c, func(r *record) {
		c.witnesses++
		if r.fits(c.width) || r.fits(cells) {
			c.agreeing++
		}
	})
	return c
}

// nameOf returns the name in a header's cell, as a model file can hold it.
func nameOf(raw []byte) string { return strings.ToValidUTF8(string(cell.ValueOf(raw)), "\ufffd") }

// below visits the first rows under a candidate.
func (f *headerFinder) below(c candidate, visit func(*record)) {
	r := &f.record
	for i, n := c.end, 0; i < len(f.text) && n < witnessRows; i += r.size {
		r.split(f.text[i:], c.separator)
		line := f.text[i : i+r.size]
		if !r.isEmptyLine() && !r.open && !isComment(line, c.width > 1 && r.fits(c.width)) && !decoration().Match(line) {
			visit(r)
			n++
		}
	}
}

func (c candidate) confirmed() bool { return c.width > 0 && 2*c.agreeing > c.witnesses }
func (c candidate) isData() bool    { return 2*c.numbers > c.named }

// rank orders candidates for the header. A wanted name counts for most; then
// rows below that have the same width; then being more than one cell.
func (c candidate) rank() []int {
	return []int{
		min(c.matches, 1), truth(c.confirmed()), c.matches,
		truth(c.confirmed() && c.width > 1 && c.separator != blanks),
		truth(c.confirmed() && c.width > 1), truth(2*c.named >= c.width),
	}
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}

// best splits a line at the separator that suits it best.
func (f *headerFinder) best(start int) candidate {
	var best candidate
	var bestRank []int
	for _, separator := range f.separators {
		c := f.candidate(start, separator)
		if rank := append(c.rank(), truth(c.witnesses == 0)*min(c.width, 2), c.agreeing, c.width); slices.Compare(rank, bestRank) > 0 {
			best, bestRank = c, rank
		}
	}
	return best
}

func (f *headerFinder) find() (layout, error) {
	switch {
	case isBinary(f.text):
		return layout{}, errors.New("this is not a table in a format that blr reads; save it as CSV in UTF-8")
	case len(f.options.Columns) > 0:
		return f.findFirstRow()
	case len(f.starts) == 0 && f.comment < 0:
		return layout{}, errors.New("the input is empty")
	}

	var best candidate
	for i, start := range f.starts[:min(len(f.starts), maxTitleLines)] {
		c := f.best(start)
		isData := c.matches == 0 && f.looksLikeData(start)
		if i == 0 && c.numbers > 0 {
			best = f.commentedHeader()
		}
		if isData && c.confirmed() {
			if best.matches == 0 {
				best = cmp.Or(f.lineOfNames(f.starts[i:]), best)
			}
			if best.width == 0 || best.matches == 0 && !best.confirmed() && 2*best.width <= c.width {
				return layout{}, fmt.Errorf("line %d holds numbers where the header should be; name the columns with --columns", f.lineOf(start))
			}
			break
		}
		if !isData && (best.width == 0 || slices.Compare(c.rank(), best.rank()) > 0) {
			best = c
		}
		// A table to predict lacks one of the names, and need not be searched to the limit.
		unrivalled := best.matches == len(f.options.Wanted) || best.matches > 0 && best.agreeing == best.witnesses && i >= 10
		if unrivalled && best.confirmed() && best.width > 1 && best.separator != blanks {
			break
		}
	}
	if len(f.starts) == 0 {
		best = f.commentedHeader()
	}
	if best.width == 0 {
		return layout{}, errors.New("no line is a header; check the first line's quotes, or name the columns with --columns")
	}
	isAccented := func(name string) bool {
		return utf8.RuneCountInString(name) < len(name) && !strings.Contains(name, "\ufffd")
	}
	if !utf8.Valid(f.text[best.start:best.end]) && slices.ContainsFunc(f.options.Wanted, isAccented) {
		return layout{}, fmt.Errorf("the header on line %d is not UTF-8; save the file with that encoding", f.lineOf(best.start))
	}
	return f.layoutUnder(best), nil
}

// lineOfNames finds a line that has the wanted names, but for a response, and
// no number. The lines above it are titles, unless one is like the rows below.
func (f *headerFinder) lineOfNames(starts []int) candidate {
	sameSort := func(a, b []byte) bool { return f.isWord(a) == f.isWord(b) }
	for i := 0; i+1 < len(starts) && len(f.options.Wanted) > 0; i++ {
		c := f.best(starts[i])
		if c.matches < max(1, len(f.options.Wanted)-1) || c.numbers > 0 || !c.confirmed() {
			continue
		}
		var row, title record
		row.split(f.text[starts[i+1]:], c.separator)
		for _, start := range starts[:i] {
			if title.split(f.text[start:], c.separator); slices.EqualFunc(title.cells, row.cells, sameSort) && title.filled() > c.width/2 {
				return candidate{}
			}
		}
		return c
	}
	return candidate{}
}

func (f *headerFinder) isWord(raw []byte) bool {
	return cell.Missing(f.options.NA).IsWord(cell.ValueOf(raw))
}

// isBinary reports whether text has more zero bytes than a stray one in a cell explains.
func isBinary(text []byte) bool {
	head := text[:min(len(text), 1024)]
	return bytes.IndexByte(head[:lineEnd(head, 0)], 0) >= 0 || bytes.Count(head, []byte{0}) >= 8
}

// looksLikeData reports whether a line is mostly numbers, at some separator.
func (f *headerFinder) looksLikeData(start int) bool {
	return slices.ContainsFunc(f.separators, func(separator byte) bool { return f.candidate(start, separator).isData() })
}

// commentedHeader reads the last comment above the rows as their header, which
// is how NumPy writes one.
func (f *headerFinder) commentedHeader() candidate {
	if f.comment < 0 {
		return candidate{}
	}
	c := f.best(len(f.text) - len(bytes.TrimLeft(f.text[f.comment:], "# ")))
	// The # may instead be part of the first name.
	if whole := f.candidate(f.comment, c.separator); whole.width == c.width && (whole.matches > c.matches || bytes.HasPrefix(f.text[f.comment:], []byte("# of "))) {
		c = whole
	}
	if c.matches == 0 && (len(f.options.Wanted) > 0 || !c.confirmed()) {
		return candidate{}
	}
	return c
}

func (f *headerFinder) lineOf(offset int) int { return 1 + bytes.Count(f.text[:offset], newline) }

func (f *headerFinder) layoutUnder(c candidate) layout {
	var header record
	header.split(f.text[c.start:], c.separator)
	l := layout{separator: c.separator, size: c.end}
	l.sure = c.matches > 0 && c.matches == len(f.options.Wanted) && c.separator != blanks && c.width > 1

	if end := lineEnd(f.text, c.end); decoration().Match(f.text[c.end:end]) {
		l.size, c.end = end, end
	}

	// R's write.table gives no name to the row names, which are all different.
	// Without its quotes, a cell too many is more likely a comma in a value.
	width, rowNames, seen := c.width, c.witnesses > 0, map[string]bool{}
	f.below(c, func(r *record) {
		width = max(width, min(r.filled(), len(header.cells)))
		label := cell.ValueOf(r.cells[0])
		isLabel := cell.IsQuoted(header.cells[0]) && cell.IsQuoted(r.cells[0]) ||
			(c.separator == '\t' || c.separator == blanks) && c.width > 1 && (!cell.IsNumber(label) || len(bytes.Trim(label, "0123456789")) == 0)
		rowNames = rowNames && len(r.cells) == len(header.cells)+1 && isLabel && !seen[string(label)] && !r.fits(c.width)
		seen[string(label)] = true
		if l.stride == 0 && r.fits(width) {
			l.stride = len(r.cells)
		}
	})
	if rowNames {
		header.cells = slices.Insert(header.cells, 0, nil)
		width = len(header.cells)
	}
	for _, raw := range header.cells[:width] {
		l.names = append(l.names, nameOf(raw))
	}
	l.header, l.stride = header.appendTo(nil, width, false), max(l.stride, width)
	return l
}

// surveyRows notes what the first rows are like.
func (f *headerFinder) surveyRows(l *layout) {
	numeric, size, rows := make([]int, len(l.names)), 0, 0
	missing := cell.Missing(f.options.NA)
	f.below(candidate{end: l.size, separator: l.separator, width: len(l.names)}, func(r *record) {
		size, rows = size+r.size, rows+1
		for j, raw := range r.cells[:min(len(r.cells), len(numeric))] {
			if value := cell.ValueOf(raw); !missing.InNumbers(value) {
				numeric[j] += 1 - 2*truth(missing.IsWord(value))
			}
		}
	})
	l.numeric, l.rowBytes = numeric, size/max(rows, 1)
}
