package source

import (
	"fmt"

	"github.com/blr-go/blr/internal/columnar"
)

// Limits on the input. Past them it is refused.
const (
	MaxRowBytes   = 16 << 20
	MaxColumns    = 100_000
	MaxZstdWindow = 128 << 20 // that of zstd --long
)

// ChunkBytes is how much text makes a chunk: enough to spread the cost of
// handing it over, and little enough to stay in a core's cache.
const ChunkBytes = 512 << 10

// ErrLongRow is the refusal of a row past MaxRowBytes.
var ErrLongRow = fmt.Errorf("a row is longer than the limit of %d MiB", MaxRowBytes>>20)

// RowOverhead is the least that a row counts for in sizing chunks: however short
// it is in the file, the stages need room for it.
const RowOverhead = 64

// ChunkRows returns how many rows of a given size make a chunk. There are more
// when categories are learned, since part of the work on them is done once for
// each level in a chunk. hasWords tells which columns hold text.
func (p Plan) ChunkRows(rowBytes int, hasWords func(column int) bool) int {
	size := ChunkBytes
	for _, f := range p.Fields {
		if !p.KeepRows && (f.Kind == columnar.Text || f.Kind == columnar.Unknown && hasWords(f.Index)) {
			size = 4 * ChunkBytes
		}
	}
	return max(size/max(rowBytes, RowOverhead), 256)
}
