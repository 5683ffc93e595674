package xlsx_test

import (
	"archive/zip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
)

func content(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func TestWorkbook(t *testing.T) {
	for _, name := range []string{"book.xlsx", "book-1904.xlsx"} {
		got := readtest.MustRead(t, content(t, "../testdata/"+name), read.Options{Wanted: []string{"x"}})
		want := `x when two lines flag; 0.1 2024-02-29T00:00:00Z "-a, b" "TRUE"; _ 1999-12-31T18:30:00Z _ "FALSE"; _ _ _ _; 1.234 _ "c" _`
		if got.String() != want || got.Bad != nil {
			t.Errorf("%s: got %v, %q\nwant %s", name, got, got.Bad, want)
		}
		readtest.WantEqual(t, "lines", got.Wheres, []string{"in:4", "in:5", "in:6", "in:7"})
		readtest.WantEqual(t, "row", got.Echoes[:1], []string{`0.1,2024-02-29,"'-a, b",TRUE`})
	}
	book := content(t, "../testdata/book.xlsx")
	readtest.WantEqual(t, "names", readtest.MustRead(t, book, read.Options{Sheet: "more"}).Names, []string{"z"})
	readtest.WantEqual(t, "names", readtest.MustRead(t, book, read.Options{Wanted: []string{"Z", "secret"}}).Names, []string{"z"})
	readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(book), read.Options{Sheet: "Date"})), `no sheet "Date"`, `"Data"`)
}

func TestDeclaredTotalsAreLeftOut(t *testing.T) {
	for name, rows := range map[string]int{"table-totals.xlsx": 40, "table-totals-german.xlsx": 6} {
		if got := readtest.MustRead(t, content(t, "testdata/"+name), read.Options{}); len(got.Values) != rows || got.Bad != nil {
			t.Errorf("%s: got %d rows, want %d; %q", name, len(got.Values), rows, got.Bad)
		}
		r, err := read.OpenPath("testdata/"+name, read.Options{})
		if err != nil {
			t.Fatal(err)
		}
		readtest.WantParts(t, fmt.Sprint(r.Notes()), name, fmt.Sprint("row ", rows+2), "totals")
		r.Close()
	}
}

func TestMergedCellsReadAsTheirCSV(t *testing.T) {
	got, want := readtest.MustRead(t, content(t, "testdata/merged-cells.xlsx"), read.Options{}), readtest.MustRead(t, content(t, "testdata/merged-cells.csv"), read.Options{})
	if len(got.Values) != len(want.Values) {
		t.Fatalf("got %d rows, want %d", len(got.Values), len(want.Values))
	}
	for i, row := range want.Values {
		readtest.WantEqual(t, "shop and week", got.Values[i][:2], row[:2])
	}
}

// parts returns a workbook whose parts are where no program puts them.
func parts(rows, below string) map[string]string {
	link := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%s" Target="%s"/>`, id, kind, target)
	}
	styles := `<s><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/><numFmt numFmtId="165" formatCode="0.0 &quot;hours&quot;"/>` +
		`<numFmt numFmtId="166" formatCode="mmmm"/></numFmts><cellXfs>`
	for format := range 167 { // so that a style's number is its format's
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, format)
	}
	return map[string]string{
		"_rels/.rels":              "<r>" + link("a", "officeDocument", "Book/main.xml") + "</r>",
		"book/main.xml":            `<w><sheets><sheet name="Chart" id="c"/><sheet name="a_x0020_b" id="s"/></sheets></w>`,
		`book\_rels\main.xml.rels`: "<r>" + link("c", "chartsheet", "c.xml") + link("s", "worksheet", `..\my%20sheet.xml`) + link("t", "sharedStrings", "/t.xml") + link("y", "styles", "y.xml") + "</r>",
		"t.xml":                    `<sst><si/><si><r><t>a_x000D__x000A_b</t></r><r><t xml:space="preserve"> &amp; c</t></r><rPh><t>no</t></rPh></si></sst>`,
		`book\y.xml`:               styles + "</cellXfs></s>",
		"my sheet.xml":             "<w><sheetData>" + rows + "</sheetData>" + below + "</w>",
		"_rels/my sheet.xml.rels":  "<r>" + link("a", "table", "table.xml") + "</r>",
		"table.xml":                `<table ref="A1:B9" totalsRowCount="1"/>`,
	}
}

