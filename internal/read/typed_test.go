package read_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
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

func readFile(t *testing.T, path string, o read.Options) readtest.Result {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	got, err := readtest.Read(file, o)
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
			fromFile, fromPipe := readFile(t, "testdata/"+name, read.Options{}), readtest.MustRead(t, fixture(t, name), read.Options{})
			for _, got := range []readtest.Result{fromFile, fromPipe} {
				if got.String() != values || got.Bad != nil {
					t.Errorf(" got %v, %q\nwant %s", got, got.Bad, values)
				}
				readtest.WantEqual(t, "rows", append([]string{got.Header}, got.Echoes...), echoes)
			}
			asText := readtest.MustRead(t, fixture(t, name), read.Options{}, formula.Text)
			readtest.WantEqual(t, "as text", asText.Values[2][2:7], []string{`"127"`, `"9007199254740993"`, `"4294967295"`, `"18446744073709551615"`, `"1234.5"`})
			asNumbers := readtest.MustRead(t, fixture(t, name), read.Options{}, formula.Number)
			readtest.WantParts(t, readtest.Complaint(asNumbers, nil), "in, row 1", `column "text"`, "not a number")
		})
	}
}

func TestParquetAcrossPages(t *testing.T) {
	got := readtest.MustRead(t, fixture(t, "long.parquet"), read.Options{})
	if len(got.Echoes) != 40000 || got.Wheres[39999] != "in, row 40000" {
		t.Fatalf("got %d rows", len(got.Echoes))
	}
	for i, row := range got.Echoes {
		x, g := fmt.Sprint(float64(i%5)/4), "abc"[i%3:][:1]
		if want := fmt.Sprintf("%d,%s,%s,%v", i, x[:len(x)*readtest.Truth(i%7 > 0)], g[:readtest.Truth(i%4 > 0)], i%3 == 0); row != want {
			t.Fatalf("got %s, want %s", row, want)
		}
	}
}

func TestNestedParquet(t *testing.T) {
	content := fixture(t, "nested.parquet")
	readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(content), read.Options{})), `column "list"`, "leave it out")

	got := readExcept(t, content, 1, 2)
	readtest.WantEqual(t, "table", []string{got.String(), got.Echoes[0]}, []string{`y list point.a point.b ; 1 2 "c" 9`, "1,,2,c,9"})
}

func TestRareArrowLayouts(t *testing.T) {
	readtest.WantEqual(t, "rows", readExcept(t, fixture(t, "rare.arrows"), 0, 2).Echoes, []string{
		",,,-0.5,short,1969-12-31T00:00:00Z,1,-1.5,0,7",
		",,,,,,,,,",
		",,,5.9604645e-08,more than twelve bytes,2024-02-29T00:00:00Z,86399,0.001,255,8",
		",,,5.9604645e-08,more than twelve bytes,2024-02-29T00:00:00Z,86399,0.001,255,9",
	})
}

// readExcept reads all but the columns from one up to another.
func readExcept(t *testing.T, content string, from, to int) readtest.Result {
	t.Helper()
	r, err := read.Open("in", strings.NewReader(content), read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	r.KeepRows()
	got := readtest.Result{Names: r.Names()}
	if err := read.Scan(context.Background(), r, slices.Delete(readtest.FieldsOf(r), from, to), read.InOrder(got.Add)); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestWorkbook(t *testing.T) {
	for _, name := range []string{"book.xlsx", "book-1904.xlsx"} {
		got := readFile(t, "testdata/"+name, read.Options{Wanted: []string{"x"}})
		want := `x when two lines flag; 0.1 2024-02-29T00:00:00Z "-a, b" "TRUE"; _ 1999-12-31T18:30:00Z _ "FALSE"; _ _ _ _; 1.234 _ "c" _`
		if got.String() != want || got.Bad != nil {
			t.Errorf("%s: got %v, %q\nwant %s", name, got, got.Bad, want)
		}
		readtest.WantEqual(t, "lines", got.Wheres, []string{"in:4", "in:5", "in:6", "in:7"})
		readtest.WantEqual(t, "row", got.Echoes[:1], []string{`0.1,2024-02-29,"'-a, b",TRUE`})
	}
	book := fixture(t, "book.xlsx")
	readtest.WantEqual(t, "names", readtest.MustRead(t, book, read.Options{Sheet: "more"}).Names, []string{"z"})
	readtest.WantEqual(t, "names", readtest.MustRead(t, book, read.Options{Wanted: []string{"Z", "secret"}}).Names, []string{"z"})
	readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(book), read.Options{Sheet: "Date"})), `no sheet "Date"`, `"Data"`)
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	text := "x,y\n" + strings.Repeat("1,2\n3,4\n", 50)
	files := map[string]string{"gzip": readtest.Gzipped(text), "zstd": readtest.Zstandard(text), "book.xlsx": fixture(t, "book.xlsx")}
	for _, name := range typedFiles {
		files[name] = fixture(t, name)
	}
	for name, content := range files {
		// An Arrow stream may end between messages, which lie at multiples of eight bytes.
		for size := 9; size < len(content); size += 2 * (1 + len(content)/100) {
			if got, err := readtest.Read(strings.NewReader(content[:size]), read.Options{}); err == nil {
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
			_, err := readtest.Read(bytes.NewReader(damaged), read.Options{})
			if refused += readtest.Truth(err != nil); strings.Contains(fmt.Sprint(err), "runtime error") {
				t.Errorf("%s: %v", name, err)
			}
		}
		if refused == 0 {
			t.Errorf("%s: no damage was noticed", name)
		}
	}
}
