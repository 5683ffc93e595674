package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/number"
)

const (
	// maxSummaries is how many rows of totals and averages may lie together at the foot.
	maxSummaries = 8
	// sampledCells is how far the columns that are not read are added up.
	// Adding them all would cost as much as reading them.
	sampledCells = 10_000
)

// totals is what is known of the rows that have been passed on. A row of totals
// would pass for an extreme observation.
type totals struct {
	sums   []sum // by column
	rows   int
	levels map[string]bool // labels that ordinary rows have, among the sampled cells
	foot   string          // a note of what was left out there

	first    suspect
	suspects []suspect // labelled rows below it that outweigh all above them
}

// A suspect is a row to be set beside the sums of the whole table.
type suspect struct {
	numbers  []float64
	label    int
	about    string // for a message
	setAside bool
}

const (
	wayOut      = "; delete such rows, or say Options.KeepTotals if they are observations"
	coversOther = "looks like totals, but not of the rows that are listed" + wayOut
)

// leaveOutTotals takes totals out of the batch, and the empty rows that
// spreadsheets leave below a table. A row that would be one of those if the table
// ended here is held.
func (d *delimitedDecoder) leaveOutTotals(c *cell.Batch) {
	t := &d.totals
	if t.sums == nil {
		t.sums, t.levels = make([]sum, len(d.names)), map[string]bool{}
	}
	watched := !d.origin.Options.KeepTotals
	if watched && t.first.about == "" && c.Len > 0 && !d.takeFirstRow(c) {
		d.input.Hold(&d.block, c, 0)
		return
	}
	end := c.Len
	for !d.plan.KeepRows && end > 0 && d.isEmptyRow(end-1) {
		end--
	}
	found, added := observation, 0
	for row := d.footStart(c, end); watched && row < end && found == observation; row++ {
		if hasNumber(c, row) {
			d.passOn(c, added, row)
			if added, found = row, judge(d.numbers(c, row), t.sums, d.label(row)); found != observation {
				end = row
			}
		}
	}
	// Past the limit on waiting, empty rows are passed on, and totals above so many are at the foot.
	switch overdue := d.block.IsFull() && end == 0 && !d.block.Last; {
	case end == c.Len, overdue && found == observation:
		end = c.Len
	case !d.isLast(c) && !overdue:
		d.input.Hold(&d.block, c, end)
	case found == covering:
		c.Stop(end, d.quote(end)+" "+coversOther)
	case found == summary:
		t.foot = fmt.Sprintf("left out the totals or averages from line %d on: %s", d.block.LineOf(end), d.quote(end))
		fallthrough
	default:
		c.Truncate(end)
	}
	if watched {
		d.passOn(c, added, end)
	}
}

// passOn adds up rows that are not at the foot, and stops at a subtotal among
// them. Where its label is read it is a level, and shows in the model.
func (d *delimitedDecoder) passOn(c *cell.Batch, from, to int) {
	t := &d.totals
	for _, row := range t.heavyRows(c, from, to) {
		d.add(t, c, from, row)
		from = row
		if d.label(row) == byWord && t.rows > 0 {
			s := suspect{numbers: d.numbers(c, row), label: byWord, about: d.about(row)}
			if t.suspects = append(t.suspects, s); t.rows > 2 && !d.isField(d.labelOf(row)) && judge(s.numbers, t.sums, byWord) == summary {
				c.Stop(row, d.quote(row)+" holds the totals of the rows above it, and more rows follow"+wayOut)
			}
		}
	}
	d.add(t, c, from, to)
}