func zipped(parts map[string]string) string {
	var archive strings.Builder
	z := zip.NewWriter(&archive)
	for name, text := range parts {
		part, _ := z.Create(name) // nothing fails in memory
		_, _ = io.WriteString(part, text)
	}
	z.Close()
	return archive.String()
}

func text(s string) string { return `<c t="inlineStr"><is><t>` + s + `</t></is></c>` }
func value(x any) string   { return fmt.Sprintf("<c><v>%v</v></c>", x) }

func row(cells ...string) string { return "<row>" + strings.Join(cells, "") + "</row>" }

func TestCells(t *testing.T) {
	want := map[string]string{
		`<c t="s"><v>1</v></c>`:                   "a b & c",
		text("_x00E9__xD83D__xDE00_"):             "é😀",
		text("a_x005F_x0041_ _x41_ _xZZZZ_"):      "a_x0041_ _x41_ _xZZZZ_",
		text("&#233;<![CDATA[&<]]><!-- -->"):      "é&<",
		`<c t="str"><f>A1</f><v>a_x0042_</v></c>`: "aB",
		`<c s="164"><v>1.5</v></c>`:               "129600",
		`<c s="165"><v>1.5</v></c>`:               "1.5",
	}
	for _, format := range []int{14, 31, 34, 35, 55, 71, 72, 73, 74, 77, 81, 166} {
		want[fmt.Sprintf(`<c s="%d"><v>45351</v></c>`, format)] = "2024-02-29"
	}
	for _, format := range []int{21, 33, 34, 35, 55, 75, 76, 78, 79, 80} {
		want[fmt.Sprintf(`<c s="%d"><v>0.396527777777778</v></c>`, format)] = "34260"
	}
	for cell, want := range want {
		book := zipped(parts(row(text("x"), text("y"))+row(cell, value(1)), ""))
		got := readtest.MustRead(t, book, read.Options{Sheet: "a b", Wanted: []string{"x", "y"}}, columnar.Text)
		readtest.WantEqual(t, cell, got.Echoes, []string{want + ",1"})
	}
}

func TestRanges(t *testing.T) {
	rows := row(text("g"), text("y"), text("z")) +
		row(text("a"), value(1), value(7)) + row(text("hidden"), value(2)) + row("<c/>", value(3)) +
		row(text("b"), value(4)) + "<row/>" + // a row that is twice as tall
		`<row r="9">` + text("all") + value(99) + value(5) + "</row>" // totals, beside a longer table
	// The list of merged cells lies across the end of the first piece that is scanned.
	padding := "<!--" + strings.Repeat(" ", 64<<10-len(rows)-40) + "-->"
	book := parts(rows, padding+`<x:mergeCells><x:mergeCell ref="B5:B6"/><x:mergeCell ref="A5:A6"/><x:mergeCell ref="A2:A4"/><x:mergeCell ref="C2:D3"/></x:mergeCells>`)
	want := []string{"a,1,7", "a,2,7", "a,3,", "b,4,", ",,", ",,", ",,", ",,5"}
	readtest.WantEqual(t, "rows", readtest.MustRead(t, zipped(book), read.Options{}).Echoes, want)

	for name, text := range book {
		book[name], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + text)
	}
	readtest.WantEqual(t, "rows in UTF-16", readtest.MustRead(t, zipped(book), read.Options{}).Echoes, want)
}

func TestRefusedWorkbooks(t *testing.T) {
	header := row(text("x")) + row(value(1))
	cut := parts(header, "")
	cut["my sheet.xml"] = strings.TrimSuffix(cut["my sheet.xml"], "</sheetData></w>")
	for want, book := range map[string]map[string]string{
		"not an xlsx workbook": {"table.csv": "x\n1\n"},
		"incomplete":           cut,
		"out of place":         parts(header+`<row r="1">`+value(2)+"</row>", ""),
		"text that is absent":  parts(header+row(`<c t="s"><v>2</v></c>`), ""),
	} {
		readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(zipped(book)), read.Options{})), want)
	}
}
