// Package typed turns the typed columns of Parquet and Arrow into batches.
package typed

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// A columnStore is a format that holds typed columns.
type columnStore interface {
	// Advance moves on to the next rows of some columns, and returns how many there are, up to most.
	Advance(columns []int, most int) (int, error)
	// Load appends a column's values in those rows to v.
	Load(v *Vector, column, rows int) error
}

// typedSource is the source for Parquet and Arrow.
type typedSource struct {
	origin *source.Origin
	names  []string
	format string
	store  columnStore
	types  []Type

	keepRows  bool
	needed    []int // columns
	chunkRows int
	rows      int64 // read so far
}

// A typedDecoder holds one chunk of typed columns.
type typedDecoder struct {
	*typedSource
	vectors  []Vector // by column of the file
	firstRow int64
	len      int
	grid     cell.Grid
}

// NewTable makes a table of the columns in a store.
func NewTable(o *source.Origin, format string, store columnStore, names []string, types []Type) (source.Table, error) {
	for j, name := range names {
		// Row labels that pandas saves are no more a variable here than in its CSV files.
		if pandasIndex().MatchString(name) {
			names[j] = ""
		}
	}
	if given := o.Options.Columns; len(given) > 0 {
		if len(given) != len(names) {
			return nil, fmt.Errorf("--columns gives %s, but the file has %s", cell.Count(len(given), "name"), cell.Count(len(names), "column"))
		}
		names = given
	}
	return &typedSource{origin: o, names: names, format: format, store: store, types: types}, nil
}

func (s *typedSource) Names() []string { return s.names }

func (s *typedSource) NewDecoder() source.Decoder {
	return &typedDecoder{typedSource: s, vectors: make([]Vector, len(s.types))}
}

var pandasIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^__index_level_\d+__$`) })

// Plan lists the columns to load.
func (s *typedSource) Plan(p source.Plan) (int, error) {
	s.keepRows = p.KeepRows
	needed := make([]bool, len(s.types))
	for _, f := range p.Fields {
		if s.types[f.Index].Storage == Unreadable {
			return 0, fmt.Errorf("column %q holds nested or binary data, not numbers, text or times; leave it out of the formula", f.Name)
		}
		needed[f.Index] = true
	}
	for j, t := range s.types {
		if needed[j] || s.keepRows && t.Storage != Unreadable {
			s.needed = append(s.needed, j)
		}
	}
	// A number that is passed on takes three times the room as text.
	rowBytes := max((8+16*truth(s.keepRows))*len(s.needed), source.RowOverhead)
	s.chunkRows = p.ChunkRows(rowBytes, func(column int) bool { return s.types[column].isText() })
	return s.chunkRows * rowBytes, nil
}

func (s *typedDecoder) Read() error {
	return source.Guard(s.format, func() (err error) {
		if s.len, err = s.store.Advance(s.needed, s.chunkRows); err != nil {
			return err
		}
		s.firstRow, s.rows = s.rows, s.rows+int64(s.len)
		for _, column := range s.needed {
			v := &s.vectors[column]
			v.Reset(s.types[column])
			if err := s.store.Load(v, column, s.len); err != nil {
				return err
			}
			if v.Len() != s.len || len(v.null) > s.len {
				return ErrUneven
			}
		}
		return nil
	})
}

var ErrUneven = errors.New("its columns differ in length")

func (s *typedDecoder) Decode(c *cell.Batch) {
	c.Len = s.len
	for i, f := range c.Fields {
		if f.Index < 0 {
			continue
		}
		v := &s.vectors[f.Index]
		if kind := v.kind(); kind != columnar.Text && kind != columnar.Unknown && (f.Kind == kind || f.Kind == columnar.Unknown) {
			column := c.Column(i, kind)
			column.Numbers = v.numbers(column.Numbers, s.keepRows)
			c.BlankMarkedNumbers(column.Numbers, '.')
			continue
		}
		g := &s.grid
		g.Reset(1)
		g.Typed = true
		for row := range s.len {
			g.Text = v.appendCell(g.Text, row)
			g.EndCell()
		}
		g.Finish()
		c.DeclareText(i, func() bool { return v.kind() == columnar.Text || areCodes(g.Column(0)) })
		c.Convert(i, g.Column(0))
	}
}

// areCodes reports whether a column that its file declares as text holds only
// digits, as postal codes do. Any other is judged like a column of a CSV file.
func areCodes(cells cell.Cells) bool {
	return cells.Any(func(value []byte) bool { return len(value) > 0 }) &&
		!cells.Any(func(value []byte) bool { return len(bytes.Trim(value, "0123456789")) > 0 })
}

func (s *typedDecoder) Where(row int) string {
	return fmt.Sprintf("%s, row %d", s.origin.Name, s.firstRow+int64(row)+1)
}

func (s *typedSource) AppendHeader(dst []byte) []byte { return cell.AppendNames(dst, s.names) }

func (s *typedDecoder) AppendRow(dst []byte, row int) []byte {
	for j := range s.vectors {
		if j > 0 {
			dst = append(dst, ',')
		}
		if v := &s.vectors[j]; v.isText() && !v.IsNull(row) {
			dst = cell.AppendText(dst, string(v.bytes(row)))
		} else {
			dst = v.appendCell(dst, row)
		}
	}
	return dst
}
