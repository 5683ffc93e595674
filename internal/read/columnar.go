package read

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/blr-go/blr/internal/columnar"
)

// A columnStore is a format that holds typed columns.
type columnStore interface {
	// advance moves on to the next rows of some columns, and returns how many there are, up to most.
	advance(columns []int, most int) (int, error)
	// load appends a column's values in those rows to v.
	load(v *vector, column, rows int) error
}

// typedSource is the source for Parquet and Arrow.
type typedSource struct {
	reader *Reader
	format string
	store  columnStore
	types  []columnType

	needed    []int // columns
	chunkRows int
	rows      int64 // read so far
}

func (r *Reader) useColumns(format string, store columnStore, names []string, types []columnType) error {
	for j, name := range names {
		// Row labels that pandas saves are no more a variable here than in its CSV files.
		if pandasIndex().MatchString(name) {
			names[j] = ""
		}
	}
	if given := r.options.Columns; len(given) > 0 {
		if len(given) != len(names) {
			return fmt.Errorf("--columns gives %s, but the file has %s", count(len(given), "name"), count(len(names), "column"))
		}
		names = given
	}
	r.names, r.source = names, &typedSource{reader: r, format: format, store: store, types: types}
	return nil
}

var pandasIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^__index_level_\d+__$`) })

// plan lists the columns to load.
func (s *typedSource) plan(fields []columnar.Field) (int, error) {
	needed := make([]bool, len(s.types))
	for _, f := range fields {
		if s.types[f.Index].storage == unreadable {
			return 0, fmt.Errorf("column %q holds nested or binary data, not numbers, text or times; leave it out of the formula", f.Name)
		}
		needed[f.Index] = true
	}
	for j, t := range s.types {
		if needed[j] || s.reader.keepRows && t.storage != unreadable {
			s.needed = append(s.needed, j)
		}
	}
	// A number that is passed on takes three times the room as text.
	rowBytes := max((8+16*truth(s.reader.keepRows))*len(s.needed), rowOverhead)
	s.chunkRows = s.reader.chunkRows(rowBytes, fields, func(column int) bool { return s.types[column].isText() })
	return s.chunkRows * rowBytes, nil
}

func (s *typedSource) read(c *Chunk) error {
	if c.vectors == nil {
		c.vectors = make([]vector, len(s.types))
	}
	return guard(s.format, func() (err error) {
		if c.Len, err = s.store.advance(s.needed, s.chunkRows); err != nil {
			return err
		}
		c.firstRow, s.rows = s.rows, s.rows+int64(c.Len)
		for _, column := range s.needed {
			v := &c.vectors[column]
			v.reset(s.types[column])
			if err := s.store.load(v, column, c.Len); err != nil {
				return err
			}
			if v.len() != c.Len || len(v.null) > c.Len {
				return errUneven
			}
		}
		return nil
	})
}

var errUneven = errors.New("its columns differ in length")

func (s *typedSource) decode(c *Chunk) {
	for i, f := range c.scan.fields {
		v := &c.vectors[f.Index]
		if kind := v.kind(); kind != columnar.Text && kind != columnar.Unknown && (f.Kind == kind || f.Kind == columnar.Unknown) {
			column := c.column(i, kind)
			column.Numbers = v.numbers(column.Numbers, s.reader.keepRows)
			c.blankMarkedNumbers(column.Numbers, '.')
			continue
		}
		g := &c.grid
		g.reset(1)
		g.typed = true
		for row := range c.Len {
			g.text = v.appendCell(g.text, row)
			g.endCell()
		}
		g.finish()
		if c.style(i).kind == columnar.Unknown {
			c.settle(i, func(s *style) {
				if s.kind == columnar.Unknown && (v.kind() == columnar.Text || areCodes(g.column(0))) {
					s.kind, s.declared = columnar.Text, true
				}
			})
		}
		c.convert(i, g.column(0))
	}
}

// areCodes reports whether a column that its file declares as text holds only
// digits, as postal codes do. Any other is judged like a column of a CSV file.
func areCodes(cells cells) bool {
	return cells.any(func(value []byte) bool { return len(value) > 0 }) &&
		!cells.any(func(value []byte) bool { return len(bytes.Trim(value, "0123456789")) > 0 })
}

func (s *typedSource) where(c *Chunk, row int) string {
	return fmt.Sprintf("%s, row %d", s.reader.name, c.firstRow+int64(row)+1)
}

func (s *typedSource) appendHeader(dst []byte) []byte { return appendNames(dst, s.reader.names) }

func (s *typedSource) appendRow(dst []byte, c *Chunk, row int) []byte {
	for j := range c.vectors {
		if j > 0 {
			dst = append(dst, ',')
		}
		if v := &c.vectors[j]; v.isText() && !v.isNull(row) {
			dst = AppendText(dst, string(v.bytes(row)))
		} else {
			dst = v.appendCell(dst, row)
		}
	}
	return dst
}
