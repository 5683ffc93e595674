package read

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// The files in testdata are written by make.py there.
func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func readFile(t *testing.T, path string, o Options) result {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	got, err := read(file, o)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

var typedFiles = []string{
	"types-pyarrow.parquet", "types-int96.parquet", "types-polars.parquet", "types-duckdb.parquet",
	"types-polars.arrow", "types-pyarrow.arrows",
}

func TestTypedColumns(t *testing.T) {
	const header = "double,single,int8,int64,uint32,uint64,money,precise,wide,flag,text,code,level,day,millis,nanos,zoned"
	const early, late = "1969-12-31T23:59:58.5Z", "2024-02-29T12:30:00Z"
	values := strings.ReplaceAll(header, ",", " ") +
		`; 0.1 0.5 -128 -1 0 1 -0.07 -0.12345678901234568 -1.5 "TRUE" "é, \"b\"" "007" "b" 1969-12-31T00:00:00Z` + strings.Repeat(" "+early, 3) +
		";" + strings.Repeat(" _", 17) +
		`; -2e+300 -1.25 127 9.007199254740992e+15 4.294967295e+09 1.8446744073709552e+19 1234.5 0.3 1.2345678901234567e+19` +
		` "FALSE" "=1+1" "8" "a" 2024-02-29T00:00:00Z` + strings.Repeat(" "+late, 3)
	echoes := []string{
		header,
		`0.1,0.5,-128,-1,0,1,-0.07,-0.123456789012345678,-1.5,true,"é, ""b""",007,b,1969-12-31` + strings.Repeat(","+early, 3),
		strings.Repeat(",", 16),
		`-2e+300,-1.25,127,9007199254740993,4294967295,18446744073709551615,1234.5,0.3,12345678901234567890.1,false,'=1+1,8,a,2024-02-29` + strings.Repeat(","+late, 3),
	}
	for _, name := range typedFiles {
		t.Run(name, func(t *testing.T) {
			fromFile, fromPipe := readFile(t, "testdata/"+name, Options{}), mustRead(t, fixture(t, name), Options{})
			for _, got := range []result{fromFile, fromPipe} {
				if got.String() != values || got.bad != nil {
					t.Errorf(" got %v, %q\nwant %s", got, got.bad, values)
				}
				wantEqual(t, "rows", append([]string{got.header}, got.echoes...), echoes)
			}
			asText := mustRead(t, fixture(t, name), Options{}, formula.Text)
			wantEqual(t, "as text", asText.values[2][2:7], []string{`"127"`, `"9007199254740993"`, `"4294967295"`, `"18446744073709551615"`, `"1234.5"`})
			asNumbers := mustRead(t, fixture(t, name), Options{}, formula.Number)
			wantParts(t, complaint(asNumbers, nil), "in, row 1", `column "text"`, "not a number")
		})
	}
}

func TestParquetAcrossPages(t *testing.T) {
	got := mustRead(t, fixture(t, "long.parquet"), Options{})
	if len(got.echoes) != 40000 || got.wheres[39999] != "in, row 40000" {
		t.Fatalf("got %d rows", len(got.echoes))
	}
	for i, row := range got.echoes {
		x, g := fmt.Sprint(float64(i%5)/4), "abc"[i%3:][:1]
		if want := fmt.Sprintf("%d,%s,%s,%v", i, x[:len(x)*truth(i%7 > 0)], g[:truth(i%4 > 0)], i%3 == 0); row != want {
			t.Fatalf("got %s, want %s", row, want)
		}
	}
}

func TestNestedParquet(t *testing.T) {
	content := fixture(t, "nested.parquet")
	wantParts(t, complaint(read(strings.NewReader(content), Options{})), `column "list"`, "leave it out")

	got := readExcept(t, content, 1, 2)
	wantEqual(t, "table", []string{got.String(), got.echoes[0]}, []string{`y list point.a point.b ; 1 2 "c" 9`, "1,,2,c,9"})
}

func TestRareArrowLayouts(t *testing.T) {
	wantEqual(t, "rows", readExcept(t, fixture(t, "rare.arrows"), 0, 2).echoes, []string{
		",,,-0.5,short,1969-12-31T00:00:00Z,1,-1.5,0,7",
		",,,,,,,,,",
		",,,5.9604645e-08,more than twelve bytes,2024-02-29T00:00:00Z,86399,0.001,255,8",
		",,,5.9604645e-08,more than twelve bytes,2024-02-29T00:00:00Z,86399,0.001,255,9",
	})
}

// readExcept reads all but the columns from one up to another.
func readExcept(t *testing.T, content string, from, to int) result {
	t.Helper()
	r, err := Open("in", strings.NewReader(content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	r.KeepRows()
	got := result{names: r.Names()}
	if err := Scan(context.Background(), r, slices.Delete(fieldsOf(r), from, to), InOrder(got.add)); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestWorkbook(t *testing.T) {
	for _, name := range []string{"book.xlsx", "book-1904.xlsx"} {
		got := readFile(t, "testdata/"+name, Options{Wanted: []string{"x"}})
		want := `x when two lines flag; 0.1 2024-02-29T00:00:00Z "-a, b" "TRUE"; _ 1999-12-31T18:30:00Z _ "FALSE"; _ _ _ _; 1.234 _ "c" _`
		if got.String() != want || got.bad != nil {
			t.Errorf("%s: got %v, %q\nwant %s", name, got, got.bad, want)
		}
		wantEqual(t, "lines", got.wheres, []string{"in:4", "in:5", "in:6", "in:7"})
		wantEqual(t, "row", got.echoes[:1], []string{`0.1,2024-02-29,"'-a, b",TRUE`})
	}
	book := fixture(t, "book.xlsx")
	wantEqual(t, "names", mustRead(t, book, Options{Sheet: "more"}).names, []string{"z"})
	wantEqual(t, "names", mustRead(t, book, Options{Wanted: []string{"Z", "secret"}}).names, []string{"z"})
	wantParts(t, complaint(read(strings.NewReader(book), Options{Sheet: "Date"})), `no sheet "Date"`, `"Data"`)
}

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

func TestTruncatedFilesAreRefused(t *testing.T) {
	text := "x,y\n" + strings.Repeat("1,2\n3,4\n", 50)
	files := map[string]string{"gzip": gzipped(text), "zstd": zstandard(text), "book.xlsx": fixture(t, "book.xlsx")}
	for _, name := range typedFiles {
		files[name] = fixture(t, name)
	}
	for name, content := range files {
		// An Arrow stream may end between messages, which lie at multiples of eight bytes.
		for size := 9; size < len(content); size += 2 * (1 + len(content)/100) {
			if got, err := read(strings.NewReader(content[:size]), Options{}); err == nil {
				t.Errorf("%s cut to %d of %d bytes gave %v", name, size, len(content), got)
			}
		}
	}
}

func TestDamagedFilesCauseNoPanic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, name := range append([]string{"book.xlsx", "nested.parquet"}, typedFiles...) {
		content, refused := fixture(t, name), 0
		for range 150 {
			damaged := []byte(content)
			for range 3 {
				damaged[rng.IntN(len(damaged))] = byte(rng.Uint32())
			}
			_, err := read(bytes.NewReader(damaged), Options{})
			if refused += truth(err != nil); strings.Contains(fmt.Sprint(err), "runtime error") {
				t.Errorf("%s: %v", name, err)
			}
		}
		if refused == 0 {
			t.Errorf("%s: no damage was noticed", name)
		}
	}
}

// FuzzArrow checks that every row that is read has a value in every column.
func FuzzArrow(f *testing.F) {
	for _, name := range []string{"types-polars.arrow", "types-pyarrow.arrows"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, content string) {
		got, _ := read(strings.NewReader(content), Options{})
		for _, row := range got.echoes {
			var r record
			if r.split([]byte(row), ','); len(r.cells) != len(got.names) {
				t.Fatalf("got the row %q under %q", row, got.names)
			}
		}
	})
}

// FuzzSheet checks that a sheet becomes well-formed CSV, with a line for each row.
func FuzzSheet(f *testing.F) {
	f.Add(`<sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c s="0"><v>1.5</v></c><c t="inlineStr"><is><t>"a
b</t><rPh><t>c</t></rPh></is></c></row></sheetData>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		s := newSheetReader(&workbook{Strings: []richText{{Text: "a,", Runs: []string{"b"}}}}, strings.NewReader(sheet))
		s.displays = []display{asDate, asClock}
		text, _ := io.ReadAll(s)
		var r record
		for line := range bytes.Lines(text) {
			if r.split(line, ','); r.stray {
				t.Fatalf("got the line %q", line)
			}
		}
		if lines := bytes.Count(text, newline); lines != s.lines {
			t.Fatalf("got %d lines for %d rows", lines, s.lines)
		}
	})
}
