// Package parquet reads Parquet files.
package parquet

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"strings"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// A parquetStore reads each column page by page, so that memory does not grow
// with the size of a row group.
type parquetStore struct {
	left    int64 // rows
	columns []parquetColumn
	done    *atomic.Int64
}

type parquetColumn struct {
	leaf  *parquet.Column
	pager *pager

	page       parquet.Page
	row, value int // how far the page has been read; nulls have no value

	entries    parquet.Dictionary
	dictionary typed.Vector // of those entries
}

// Open reads the schema of a Parquet file.
func Open(o *source.Origin, file *io.SectionReader) (source.Table, error) {
	store := &parquetStore{done: &o.Done}
	var names []string
	var types []typed.Type
	err := source.Guard("Parquet", func() error {
		f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		var visit func(*parquet.Column)
		visit = func(parent *parquet.Column) {
			for _, c := range parent.Columns() {
				t := typed.Type{Storage: typed.Unreadable}
				if c.Leaf() && !c.Repeated() {
					t = parquetType(c.Type())
				} else if len(c.Columns()) > 0 && !c.Repeated() && !c.Columns()[0].Repeated() {
					visit(c)
					continue
				}
				names, types = append(names, strings.Join(c.Path(), ".")), append(types, t)
				store.columns = append(store.columns, parquetColumn{leaf: c, pager: &pager{column: c.Index(), groups: f.RowGroups()}})
			}
		}
		visit(f.Root())
		for _, group := range f.RowGroups() {
			store.left += group.NumRows()
		}
		o.Total = store.left
		return nil
	})
	if err != nil {
		return nil, err
	}
	o.Done.Store(0)
	return typed.NewTable(o, "Parquet", store, names, types)
}

func parquetType(t parquet.Type) typed.Type {
	var logical any
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DecimalType:
		if l.Precision > MaxNarrowDigits && t.Kind() != parquet.Int64 {
			return typed.Type{Storage: typed.WideDecimals, Scale: int(l.Scale)}
		}
		return typed.Type{Storage: typed.Decimals, Scale: int(l.Scale)}
	case *format.DateType:
		return typed.Type{Storage: typed.Days}
	case *format.TimestampType:
		return typed.Type{Storage: typed.Instants, Scale: parquetScale(l.Unit)}
	case *format.TimeType:
		return typed.Type{Storage: typed.Decimals, Scale: parquetScale(l.Unit)}
	case *format.IntType:
		if !l.IsSigned {
			return typed.Type{Storage: typed.Unsigned}
		}
	case *format.UUIDType:
		return typed.Type{Storage: typed.Labels}
	case *format.NullType:
		return typed.Type{Storage: typed.Texts}
	}
	return map[parquet.Kind]typed.Type{
		parquet.Boolean: {Storage: typed.Booleans}, parquet.Int32: {Storage: typed.Decimals}, parquet.Int64: {Storage: typed.Decimals},
		parquet.Int96: {Storage: typed.Instants, Scale: 6}, parquet.Float: {Storage: typed.Singles}, parquet.Double: {Storage: typed.Doubles},
		parquet.ByteArray: {Storage: typed.Texts},
	}[t.Kind()]
}

// MaxNarrowDigits is the precision up to which a decimal fits an int64.
const MaxNarrowDigits = 18

func parquetScale(unit format.TimeUnit) int {
	return int(math.Round(-math.Log10(unit.Value.Duration().Seconds())))
}

func (s *parquetStore) Advance(columns []int, most int) (int, error) {
	if s.left <= 0 {
		return 0, io.EOF
	}
	for _, j := range columns {
		s.columns[j].pager.begin()
	}
	n := min(s.left, int64(most))
	s.left -= n
	s.done.Add(n)
	return int(n), nil
}

func (s *parquetStore) Load(v *typed.Vector, column, rows int) (err error) {
	c := &s.columns[column]
	for v.Len() < rows && err == nil {
		if c.page == nil || c.row == int(c.page.NumValues()) {
			parquet.Release(c.page)
			if c.page, err = c.pager.next(); err != nil {
				return err
			}
			c.row, c.value = 0, 0
		}
		err = c.take(v, min(rows-v.Len(), int(c.page.NumValues())-c.row))
	}
	return err
}

// take appends the page's next n rows to v.
func (c *parquetColumn) take(v *typed.Vector, n int) error {
	start, values := v.Len(), n
	if levels := c.page.DefinitionLevels(); len(levels) > 0 {
		defined := byte(c.leaf.MaxDefinitionLevel())
		levels = levels[c.row : c.row+n]
		values = bytes.Count(levels, []byte{defined})
		for i := 0; values < n && i < n; i++ {
			if levels[i] != defined {
				v.SetNull(start + i)
			}
		}
	}
	switch data, dictionary := c.page.Data(), c.page.Dictionary(); {
	case values == 0:
	case dictionary == nil:
		appendParquet(v, data, c.value, c.value+values)
	default:
		if dictionary != c.entries {
			c.entries = dictionary
			c.dictionary.Reset(v.Type)
			appendParquet(&c.dictionary, dictionary.Page().Data(), 0, dictionary.Len())
		}
		v.Gather(&c.dictionary, data.Int32()[c.value:c.value+values])
	}
	if v.Len() != start+values {
		return errors.New("a page does not hold its column's type")
	}
	v.Spread(start, start+n)
	c.row, c.value = c.row+n, c.value+values
	return nil
}

// appendParquet appends a page's values from one place up to another.
func appendParquet(v *typed.Vector, data encoding.Values, from, to int) {
	switch data.Kind() {
	case encoding.Double:
		v.Floats = append(v.Floats, data.Double()[from:to]...)
	case encoding.Float:
		v.Floats = typed.AppendAs(v.Floats, data.Float()[from:to])
	case encoding.Int64:
		v.Ints = append(v.Ints, data.Int64()[from:to]...)
	case encoding.Int32:
		if v.Storage == typed.Unsigned {
			v.Ints = typed.AppendAs(v.Ints, data.Uint32()[from:to])
		} else {
			v.Ints = typed.AppendAs(v.Ints, data.Int32()[from:to])
		}
	case encoding.Boolean:
		v.Ints = typed.AppendBits(v.Ints, data.Boolean(), from, to)
	case encoding.Int96: // nanoseconds, then the Julian day
		const epochDay = 2440588
		for _, t := range data.Int96()[from:to] {
			v.Ints = append(v.Ints, (int64(t[2])-epochDay)*typed.SecondsPerDay*1e6+t.Int64()/1e3)
		}
	case encoding.ByteArray:
		text, offsets := data.ByteArray()
		for i := from; i < to; i++ {
			addParquetBytes(v, text[offsets[i]:offsets[i+1]])
		}
	case encoding.FixedLenByteArray:
		text, size := data.FixedLenByteArray()
		for i := from; i < to; i++ {
			addParquetBytes(v, text[i*size:(i+1)*size])
		}
	}
}

func addParquetBytes(v *typed.Vector, b []byte) {
	switch v.Storage {
	case typed.Decimals:
		n := int64(int8(b[0]))
		for _, next := range b[1:] {
			n = n<<8 | int64(next)
		}
		v.Ints = append(v.Ints, n)
	case typed.Labels: // a UUID
		h := hex.EncodeToString(b)
		v.AddBytes([]byte(h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]))
	default:
		v.AddBytes(b)
	}
}
