// Package source is the contract between package read and the package of each format.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read/cell"
)

// A Table is an open table in one format.
type Table interface {
	// Names returns the names of the columns.
	Names() []string
	// AppendHeader appends the header, separated by commas and with no newline.
	AppendHeader(dst []byte) []byte
	// Plan prepares for a scan, and returns roughly how many bytes a chunk will hold.
	Plan(p Plan) (int, error)
	// NewDecoder is called once by each worker, after Plan.
	NewDecoder() Decoder
}

// A Plan says what a scan wants of a table.
type Plan struct {
	Fields   []columnar.Field
	KeepRows bool // whole rows will be asked for as well
}

// A Decoder holds one chunk after another of its table.
type Decoder interface {
	// Read takes the table's next rows, or returns io.EOF. The calls of all
	// decoders come one at a time and in order, so it leaves what it can to Decode.
	Read() error
	// Decode fills b with those rows. Many decoders do so at once.
	Decode(b *cell.Batch)
	// Where names a row for a message, as in "wine.csv:17".
	Where(row int) string
	// AppendRow appends all of a row's cells, separated by commas and with no newline.
	AppendRow(dst []byte, row int) []byte
}

// An Identifier is a Decoder whose rows are better known again by other text than their cells.
type Identifier interface {
	AppendIdentity(dst []byte, row int) []byte
}

// An Origin is the file or stream that a table is read from.
type Origin struct {
	Name    string // for messages
	Options Options

	// HasNulls says that the format marks missing values itself, so that text such as NA is a level.
	HasNulls bool

	// Whole is the folder that this is a file of, if any. It takes the notes.
	Whole *Origin

	// How much has been read, in any unit. The total is 0 if it is unknown.
	Done  atomic.Int64
	Total int64

	mu      sync.Mutex
	notes   []string
	closers []func() error
}

// Note records something that the user should be told, such as a row that was left out.
func (o *Origin) Note(format string, args ...any) {
	to := cmp.Or(o.Whole, o)
	to.mu.Lock()
	defer to.mu.Unlock()
	to.notes = append(to.notes, o.Name+": "+fmt.Sprintf(format, args...))
	if tell := o.Options.Note; tell != nil {
		tell(to.notes[len(to.notes)-1])
	}
}

// Notes returns the notes so far.
func (o *Origin) Notes() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.notes)
}

// OnClose has Close call release.
func (o *Origin) OnClose(release func() error) { o.closers = append(o.closers, release) }

// Close releases what was acquired for reading.
func (o *Origin) Close() error {
	var err error
	for _, release := range o.closers {
		err = errors.Join(err, release())
	}
	o.closers = nil
	return err
}

// Blame names an input in an error that concerns all of it.
func Blame(name string, err error) error {
	if err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is already explained
		return fmt.Errorf("%s: the file is cut short", name)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// A CountingReader counts the bytes read, and repeats an error that a peek
// at the input has swallowed.
type CountingReader struct {
	Src   io.Reader
	Count *atomic.Int64
	err   error
}

func (c *CountingReader) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.Src.Read(p)
		c.Count.Add(int64(n))
	}
	return n, c.err
}
