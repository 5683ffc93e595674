package read

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/blr-go/blr/internal/refdata"
)

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	io.WriteString(w, text) //nolint:errcheck // to memory
	w.Close()
	return out.String()
}

func zstandard(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

func TestCompressionIsTransparent(t *testing.T) {
	for _, content := range []string{"\ufeffx;y\n1,5;2\n", `{"x":1}`, fixture(t, "types-polars.parquet"), fixture(t, "book.xlsx")} {
		want := mustRead(t, content, Options{}).String()
		half := len(content) / 2
		for _, packed := range []string{gzipped(content), zstandard(content), gzipped(content[:half]) + gzipped(content[half:])} {
			if got := mustRead(t, packed, Options{}).String(); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestReadErrorsAreReported(t *testing.T) {
	broken := errors.New("disk on fire")
	for _, head := range []string{"", "x", "x,y\n1,2\n3,", "x,y\n" + strings.Repeat("1,2\n", chunkBytes/3)} {
		for _, live := range []bool{false, true} {
			if _, err := read(io.MultiReader(strings.NewReader(head), iotest.ErrReader(broken)), Options{Live: live}); !errors.Is(err, broken) {
				t.Errorf("after %d bytes, live %v: got %v", len(head), live, err)
			}
		}
	}
}

func TestRealFiles(t *testing.T) {
	for _, test := range []struct {
		name, columns string
		rows, width   int
		last          string
	}{
		{"penguins.csv", "", 344, 8, `"Chinstrap" "Dream" 50.2 18.7 198 3775 "female" 2009`},
		{"penguins_raw.csv", "", 344, 17, `"Adult, 1 Egg Stage" "N100A2" "Yes" 2009-11-21T00:00:00Z 50.2`},
		{"winequality-red.csv", "", 1599, 12, "0.99549 3.39 0.66 11 6"},
		{"bike_hour.csv", "", 17379, 17, "17379 2012-12-31T00:00:00Z 1 1 12 23"},
		{"tips.csv", "", 244, 7, `18.78 3 "Female" "No" "Thur" "Dinner" 2`},
		{"r_airquality.csv", "", 153, 7, "153 20 223 11.5 68 9 30"},
		{"diabetes.tab.txt", "", 442, 11, "4.5951 92 57"},
		{"co2_mm_mlo.csv", "year month date average trend days sd error", 750, 8, "2020 9 2020.7083 411.29"},
		{"auto-mpg.data", "mpg cylinders size power weight acceleration year origin name", 398, 9, `31 4 119 82 2720 19.4 82 1 "chevy s-10"`},
	} {
		got := readFile(t, refdata.Path(t, "real/"+test.name), Options{Columns: strings.Fields(test.columns)})
		if len(got.values) != test.rows || len(got.names) != test.width || got.bad != nil || slices.Contains(got.names[1:], "") {
			t.Errorf("%s: %d rows of %q; bad: %q", test.name, len(got.values), got.names, got.bad)
		}
		wantParts(t, strings.Join(got.values[len(got.values)-1], " "), test.last)
	}
	co2 := readFile(t, refdata.Path(t, "real/co2_mm_mlo.csv"), Options{Wanted: []string{"average", "year"}})
	wantParts(t, complaint(co2, nil), "in:53:", "8 fields", "names for 7", "--columns")
}

func TestProgressReachesItsTotal(t *testing.T) {
	for _, name := range []string{"long.parquet", "book.xlsx", "types-pyarrow.arrows"} {
		file, err := os.Open("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		r, err := Open(name, file, Options{})
		if err == nil {
			err = Scan[struct{}](context.Background(), r, fieldsOf(r))
		}
		if err != nil {
			t.Fatal(err)
		}
		if done, total := r.Progress(); done != total || total == 0 {
			t.Errorf("%s: %d of %d", name, done, total)
		}
	}
}

func TestRefusedFormats(t *testing.T) {
	for content, want := range map[string]string{
		"\xd0\xcf\x11\xe0\xa1\xb1":                   "save it as xlsx",
		"\xfd7zXZ\x00":                               "only gzip and zstd",
		"x\x00,\x00y\x00":                            "UTF-8",
		gzipped(gzipped(gzipped(gzipped("x\n1\n")))): "too many times",
	} {
		wantParts(t, complaint(read(strings.NewReader(content), Options{})), want)
	}
	wantParts(t, complaint(read(strings.NewReader("x\n1\n"), Options{Sheet: "a"})), "--sheet")
	wantParts(t, complaint(read(strings.NewReader(fixture(t, "long.parquet")), Options{Columns: []string{"a"}})), "1 name,", "4 columns")
}
