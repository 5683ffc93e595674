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
	cells   *cell.Reader
	batch   *cell.Batch
}

// alone schedules a scan of one batch.
type alone struct{}

func (alone) AwaitTurn(int) bool                            { return true }
func (alone) Rescan(columnar.Field, func(*cell.Batch) bool) {}
func (alone) Scouting() bool                                { return false }

// NewLone returns a reader of the fields, which it finds by their names.
func NewLone(fields []columnar.Field) *Lone {
	table := &jsonLines{index: map[string]int{}}
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Index = i
		table.addColumn(fields[i].Name)
	}
	cells := cell.NewReader(cell.Settings{}, table.names, fields, alone{})
	return &Lone{jsonDecoder{jsonLines: table}, cells, cells.NewBatch()}
}

// Read returns the row, which is valid until the next call. It returns nil
// unless text is one object with a good value for every field: Open and Scan
// then tell what it is, or what is wrong with it.
func (l *Lone) Read(text []byte) *columnar.Batch {
	if text = bytes.Trim(text, " \t\r\n"); !bytes.HasPrefix(text, []byte("{")) || bytes.ContainsAny(text, "\r\n") {
		return nil
	}
	c, b := l.batch, &l.decoder.block
	c.Begin(c.Serial + 1) // which tells the dictionaries that their levels are of an earlier row
	l.cells.Forget()
	b.Buf = append(append(append(b.Buf[:0], cell.Padding[:cell.Margin]...), text...), cell.Padding[:cell.Margin]...)
	b.Lines = b.Lines[:0]
	if l.decoder.Decode(c); len(c.Bad) > 0 {
		return nil
	}
	for i := range c.Columns {
		if c.Columns[i].Missing(0) {
			return nil
		}
	}
	return &c.Batch
}
