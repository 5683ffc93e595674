package xlsx

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/blr-go/blr/internal/read/source"
)

// A scanner goes through the tags of the large parts of a workbook. It stands in
// for encoding/xml, which takes ten times as long over a sheet. It leaves it to
// the archive's checksums to notice damage, and checks only that elements end.
type scanner struct {
	src  io.Reader
	buf  []byte
	rest []byte // of buf, not yet scanned
	err  error

	// The current tag. Its bytes last until the next.
	name       []byte // without a prefix; empty for a comment or the like
	attributes []byte
	isStart    bool
	before     []byte // the text before it, as it is spelt
	literal    []byte // the text of a CDATA section
	depth      int    // the elements that are open after it
	isEmpty    bool   // it is both the start and the end of its element
}

func newScanner(src io.Reader) *scanner {
	return &scanner{src: asUTF8(src), buf: make([]byte, 64<<10)}
}

// asUTF8 decodes a part, which is UTF-8 unless it starts with a byte-order mark.
func asUTF8(src io.Reader) io.Reader {
	in := bufio.NewReaderSize(src, 16)
	if head, _ := in.Peek(1); len(head) > 0 && head[0] >= utf8.RuneSelf {
		return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	return in
}

// next moves to the next tag, and reports whether there is one.
func (s *scanner) next() bool {
	for !s.cut() {
		if s.err != nil {
			return false
		}
		s.refill()
	}
	return true
}

func (s *scanner) refill() {
	if len(s.rest) > source.MaxRowBytes {
		s.err = source.Refuse("%w", source.ErrLongRow)
		return
	}
	if len(s.rest) > len(s.buf)/2 {
		s.buf = make([]byte, 2*len(s.buf))
	}
	n := copy(s.buf, s.rest)
	for n < len(s.buf) && s.err == nil {
		var more int
		more, s.err = s.src.Read(s.buf[n:])
		n += more
	}
	s.rest = s.buf[:n]
}

// cut takes a tag from s.rest, and reports whether it holds a whole one.
func (s *scanner) cut() bool {
	text, start := s.rest, 0
	if len(text) == 0 || text[0] != '<' {
		start = bytes.IndexByte(text, '<')
	}
	if start < 0 || start+1 == len(text) {
		return false
	}
	s.before, s.literal, text = text[:start], nil, text[start+1:]
	if text[0] == '!' || text[0] == '?' {
		return s.cutRemark(text)
	}
	name, i := 0, 0
	if s.isStart = text[0] != '/'; !s.isStart {
		name, i = 1, 1
	}
	for ; i < len(text) && text[i] > ' ' && text[i] != '>' && text[i] != '/'; i++ {
		if text[i] == ':' {
			name = i + 1
		}
	}
	s.name = text[name:i]
	for from := i; i < len(text); i++ {
		switch quote := text[i]; quote {
		case '"', '\'':
			for i++; i < len(text) && text[i] != quote; {
				i++
			}
		case '>':
			s.attributes, s.rest = text[from:i], text[i+1:]
			if s.isEmpty = i > from && text[i-1] == '/'; !s.isStart {
				s.depth--
			} else if !s.isEmpty {
				s.depth++
			}
			return true
		}
	}
	return false
}

// cutRemark takes a comment, a CDATA section or a declaration, given the text after its <.
func (s *scanner) cutRemark(text []byte) bool {
	for _, marks := range [...][2]string{{"![CDATA[", "]]>"}, {"!--", "-->"}, {"?", "?>"}, {"!", ">"}} {
		if text, ok := bytes.CutPrefix(text, []byte(marks[0])); ok {
			inside, rest, whole := bytes.Cut(text, []byte(marks[1]))
			if whole {
				s.name, s.isStart, s.rest = nil, false, rest
			}
			if marks[1] == "]]>" {
				s.literal = inside
			}
			return whole
		}
	}
	return false
}

// failure returns what stopped the scanner, unless that was the end of a whole document.
func (s *scanner) failure(part string) error {
	switch {
	case !errors.Is(s.err, io.EOF):
		return fmt.Errorf("%s: %w", part, s.err)
	case s.depth != 0:
		return fmt.Errorf("%s: %w", part, io.ErrUnexpectedEOF)
	}
	return nil
}

// starts reports whether the tag starts an element of that name.
func (s *scanner) starts(name string) bool { return s.isStart && string(s.name) == name }

// attribute takes the tag's next attribute. The name is nil after the last.
func (s *scanner) attribute() (name, value []byte) {
	text, start, end := s.attributes, 0, 0
	for i, b := range text {
		switch {
		case b == '"' || b == '\'':
			for j := i + 1; j < len(text); j++ {
				if text[j] == b {
					s.attributes = text[j+1:]
					return text[start:end], text[i+1 : j]
				}
			}
			return nil, nil
		case b > ' ' && b != '=':
			if end != i {
				start = i
			}
			end = i + 1
		}
	}
	return nil, nil
}

// content reads to the end of the cell or shared string that the tag starts. It
// appends the text of the value or the runs in it, without guides to pronunciation.
func (s *scanner) content(dst []byte) []byte {
	start, outside := len(dst), s.depth-1
	if s.isEmpty {
		return dst
	}
	for inText, inGuide := false, false; s.depth > outside && s.next(); {
		if inText {
			dst = append(appendUnescaped(dst, s.before), s.literal...)
		}
		if len(dst) > source.MaxRowBytes {
			s.rest, s.err = nil, source.Refuse("%w", source.ErrLongRow)
		}
		switch opens := s.isStart && !s.isEmpty; string(s.name) {
		case "v", "t":
			inText = opens && !inGuide
		case "rPh":
			inGuide = opens
		}
	}
	return dst[:start+len(unescapeUnits(dst[start:]))]
}

// appendUnescaped replaces XML's references to characters.
func appendUnescaped(dst, text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return append(dst, text...)
	}
	return append(dst, html.UnescapeString(string(text))...)
}

// unescapeUnits replaces, in place, each _xHHHH_ by the UTF-16 unit that it spells.
func unescapeUnits(text []byte) []byte {
	const size = len("_x0000_")
	unit := func(text []byte) (rune, bool) {
		if len(text) < size || text[0] != '_' || text[1] != 'x' || text[size-1] != '_' {
			return 0, false
		}
		u, err := strconv.ParseUint(string(text[2:size-1]), 16, 16)
		return rune(u), err == nil
	}
	first := bytes.IndexByte(text, '_')
	if first < 0 {
		return text
	}
	out := text[:first]
	for text = text[first:]; len(text) > 0; {
		r, ok := unit(text)
		if !ok {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		text = text[size:]
		if low, ok := unit(text); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			r, text = utf16.DecodeRune(r, low), text[size:]
		}
		out = utf8.AppendRune(out, r)
	}
	return out
}
