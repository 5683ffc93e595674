package xlsx

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/blr-go/blr/internal/read/number"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// The size of a sheet, as Excel limits it.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
)

// A sheetReader turns a worksheet into typed CSV text, a line for each row.
type sheetReader struct {
	book     *workbook
	displays []display // by style
	decoder  *xml.Decoder
	src      *bufio.Reader // the decoder's

	text  bytes.Buffer // ready to be read
	lines int          // written so far
	width int          // of the widest of them

	row, column int    // counting from 1
	line        []byte // the row so far
	filled      int    // its cells
	complete    bool   // it has ended, and waits to be written
	cell        sheetCell
}

type sheetCell struct {
	kind     string
	style    int
	value    []byte
	inValue  bool
	phonetic bool // inside a guide to pronunciation
}

func newSheetReader(book *workbook, src io.Reader) *sheetReader {
	buffered := bufio.NewReaderSize(src, 1<<16)
	return &sheetReader{book: book, displays: book.displays(), decoder: xml.NewDecoder(buffered), src: buffered}
}

func (s *sheetReader) Read(p []byte) (int, error) {
	err := source.Guard("xlsx", func() error {
		for s.text.Len() == 0 {
			if s.complete {
				s.writeLine()
				break
			}
			token, err := s.decoder.Token()
			if err == nil {
				err = s.take(token)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return s.text.Read(p)
}

func (s *sheetReader) take(token xml.Token) error {
	switch t := token.(type) {
	case xml.StartElement:
		return s.start(t)
	case xml.CharData:
		if s.cell.inValue {
			s.cell.value = append(s.cell.value, t...)
		}
	case xml.EndElement:
		switch s.cell.inValue = false; t.Name.Local {
		case "rPh":
			s.cell.phonetic = false
		case "c":
			if err := s.endCell(); err != nil {
				return err
			}
			return s.takePlainCells()
		case "row":
			s.complete = s.filled > 0 && s.row > s.lines
		}
	}
	return nil
}

func (s *sheetReader) start(t xml.StartElement) (err error) {
	attribute := func(name string) string {
		for _, a := range t.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	switch t.Name.Local {
	case "row":
		s.row, s.column, s.line, s.filled = s.row+1, 0, s.line[:0], 0
		if place := attribute("r"); place != "" {
			s.row, err = strconv.Atoi(place)
		}
	case "c":
		s.column++
		if letters := strings.TrimRight(attribute("r"), "0123456789"); letters != "" {
			s.column = 0
			for _, letter := range letters[:min(len(letters), 4)] {
				s.column = 26*s.column + int(letter-'A') + 1
			}
		}
		s.cell = sheetCell{kind: attribute("t"), value: s.cell.value[:0]}
		if style := attribute("s"); style != "" {
			s.cell.style, err = strconv.Atoi(style)
		}
	case "v", "t":
		s.cell.inValue = !s.cell.phonetic
	case "rPh":
		s.cell.phonetic = true
	}
	return err
}

func (s *sheetReader) endCell() error {
	if len(s.cell.value) == 0 {
		return nil
	}
	if s.row <= s.lines || s.row > sheetRows || s.column <= s.filled || s.column > sheetColumns {
		return fmt.Errorf("the cell in row %d, column %d is out of place", s.row, s.column)
	}
	for ; s.filled < s.column; s.filled++ {
		if s.filled > 0 {
			s.line = append(s.line, ',')
		}
	}
	switch value := string(s.cell.value); s.cell.kind {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(s.book.Strings) {
			return fmt.Errorf("row %d refers to text that is absent", s.row)
		}
		s.appendText(s.book.Strings[i].String())
	case "b":
		s.line = append(s.line, cell.TruthNames[truth(value == "1" || value == "true")]...)
	case "", "n":
		shown := asNumber
		if s.cell.style < len(s.displays) {
			shown = s.displays[s.cell.style]
		}
		switch x, err := strconv.ParseFloat(value, 64); {
		case err != nil:
			s.appendText(value)
		case shown == asDate:
			s.line = typed.AppendTime(s.line, s.date(x))
		case shown == asClock:
			s.line = number.Append(s.line, math.Round(x*typed.SecondsPerDay*1e6)/1e6)
		default:
			s.line = number.Append(s.line, x)
		}
	default:
		s.appendText(value)
	}
	if len(s.line) > source.MaxRowBytes {
		return source.ErrLongRow
	}
	return nil
}

var lineBreaks = strings.NewReplacer("_x000D_", "", "\r", "", "\n", " ")

func (s *sheetReader) appendText(text string) {
	s.line = cell.AppendQuoted(s.line, []byte(lineBreaks.Replace(text)))
}

// date converts a count of days. The count from 1900 includes a 29 February
// that the year did not have.
func (s *sheetReader) date(serial float64) time.Time {
	epoch := 25569.0
	if s.book.Properties.Date1904 {
		epoch = 24107
	} else if serial < 60 {
		epoch--
	}
	return time.UnixMilli(int64(math.Round((serial - epoch) * typed.SecondsPerDay * 1e3)))
}

// writeLine writes the complete row, or first one of the empty rows above it.
func (s *sheetReader) writeLine() {
	cells := 1
	if s.lines++; s.lines == s.row {
		s.text.Write(s.line)
		cells, s.complete = s.filled, false
	}
	s.width = max(s.width, cells)
	s.text.WriteString(strings.Repeat(",", s.width-cells) + "\n")
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
