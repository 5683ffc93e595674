package delimited

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// seams is what checkSeams knows of the rows so far.
type seams struct {
	repeats int   // of the header
	joined  bool  // one lies under the last row
	summary bool  // the last row has a label of totals
	line    int64 // on which the last row ends
	heading int   // its width, if it is a malformed line of words
}

const byteOrderMark = "\ufeff"

// repeatsHeader reports whether a line is the header again, as in files joined with cat.
func (d *delimited) repeatsHeader(line []byte) bool {
	return len(d.line) > 0 && bytes.Equal(bytes.TrimRight(bytes.TrimPrefix(line, []byte(byteOrderMark)), "\r\n"), d.line)
}

// checkSeams stops the reading where a second table starts, whose rows would be
// read under the wrong names, and where joined files bring their totals along.
func (d *delimitedDecoder) checkSeams(c *cell.Batch) {
	// Only these rows and their neighbours are of interest.
	rows := []int{0, c.Len - 1, c.Len}
	for _, row := range d.repeats {
		rows = append(rows, row-1, row)
	}
	for _, bad := range c.Bad {
		rows = append(rows, bad.Row-1, bad.Row, bad.Row+1)
	}
	slices.Sort(rows)
	s, repeats, bad := &d.seams, d.repeats, c.Bad
	for _, row := range slices.Compact(rows) {
		for ; len(repeats) > 0 && repeats[0] == row; repeats = repeats[1:] {
			s.repeats, s.joined = s.repeats+1, true
		}
		if row < 0 {
			continue
		} else if row >= c.Len {
			break
		}
		summary, heading := false, 0
		for j := range d.names {
			summary = summary || cell.IsSummaryLabel(d.grid.Column(j).Value(row))
		}
		if s.joined && s.line > 0 && summary != s.summary && !d.origin.Options.KeepTotals {
			c.Stop(row, "the header is repeated above this line, beside a row of totals; name the joined files one by one, or say Options.KeepTotals if that row is an observation")
			return
		}
		if len(bad) > 0 && bad[0].Row == row {
			var second bool
			if heading, second = d.startsTable(row); second {
				c.Stop(row, fmt.Sprintf("%s belongs to a second table; put each table in a file of its own, or delete the line if it is a stray", cell.Excerpt(d.AppendRow(nil, row))))
				return
			}
			bad = bad[1:]
		}
		s.joined, s.summary, s.line, s.heading = false, summary, d.block.LineOf(row), heading
		s.line += int64(bytes.Count(d.grid.Span(row, 0, len(d.names)), newline))
	}
}

// startsTable reports whether a bad row shows that a second table has begun.
// A line of distinct words does if it has the table's names, or its width and
// what sets a header apart from a typing error. If it has another width, which
// is returned, a row of that width with a number must follow.
func (d *delimitedDecoder) startsTable(row int) (heading int, second bool) {
	var r record
	if text := d.unsplit[row]; text != nil {
		r.split(text, d.separator)
	} else {
		for j := range d.names {
			r.cells = append(r.cells, d.grid.Cell(row, j))
		}
	}
	var words, overNumbers []string
	hasNumber := false
	for j, raw := range r.cells {
		switch sort := d.sortOf(raw); {
		case sort > 0:
			hasNumber = true
		case sort < 0:
			word := string(bytes.TrimPrefix(cell.ValueOf(raw), []byte(byteOrderMark)))
			if words = append(words, word); j < len(d.numeric) && d.numeric[j] > 0 {
				overNumbers = append(overNumbers, word)
			}
		}
	}
	switch {
	case hasNumber: // as a name may be, such as 2024
		return 0, len(r.cells) == d.seams.heading || source.CountWanted(d.names, words) > 1
	case r.stray || len(words) < 2 || len(slices.Compact(slices.Sorted(slices.Values(words)))) < len(words):
		return 0, false
	case source.CountWanted(d.names, words) > 1:
		return 0, true
	case !r.fits(len(d.names)):
		return len(r.cells), false
	}
	afterGap := d.seams.line > 0 && d.block.LineOf(row) > d.seams.line+1
	return 0, afterGap || len(overNumbers) > 1 || source.CountWanted(d.names, overNumbers) > 0
}
