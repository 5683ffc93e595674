package cell

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
)

// A task is the reading of one field of a batch.
type task struct {
	field int
	cells Cells
	done  int // rows, up to one that raises an open question
}

// Start reads every field from a grid, as far as what is settled allows.
func (c *Batch) Start(g *Grid) {
	c.Len, c.tasks = g.Rows, c.tasks[:0]
	for i, f := range c.Fields {
		if f.Index >= 0 {
			c.begin(i, g.Column(f.Index))
		}
	}
}

// Convert reads one field of a typed format. No later batch is consulted.
func (c *Batch) Convert(field int, cells Cells) {
	c.tasks = c.tasks[:0]
	if c.begin(field, cells); !c.IsSettled() && c.AwaitTurn() {
		rows := c.Len // which the other fields are yet to fill
		c.Settle(true, 0)
		c.Len = rows
	}
}

// IsSettled reports whether every cell has been read.
func (c *Batch) IsSettled() bool {
	return !slices.ContainsFunc(c.tasks, func(t task) bool { return t.done < c.Len })
}

func (c *Batch) begin(field int, cells Cells) {
	c.Column(field, columnar.Unknown)
	c.tasks = append(c.tasks, task{field: field, cells: cells})
	c.advance(&c.tasks[len(c.tasks)-1])
}

// Settle finishes what Start began, in the batch's turn. It cuts the batch short
// at a row that stops the reading, or whose meaning rests on rows yet to come.
// For such a row it returns what is awaited. None will come if the batch is the
// last. If horizon is not 0, the first row may wait for no row beyond that.
func (c *Batch) Settle(last bool, horizon int) (awaited string) {
	defer c.shareStyles()
	for row := -1; ; {
		// Earlier batches, or the last row, may have settled what a field was waiting for.
		open := c.Len
		for i := range c.tasks {
			if t := &c.tasks[i]; t.done < c.Len && (row < 0 || t.done == row) {
				c.advance(t)
			}
			open = min(open, c.tasks[i].done)
		}
		if c.stop != nil && c.stop.Row <= open {
			c.Truncate(c.stop.Row)
			return ""
		}
		if row = open; row == c.Len {
			c.Truncate(row) // which puts the bad rows in order
			return ""
		}
		for _, t := range c.tasks {
			if t.done == row {
				c.see(t, row, true)
			}
		}
		end, final := c.Len, last
		if row == 0 && horizon > 0 {
			end, final = horizon, true
		}
		for _, t := range c.tasks {
			switch {
			case t.done != row || c.lookAhead(t, row, end):
			case final:
				c.giveUp(t, row)
			default:
				c.stop = nil
				c.Truncate(row)
				return c.whatIsAwaited(t, row)
			}
		}
		c.checkAssumptions(row)
	}
}

// see takes a cell as evidence.
func (c *Batch) see(t task, row int, leads bool) {
	s, value := &c.styles[t.field], t.cells.Value(row)
	if c.awaitsValue(t.field) {
		if s.seeKind(value, c.reader.missing, leads); s.logical {
			c.reader.reading = columnar.Reading{Logical: []string{c.Fields[t.field].Name}}.Over(c.reader.reading)
		}
	}
	if s.way() != 0 && !s.way().single() && !t.cells.isTypedNumber(row) && !c.reader.missing.InNumbers(value) {
		if s.seeWay(value); s.way().single() {
			c.reader.remember(s)
		}
	}
}

// awaitsValue reports whether no value has yet shown what a field holds.
func (c *Batch) awaitsValue(field int) bool {
	return c.Fields[field].Kind == columnar.Unknown && c.styles[field].first == ""
}

// isOpen reports whether a cell's meaning is not settled.
func (c *Batch) isOpen(t task, row int) bool {
	s, value := &c.styles[t.field], t.cells.Value(row)
	switch {
	case s.kind == columnar.Unknown:
		return true
	case s.way() == 0, s.way().single(), t.cells.isTypedNumber(row), c.reader.missing.InNumbers(value):
		return false
	}
	return s.needsWay(value)
}

