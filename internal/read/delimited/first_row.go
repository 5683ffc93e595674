package delimited

import (
	"bytes"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/cell"
)

// maxMoreHeader is how many lines of units or group names may lie under the header.
const maxMoreHeader = 4

// findFirstRow passes over the rest of the header, and notes what the first row is like.
func (d *delimited) findFirstRow() error {
	var first *record
	var size, skipped int
	err := d.input.Sample(func(text []byte, final bool) (decided bool) {
		var rows []*record
		var ends []int
		end, rule := 0, 0
		for line := range bytes.Lines(text) {
			r := new(record)
			r.split(line, d.separator)
			if end += len(line); end == len(line) && decoration().Match(line) {
				rule = end
			}
			if end == rule || !d.isRow(r, line) {
				continue
			}
			rows, ends, first = append(rows, r), append(ends, end), r
			if decided = len(rows) > maxMoreHeader || !d.mayBeHeader(r, len(rows) == 1); decided {
				break
			}
		}
		// Rows with no numbers are more header if they have words above numbers.
		skipped = max(0, len(rows)-1)
		for skipped > 0 && !d.headsNumbers(rows[skipped-1], first) {
			skipped--
		}
		if size = rule; skipped > 0 {
			size = ends[skipped-1]
		}
		return decided || final
	})
	if err != nil {
		return err
	}
	d.stride, d.numeric = len(d.names), make([]int8, len(d.names))
	if first != nil && first.fits(len(d.names)) {
		d.stride = len(first.cells)
		for j := range d.numeric {
			d.numeric[j] = d.sortOf(first.cells[j])
		}
	}
	if d.input.Skip(size); skipped > 0 {
		d.origin.Note("read %s with no numbers as more of the header, down to line %d", cell.Count(skipped, "line"), d.input.Line()-1)
	}
	return nil
}

// isRow reports whether a line is answered as a row, good or bad, whatever the others are like.
func (d *delimited) isRow(r *record, line []byte) bool {
	fits := r.fits(len(d.names))
	return !isComment(line, fits) && (fits || !r.isEmptyLine() && !decoration().Match(line)) && !d.repeatsHeader(line)
}

// mayBeHeader reports whether a row has no numbers. The first must also have a
// word where the caller could want one, since it need not wait otherwise.
func (d *delimited) mayBeHeader(r *record, first bool) bool {
	isMisplaced := func(f columnar.Field) bool {
		return f.Index >= 0 && f.Kind != columnar.Text && d.sortOf(r.cells[f.Index]) < 0
	}
	isValue := func(raw []byte) bool { return d.sortOf(raw) > 0 || cell.IsTruth(cell.ValueOf(raw)) }
	return r.fits(len(d.names)) && !slices.ContainsFunc(r.cells, isValue) && (!first || slices.ContainsFunc(d.plan.Fields, isMisplaced))
}
