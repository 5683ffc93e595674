package read

import (
	"bytes"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
)

// A Lone reads table after table that is one JSON object on one line, as a
// service gets them. It needs none of the buffers and goroutines of Open and
// Scan, and reads each cell as they do. It has one owner.
type Lone struct {
	chunk  *Chunk
	styles []style // as they are before any cell has been seen
}

// NewLone returns a reader of the fields, which it finds by their names.
func NewLone(fields []columnar.Field) *Lone {
	base, _ := optionStyle(Options{}) // only a given option can be wrong
	r := &Reader{style: base}
	source := &jsonLines{reader: r, index: map[string]int{}}
	r.source, fields = source, slices.Clone(fields)
	for i := range fields {
		fields[i].Index = i
		source.addColumn(fields[i].Name)
	}
	s := &scan{reader: r, fields: fields, styles: newStyles(base, fields), turns: []int{0}, end: 1}
	return &Lone{s.newChunk(), slices.Clone(s.styles)}
}

// Read returns the row, which is valid until the next call. It returns nil
// unless text is one object with a good value for every field: Open and Scan
// then tell what it is, or what is wrong with it.
func (l *Lone) Read(text []byte) *columnar.Batch {
	if text = bytes.Trim(text, " \t\r\n"); !bytes.HasPrefix(text, []byte("{")) || bytes.ContainsAny(text, "\r\n") {
		return nil
	}
	c, s := l.chunk, l.chunk.scan
	c.serial++ // which tells the dictionaries that their levels are of an earlier row
	s.turns[0], s.end = c.serial, c.serial+1
	copy(s.styles, l.styles)
	c.block.buf = append(append(append(c.block.buf[:0], padding[:margin]...), text...), padding[:margin]...)
	c.block.lines, c.Bad = c.block.lines[:0], c.Bad[:0]
	if s.reader.source.decode(c); len(c.Bad) > 0 {
		return nil
	}
	for i := range c.Columns {
		if c.Columns[i].Missing(0) {
			return nil
		}
	}
	return &c.Batch
}
