// Package feed carries the rows of tables to a model, on all cores.
package feed

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read"
)

// mostReported is how many bad rows of a table are reported one by one.
const mostReported = 10

// A Feed reads tables.
type Feed struct {
	Options read.Options
	SkipBad bool // report a bad row and go on, instead of stopping
	Quiet   bool // draw no progress bar

	Stdin    io.Reader // the table named "-"
	Messages io.Writer // for bad rows, and for progress if it is a terminal
}

// A Table is an open input.
type Table struct {
	*read.Reader
	Name string

	feed *Feed
	bad  int
}

// Open opens the table at path and reads its header. The models hint at which
// line that is.
func (f *Feed) Open(path string, models ...*formula.Model) (*Table, error) {
	if path == "-" {
		return f.Read("standard input", f.Stdin, models...)
	}
	r, err := read.OpenPath(path, f.optionsFor(models))
	if err != nil {
		return nil, err
	}
	return &Table{Reader: r, Name: path, feed: f}, nil
}

func (f *Feed) optionsFor(models []*formula.Model) read.Options {
	options := f.Options
	options.Note = func(note string) { (&Table{feed: f}).say("%s", note) }
	for _, m := range models {
		options.Wanted = append(slices.Clip(options.Wanted), m.Columns()...)
	}
	return options
}

// Read is Open for a table that is not a file.
func (f *Feed) Read(name string, src io.Reader, models ...*formula.Model) (*Table, error) {
	r, err := read.Open(name, src, f.optionsFor(models))
	if err != nil {
		return nil, err
	}
	return &Table{Reader: r, Name: name, feed: f}, nil
}

// Close releases the table.
func (t *Table) Close() { t.Reader.Close() }

// Scan sends the columns that m reads for a use through the stages.
func Scan[T any](ctx context.Context, t *Table, m *formula.Model, use formula.Use, stages ...read.Stage[T]) error {
	fields, err := m.Fields(t.Names(), use)
	if err != nil {
		return t.Blame(err)
	}
	return ScanFields(ctx, t, fields, stages...)
}

// ScanFields sends the given columns through the stages.
func ScanFields[T any](ctx context.Context, t *Table, fields []formula.Field, stages ...read.Stage[T]) error {
	stop := t.showProgress()
	err := read.Scan(ctx, t.Reader, fields, stages...)
	stop()
	if t.bad > 0 && err == nil {
		t.say("%s: bad rows skipped: %d", t.Name, t.bad)
	}
	return err
}

// Blame puts the table's name before an error, if there is one.
func (t *Table) Blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.Name, err)
}

// Check deals with a chunk's bad rows from the given one on: those that could
// not be read, and those that the model refused. Call it in order.
func (t *Table) Check(c *read.Chunk, rows *formula.Rows, from int) error {
	unread, refused := c.Bad, rows.Bad
	for len(unread)+len(refused) > 0 {
		var row int
		var err error
		if len(refused) == 0 || len(unread) > 0 && unread[0].Row < refused[0].Row {
			row, err, unread = unread[0].Row, unread[0], unread[1:]
		} else {
			row, err = refused[0].Row, fmt.Errorf("%s: %w", c.Where(refused[0].Row), refused[0].Err)
			refused = refused[1:]
		}
		if row < from {
			continue
		}
		if !t.feed.SkipBad {
			return fmt.Errorf("%w (--skip-bad would skip such rows)", err)
		}
		// A live stream may never end, so its summary cannot stand in for reports.
		if t.bad++; t.bad <= mostReported || t.feed.Options.Live {
			t.say("skipped %v", err)
		}
	}
	return nil
}

// Learn teaches m the tables at paths, or standard input if there are none.
// After an error m holds only some of the rows.
func (f *Feed) Learn(ctx context.Context, m *formula.Model, paths ...string) error {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		t, err := f.Open(path, m)
		if err != nil {
			return err
		}
		err = t.Learn(ctx, m)
		if t.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Learn teaches m the table's rows. After an error m holds only some of them.
func (t *Table) Learn(ctx context.Context, m *formula.Model) error {
	return Scan(ctx, t, m, formula.Learning,
		read.Parallel(func(c *read.Chunk, rows *formula.Rows) error {
			return t.Blame(m.Encode(rows, &c.Batch, formula.Learning))
		}),
		read.InOrder(func(c *read.Chunk, rows *formula.Rows) error {
			if err := t.Check(c, rows, 0); err != nil {
				return err
			}
			return t.Blame(m.Commit(rows))
		}))
}
