package read_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/read/readtest"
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
		{readtest.Gzipped(string(minutes)), "2024-02-01T00:00:00Z"},
		{lateLevels, `"none"`},
	} {
		for _, live := range []bool{false, true} {
			file := io.NewSectionReader(strings.NewReader(test.text), 0, int64(len(test.text)))
			got, err := readtest.Read(file, read.Options{Live: live, Wanted: []string{"y"}})
			if err != nil || len(got.Bad) > 0 || got.Values[0][0] != test.first || len(got.Chunks) < 2 {
				t.Errorf("live %v: %s; chunks %v, want %s first", live, readtest.Complaint(got, err), got.Chunks, test.first)
			}
		}
	}
}
