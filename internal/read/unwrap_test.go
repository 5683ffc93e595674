package read_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/blr-go/blr/internal/refdata"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
	"github.com/blr-go/blr/internal/read/source"
)

func TestCompressionIsTransparent(t *testing.T) {
	for _, content := range []string{"\ufeffx;y\n1,5;2\n", `{"x":1}`, fixture(t, "types-polars.parquet"), fixture(t, "book.xlsx")} {
		want := readtest.MustRead(t, content, read.Options{}).String()
		half := len(content) / 2
		for _, packed := range []string{readtest.Gzipped(content), readtest.Zstandard(content), readtest.Gzipped(content[:half]) + readtest.Gzipped(content[half:])} {
			if got := readtest.MustRead(t, packed, read.Options{}).String(); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestReadErrorsAreReported(t *testing.T) {
	broken := errors.New("disk on fire")
	for _, head := range []string{"", "x", "x,y\n1,2\n3,", "x,y\n" + strings.Repeat("1,2\n", source.ChunkBytes/3)} {
		for _, live := range []bool{false, true} {
			if _, err := readtest.Read(io.MultiReader(strings.NewReader(head), iotest.ErrReader(broken)), read.Options{Live: live}); !errors.Is(err, broken) {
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
		got := readFile(t, refdata.Path(t, "real/"+test.name), read.Options{Columns: strings.Fields(test.columns)})
		if len(got.Values) != test.rows || len(got.Names) != test.width || got.Bad != nil || slices.Contains(got.Names[1:], "") {
			t.Errorf("%s: %d rows of %q; bad: %q", test.name, len(got.Values), got.Names, got.Bad)
		}
		readtest.WantParts(t, strings.Join(got.Values[len(got.Values)-1], " "), test.last)
	}
	co2 := readFile(t, refdata.Path(t, "real/co2_mm_mlo.csv"), read.Options{Wanted: []string{"average", "year"}})
	readtest.WantParts(t, readtest.Complaint(co2, nil), "in:53:", "8 fields", "names for 7", "Options.Columns")
}

func TestProgressReachesItsTotal(t *testing.T) {
	for _, name := range []string{"long.parquet", "book.xlsx", "types-pyarrow.arrows"} {
		file, err := os.Open("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		r, err := read.Open(name, file, read.Options{})
		if err == nil {
			err = read.Scan[struct{}](context.Background(), r, readtest.FieldsOf(r))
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
		"\xd0\xcf\x11\xe0\xa1\xb1": "save it as xlsx",
		"\xfd7zXZ\x00":             "only gzip and zstd",
		"x\x00,\x00y\x00":          "UTF-8",
		readtest.Gzipped(readtest.Gzipped(readtest.Gzipped(readtest.Gzipped("x\n1\n")))): "too many times",
	} {
		readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(content), read.Options{})), want)
	}
	readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader("x\n1\n"), read.Options{Sheet: "a"})), "Options.Sheet")
	readtest.WantParts(t, readtest.Complaint(readtest.Read(strings.NewReader(fixture(t, "long.parquet")), read.Options{Columns: []string{"a"}})), "1 name,", "4 columns")
}