// heavyRows lists the rows that have a number whose square exceeds all above it
// together. Each doubles that sum, so there are few.
func (t *totals) heavyRows(c *cell.Batch, from, to int) (rows []int) {
	for i, f := range c.Fields {
		if f.Index < 0 || c.Columns[i].Kind != columnar.Number {
			continue
		}
		values, squares := c.Columns[i].Numbers[from:to], t.sums[f.Index].squares
		if kernel.Dot(values, values) <= squares {
			continue
		}
		for row, x := range values {
			if x*x > squares {
				rows = append(rows, from+row)
			}
			if !math.IsNaN(x) {
				squares += x * x
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (d *delimitedDecoder) about(row int) string {
	return fmt.Sprintf("line %d, %s,", d.block.LineOf(row), d.quote(row))
}

func (d *delimited) isField(column int) bool {
	return slices.ContainsFunc(d.plan.Fields, func(f columnar.Field) bool { return f.Index == column })
}

// isLast reports whether the batch reaches the end of the table.
func (d *delimitedDecoder) isLast(c *cell.Batch) bool { return d.block.Last && !c.Stopped() }

func (d *delimitedDecoder) quote(row int) string { return cell.Excerpt(d.grid.AppendRow(nil, row)) }

func (d *delimitedDecoder) isEmptyRow(row int) bool {
	g := &d.grid
	return g.Blank(row, 0) && d.unsplit[row] == nil && (g.Width > 1 || !bytes.Contains(g.Cell(row, 0), []byte(`"`)))
}

// takeFirstRow sets the first row aside if it is labelled as totals and may be
// so. It returns false until the rows below show whether it may: it is an
// observation if they outweigh it or have its label.
func (d *delimitedDecoder) takeFirstRow(c *cell.Batch) bool {
	first := &d.totals.first
	first.numbers, first.label = d.numbers(c, 0), d.label(0)
	if first.label != unlabelled && hasNumber(c, 0) {
		labels, rest := d.grid.Column(max(0, d.labelOf(0))), &totals{sums: make([]sum, len(d.names))}
		d.add(rest, c, 1, max(1, min(c.Len, d.footStart(c, c.Len)+1)))
		possible := 0
		for j, x := range first.numbers {
			possible += truth(x != 0 && x*x > rest.sums[j].squares)
		}
		for row := 1; row < c.Len && first.label != unlabelled; row++ {
			// The same totals may stand at the foot as well.
			if bytes.Equal(labels.Value(row), labels.Value(0)) && (first.label == byGap || d.quote(row) != d.quote(0)) {
				first.label = unlabelled
			}
		}
		switch {
		case first.label == unlabelled || possible < first.label:
		case d.isLast(c):
			first.setAside = judge(first.numbers, rest.sums, first.label) != observation
		case d.block.IsFull():
			first.setAside = true
		default:
			return false
		}
	}
	if first.about = d.about(0); first.setAside {
		d.input.DropFirstRow(&d.block, c, d)
	}
	return true
}

// finishTotals sets the suspects beside the sums of the whole table, and says what was left out.
func (d *delimitedDecoder) finishTotals(c *cell.Batch) {
	if d.totals.foot != "" {
		d.origin.Note("%s", d.totals.foot)
	}
	for i, row := range slices.Insert(d.totals.suspects, 0, d.totals.first) {
		rest := slices.Clone(d.totals.sums)
		for j, x := range row.numbers {
			if s := &rest[j]; !row.setAside && !math.IsNaN(x) {
				s.n, s.total, s.squares = s.n-1, s.total-x, s.squares-x*x
			}
		}
		switch found := judge(row.numbers, rest, row.label); {
		case row.setAside && found == summary:
			d.origin.Note("left out %s which holds the totals", row.about)
		case row.setAside, i > 0 && found == covering:
			c.Fail(errors.New(d.origin.Name + ": " + row.about + " " + coversOther))
		case found == summary:
			c.Fail(errors.New(d.origin.Name + ": " + row.about + " holds the sums or the means of the other rows" + wayOut))
		}
	}
}

// footStart returns the last row before end that has numbers and no word for a
// label. Totals can only be that row or below it.
func (d *delimitedDecoder) footStart(c *cell.Batch, end int) int {
	for row, labelled := end-1, 0; row > 0; row-- {
		if hasNumber(c, row) {
			if labelled++; labelled > maxSummaries || d.labelOf(row) < 0 {
				return row
			}
		}
	}
	return 0
}

func hasNumber(c *cell.Batch, row int) bool {
	for i := range c.Columns {
		if column := &c.Columns[i]; column.Kind == columnar.Number && c.Fields[i].Index >= 0 && !column.Missing(row) {
			return true
		}
	}
	return false
}

// labelOf returns the column in which a row has a word for totals that is not
// known as a level, or -1.
func (d *delimitedDecoder) labelOf(row int) int {
	for j := range d.names {
		if value := d.grid.Column(j).Value(row); cell.IsSummaryLabel(value) && !d.totals.levels[string(value)] {
			return j
		}
	}
	return -1
}

// label says how a row is labelled. An empty cell in a column that is read keeps the row out anyway.
func (d *delimitedDecoder) label(row int) int {
	if j := d.labelOf(row); j >= 0 && cell.IsSumLabel(d.grid.Column(j).Value(row)) {
		return byWord
	} else if j >= 0 {
		return byStatistic
	}
	return byGap * truth(!d.isField(0) && len(d.grid.Column(0).Value(row)) == 0)
}

// numbers returns a row's numbers by column, and NaN for its other cells.
func (d *delimitedDecoder) numbers(c *cell.Batch, row int) []float64 {
	one := &totals{sums: make([]sum, len(d.names))}
	d.add(one, c, row, row+1)
	numbers := make([]float64, len(d.names))
	for j, s := range one.sums {
		numbers[j] = s.total / s.n
	}
	return numbers
}

// add adds some of the batch's rows to t.
func (d *delimitedDecoder) add(t *totals, c *cell.Batch, from, to int) {
	isField, isRead := make([]bool, len(d.names)), make([]bool, len(d.names))
	for i, f := range c.Fields {
		if f.Index < 0 || isField[f.Index] {
			continue
		}
		column := &c.Columns[i]
		if isField[f.Index], isRead[f.Index] = true, column.Kind == columnar.Number; isRead[f.Index] {
			t.sums[f.Index].add(column.Numbers[from:to]...)
		}
	}
	marks := ".,"
	if d.separator == ';' {
		marks = ",."
	}
	sampled := min(to, from+max(sampledCells/len(d.names), 10)-t.rows)
	for j, read := range isRead {
		if from < to {
			t.sums[j].partial = !isField[j] && sampled < to
		}
		for row := from; row < sampled && !read; row++ {
			value := d.grid.Column(j).Value(row)
			x, ok := number.Parse(value, marks[0])
			if !ok {
				x, ok = number.Parse(value, marks[1])
			}
			if ok && !isField[j] {
				t.sums[j].add(x)
			} else if t.levels != nil && cell.IsSummaryLabel(value) {
				t.levels[string(value)] = true
			}
		}
	}
	t.rows += to - from
}
