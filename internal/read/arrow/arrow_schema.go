package arrow

import (
	"errors"
	"fmt"

	"github.com/blr-go/blr/internal/read/parquet"
	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// Arrow's types, numbered as in the union Type of its Schema.fbs.
const (
	arrowNull = 1 + iota
	arrowInt
	arrowFloat
	arrowBinary
	arrowString
	arrowBool
	arrowDecimal
	arrowDate
	arrowTime
	arrowTimestamp
	arrowInterval
	arrowList
	arrowStruct
	arrowUnion
	arrowFixedBinary
	arrowFixedList
	arrowMap
	arrowDuration
	arrowLargeBinary
	arrowLargeString
	arrowLargeList
	arrowRunEnds
	arrowBinaryView
	arrowStringView
	arrowListView
	arrowLargeListView
)

// arrowBuffers is the number of buffers that an array of each type has, without
// those of its children, a dense union's offsets and a view's text.
var arrowBuffers = map[int64]int{
	arrowNull: 0, arrowRunEnds: 0,
	arrowStruct: 1, arrowFixedList: 1, arrowUnion: 1,
	arrowInt: 2, arrowFloat: 2, arrowBool: 2, arrowDecimal: 2, arrowDate: 2, arrowTime: 2, arrowTimestamp: 2,
	arrowInterval: 2, arrowDuration: 2, arrowFixedBinary: 2, arrowList: 2, arrowLargeList: 2, arrowMap: 2,
	arrowBinaryView: 2, arrowStringView: 2,
	arrowBinary: 3, arrowString: 3, arrowLargeBinary: 3, arrowLargeString: 3, arrowListView: 3, arrowLargeListView: 3,
}

// An arrowLayout says how the values of an array lie in its buffers.
type arrowLayout struct {
	typed.Type
	kind   int64 // one of Arrow's types
	size   int   // in bytes, of a value or an offset
	signed bool
}

// An arrowField is a column of an Arrow schema.
type arrowField struct {
	name   string
	values arrowLayout

	// If the column is coded, its arrays hold indices into a dictionary of values.
	coded        bool
	indices      arrowLayout
	dictionaryID int64

	// What it takes up in a record batch, with all its children.
	buffers, views int
}

func arrowFields(schema flat) ([]arrowField, error) {
	if schema.integer(0, 2, 0) != 0 {
		return nil, errors.New("it is big-endian")
	}
	var fields []arrowField
	budget := 2 * source.MaxColumns
	for _, field := range schema.tables(1) {
		f := arrowField{name: string(field.elements(0, 1)), values: newArrowLayout(field.integer(2, 1, 0), field.table(3))}
		if coding := field.table(4); coding.at != 0 {
			f.coded, f.dictionaryID, f.indices = true, coding.integer(0, 8, 0), newArrowLayout(arrowInt, coding.table(1))
			if f.values.Storage == typed.Texts {
				f.values.Storage = typed.Labels
			}
		}
		if err := f.measure(field, &budget); err != nil {
			return nil, err
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// measure adds up the arrays of a field and its children, of which there may
// be no more than the budget.
func (f *arrowField) measure(field flat, budget *int) error {
	if *budget--; *budget < 0 {
		return fmt.Errorf("it has more columns than the limit of %d", source.MaxColumns)
	}
	if field.table(4).at != 0 {
		f.buffers += arrowBuffers[arrowInt]
		return nil
	}
	kind := field.integer(2, 1, 0)
	buffers, known := arrowBuffers[kind]
	if !known {
		return fmt.Errorf("column %q has an unknown type", f.name)
	}
	f.buffers += buffers + truth(kind == arrowUnion && field.table(3).integer(0, 2, 0) == 1)
	f.views += truth(kind == arrowBinaryView || kind == arrowStringView)
	for _, child := range field.tables(5) {
		if err := f.measure(child, budget); err != nil {
			return err
		}
	}
	return nil
}

// newArrowLayout reads the table that holds a type's parameters.
func newArrowLayout(kind int64, t flat) arrowLayout {
	l := arrowLayout{kind: kind, size: 8, signed: true}
	bitWidth := func(place int, absent int64) int { return max(int(t.integer(place, 4, absent)/8), 1) }
	unit := func(absent int64) int { return 3 * int(t.integer(0, 2, absent)&3) } // from seconds to nanoseconds
	switch kind {
	case arrowInt:
		l.Storage, l.size, l.signed = typed.Decimals, bitWidth(0, 32), t.at == 0 || t.integer(1, 1, 0) != 0
		if !l.signed && l.size == 8 {
			l.Storage = typed.Unsigned
		}
	case arrowFloat:
		if l.Storage, l.size = typed.Singles, 2<<(t.integer(0, 2, 0)&3); l.size == 8 {
			l.Storage = typed.Doubles
		}
	case arrowDecimal:
		l.Type, l.size = typed.Type{Storage: typed.Decimals, Scale: int(t.integer(1, 4, 0))}, bitWidth(2, 128)
		if t.integer(0, 4, 0) > parquet.MaxNarrowDigits {
			l.Storage = typed.WideDecimals
		}
	case arrowBool:
		l.Storage = typed.Booleans
	case arrowDate:
		if l.Type = (typed.Type{Storage: typed.Instants, Scale: 3}); t.integer(0, 2, 1) == 0 {
			l.Type, l.size = typed.Type{Storage: typed.Days}, 4
		}
	case arrowTimestamp:
		l.Type = typed.Type{Storage: typed.Instants, Scale: unit(0)}
	case arrowTime:
		l.Type, l.size = typed.Type{Storage: typed.Decimals, Scale: unit(1)}, bitWidth(1, 32)
	case arrowDuration:
		l.Type = typed.Type{Storage: typed.Decimals, Scale: unit(1)}
	case arrowString:
		l.Storage, l.size = typed.Texts, 4
	case arrowLargeString, arrowStringView, arrowNull:
		l.Storage = typed.Texts
	}
	return l
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}
