// Package write writes rows of a table, and numbers beside them, as Arrow or Parquet.
package write

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/typed"
)

// Columns say what is written: an input's own columns, and then the added numbers.
type Columns struct {
	Names  []string         // of the input
	Types  []typed.Type     // that its format declares, or nil
	Fields []columnar.Field // that are read from it
	Bare   bool             // in place of the input's columns, write "row": the place in it, from 0
	Added  []string
}

// A Table takes batches of rows, in order.
type Table struct {
	schema *arrow.Schema
	inputs []input
	bare   bool
	file   interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
}

// Arrow starts an Arrow stream, which holds each batch as soon as it is written.
func Arrow(w io.Writer, c Columns) (*Table, error) {
	t, err := newTable(c)
	if err == nil {
		t.file = ipc.NewWriter(w, ipc.WithSchema(t.schema))
	}
	return t, err
}

// Parquet starts a Parquet file, which cannot be read until it is closed.
func Parquet(w io.Writer, c Columns) (*Table, error) {
	t, err := newTable(c)
	if err == nil {
		t.file = newParquetFile(w, t.schema)
	}
	return t, err
}

func newTable(c Columns) (*Table, error) {
	t := &Table{bare: c.Bare}
	var fields []arrow.Field
	if c.Bare {
		fields = append(fields, arrow.Field{Name: "row", Type: arrow.PrimitiveTypes.Int64, Nullable: true})
	} else {
		t.inputs = inputsOf(c)
	}
	for j, in := range t.inputs {
		fields = append(fields, arrow.Field{Name: strings.ToValidUTF8(c.Names[j], "\uFFFD"), Type: in.as, Nullable: true})
	}
	for _, name := range c.Added {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64, Nullable: true})
	}
	t.schema = arrow.NewSchema(fields, nil)
	for _, f := range fields {
		if len(t.schema.FieldIndices(f.Name)) > 1 {
			return nil, fmt.Errorf("the result would have two columns named %q; rename the table's, as Options.Columns can, or write CSV", f.Name)
		}
	}
	return t, nil
}

// Rows are consecutive rows of the input.
type Rows struct {
	First     int64                            // the place in the input of row 0
	From, To  int                              // which of them to write
	Cells     *columnar.Batch                  // the fields, as they were read
	AppendRow func(dst []byte, row int) []byte // gives all of a row's cells, as CSV
	// AppendAdded gives the numbers that follow a row. NaN is written as null.
	AppendAdded func(dst []float64, row int) []float64
}

// A Batch gathers rows for a table. Its zero value is empty, and so is one that has been written.
type Batch struct{ builder *array.RecordBuilder }

// Add appends rows to b. Several batches may be filled at once.
func (t *Table) Add(b *Batch, rows Rows) {
	if b.builder == nil {
		b.builder = array.NewRecordBuilder(memory.DefaultAllocator, t.schema)
	}
	b.builder.Reserve(rows.To - rows.From)
	added := b.builder.Fields()[len(t.inputs):]
	if t.bare {
		for row := rows.From; row < rows.To; row++ {
			added[0].(*array.Int64Builder).Append(rows.First + int64(row))
		}
		added = added[1:]
	} else {
		addInputs(b.builder.Fields(), t.inputs, rows)
	}
	var numbers []float64
	for row := rows.From; row < rows.To; row++ {
		numbers = rows.AppendAdded(numbers[:0], row)
		for j, x := range numbers {
			addNumber(added[j].(*array.Float64Builder), x)
		}
	}
}

func addNumber(to *array.Float64Builder, x float64) {
	if math.IsNaN(x) {
		to.AppendNull()
	} else {
		to.Append(x)
	}
}

// Write sends b's rows out.
func (t *Table) Write(b *Batch) error {
	if b.builder == nil {
		return nil
	}
	batch := b.builder.NewRecordBatch()
	defer batch.Release()
	b.builder = nil
	return t.file.Write(batch)
}

// Close ends the table, which may have no rows.
func (t *Table) Close() error { return t.file.Close() }
