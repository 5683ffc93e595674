// Package arrow reads Arrow's files and streams, which include Feather, with arrow-go.
package arrow

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/endian"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// A store cuts record batches into chunks. A chunk never waits for a second batch.
type store struct {
	next    func() (arrow.RecordBatch, error) // whose result the store releases
	columns []column

	batch      arrow.RecordBatch
	start, end int // the current rows in it
}

type column struct {
	entries    arrow.ArrayData // the latest dictionary
	dictionary typed.Vector    // of those entries
	indices    typed.Vector    // scratch
	present    []int32         // scratch
}

func newTable(o *source.Origin, schema *arrow.Schema, wide wideIntegers, next func() (arrow.RecordBatch, error)) (source.Table, error) {
	if schema.Endianness() != endian.LittleEndian {
		return nil, errors.New("this Arrow file is big-endian; write it again on a little-endian machine, or as Parquet")
	}
	names, types := make([]string, schema.NumFields()), make([]typed.Type, schema.NumFields())
	for j, f := range schema.Fields() {
		names[j], types[j] = f.Name, wide.typeOf(j, f)
	}
	return typed.NewTable(o, "Arrow", &store{next: next, columns: make([]column, len(names))}, names, types)
}

func (s *store) Advance(most int) (_ int, err error) {
	for s.batch == nil || int64(s.end) == s.batch.NumRows() {
		if s.batch != nil {
			s.batch.Release()
		}
		if s.batch, err = s.next(); err != nil {
			return 0, err
		}
		if s.end = 0; uint64(s.batch.NumRows()) > math.MaxInt32 {
			return 0, fmt.Errorf("a record batch claims %d rows", s.batch.NumRows())
		}
	}
	s.start, s.end = s.end, s.end+min(most, int(s.batch.NumRows())-s.end)
	return s.end - s.start, nil
}

func (s *store) Load(v *typed.Vector, j, rows int) error {
	a := storageOf(s.batch.Column(j))
	coded, ok := a.(*array.Dictionary)
	if !ok {
		return addValues(v, a, s.start, s.end)
	}
	c := &s.columns[j]
	if entries := coded.Data().Dictionary(); entries != c.entries {
		c.entries = entries
		c.dictionary.Reset(v.Type)
		if entries.Len() > maxEntries {
			return source.Refuse("its dictionary has more than the limit of %d entries", maxEntries)
		}
		if err := addValues(&c.dictionary, storageOf(coded.Dictionary()), 0, entries.Len()); err != nil {
			return err
		}
	}
	c.indices.Reset(typeOf(coded.Indices().DataType()))
	if err := addValues(&c.indices, coded.Indices(), s.start, s.end); err != nil {
		return err
	}
	c.present = c.present[:0]
	for row, index := range c.indices.Ints() {
		index := int32(min(uint64(index), maxEntries)) // out of range if it was
		if c.indices.IsNull(row) || c.dictionary.IsNull(int(index)) {
			v.SetNull(row)
		} else {
			c.present = append(c.present, index)
		}
	}
	if err := v.Gather(&c.dictionary, c.present); err != nil {
		return err
	}
	v.Spread(rows)
	return nil
}

const maxEntries = 1 << 26

// storageOf looks through an extension type that the program has registered with arrow-go.
func storageOf(a arrow.Array) arrow.Array {
	if extension, ok := a.(array.ExtensionArray); ok {
		return extension.Storage()
	}
	return a
}

// addValues fills v with an array's values from one row up to another.
func addValues(v *typed.Vector, a arrow.Array, from, to int) error {
	if a.DataType().ID() == arrow.NULL {
		for row := range to - from {
			v.SetNull(row)
		}
		v.Spread(to - from)
		return nil
	}
	if from >= to {
		return nil
	}
	if a.NullN() > 0 {
		for row := from; row < to; row++ {
			if a.IsNull(row) {
				v.SetNull(row - from)
			}
		}
	}
	switch a := a.(type) {
	case *array.Boolean:
		for row := from; row < to; row++ {
			if a.Value(row) {
				v.AddInt(1)
			} else {
				v.AddInt(0)
			}
		}
		return nil
	case array.StringLike:
		for row := from; row < to; row++ {
			if !v.IsNull(row - from) {
				if err := typed.AddBytes(v, a.Value(row)); err != nil {
					return err
				}
			}
		}
		v.Spread(to - from)
		return nil
	}
	return addFixed(v, a.Data(), from, to)
}

// addFixed adds values that all have one size.
func addFixed(v *typed.Vector, data arrow.ArrayData, from, to int) error {
	size, values := data.DataType().(arrow.FixedWidthDataType).Bytes(), data.Buffers()[1]
	if values == nil || values.Len()/size < to {
		return typed.ErrUneven
	}
	raw := values.Bytes()[size*from : size*to]
	if v.Storage < typed.Texts {
		v.AddPacked(raw, size)
		return nil
	}
	add, bigEndian := v.AddUUID, make([]byte, size) // the only text of one size
	if v.Storage != typed.Texts {
		add = func(value []byte) error {
			copy(bigEndian, value)
			slices.Reverse(bigEndian)
			return typed.AddBytes(v, bigEndian)
		}
	}
	for value := range slices.Chunk(raw, size) {
		if err := add(value); err != nil {
			return err
		}
	}
	return nil
}
