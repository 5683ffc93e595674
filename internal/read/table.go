// Package read turns the files that people bring into batches of typed columns.
//
// [Open] tells the format from the content and reads the header. [Scan] then
// sends the rows, a [Chunk] at a time, through the caller's stages on all cores.
// docs/input.md describes what is accepted.
package read

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/blr-go/blr/internal/columnar"
)

// Limits on the input. Past them it is refused.
const (
	maxRowBytes = 16 << 20
	maxColumns  = 100_000
)

// Options say what a file cannot say for itself.
type Options struct {
	NA        []string // further marks for a missing value
	Columns   []string // names for the columns, in place of a header
	Sheet     string   // of a workbook; the default is the first with the most Wanted names
	Decimal   string   // "." or ","; the default is to tell from the data
	DateOrder string   // "dmy", "mdy" or "ymd"; the default is to tell from the data

	// Wanted lists names that the caller will look for, in any case. They
	// help to find the header under title lines.
	Wanted []string

	// Live delivers rows as soon as they arrive. Otherwise the boundaries of
	// chunks depend on the bytes alone.
	Live bool
}

// A Reader reads one table, once.
type Reader struct {
	name     string
	options  Options
	style    style // as far as the options fix it
	missing  missingMarks
	names    []string
	source   source
	keepRows bool

	file     *io.SectionReader // the input, if it can be read again
	scouting bool              // the reading only serves to settle a style

	done    atomic.Int64
	total   int64
	closers []func() error
}

// A source yields the rows of one format.
type source interface {
	// plan prepares to read the fields, and returns roughly how many bytes a chunk will hold.
	plan(fields []columnar.Field) (int, error)
	// read takes the next rows from the input into c, or returns io.EOF.
	// Calls come one at a time and in order, so it leaves what it can to decode.
	read(c *Chunk) error
	// decode fills c's Batch. It runs on many chunks at once.
	decode(c *Chunk)

	appendHeader(dst []byte) []byte
	appendRow(dst []byte, c *Chunk, row int) []byte
	where(c *Chunk, row int) string
}

// Open reads the header of the table in src. Messages call the table name.
func Open(name string, src io.Reader, o Options) (*Reader, error) {
	style, err := optionStyle(o)
	if err != nil {
		return nil, err
	}
	r := &Reader{name: name, options: o, style: style, missing: o.NA}
	err = r.open(src)
	if err == nil && len(r.names) > maxColumns {
		err = fmt.Errorf("the table has %d columns, and the limit is %d", len(r.names), maxColumns)
	}
	if err != nil {
		r.Close()
		return nil, r.wrap(err)
	}
	return r, nil
}

// wrap names the input in an error that concerns all of it.
func (r *Reader) wrap(err error) error {
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is already explained
		return fmt.Errorf("%s: the file is cut short", r.name)
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

// Names returns the names of the columns. An unnamed column has "".
func (r *Reader) Names() []string { return r.names }

// AppendHeader appends the header, separated by commas and with no newline.
func (r *Reader) AppendHeader(dst []byte) []byte { return r.source.appendHeader(dst) }

// KeepRows must come before Scan if the stages will call [Chunk.AppendRow] or [Chunk.AppendIdentity].
func (r *Reader) KeepRows() { r.keepRows = true }

// Progress reports how much of the input has been read, in some unit. The
// total is 0 if it is unknown. Any goroutine may call it.
func (r *Reader) Progress() (done, total int64) { return r.done.Load(), r.total }

// Close releases what Open acquired. It leaves src open.
func (r *Reader) Close() error {
	var err error
	for _, release := range r.closers {
		err = errors.Join(err, release())
	}
	r.closers = nil
	return err
}

// plan refuses fields that the table cannot answer, and returns the size of a chunk.
func (r *Reader) plan(fields []columnar.Field) (int, error) {
	for _, f := range fields {
		if f.Index < 0 || f.Index >= len(r.names) {
			return 0, fmt.Errorf("%s has no column %q", r.name, f.Name)
		}
	}
	size, err := r.source.plan(fields)
	if err != nil {
		return 0, r.wrap(err)
	}
	return size, nil
}

// rowOverhead is the least that a row counts for in sizing chunks: however short
// it is in the file, the stages need room for it.
const rowOverhead = 64

// chunkRows returns how many rows of a given size make a chunk. There are more
// when categories are learned, since part of the work on them is done once for
// each level in a chunk. hasWords tells which columns hold text.
func (r *Reader) chunkRows(rowBytes int, fields []columnar.Field, hasWords func(column int) bool) int {
	size := chunkBytes
	for _, f := range fields {
		if !r.keepRows && (f.Kind == columnar.Text || f.Kind == columnar.Unknown && hasWords(f.Index)) {
			size = 4 * chunkBytes
		}
	}
	return max(size/max(rowBytes, rowOverhead), 256)
}
