package read_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/blr-go/blr/internal/read"
)

// Whichever of its requests for memory is refused, a reader stops and says so.
func TestEveryFormatHeedsReserve(t *testing.T) {
	tables := map[string]string{"csv": "x,y\n" + strings.Repeat("1,2\n", 5000), "json": strings.Repeat(`{"x": 1}`+"\n", 5000)}
	for _, name := range []string{"book.xlsx", "codec-zstd.parquet", "codec-zstd.arrow", "codec-lz4.arrows"} {
		content, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		tables[name] = string(content)
	}
	for name, content := range tables {
		for allowed := int64(0); ; allowed++ {
			var asked atomic.Int64
			r, err := read.Open(name, strings.NewReader(content), read.Options{Reserve: func(int64) error {
				if asked.Add(1) > allowed {
					return errors.New("no room")
				}
				return nil
			}})
			if err == nil {
				r.KeepRows()
				err = errors.Join(read.Scan[struct{}](t.Context(), r, nil), r.Close())
			}
			if err == nil && allowed > 0 && asked.Load() <= allowed {
				break
			}
			if err == nil || !strings.Contains(err.Error(), "no room") {
				t.Errorf("%s, with %d of %d requests allowed: got %v", name, allowed, asked.Load(), err)
				break
			}
		}
	}
}
