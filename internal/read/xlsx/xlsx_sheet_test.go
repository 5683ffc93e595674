package xlsx

import (
	"bytes"
	"encoding/xml"
	"io"
	"strings"
	"testing"
)

func TestClocksOfASheetAreSeconds(t *testing.T) {
	book := new(workbook)
	err := xml.Unmarshal([]byte(`<s><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/><numFmt numFmtId="165" formatCode="0.0 &quot;hours&quot;"/></numFmts>
		<cellXfs><xf numFmtId="21"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></s>`), book)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(newSheetReader(book, strings.NewReader(`<row><c s="0"><v>0.396527777777778</v></c><c s="1"><v>1.5</v></c><c s="2"><v>1.5</v></c></row>`)))
	if want := "34260,129600,1.5\n"; string(text) != want || err != nil {
		t.Errorf("got %q, %v; want %q", text, err, want)
	}
}

// FuzzSheet checks that a sheet becomes well-formed CSV, with a line for each row.
func FuzzSheet(f *testing.F) {
	f.Add(`<sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c s="0"><v>1.5</v></c><c t="inlineStr"><is><t>"a
b</t><rPh><t>c</t></rPh></is></c></row></sheetData>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		s := newSheetReader(&workbook{Strings: []richText{{Text: "a,", Runs: []string{"b"}}}}, strings.NewReader(sheet))
		s.displays = []display{asDate, asClock}
		text, _ := io.ReadAll(s)
		if lines := bytes.Count(text, []byte("\n")); lines != s.lines {
			t.Fatalf("got %d lines for %d rows", lines, s.lines)
		}
	})
}
