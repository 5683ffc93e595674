package write

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go"
)

// groupValues is roughly how many values make a row group, which is held in memory until it is whole.
const groupValues = 4 << 20

// A parquetFile hands Arrow's batches to parquet-go.
type parquetFile struct {
	*parquet.Writer
	values []parquet.Value // scratch
	held   int64           // values in the open row group
}

// An orderedGroup has its fields in a given order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquetFile(w io.Writer, schema *arrow.Schema) *parquetFile {
	root := orderedGroup{parquet.Group{}, make([]parquet.Field, schema.NumFields())}
	for _, f := range schema.Fields() {
		root.Group[f.Name] = parquet.Optional(parquetType(f.Type))
	}
	for _, f := range root.Group.Fields() {
		root.fields[schema.FieldIndices(f.Name())[0]] = f
	}
	return &parquetFile{Writer: parquet.NewWriter(w, parquet.NewSchema("schema", root), parquet.Compression(&parquet.Snappy))}
}

func parquetType(t arrow.DataType) parquet.Node {
	switch t := t.(type) {
	case *arrow.Float64Type:
		return parquet.Leaf(parquet.DoubleType)
	case *arrow.Float32Type:
		return parquet.Leaf(parquet.FloatType)
	case *arrow.Int64Type:
		return parquet.Int(64)
	case *arrow.Uint64Type:
		return parquet.Uint(64)
	case *arrow.Decimal128Type:
		return parquet.Decimal(int(t.Scale), int(t.Precision), parquet.FixedLenByteArrayType(16))
	case *arrow.BooleanType:
		return parquet.Leaf(parquet.BooleanType)
	case *arrow.Date32Type:
		return parquet.Date()
	case *arrow.TimestampType:
		return parquet.Timestamp([]parquet.TimeUnit{arrow.Millisecond: parquet.Millisecond, arrow.Microsecond: parquet.Microsecond, arrow.Nanosecond: parquet.Nanosecond}[t.Unit])
	}
	return parquet.String()
}

func parquetValue(column arrow.Array, row int) parquet.Value {
	switch column := column.(type) {
	case *array.Float64:
		return parquet.DoubleValue(column.Value(row))
	case *array.Float32:
		return parquet.FloatValue(column.Value(row))
	case *array.Int64:
		return parquet.Int64Value(column.Value(row))
	case *array.Uint64:
		return parquet.Int64Value(int64(column.Value(row)))
	case *array.Decimal128:
		n, be := column.Value(row), binary.BigEndian
		return parquet.FixedLenByteArrayValue(be.AppendUint64(be.AppendUint64(nil, uint64(n.HighBits())), n.LowBits()))
	case *array.Boolean:
		return parquet.BooleanValue(column.Value(row))
	case *array.Date32:
		return parquet.Int32Value(int32(column.Value(row)))
	case *array.Timestamp:
		return parquet.Int64Value(int64(column.Value(row)))
	}
	return parquet.ByteArrayValue([]byte(column.(*array.String).Value(row)))
}

func (f *parquetFile) Write(batch arrow.RecordBatch) error {
	for j, column := range batch.Columns() {
		f.values = slices.Grow(f.values[:0], column.Len())
		for row := range column.Len() {
			if column.IsNull(row) {
				f.values = append(f.values, parquet.NullValue().Level(0, 0, j))
			} else {
				f.values = append(f.values, parquetValue(column, row).Level(0, 1, j))
			}
		}
		if _, err := f.ColumnWriters()[j].WriteRowValues(f.values); err != nil {
			return err
		}
	}
	if f.held += batch.NumRows() * batch.NumCols(); f.held < groupValues {
		return nil
	}
	f.held = 0
	return f.Flush()
}
