package xlsx

import (
	"bytes"
	"encoding/xml"
)

// takePlainCells reads on for as long as cells are spelt as programs write
// nearly all of them, as in <c r="B2" s="1" t="s"><v>7</v></c>, at a fraction of
// the decoder's cost. The decoder must have just ended a cell; it holds no input
// of its own then, and takes over at the first cell that is spelt otherwise.
func (s *sheetReader) takePlainCells() error {
	var room [len(plainAttributes)]xml.Attr
	for {
		text, _ := s.src.Peek(s.src.Buffered()) // which cannot fail
		attributes, value, rest, ok := cutPlainCell(room[:0], text)
		if !ok {
			return nil
		}
		if err := s.start(xml.StartElement{Name: xml.Name{Local: "c"}, Attr: attributes}); err != nil {
			return err
		}
		s.cell.value = append(s.cell.value, value...)
		if err := s.endCell(); err != nil {
			return err
		}
		_, _ = s.src.Discard(len(text) - len(rest)) // nor can this
	}
}

var plainAttributes = [...]struct{ name, opening string }{{"r", ` r="`}, {"s", ` s="`}, {"t", ` t="`}}

func cutPlainCell(attributes []xml.Attr, text []byte) (_ []xml.Attr, value, rest []byte, ok bool) {
	if text, ok = bytes.CutPrefix(text, []byte("<c")); !ok {
		return nil, nil, nil, false
	}
	for _, a := range plainAttributes {
		if value, rest, ok = cutWord(text, a.opening, `"`); ok {
			attributes, text = append(attributes, xml.Attr{Name: xml.Name{Local: a.name}, Value: string(value)}), rest
		}
	}
	value, rest, ok = cutWord(text, "><v>", "</v></c>")
	return attributes, value, rest, ok
}

// cutWord cuts from the start of text a word between two marks. It is made of
// letters, digits and the signs in numbers, none of which XML escapes.
func cutWord(text []byte, before, after string) (word, rest []byte, ok bool) {
	if text, ok = bytes.CutPrefix(text, []byte(before)); !ok {
		return nil, nil, false
	}
	n := 0
	for ; n < len(text); n++ {
		if c := text[n]; c-'0' > 9 && (c|0x20)-'a' > 'z'-'a' && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	rest, ok = bytes.CutPrefix(text[n:], []byte(after))
	return text[:n], rest, ok
}
