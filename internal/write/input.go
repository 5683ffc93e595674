package write

import (
	"bytes"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/typed"
)

// An input is a column that is passed on.
type input struct {
	as    arrow.DataType
	field int // that has its values, or -1 if they are taken from their spelling
}

// inputsOf gives each column the type that its format declares. Without one it is text,
// unless the model reads it as numbers or times: no guess from first rows can then fail on later ones.
func inputsOf(c Columns) []input {
	inputs := make([]input, len(c.Names))
	for j := range inputs {
		if inputs[j] = (input{arrow.BinaryTypes.String, -1}); c.Types != nil {
			inputs[j].as = arrowType(c.Types[j])
		}
	}
	for i, f := range c.Fields {
		switch {
		case c.Types != nil && c.Types[f.Index].Storage != typed.Unreadable:
		case f.Kind == columnar.Number:
			inputs[f.Index] = input{arrow.PrimitiveTypes.Float64, i}
		case f.Kind == columnar.Time:
			inputs[f.Index] = input{arrow.FixedWidthTypes.Timestamp_us, i}
		}
	}
	return inputs
}

// decimalDigits is the precision of a decimal of 128 bits.
const decimalDigits = 38

func arrowType(t typed.Type) arrow.DataType {
	switch {
	case t.Category: // as text, its levels are categories to a reader whatever they look like
	case t.Storage == typed.Instants: // Parquet has no whole seconds
		return &arrow.TimestampType{Unit: arrow.TimeUnit(max(t.Scale/3, 1)), TimeZone: "UTC"}
	case t.Storage == typed.Decimals && 0 < t.Scale && t.Scale <= decimalDigits:
		return &arrow.Decimal128Type{Precision: decimalDigits, Scale: int32(t.Scale)}
	case t.Scale != 0: // only text is sure to hold all the digits
	case t.Storage == typed.Doubles:
		return arrow.PrimitiveTypes.Float64
	case t.Storage == typed.Singles:
		return arrow.PrimitiveTypes.Float32
	case t.Storage == typed.Decimals:
		return arrow.PrimitiveTypes.Int64
	case t.Storage == typed.Unsigned:
		return arrow.PrimitiveTypes.Uint64
	case t.Storage == typed.Booleans:
		return arrow.FixedWidthTypes.Boolean
	case t.Storage == typed.Days:
		return arrow.FixedWidthTypes.Date32
	}
	return arrow.BinaryTypes.String
}

func addInputs(to []array.Builder, inputs []input, rows Rows) {
	var text []byte
	cells := make([][]byte, len(inputs))
	for row := rows.From; row < rows.To; row++ {
		text = rows.AppendRow(text[:0], row)
		cell.SplitRow(cells, text)
		for j, in := range inputs {
			if in.field < 0 {
				addSpelt(to[j], cell.TextOf(cells[j]))
			} else {
				addRead(to[j], &rows.Cells.Columns[in.field], row)
			}
		}
	}
}

func addRead(to array.Builder, c *columnar.Column, row int) {
	if c.Missing(row) {
		to.AppendNull()
	} else if times, ok := to.(*array.TimestampBuilder); ok {
		times.Append(arrow.Timestamp(math.Round(1e6 * c.Numbers[row])))
	} else {
		to.(*array.Float64Builder).Append(c.Numbers[row])
	}
}

// addSpelt takes a value from its spelling, which is exact. A time that no calendar has becomes null.
func addSpelt(to array.Builder, text []byte) {
	if len(text) == 0 {
		to.AppendNull()
		return
	}
	switch to := to.(type) {
	case *array.StringBuilder:
		to.BinaryBuilder.Append(bytes.ToValidUTF8(text, []byte("\uFFFD")))
	case *array.TimestampBuilder:
		if t, err := time.Parse(time.RFC3339Nano, string(text)); err == nil {
			to.AppendTime(t)
		} else {
			to.AppendNull()
		}
	default:
		_ = to.AppendValueFromString(string(text)) // which appends a null if it fails
	}
}
