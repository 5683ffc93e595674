package xlsx

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/number"
	"github.com/blr-go/blr/internal/read/source"
)

// A sheetReader turns a worksheet into typed CSV text, a line for each row.
type sheetReader struct {
	book    *workbook
	scanner *scanner
	ahead   ranges  // that the rows have not reached
	merges  []merge // that they are in

	row   int      // counting from 1
	cells [][]byte // of that row, as CSV, up to the last that is not empty
	value []byte   // scratch

	text  bytes.Buffer // ready to be read
	lines int          // written so far
	width int          // of the widest of them
}

// A merge is a merged cell, whose value stands in its first column in each of its rows.
type merge struct {
	area
	cell []byte
}

func newSheetReader(book *workbook, src io.Reader, marked ranges) *sheetReader {
	return &sheetReader{book: book, scanner: newScanner(src), ahead: marked}
}

func (s *sheetReader) Read(p []byte) (int, error) {
	if s.text.Len() == 0 {
		if err := source.Guard("xlsx", s.writeLine); err != nil {
			return 0, err
		}
	}
	return s.text.Read(p)
}

// writeLine writes the next row that has a value, or first one of the empty rows above it.
func (s *sheetReader) writeLine() error {
	for len(s.cells) == 0 {
		if err := s.readRow(); err != nil {
			return err
		}
		s.applyRanges()
	}
	var cells [][]byte
	if s.lines++; s.lines == s.row {
		cells, s.cells = s.cells, s.cells[:0]
	}
	s.width = max(s.width, len(cells))
	for j := range s.width {
		if j > 0 {
			s.text.WriteByte(',')
		}
		if j < len(cells) {
			s.text.Write(cells[j])
		}
	}
	return s.text.WriteByte('\n')
}

func (s *sheetReader) readRow() error {
	tags := s.scanner
	for found := false; !found; found = tags.starts("row") {
		if !tags.next() {
			return cmp.Or(tags.failure("the sheet"), io.EOF)
		}
	}
	s.row++
	for name, value := tags.attribute(); name != nil; name, value = tags.attribute() {
		if string(name) == "r" {
			_, s.row = parsePlace(value)
		}
	}
	if tags.isEmpty {
		return nil
	}
	for depth, column, size := tags.depth, 0, 0; tags.depth >= depth; {
		if !tags.next() {
			return cmp.Or(tags.failure("the sheet"), io.ErrUnexpectedEOF)
		}
		if !tags.starts("c") {
			continue
		}
		var err error
		if column, err = s.readCell(column + 1); err != nil {
			return err
		}
		if column == len(s.cells) {
			if size += len(s.cells[column-1]); size > source.MaxRowBytes {
				return source.Refuse("%w", source.ErrLongRow)
			}
		}
	}
	return nil
}

// readCell reads the cell whose tag is current. It is in the given column unless it names another, which is returned.
func (s *sheetReader) readCell(column int) (int, error) {
	kind, shown := byte('n'), asNumber
	for name, value := s.scanner.attribute(); name != nil; name, value = s.scanner.attribute() {
		switch string(name) {
		case "r":
			named, _ := parsePlace(value)
			column = cmp.Or(named, column)
		case "t":
			if kind = 't'; len(value) == 1 { // the longer names are all of text
				kind = value[0]
			}
		case "s":
			if _, style := parsePlace(value); style < len(s.book.displays) {
				shown = s.book.displays[style]
			}
		}
	}
	if s.value = s.scanner.content(s.value[:0]); len(s.value) == 0 {
		return column, nil
	}
	if s.row <= s.lines || s.row > sheetRows || column <= len(s.cells) || column > sheetColumns {
		return 0, fmt.Errorf("the cell in row %d, column %d is out of place", s.row, column)
	}
	dst := s.cell(column)
	switch kind {
	case 's':
		i, err := strconv.Atoi(string(bytes.TrimSpace(s.value)))
		if err != nil || i < 0 || i >= len(s.book.strings) {
			return 0, fmt.Errorf("row %d refers to text that is absent", s.row)
		}
		*dst = appendText(*dst, append(s.value[:0], s.book.strings[i]...))
	case 'b':
		if *dst = append(*dst, "FALSE"...); string(s.value) == "1" || string(s.value) == "true" {
			*dst = append((*dst)[:0], "TRUE"...)
		}
	case 'n':
		if x, err := strconv.ParseFloat(string(s.value), 64); err == nil {
			*dst = s.book.appendNumber(*dst, x, shown)
			break
		}
		fallthrough
	default:
		*dst = appendText(*dst, s.value)
	}
	return column, nil
}

// cell returns the place of a column's cell, which is emptied. The row grows to reach it.
func (s *sheetReader) cell(column int) *[]byte {
	for len(s.cells) < column {
		s.cells = slices.Grow(s.cells, 1)[:len(s.cells)+1] // with the memory of an earlier row
		s.cells[len(s.cells)-1] = s.cells[len(s.cells)-1][:0]
	}
	s.cells[column-1] = s.cells[column-1][:0]
	return &s.cells[column-1]
}

// applyRanges fills in the row's merged cells and empties its totals. A row with
// no value of its own stays empty: it only makes the row above it taller.
func (s *sheetReader) applyRanges() {
	for ; len(s.ahead.merged) > 0 && s.ahead.merged[0].top <= s.row; s.ahead.merged = s.ahead.merged[1:] {
		if m := s.ahead.merged[0]; m.top == s.row && 0 < m.left && m.left <= len(s.cells) && len(s.merges) < sheetColumns {
			s.merges = append(s.merges, merge{m, bytes.Clone(s.cells[m.left-1])})
		}
	}
	s.merges = slices.DeleteFunc(s.merges, func(m merge) bool { return m.bottom < s.row })
	for i := 0; i < len(s.merges) && len(s.cells) > 0; i++ {
		dst := s.cell(s.merges[i].left)
		*dst = append(*dst, s.merges[i].cell...)
	}
	for len(s.ahead.totals) > 0 && s.ahead.totals[0].bottom < s.row {
		s.ahead.totals = s.ahead.totals[1:]
	}
	for _, t := range s.ahead.totals {
		if t.top > s.row {
			break
		}
		for column := max(t.left, 1); column <= min(t.right, len(s.cells)) && s.row <= t.bottom; column++ {
			s.cell(column)
		}
	}
	for len(s.cells) > 0 && len(s.cells[len(s.cells)-1]) == 0 {
		s.cells = s.cells[:len(s.cells)-1]
	}
}

// appendText quotes text on one line, so that lines stay rows.
func appendText(dst, text []byte) []byte {
	if bytes.ContainsAny(text, "\r\n") {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r"), nil), []byte("\n"), []byte(" "))
	}
	return cell.AppendQuoted(dst, text)
}

const secondsPerDay = 24 * 60 * 60

func (w *workbook) appendNumber(dst []byte, x float64, shown display) []byte {
	switch {
	case shown == asNumber:
		return number.Append(dst, x)
	case shown == asClock || shown == asDateOrClock && x < 1:
		return number.Append(dst, math.Round(x*secondsPerDay*1e6)/1e6)
	}
	epoch := 25569.0 // 1970, in days
	if w.from1904 {
		epoch = 24107
	} else if x < 60 { // the count from 1900 includes a 29 February that the year did not have
		epoch--
	}
	t := time.UnixMilli(int64(math.Round((x - epoch) * secondsPerDay * 1e3))).UTC()
	if t.Equal(t.Truncate(secondsPerDay * time.Second)) {
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, "2006-01-02T15:04:05.999")
}
