package read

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
	dictionary vector // of those entries
}

func (r *Reader) openParquet(file *io.SectionReader) error {
	store := &parquetStore{done: &r.done}
	var names []string
	var types []columnType
	err := guard("Parquet", func() error {
		f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		var visit func(*parquet.Column)
		visit = func(parent *parquet.Column) {
			for _, c := range parent.Columns() {
				t := columnType{storage: unreadable}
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
		r.total = store.left
		return nil
	})
	if err != nil {
		return err
	}
	r.done.Store(0)
	return r.useColumns("Parquet", store, names, types)
}

func parquetType(t parquet.Type) columnType {
	var logical any
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DecimalType:
		if l.Precision > maxNarrowDigits && t.Kind() != parquet.Int64 {
			return columnType{wideDecimals, int(l.Scale)}
		}
		return columnType{decimals, int(l.Scale)}
	case *format.DateType:
		return columnType{storage: days}
	case *format.TimestampType:
		return columnType{instants, parquetScale(l.Unit)}
	case *format.TimeType:
		return columnType{decimals, parquetScale(l.Unit)}
	case *format.IntType:
		if !l.IsSigned {
			return columnType{storage: unsigned}
		}
	case *format.UUIDType:
		return columnType{storage: labels}
	case *format.NullType:
		return columnType{storage: texts}
	}
	return map[parquet.Kind]columnType{
		parquet.Boolean: {storage: booleans}, parquet.Int32: {storage: decimals}, parquet.Int64: {storage: decimals},
		parquet.Int96: {instants, 6}, parquet.Float: {storage: singles}, parquet.Double: {storage: doubles},
		parquet.ByteArray: {storage: texts},
	}[t.Kind()]
}

// maxNarrowDigits is the precision up to which a decimal fits an int64.
const maxNarrowDigits = 18

func parquetScale(unit format.TimeUnit) int {
	return int(math.Round(-math.Log10(unit.Value.Duration().Seconds())))
}

func (s *parquetStore) advance(columns []int, most int) (int, error) {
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

func (s *parquetStore) load(v *vector, column, rows int) (err error) {
	c := &s.columns[column]
	for v.len() < rows && err == nil {
		if c.page == nil || c.row == int(c.page.NumValues()) {
			parquet.Release(c.page)
			if c.page, err = c.pager.next(); err != nil {
				return err
			}
			c.row, c.value = 0, 0
		}
		err = c.take(v, min(rows-v.len(), int(c.page.NumValues())-c.row))
	}
	return err
}

// take appends the page's next n rows to v.
func (c *parquetColumn) take(v *vector, n int) error {
	start, values := v.len(), n
	if levels := c.page.DefinitionLevels(); len(levels) > 0 {
		defined := byte(c.leaf.MaxDefinitionLevel())
		levels = levels[c.row : c.row+n]
		values = bytes.Count(levels, []byte{defined})
		for i := 0; values < n && i < n; i++ {
			if levels[i] != defined {
				v.setNull(start + i)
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
			c.dictionary.reset(v.columnType)
			appendParquet(&c.dictionary, dictionary.Page().Data(), 0, dictionary.Len())
		}
		v.gather(&c.dictionary, data.Int32()[c.value:c.value+values])
	}
	if v.len() != start+values {
		return errors.New("a page does not hold its column's type")
	}
	v.spread(start, start+n)
	c.row, c.value = c.row+n, c.value+values
	return nil
}

// appendParquet appends a page's values from one place up to another.
func appendParquet(v *vector, data encoding.Values, from, to int) {
	switch data.Kind() {
	case encoding.Double:
		v.floats = append(v.floats, data.Double()[from:to]...)
	case encoding.Float:
		v.floats = appendAs(v.floats, data.Float()[from:to])
	case encoding.Int64:
		v.ints = append(v.ints, data.Int64()[from:to]...)
	case encoding.Int32:
		if v.storage == unsigned {
			v.ints = appendAs(v.ints, data.Uint32()[from:to])
		} else {
			v.ints = appendAs(v.ints, data.Int32()[from:to])
		}
	case encoding.Boolean:
		v.ints = appendBits(v.ints, data.Boolean(), from, to)
	case encoding.Int96: // nanoseconds, then the Julian day
		const epochDay = 2440588
		for _, t := range data.Int96()[from:to] {
			v.ints = append(v.ints, (int64(t[2])-epochDay)*secondsPerDay*1e6+t.Int64()/1e3)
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

func addParquetBytes(v *vector, b []byte) {
	switch v.storage {
	case decimals:
		n := int64(int8(b[0]))
		for _, next := range b[1:] {
			n = n<<8 | int64(next)
		}
		v.ints = append(v.ints, n)
	case labels: // a UUID
		h := hex.EncodeToString(b)
		v.addBytes([]byte(h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]))
	default:
		v.addBytes(b)
	}
}
