// Package feed is the one loop that carries a table's rows to a model: it reads and
// encodes them on all cores, deals with the bad ones in order, and hands the rest to
// the caller's stages.
package feed

import (
	"context"
	"errors"
	"fmt"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/terms"
)

// A Piece is one chunk on its way through the stages. Its memory is reused once the
// last has returned.
type Piece[T any] struct {
	*read.Chunk
	Cells  *columnar.Batch // the chunk's batch, or with [Table.Lasting] a copy
	Rows   encode.Rows     // made of them
	Before int64           // how many of the table's rows came earlier
	Own    T               // the stages' own scratch

	hashed ledger.Rows
}

// A Stage is one step of the work on each piece.
type Stage[T any] = read.Stage[Piece[T]]

// Parallel makes a stage that runs on many pieces at once.
func Parallel[T any](run func(*Piece[T]) error) Stage[T] {
	return read.Parallel(func(_ *read.Chunk, p *Piece[T]) error { return run(p) })
}

// InOrder makes a stage that sees the pieces one at a time, in the table's order.
func InOrder[T any](run func(*Piece[T]) error) Stage[T] {
	return read.InOrder(func(_ *read.Chunk, p *Piece[T]) error { return run(p) })
}

// Run encodes the table's rows as m needs them for a use, and sends them through the
// stages. A bad row ends it with a [*BadRow] before any stage sees its piece, unless
// the options say to skip such rows.
func Run[T any](ctx context.Context, t *Table, m *engine.Model, use encode.Use, stages ...Stage[T]) error {
	fields, err := m.Fields(t.Names(), use)
	if err != nil {
		return t.Blame(err)
	}
	var before int64
	encodeCells := func(p *Piece[T]) error {
		err := m.Encoder().Encode(&p.Rows, p.Cells, use)
		if err == nil && t.hashing { // here, while the cells are in this core's cache
			p.hashed.Set(p.Cells, p.Rows.Taught(), p.Rows.Observed)
		}
		return t.Blame(err)
	}
	var outcomes Outcomes
	if !t.Unhinted {
		outcomes = NewOutcomes(m, use)
	}
	first := []Stage[T]{
		read.Parallel(func(c *read.Chunk, p *Piece[T]) error {
			if p.Chunk, p.Cells = c, &c.Batch; t.Lasting {
				p.Cells, p.Rows = c.Clone(), encode.Rows{}
			}
			return encodeCells(p)
		}),
		InOrder(func(p *Piece[T]) error {
			again, err := m.Hear(&p.Rows)
			if err = t.Blame(err); again {
				err = encodeCells(p)
			}
			if err != nil {
				return err
			}
			outcomes.Add(p.Rows.Observed)
			p.Before, p.Rows.Reading, before = before, p.Reading(), before+int64(p.Len)
			t.showProgress()
			return t.judge(p.Chunk, &p.Rows, p.Before)
		}),
	}
	if sequel := m.Sequel(); m.Formula().Lagged != nil && !use.Learns() { // a model that learns gives rows their lags itself
		first = append(first, InOrder(func(p *Piece[T]) error {
			rows, err := sequel.Fill(&p.Rows)
			if err == nil {
				p.Rows = *rows
			}
			return t.Blame(err)
		}))
	}
	err = read.Scan(ctx, t.Reader, append(fields, t.Extra...), append(first, stages...)...)
	if hint := outcomes.Hint(m); hint != "" && err == nil {
		t.Note("%s", hint)
	}
	if t.bad > 0 && err == nil {
		t.Note("%s: bad rows skipped: %d", t.Name, t.bad)
	}
	return err
}

// A BadRow is a row that could not be read, or that has a value which no model can take.
type BadRow struct {
	Row    int64  // its place in the table, from 0
	Column string // that is to blame, or ""
	Err    error  // names the file and the line
}

func (e *BadRow) Error() string { return e.Err.Error() + " (Options.SkipBad would skip such rows)" }

func (e *BadRow) Unwrap() error { return e.Err }

// mostReported is how many bad rows of a table are reported one by one.
const mostReported = 10

// judge is the policy for bad rows: it stops at the first, or reports them all.
func (t *Table) judge(c *read.Chunk, rows *encode.Rows, before int64) error {
	for unread, refused := c.Bad, rows.Bad; len(unread)+len(refused) > 0; {
		var bad BadRow
		if len(refused) == 0 || len(unread) > 0 && unread[0].Row < refused[0].Row {
			bad, unread = BadRow{before + int64(unread[0].Row), unread[0].Column, unread[0]}, unread[1:]
		} else {
			bad = BadRow{Row: before + int64(refused[0].Row), Err: fmt.Errorf("%s: %w", c.Where(refused[0].Row), refused[0].Err)}
			if blamed, ok := errors.AsType[*terms.ColumnError](bad.Err); ok {
				bad.Column = blamed.Column
			}
			refused = refused[1:]
		}
		if bad.Row < t.Reported {
			continue
		}
		if !t.options.SkipBad {
			return &bad
		}
		// A live stream may never end, so the count at its end cannot stand in for reports.
		if t.bad++; t.bad <= mostReported || t.live {
			t.Note("skipped %v", bad.Err)
		}
	}
	return nil
}
