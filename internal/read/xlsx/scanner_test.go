package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/internal/read/source"
)

var sheets = []string{
	`<?xml version="1.0"?><sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c s="0"><v>1.5</v></c><c/></row><row/></sheetData>`,
	`<x:row xmlns:x="u"><x:c t = 'inlineStr' n="a>b/"><x:is><x:r><x:t>"a&amp;&#10;</x:t></x:r><x:rPh><x:t>c</x:t></x:rPh></x:is></x:c ></x:row>`,
	`<row><!-- <c> --><c><f>A1&lt;2</f><v>1<![CDATA[<]]>2</v></c></row>`,
}

// FuzzScanner holds the tags of a well-formed document to those that encoding/xml finds.
func FuzzScanner(f *testing.F) {
	for _, sheet := range sheets {
		f.Add(sheet, uint8(7))
	}
	f.Fuzz(func(t *testing.T, text string, bufferSize uint8) {
		var got, want []string
		for d := xml.NewDecoder(strings.NewReader(text)); ; {
			token, err := d.Token()
			if errors.Is(err, io.EOF) {
				break
			}
			start, ok := token.(xml.StartElement)
			if _, isDirective := token.(xml.Directive); err != nil || isDirective || strings.Contains(start.Name.Local, ":") {
				return
			}
			if ok {
				want = append(want, start.Name.Local, strings.Repeat("=", len(start.Attr)))
			}
		}
		s := newScanner(strings.NewReader(text))
		for s.buf = s.buf[:2+int(bufferSize)]; s.next(); {
			if s.isStart {
				got = append(got, string(s.name), "")
				for name, _ := s.attribute(); name != nil; name, _ = s.attribute() {
					got[len(got)-1] += "="
				}
			}
		}
		if !slices.Equal(got, want) || s.failure("it") != nil {
			t.Errorf("got %q, %v; want %q", got, s.failure("it"), want)
		}
	})
}

// FuzzSheet checks that any sheet becomes CSV with a line for each row.
func FuzzSheet(f *testing.F) {
	for _, sheet := range sheets {
		f.Add(sheet, "A1:B3", "B2:C2")
	}
	f.Fuzz(func(t *testing.T, sheet, merged, totals string) {
		book := &workbook{strings: []string{"a,\nb"}, displays: []display{asDate, asClock}}
		s := newSheetReader(book, strings.NewReader(sheet), ranges{[]area{parseArea([]byte(merged))}, []area{parseArea([]byte(totals))}})
		text, err := io.ReadAll(io.LimitReader(s, 1<<20))
		if lines := bytes.Count(text, []byte("\n")); errors.Is(err, source.ErrBug) || lines != s.lines && len(text) < 1<<20 {
			t.Fatalf("got %d lines for %d rows; %v", lines, s.lines, err)
		}
	})
}
