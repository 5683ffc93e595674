package read_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blr-go/blr/internal/refdata"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
	"github.com/blr-go/blr/internal/read/source"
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
			asText := readtest.MustRead(t, fixture(t, name), read.Options{}, columnar.Text)
			readtest.WantEqual(t, "as text", asText.Values[2][2:7], []string{`"127"`, `"9007199254740993"`, `"4294967295"`, `"18446744073709551615"`, `"1234.5"`})
			asNumbers := readtest.MustRead(t, fixture(t, name), read.Options{}, columnar.Number)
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

func TestEveryCodecAndEncoding(t *testing.T) {
	var want []string
	for i := range 300 {
		sign := func(n int) int64 { return int64(1 - 2*(n%2)) }
		n := int64(i)
		cells := []any{sign(i) * (math.MaxInt32 - n), sign(i/50) * n * n * n * n * n * n * n, float64(i) / 4, float64(i/40) / 8,
			strings.Repeat("w", 1+i%4), fmt.Sprint("name", i/3), i%3 == 0 || i > 200, float64(i-150) / 4}
		for j, gap := range []int{7, 1000, 5, 11, 6, 9, 13, 8} {
			if i%gap == 3 {
				cells[j] = ""
			}
		}
		want = append(want, fmt.Sprintf("%v,%v,%v,%v,%v,%v,%v,%v", cells...))
	}
	paths, _ := filepath.Glob("testdata/codec-*")
	if len(paths) != 8 {
		t.Fatalf("found only %q", paths)
	}
	for _, path := range paths {
		readtest.WantEqual(t, path, readFile(t, path, read.Options{}).Echoes, want)
	}
}

func TestWhatTypesDeclare(t *testing.T) {
	for _, c := range []struct {
		file    string
		options read.Options
		column  int
		want    string // its distinct values, in order
	}{
		{file: "level-na.parquet", want: `"APAC" "EMEA" "NA"`},
		{file: "level-na.parquet", options: read.Options{NA: []string{"NA"}}, want: `"APAC" "EMEA" _`},
		{file: "categorical.parquet", want: `"3.1" "3.9" "3.10"`},
		{file: "declared.parquet", want: `"8" _ "10"`},
		{file: "declared.parquet", column: 1, want: "-1.5 _ 0.001"},
		{file: "period.parquet", column: 1, want: strings.ReplaceAll("2024-01+ 2024-02+ 2024-03+ 2024-04+ 2024-05+ 2024-06+", "+", "-01T00:00:00Z")},
		{file: "float32-mark.parquet", options: read.Options{NA: []string{"-999.9"}}, column: 1, want: "1 2 3 4 5 _"},
		{file: "float32-mark.parquet", options: read.Options{Remembered: columnar.Reading{NA: []string{"-999.9"}}}, column: 1, want: "1 2 3 4 5 _"},
		{file: "int128.arrow", column: 1, want: "1 2 3 4 5 1.8446744073709552e+19"},
		{file: "wide.arrows", want: fmt.Sprint(-0x1p100, " _ 6")},
		{file: "wide.arrows", column: 1, want: fmt.Sprint(0x1p127, " _ 6")},
		{file: "wide.parquet", want: fmt.Sprint(-0x1p100, " _ 6")},
		{file: "wide.parquet", column: 1, want: fmt.Sprint(0x1p127, " _ 6")},
	} {
		var values []string
		for _, row := range readFile(t, "testdata/"+c.file, c.options).Values {
			values = append(values, row[c.column])
		}
		if got := strings.Join(slices.Compact(values), " "); got != c.want {
			t.Errorf("%s, column %d: got %s, want %s", c.file, c.column, got, c.want)
		}
	}
	asNumbers := readtest.MustRead(t, fixture(t, "declared.parquet"), read.Options{}, columnar.Number)
	readtest.WantEqual(t, "a category that must be a number", asNumbers.Values[0], []string{"8", "-1.5"})
}

func TestPeriodsAreTheirStarts(t *testing.T) {
	for _, name := range []string{"periods.parquet", "periods.arrow"} {
		got := readFile(t, "testdata/"+name, read.Options{})
		for i, row := range got.Values {
			for j := 0; j < len(row); j += 2 {
				if row[j] != row[j+1] || (row[j] == "_") != (i == 1) {
					t.Errorf("%s, frequency %s: got %s, want %s", name, got.Names[j], row[j], row[j+1])
				}
			}
		}
	}
}

func TestInfiniteDateIsABadRow(t *testing.T) {
	got := readFile(t, "testdata/infinite-date.parquet", read.Options{})
	readtest.WantParts(t, strings.Join(got.Bad, "\n"), "in, row 6", `column "x"`, "infinity")
	readtest.WantEqual(t, "last row", got.Values[5], []string{"_", "_"})
}

