// Package delimited reads CSV and its relatives: it finds the header, and splits rows into cells.
package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/lines"
	"github.com/blr-go/blr/internal/read/source"
)

// delimited is the source for CSV and its relatives.
type delimited struct {
	origin  *source.Origin
	input   *lines.Input
	missing cell.Missing
	typed   bool // the text was made from a typed format
	layout
	plan       source.Plan
	chunkBytes int

	// The first row shows these.
	stride  int    // cells in a row, counting trailing empty ones
	numeric []int8 // by column, 1 for a number or a time, -1 for a word, and 0 if it is missing

	// Only the decoder whose turn it is may use these.
	totals totals
	seams  seams
}

// A delimitedDecoder holds one chunk of delimited text.
type delimitedDecoder struct {
	*delimited
	block    lines.Block
	grid     cell.Grid
	splitter splitter
	unsplit  map[int][]byte // by row, the text that could not be split into cells
	repeats  []int          // the rows above which the header is repeated
}

// Open finds the header of the table in src.
func Open(o *source.Origin, src io.Reader) (source.Table, error) { return openDelimited(o, src, false) }

// OpenTyped is Open for CSV that was made from a format that tells numbers from
// text. Only text is in quotes.
func OpenTyped(o *source.Origin, src io.Reader) (source.Table, error) {
	return openDelimited(o, src, true)
}

func openDelimited(o *source.Origin, src io.Reader, typed bool) (source.Table, error) {
	d := &delimited{origin: o, input: lines.NewInput(o, src), missing: o.Options.CellSettings().Missing(), typed: typed}
	var problem error
	err := d.input.Sample(func(lines []byte, final bool) bool {
		d.layout, problem = d.findHeader(lines, final)
		return !errors.Is(problem, errTooFewLines)
	})
	if err = cmp.Or(err, problem); err != nil {
		return nil, err
	}
	d.input.Skip(d.size)
	return d, nil
}

func (d *delimited) Names() []string { return d.names }

func (d *delimited) NewDecoder() source.Decoder {
	decoder := &delimitedDecoder{delimited: d, unsplit: map[int][]byte{}}
	s := &decoder.splitter
	s.isOdd = func(line []byte) bool { return d.repeatsHeader(line) || mayBeComment(line, d.numeric[0] > 0) }
	s.marked['#'], s.marked['`'], s.marked[byteOrderMark[0]] = true, true, true
	if len(d.line) > 0 {
		s.marked[d.line[0]] = true
	}
	return decoder
}

// Plan sizes the chunks by the rows at hand.
func (d *delimited) Plan(p source.Plan) (int, error) {
	if d.plan = p; d.titles > 0 {
		d.origin.Note("skipped %s above the header", cell.Count(d.titles, "title line"))
	}
	const sampled = 20
	var r record
	size, rows, words := 0, 0, make([]bool, len(d.names))
	for text := d.input.Peek(); size < len(text) && rows < sampled; size, rows = size+r.size, rows+1 {
		r.split(text[size:], d.separator)
		for j := 0; j < len(words) && r.fits(len(words)); j++ {
			words[j] = d.sortOf(r.cells[j]) < 0
		}
	}
	rowBytes := 8 * len(d.names) // if live input has shown no row yet
	if rows > 0 {
		rowBytes = max(size/rows, 2*len(d.names))
	}
	rows = p.ChunkRows(rowBytes, func(column int) bool { return words[column] })
	d.chunkBytes = min(rows*rowBytes, 8*source.ChunkBytes)
	return max(d.chunkBytes, rows*source.RowOverhead), nil
}

func (d *delimitedDecoder) Read() error {
	if d.numeric == nil {
		if err := d.findFirstRow(); err != nil {
			return err
		}
	}
	return d.input.Next(&d.block, d.chunkBytes, d.cut)
}

// cut returns the length of the whole rows at the start of some lines.
func (d *delimited) cut(lines []byte, full bool) int {
	whole := wholeRecords(lines, d.separator)
	if whole == 0 && len(lines) > 0 && (full || isComment(lines[:lineEnd(lines, 0)], true) || d.swallowsRows(lines, false)) {
		return lineEnd(lines, 0)
	}
	return whole
}

func (d *delimitedDecoder) Decode(c *cell.Batch) {
	if !d.input.Decode(&d.block, c, d) {
		return
	}
	d.leaveOutTotals(c)
	d.checkSeams(c)
	if c.CheckDigits(d.isLast(c), d.Where); d.isLast(c) {
		if d.finishTotals(c); d.seams.repeats > 0 {
			d.origin.Note("skipped %s of the header", cell.Count(d.seams.repeats, "repeat"))
		}
	}
}

// Split implements [lines.Splitter].
func (d *delimitedDecoder) Split(c *cell.Batch) *cell.Grid {
	clear(d.unsplit)
	g := &d.grid
	g.Separator, g.Typed, g.Width, g.Stride = d.separator, d.typed, len(d.names), d.stride
	if d.repeats = d.repeats[:0]; !d.splitter.split(g, &d.block) || d.hasSwallowedRows() {
		d.splitByRecord(c)
	}
	return g
}