// lookAhead settles the meaning of a cell, and reports whether it could. What
// the table has shown counts first, then what is remembered, then custom, and
// then the rows below.
func (c *Batch) lookAhead(t task, row, end int) bool {
	s, g := &c.styles[t.field], t.cells.grid
	usual := custom(t.cells.Value(row), g.Separator)
	if c.reader.reading.Decimal == columnar.Mixed && (g.Separator != ',' || g.Width == 1) {
		usual &^= marks
	}
	for ahead := row; ahead < end; ahead++ {
		kind, way := s.kind, s.way()
		if ahead > row {
			c.see(t, ahead, false)
		}
		if way == marks && usual&marks == 0 {
			usual |= c.markBeside(g, ahead)
		}
		if news := s.kind != kind || s.way() != way || usual&way != 0; (news || ahead == row) && c.assume(t, row, usual) {
			return true
		}
	}
	return false
}

// assume settles a cell's meaning from outside its column if it has to, and
// reports whether it is settled.
func (c *Batch) assume(t task, row int, usual ways) bool {
	s := &c.styles[t.field]
	for _, w := range [...]ways{c.reader.told, c.reader.remembered, usual} {
		if !c.isOpen(t, row) {
			return true
		}
		if w &= s.way(); w.single() {
			s.narrow(w)
			s.assumed = true
			c.reader.remember(s)
		}
	}
	return !c.isOpen(t, row)
}

// markBeside returns the decimal mark that any cell of a row shows. Cells that
// are not read as numbers may be lists or dates, so they can only bear out the
// separator: a comma between semicolons, and elsewhere a point.
func (c *Batch) markBeside(g *Grid, row int) ways {
	expected := point
	if g.Separator == ';' {
		expected = comma
	}
	for _, t := range c.tasks {
		if value := t.cells.Value(row); c.styles[t.field].kind == columnar.Number && !t.cells.isTypedNumber(row) && bytes.ContainsAny(value, ".,") {
			if w := marksOf(value); w.single() {
				return w
			}
		}
	}
	for j := range g.Width {
		if value := g.Column(j).Value(row); bytes.IndexByte(value, expected.mark()) >= 0 && !g.Typed && marksOf(value) == expected {
			return expected
		}
	}
	return 0
}

// giveUp deals with a cell that no row has settled. Marks such as None are
// levels if their column has nothing else.
func (c *Batch) giveUp(t task, row int) {
	switch s := &c.styles[t.field]; {
	case s.kind != columnar.Unknown:
		c.stopAtCell(row, t.field, t.cells.Value(row), whyAmbiguous(s.way()))
	case s.lacksWords:
		s.kind, s.first = columnar.Number, string(t.cells.Value(row))
	default:
		s.kind, s.first = columnar.Text, string(t.cells.Value(row))
	}
}

// checkAssumptions stops the reading if the columns disagree, and one of them was taken on trust.
func (c *Batch) checkAssumptions(row int) {
	r := c.reader
	for _, choices := range [...]ways{marks, orders} {
		if r.assumed&choices != 0 && !(r.told & choices).single() {
			field := slices.IndexFunc(c.styles, func(s style) bool { return s.assumed && s.choices() == choices })
			c.Stop(row, fmt.Sprintf("column %q was read with %q, but another column is written otherwise; %s", r.names[field], c.styles[field].way(), sayWhich(choices)))
		}
	}
}

func (c *Batch) whatIsAwaited(t task, row int) string {
	why := "does not show whether the column holds numbers or categories"
	if s := &c.styles[t.field]; s.kind != columnar.Unknown {
		why = whyAmbiguous(s.way())
	}
	return c.aboutCell(t.field, t.cells.Value(row), why)
}