// The sums are those of DuckDB and polars, and of pyarrow.
func TestParquetOfOtherWriters(t *testing.T) {
	for name, want := range map[string]float64{"delta-int32.parquet": -42949183.08 * 1000, "spark-lz4.parquet": 59 * 60 / 2} {
		sum := 0.0
		for _, row := range readFile(t, "testdata/"+name, read.Options{}).Values {
			x, _ := strconv.ParseFloat(row[0], 64)
			sum += x
		}
		if math.Abs(sum-want) > 1e-9*math.Abs(want) {
			t.Errorf("%s: the first column sums to %v, want %v", name, sum, want)
		}
	}
}

// The values are pyarrow's.
func TestParquetReferenceFiles(t *testing.T) {
	const lz4 = `c0 c1 v11; 1.5936048e+09 "abc" 42; 1.5936048e+09 "def" 7.7; 1.593604801e+09 "abc" 42.125; 1.593604801e+09 "def" 7.7`
	for name, want := range map[string]string{
		"column_chunk_key_value_metadata":   "column1 column2",
		"datapage_v2_empty_datapage.snappy": "value; _",
		"float16_nonzeros_and_nans":         "x; _; 1; -2; _; 0; -1; -0; 2",
		"hadoop_lz4_compressed":             lz4,
		"non_hadoop_lz4_compressed":         lz4,
	} {
		if got := readFile(t, refdata.Path(t, "formats/"+name+".parquet"), read.Options{}); got.String() != want {
			t.Errorf("%s: got %v, want %s", name, got, want)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	checked := []byte(fixture(t, "codec-snappy.parquet"))
	checked[200]++
	for content, want := range map[string]string{fixture(t, "lz4-damaged.parquet"): "does not unpack", string(checked): "checksum"} {
		readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(content), read.Options{})), "damaged", "column", want)
	}
}

// FuzzTyped checks that whatever Parquet or Arrow holds, blr's own code does not panic.
func FuzzTyped(f *testing.F) {
	for _, name := range append([]string{"codec-none.parquet", "spark-lz4.parquet", "rare.arrows", "wide.parquet"}, typedFiles...) {
		f.Add([]byte(fixture(f, name)))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := readReadable(content); errors.Is(err, source.ErrBug) {
			t.Fatal(err)
		}
	})
}

// readReadable reads the columns that the file allows, and passes all on.
func readReadable(content []byte) error {
	r, err := read.Open("in", bytes.NewReader(content), read.Options{})
	if err != nil {
		return err
	}
	defer r.Close()
	r.KeepRows()
	fields := slices.DeleteFunc(readtest.FieldsOf(r), func(f columnar.Field) bool { return f.Name == "list" || f.Name == "point" })
	var got readtest.Result
	return read.Scan(context.Background(), r, fields, read.InOrder(func(c *read.Chunk, s *struct{}) error {
		if len(got.Chunks) == 3 { // a few bytes can hold a billion equal rows
			return io.EOF
		}
		return got.Add(c, s)
	}))
}

// arrowStream writes a column x of the given type, from a JSON array for each batch.
func arrowStream(t *testing.T, kind arrow.DataType, batches ...string) string {
	var content strings.Builder
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: kind, Nullable: true}}, nil)
	w := ipc.NewWriter(&content, ipc.WithSchema(schema))
	for _, batch := range batches {
		values, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(batch))
		if err == nil {
			err = w.Write(array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len())))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return content.String()
}

func TestLaterRowsThatCastDoubtStop(t *testing.T) {
	integers, text := arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String
	for _, c := range []struct {
		kind    arrow.DataType
		batches []string
		as      columnar.Kind
		want    string // of the error
	}{
		{integers, []string{"[1700000000000000001, null]", "[1700000000000000900]"}, columnar.Unknown, "1700000000000000001 has more digits"},
		{arrow.PrimitiveTypes.Uint64, []string{"[18446744073709551615, 18446744073709551614]"}, columnar.Number, "has more digits"},
		{integers, []string{"[1700000000000000001]", "[1700000000000000900]"}, columnar.Text, "<nil>"},
		{integers, []string{"[1700000000000000001, 1700000000000000900]", "[1700000060000000001]"}, columnar.Unknown, "<nil>"},
		{integers, []string{"[1700000000000000001, 1700000000000000001]"}, columnar.Unknown, "<nil>"},
		{text, []string{`["1", "2"]`, `["3", "2.5"]`}, columnar.Unknown, `row 4: column "x": "2.5" is a number`},
		{text, []string{`["1", "2"]`, `["3", "2.5"]`}, columnar.Text, "<nil>"},
		{text, []string{`["NA", "NA"]`, `["EU"]`}, columnar.Unknown, "<nil>"},
	} {
		got, err := readtest.Read(strings.NewReader(arrowStream(t, c.kind, c.batches...)), read.Options{}, c.as)
		readtest.WantParts(t, readtest.Complaint(got, err), c.want)
		if c.kind == text && slices.Contains(slices.Concat(got.Values...), "_") {
			t.Errorf("%q lost a value: %v", c.batches, got)
		}
	}
}
