// Package typed turns columns that have types, as in Parquet and Arrow, into batches.
package typed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// A Store is a file of typed columns.
type Store interface {
	// Advance moves on to the next rows and returns how many there are, up to most. It may return io.EOF.
	Advance(most int) (int, error)
	// Load adds a column's values in those rows to v, which is empty. It is
	// called for the same columns every time, and for several at once.
	Load(v *Vector, column, rows int) error
}

// ErrUneven is the damage of a file that has more values in one column than in another.
var ErrUneven = errors.New("its columns differ in length")

type table struct {
	origin *source.Origin
	format string
	store  Store
	names  []string
	types  []Type

	keepRows  bool
	needed    []int          // columns
	digits    []*cell.Digits // by column; nil unless it has integers that are read as numbers
	codes     []atomic.Bool  // by column: its strings were settled as categories for being all digits
	chunkRows int
	rows      int64 // read so far
}

// NewTable makes a table of the columns in a store. Messages call its format by the given name.
func NewTable(o *source.Origin, format string, store Store, names []string, types []Type) (source.Table, error) {
	for j, name := range names {
		// Row labels that pandas saves are no more a variable here than in its CSV files.
		if pandasIndex().MatchString(name) {
			names[j] = ""
		}
	}
	if given := o.Options.Columns; len(given) > 0 {
		if len(given) != len(names) {
			return nil, fmt.Errorf("Options.Columns gives %s, but the file has %s", cell.Count(len(given), "name"), cell.Count(len(names), "column"))
		}
		names = given
	}
	o.HasNulls = true
	return &table{origin: o, format: format, store: store, names: names, types: types}, nil
}

var pandasIndex = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^__index_level_\d+__$`) })

func (t *table) Names() []string { return t.names }

func (t *table) Types() []Type { return t.types }

// TypesOf returns the types of a table's columns, or nil if its format declares none.
func TypesOf(t source.Table) []Type {
	if declares, ok := t.(interface{ Types() []Type }); ok {
		return declares.Types()
	}
	return nil
}

func (t *table) AppendHeader(dst []byte) []byte { return cell.AppendNames(dst, t.names) }

// Plan lists the columns to load.
func (t *table) Plan(p source.Plan) (int, error) {
	t.keepRows = p.KeepRows
	needed := make([]bool, len(t.types))
	t.digits, t.codes = make([]*cell.Digits, len(t.types)), make([]atomic.Bool, len(t.types))
	for _, f := range p.Fields {
		if t.types[f.Index].Storage == Unreadable {
			return 0, fmt.Errorf("column %q holds nested or binary data, not numbers, text or times; leave it out of the formula", f.Name)
		}
		needed[f.Index] = true
		if column := t.types[f.Index]; (column.Storage == Decimals || column.Storage == Unsigned) && column.Scale == 0 && column.isDirect(f.Kind) && !f.Clock {
			t.digits[f.Index] = new(cell.Digits)
		}
	}
	for j, column := range t.types {
		if needed[j] || t.keepRows && column.Storage != Unreadable {
			t.needed = append(t.needed, j)
		}
	}
	valueBytes := 8
	if t.keepRows {
		valueBytes *= 3 // a number that is passed on takes that much more room as text
	}
	rowBytes := max(valueBytes*len(t.needed), source.RowOverhead)
	t.chunkRows = p.ChunkRows(rowBytes, func(j int) bool { return t.types[j].Storage == Texts || t.types[j].Category })
	return t.chunkRows * rowBytes, nil
}

func (t *table) NewDecoder() source.Decoder {
	return &decoder{table: t, vectors: slices.Repeat([]Vector{{Room: t.origin.Room()}}, len(t.types)), converter: converter{marks: t.origin.Options.CellSettings().Missing().Marks, keep: t.keepRows}}
}

type decoder struct {
	*table
	vectors   []Vector // by column of the file
	firstRow  int64
	len       int
	converter converter
}

func (d *decoder) Read() error {
	return source.Guard(d.format, func() (err error) {
		if d.len, err = d.store.Advance(d.chunkRows); err != nil {
			for j := 0; j < len(d.digits) && err == io.EOF; j++ { //nolint:errorlint // a wrapped EOF is a file cut short
				if digits := d.digits[j]; digits != nil && digits.Problem() != "" {
					return source.Refuse("%s, or write it as timestamps or as categories", digits.Problem())
				}
			}
			return err
		}
		d.firstRow, d.rows = d.rows, d.rows+int64(d.len)
		return d.loadColumns()
	})
}

// loadColumns loads the columns side by side. Unpacking them is most of the
// work, and no other chunk can be read meanwhile.
func (d *decoder) loadColumns() error {
	errs := make([]error, len(d.needed))
	var taken atomic.Int32
	work := func() {
		for i := int(taken.Add(1)) - 1; i < len(errs); i = int(taken.Add(1)) - 1 {
			errs[i] = source.Recovered(func() error { return d.load(d.needed[i]) })
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(errs)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return cmp.Or(errs...)
}

func (d *decoder) load(column int) error {
	v := &d.vectors[column]
	v.Reset(d.types[column])
	if err := d.store.Load(v, column, d.len); err != nil {
		return fmt.Errorf("column %q: %w", d.names[column], err)
	}
	var spelt []byte
	for row, digits := 0, d.digits[column]; digits != nil && !digits.Harmless() && row < len(v.ints); row++ {
		if x := float64(v.ints[row]); !v.IsNull(row) {
			if spelt = v.spell(spelt[:0], row); v.Storage == Unsigned {
				x = float64(uint64(v.ints[row]))
			}
			digits.See(x, spelt, func() string { return fmt.Sprintf("column %q: %s ", d.names[column], spelt) })
		}
	}
	for i := 0; v.Start != nil && i < len(v.ints); i++ {
		v.ints[i] = v.Start(v.ints[i])
	}
	return nil
}

func (d *decoder) Decode(b *cell.Batch) {
	b.Len = d.len
	for i, f := range b.Fields {
		if f.Index >= 0 {
			d.converter.convert(b, i, &d.vectors[f.Index], &d.codes[f.Index])
		}
	}
}

func (d *decoder) Where(row int) string {
	return fmt.Sprintf("%s, row %d", d.origin.Name, d.firstRow+int64(row)+1)
}

func (d *decoder) AppendRow(dst []byte, row int) []byte {
	for j := range d.vectors {
		if j > 0 {
			dst = append(dst, ',')
		}
		dst = d.vectors[j].appendCell(dst, row)
	}
	return dst
}