func (d *delimitedDecoder) hasSwallowedRows() bool {
	for row := range d.block.Lines {
		if d.swallowsRows(d.grid.Span(row, 0, d.stride), false) {
			return true
		}
	}
	return false
}

// splitByRecord builds the grid from any text. A malformed row is split again
// if it is to be passed on, so here it stays empty and is no evidence of a kind.
func (d *delimitedDecoder) splitByRecord(c *cell.Batch) {
	g, r := &d.grid, &d.splitter.record
	g.Reset(len(d.names))
	d.block.Lines = d.block.Lines[:0]
	line := 0
	for text := d.block.Text(); len(text) > 0; text = text[r.size:] {
		if isRow, problem := d.readRecord(r, text); d.repeatsHeader(text[:r.size]) {
			d.repeats = append(d.repeats, len(d.block.Lines))
		} else if isRow {
			if problem != "" {
				c.Reject(len(d.block.Lines), problem)
				d.unsplit[len(d.block.Lines)] = text[:r.size]
			}
			for j := range g.Width {
				if problem == "" {
					g.Text = append(g.Text, r.cells[j]...)
				}
				g.EndCell()
			}
			d.block.Lines = append(d.block.Lines, int32(line))
		}
		line += bytes.Count(text[:r.size], newline)
	}
	g.Finish()
}

// readRecord splits the record at the start of text. It reports whether that
// counts as a row, and what is wrong with it if anything is.
func (d *delimited) readRecord(r *record, text []byte) (isRow bool, problem string) {
	line := text[:lineEnd(text, 0)]
	if r.split(text, d.separator); r.size > len(line) && (isComment(line, true) || d.swallowsRows(text[:r.size], !r.fits(len(d.names)))) {
		r.split(line, d.separator)
	}
	switch line[0] {
	case '#':
		if comment, ambiguous := d.judgeHash(text[:r.size]); ambiguous {
			return true, cell.Excerpt(bytes.TrimSpace(line)) + " may be a row or a comment; put its first cell in quotes if it is a row, or else delete it"
		} else if comment {
			r.size = len(line)
			return false, ""
		}
	case '`':
		if isComment(line, true) {
			return false, ""
		}
	}
	switch width := len(d.names); {
	case r.fits(width), d.typed && len(r.cells) > width: // a sheet may have notes beside its table
		return true, "" // even an empty line, in a table of one column
	case r.isEmptyLine(), decoration().Match(line):
		return false, ""
	case len(r.cells) == width+1 && len(cell.ValueOf(r.cells[0])) == 0 && cell.IsSummaryLabel(cell.ValueOf(r.cells[width])):
		r.cells[0] = r.cells[width] // as Google Analytics labels its totals
		return true, ""
	case !r.stray && len(r.cells) <= d.cells && len(r.cells) > width: // under no name
		return true, ""
	}
	return true, d.whyMalformed(r, line)
}

func (d *delimited) whyMalformed(r *record, line []byte) string {
	last := len(r.cells) - 1
	if bytes.Contains(line, []byte(`\"`)) {
		return cell.Excerpt(bytes.TrimSpace(line)) + " has a backslash before a quote; if that is how the file escapes quotes, read it with Options.BackslashQuotes"
	}
	if r.stray {
		column := fmt.Sprint(last + 1)
		if last < len(d.names) {
			column = fmt.Sprintf("%q", d.names[last])
		}
		return fmt.Sprintf("column %s: %s has a stray quote; close the cell with a quote, and double any quote inside it", column, cell.Excerpt(r.cells[last]))
	}
	hint := "leave a missing value as an empty field or NA"
	if len(r.cells) > len(d.names) {
		hint = "quote any cell that holds the separator, or name every column with Options.Columns"
	}
	row := bytes.TrimSpace(bytes.Join(r.cells, []byte{d.separator}))
	return fmt.Sprintf("%s has %s, but there are names for %d; %s", cell.Excerpt(row), cell.Count(len(r.cells), "field"), len(d.names), hint)
}

func (d *delimitedDecoder) Where(row int) string {
	return fmt.Sprintf("%s:%d", d.origin.Name, d.block.LineOf(row))
}

func (d *delimited) AppendHeader(dst []byte) []byte {
	if d.header == nil || d.typed {
		return cell.AppendNames(dst, d.names)
	}
	return append(dst, d.header...)
}

func (d *delimitedDecoder) AppendRow(dst []byte, row int) []byte {
	if text := d.unsplit[row]; text != nil {
		var r record
		r.split(text, d.separator)
		return r.appendTo(dst, len(d.names), d.typed)
	}
	if d.separator != ',' || d.typed {
		return d.grid.AppendRow(dst, row)
	}
	return append(dst, bytes.TrimSuffix(d.grid.Span(row, 0, len(d.names)), []byte("\r"))...)
}

// appendTo appends the record as comma-separated text, padded or cut to a width.
func (r *record) appendTo(dst []byte, width int, typed bool) []byte {
	for j := range width {
		if j > 0 {
			dst = append(dst, ',')
		}
		switch {
		case r.stray && j == len(r.cells)-1:
			dst = cell.AppendQuoted(dst, r.cells[j])
		case j < len(r.cells):
			dst = cell.AppendCell(dst, r.cells[j], typed)
		}
	}
	return dst
}
