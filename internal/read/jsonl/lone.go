package jsonl

import (
	"bytes"
	"slices"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read/cell"
)

// A Lone reads table after table that is one JSON object on one line, as a
// service gets them. It needs none of the buffers and goroutines of Open and
// Scan, and reads each cell as they do. It has one owner.
type Lone struct {
	decoder jsonDecoder
	batch   *cell.Batch
}

// NewLone returns a reader of the fields, which it finds by their names.
func NewLone(fields []columnar.Field, remembered columnar.Reading) *Lone {
	table := &jsonLines{index: map[string]int{}}
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Index = i
		table.addColumn(fields[i].Name)
	}
	cells := cell.NewReader(cell.Settings{Remembered: remembered}, table.names, fields, nil)
	return &Lone{jsonDecoder{jsonLines: table}, cells.NewBatch()}
}

// Read returns the row, which is valid until the next call. It returns nil
// unless text is one object with a good value for every field, which needs no
// decimal mark or order of dates to be settled: Open and Scan then tell what it is, or what is wrong with it.
func (l *Lone) Read(text []byte) *columnar.Batch {
	if text = bytes.Trim(text, " \t\r\n"); !bytes.HasPrefix(text, []byte("{")) || bytes.ContainsAny(text, "\r\n") {
		return nil
	}
	c, b := l.batch, &l.decoder.block
	c.Begin(0)
	b.Buf = append(append(append(b.Buf[:0], cell.Padding[:cell.Margin]...), text...), cell.Padding[:cell.Margin]...)
	b.Lines = b.Lines[:0]
	if c.Start(l.decoder.Split(c)); len(c.Bad) > 0 || c.Stopped() || !c.IsSettled() {
		return nil
	}
	for i := range c.Columns {
		if c.Columns[i].Missing(0) {
			return nil
		}
	}
	return &c.Batch
}
