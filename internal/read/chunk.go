package read

import (
	"bytes"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// A Chunk is some consecutive rows. Columns[i] answers the i-th field given to
// Scan. Its slices are reused once the last stage has returned; the strings in
// Levels may be kept.
type Chunk struct {
	columnar.Batch

	// Bad lists the malformed rows in order. Each keeps its place in the
	// Batch, with every value missing.
	Bad []*RowError

	cells   *cell.Batch
	decoder source.Decoder
	reading columnar.Reading
}

// Reading returns how the table has been read so far, over Options.Remembered.
// A model that learns the chunk should remember it.
func (c *Chunk) Reading() columnar.Reading { return c.reading }

// Where names a row for a message, as in "wine.csv:17".
func (c *Chunk) Where(row int) string { return c.decoder.Where(row) }

// AppendRow appends all of a row's cells, separated by commas and with no
// newline. A bad row is padded or cut to the width of the header.
func (c *Chunk) AppendRow(dst []byte, row int) []byte {
	return c.decoder.AppendRow(dst, row)
}

// AppendIdentity appends text by which a row is known again after the file has
// gained a column: a JSON object's own bytes, or else the cells up to the last
// that is not empty.
func (c *Chunk) AppendIdentity(dst []byte, row int) []byte {
	if d, ok := c.decoder.(source.Identifier); ok {
		return d.AppendIdentity(dst, row)
	}
	start := len(dst)
	for dst = c.AppendRow(dst, row); ; {
		rest, empty := bytes.CutSuffix(bytes.TrimSuffix(dst[start:], []byte(`""`)), []byte(","))
		if !empty {
			return dst
		}
		dst = dst[:start+len(rest)]
	}
}
