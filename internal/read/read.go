// Package read turns the files that people bring into batches of typed columns.
//
// [Open] unwraps the input and hands it to the package for its format. [Scan]
// then sends the rows, a [Chunk] at a time, through the caller's stages on all
// cores. docs/input.md and docs/formats.md describe what is accepted.
package read

import (
	"fmt"
	"io"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/jsonl"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// Options say what a file cannot say for itself.
type Options = source.Options

// A RowError describes a malformed row.
type RowError = cell.RowError

// A Lone reads table after table that is one JSON object on one line.
type Lone = jsonl.Lone

// NewLone returns a reader of the fields, which it finds by their names.
func NewLone(fields []columnar.Field, remembered columnar.Reading) *Lone {
	return jsonl.NewLone(fields, remembered)
}

// AppendText appends users' text as one CSV cell that is safe to open in a spreadsheet.
func AppendText(dst []byte, s string) []byte { return cell.AppendText(dst, s) }

// A Reader reads one table, once.
type Reader struct {
	origin   *source.Origin
	table    source.Table
	keepRows bool
}

// Open reads the header of the table in src. Messages call the table name.
func Open(name string, src io.Reader, o Options) (*Reader, error) {
	if err := o.CellSettings().Check(); err != nil {
		return nil, err
	}
	r := &Reader{origin: &source.Origin{Name: name, Options: o}}
	var err error
	if r.table, err = unwrap(r.origin, src, regularFile(src)); err == nil && len(r.Names()) > source.MaxColumns {
		err = fmt.Errorf("the table has %d columns, and the limit is %d", len(r.Names()), source.MaxColumns)
	}
	if err != nil {
		r.Close()
		return nil, r.wrap(err)
	}
	return r, nil
}

// wrap names the input in an error that concerns all of it.
func (r *Reader) wrap(err error) error { return source.Blame(r.origin.Name, err) }

// Names returns the names of the columns. An unnamed column has "".
func (r *Reader) Names() []string { return r.table.Names() }

// Types returns the types of the columns, or nil if the format declares none.
func (r *Reader) Types() []typed.Type { return typed.TypesOf(r.table) }

// AppendHeader appends the header, separated by commas and with no newline.
func (r *Reader) AppendHeader(dst []byte) []byte { return r.table.AppendHeader(dst) }

// KeepRows must come before Scan if the stages will call [Chunk.AppendRow] or [Chunk.AppendIdentity].
func (r *Reader) KeepRows() { r.keepRows = true }

// Progress reports how much of the input has been read, in some unit. The
// total is 0 if it is unknown. Any goroutine may call it.
func (r *Reader) Progress() (done, total int64) { return r.origin.Done.Load(), r.origin.Total }

// Close releases what Open acquired. It leaves src open.
func (r *Reader) Close() error { return r.origin.Close() }

// Notes returns what the user should be told of the reading so far, such as
// rows that were left out. Each note names its file.
func (r *Reader) Notes() []string { return r.origin.Notes() }

// plan refuses fields that the table cannot answer, and returns the size of a chunk.
func (r *Reader) plan(fields []columnar.Field) (int, error) {
	for _, f := range fields {
		if f.Index < 0 || f.Index >= len(r.table.Names()) {
			return 0, fmt.Errorf("%s has no column %q", r.origin.Name, f.Name)
		}
	}
	size, err := r.table.Plan(source.Plan{Fields: fields, KeepRows: r.keepRows})
	if err != nil {
		return 0, r.wrap(err)
	}
	return size, nil
}
