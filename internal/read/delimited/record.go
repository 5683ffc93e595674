package delimited

import (
	"bytes"

	"github.com/blr-go/blr/internal/read/cell"
)

// blanks, as a separator, stands for any run of spaces and tabs.
const blanks = ' '

// A record is one row of delimited text, split by the grammar that the faster
// code must agree with. That is RFC 4180, with three additions: blanks may
// surround a quoted cell, a quote inside an unquoted cell is text, and a
// record with a stray quote ends with the line on which that quote stands.
type record struct {
	cells [][]byte // as they are spelt
	size  int      // in bytes, with the line end
	stray bool     // the last cell opens a quote that is not properly closed
	open  bool     // and more text might close it
}

// split reads the record at the start of text.
func (r *record) split(text []byte, separator byte) {
	r.cells, r.stray, r.open = r.cells[:0], false, false
	for i := 0; ; i++ {
		start := i
		i = skipBlanks(text, i, separator)
		if separator == blanks {
			if start = i; atLineEnd(text, i) && len(r.cells) > 0 {
				r.size = lineEnd(text, i)
				return
			}
		}
		if i < len(text) && text[i] == '"' {
			end, ok := closeQuote(text, i+1, separator)
			if !ok {
				r.stray, r.open, r.size = true, end < 0, lineEnd(text, i)
				r.cells = append(r.cells, bytes.TrimRight(text[start:r.size], "\r\n"))
				return
			}
			i = end
		} else {
			for i < len(text) && !endsCell(text[i], separator) {
				i++
			}
		}
		r.cells = append(r.cells, text[start:i])
		if i == len(text) || text[i] == '\n' {
			r.size = min(i+1, len(text))
			return
		}
	}
}

// closeQuote finds the end of a quoted cell, from offset i inside it. The end
// is negative if no quote closes the cell; ok is also false if more text follows it.
func closeQuote(text []byte, i int, separator byte) (end int, ok bool) {
	for {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return -1, false
		}
		if i += n + 1; i == len(text) || text[i] != '"' {
			break
		}
		i++
	}
	for i < len(text) && isBlank(text[i]) && !endsCell(text[i], separator) {
		i++
	}
	return i, i == len(text) || endsCell(text[i], separator)
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' || b == '\r' }

func endsCell(b, separator byte) bool {
	return b == separator || b == '\n' || b == '\t' && separator == blanks
}

func skipBlanks(text []byte, i int, separator byte) int {
	for i < len(text) && isBlank(text[i]) && (text[i] != separator || separator == blanks) {
		i++
	}
	return i
}

func atLineEnd(text []byte, i int) bool { return i == len(text) || text[i] == '\n' }

// lineEnd returns the offset of the line after the one that holds offset i.
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}

// filled counts the cells up to the last that is not empty.
func (r *record) filled() int {
	n := len(r.cells)
	for n > 0 && len(cell.ValueOf(r.cells[n-1])) == 0 {
		n--
	}
	return n
}

// fits reports whether the record is a row of a table of the given width.
func (r *record) fits(width int) bool {
	return !r.stray && (len(r.cells) == width || len(r.cells) > width && r.filled() <= width)
}

// isEmptyLine reports whether the record has neither text nor separators.
func (r *record) isEmptyLine() bool {
	return len(r.cells) == 1 && len(bytes.TrimSpace(r.cells[0])) == 0
}

// wholeRecords returns the length of the complete records at the start of text.
//
// Whether a newline ends a record depends on every quote before it. But after
// most lines the answer is the same whether or not they began inside quotes,
// so the search goes back only as far as such a line.
func wholeRecords(text []byte, separator byte) int {
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	if bytes.IndexByte(text, '"') < 0 {
		return len(text)
	}
	var r record
	start := len(text)
	for start > 0 {
		quote := bytes.LastIndexByte(text[:start], '"')
		start = bytes.LastIndexByte(text[:max(quote, 0)], '\n') + 1
		if end := lineEnd(text, start); quote >= 0 && r.alwaysCloses(text[start:end], separator) {
			start = end
			break
		}
	}
	for start < len(text) {
		if r.split(text[start:], separator); r.open {
			break
		}
		start += r.size
	}
	return start
}

// alwaysCloses reports whether a line ends outside quotes however it begins.
func (r *record) alwaysCloses(line []byte, separator byte) bool {
	if r.split(line, separator); r.open {
		return false
	}
	// Where the line shows an earlier quote to be stray, it is read afresh, as above.
	end, ok := closeQuote(line, 0, separator)
	if !ok {
		return end >= 0
	}
	r.split(line[end:], separator)
	return !r.open
}

var newline = []byte("\n")
