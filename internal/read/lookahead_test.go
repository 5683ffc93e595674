package read

import (
	"io"
	"strings"
	"testing"
	"time"
)

// lateLevels has a level that could mark a missing number, far above any other.
var lateLevels = "g,y\nnone,1\n" + strings.Repeat(",1\n", 100_000) + "mild,1\n"

func TestFilesAreSettledByLaterRows(t *testing.T) {
	minutes := []byte("t,y\n")
	for i := range 13 * 24 * 60 {
		minutes = append(time.Date(2024, 2, 1, 0, i, 0, 0, time.UTC).AppendFormat(minutes, "02/01/2006 15:04"), ",1\n"...)
	}
	for _, test := range []struct{ text, first string }{
		{string(minutes), "2024-02-01T00:00:00Z"},
		{gzipped(string(minutes)), "2024-02-01T00:00:00Z"},
		{lateLevels, `"none"`},
	} {
		for _, live := range []bool{false, true} {
			file := io.NewSectionReader(strings.NewReader(test.text), 0, int64(len(test.text)))
			got, err := read(file, Options{Live: live, Wanted: []string{"y"}})
			if err != nil || len(got.bad) > 0 || got.values[0][0] != test.first || len(got.chunks) < 2 {
				t.Errorf("live %v: %s; chunks %v, want %s first", live, complaint(got, err), got.chunks, test.first)
			}
		}
	}
}
