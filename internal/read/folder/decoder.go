package folder

import (
	"io"
	"strconv"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// A decoder holds a chunk of one file, in a decoder of that file's own.
type decoder struct {
	table *table
	part  *part
	inner source.Decoder
	grid  cell.Grid // scratch
}

func (t *table) NewDecoder() source.Decoder { return &decoder{table: t} }

func (d *decoder) Read() error {
	for t := d.table; ; {
		p, err := t.part()
		if err != nil {
			return err
		}
		if p != d.part {
			d.part, d.inner = p, p.NewDecoder()
		}
		switch err := d.inner.Read(); {
		case err == nil:
			share := float64(p.origin.Done.Load()) / float64(max(p.origin.Total, 1))
			t.origin.Done.Store(t.done + int64(min(share, 1)*float64(p.size)))
			return nil
		case err != io.EOF: //nolint:errorlint // a wrapped EOF is a file cut short
			return t.blame(p.file, err)
		}
		t.next, t.done = t.next+1, t.done+p.size
		t.origin.Done.Store(t.done)
		if err := t.setCurrent(nil); err != nil {
			return err
		}
	}
}

func (d *decoder) Decode(b *cell.Batch) {
	b.Fields = d.part.fields
	d.inner.Decode(b)
	for i, f := range d.table.plan.Fields {
		if f.Index >= d.table.width {
			d.convertKey(b, i, d.part.values[d.table.keys[f.Index-d.table.width]])
		}
	}
}

// convertKey fills a field with a folder's value, which is read like any cell.
func (d *decoder) convertKey(b *cell.Batch, field int, value string) {
	spelt := []byte(value)
	if _, err := strconv.ParseFloat(value, 64); err != nil && value != "" {
		spelt = cell.AppendQuoted(nil, spelt)
	}
	g := &d.grid
	g.Reset(1)
	g.Typed = true
	for range b.Len {
		g.Text = append(g.Text, spelt...)
		g.EndCell()
	}
	g.Finish()
	b.Convert(field, g.Column(0))
}

func (d *decoder) Where(row int) string { return d.inner.Where(row) }

func (d *decoder) AppendRow(dst []byte, row int) []byte {
	if d.part.order == nil {
		dst = d.inner.AppendRow(dst, row)
	} else {
		cells := make([][]byte, len(d.part.order))
		cell.SplitRow(cells, d.inner.AppendRow(nil, row))
		for j, place := range d.part.order {
			if j > 0 {
				dst = append(dst, ',')
			}
			dst = append(dst, cells[place]...)
		}
	}
	for _, k := range d.table.keys {
		dst = cell.AppendText(append(dst, ','), d.part.values[k])
	}
	return dst
}
