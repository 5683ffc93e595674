// Package delimited reads CSV and its relatives: it finds the header, and splits rows into cells.
package delimited

import (
	"bytes"
	"fmt"
	"io"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/lines"
	"github.com/blr-go/blr/internal/read/source"
)

// delimited is the source for CSV and its relatives.
type delimited struct {
	origin *source.Origin
	input  *lines.Input
	layout
	chunkBytes int
	keepRows   bool
	typed      bool // the text was made from a typed format
}

// A delimitedDecoder holds one chunk of delimited text.
type delimitedDecoder struct {
	*delimited
	block    lines.Block
	grid     cell.Grid
	splitter splitter
	unsplit  map[int][]byte // by row, the text that could not be split into cells
}

// Open finds the header of the table in src.
func Open(o *source.Origin, src io.Reader) (source.Table, error) { return openDelimited(o, src, false) }

// OpenTyped is Open for CSV that was made from a format that tells numbers from
// text. Only text is in quotes.
func OpenTyped(o *source.Origin, src io.Reader) (source.Table, error) {
	return openDelimited(o, src, true)
}

func openDelimited(o *source.Origin, src io.Reader, typed bool) (source.Table, error) {
	in := lines.NewInput(o, src)
	var found layout
	var problem error
	err := in.Sample(func(lines []byte) (sure, content bool) {
		f := newHeaderFinder(lines, o.Options, typed)
		if found, problem = f.find(); problem == nil {
			f.surveyRows(&found)
		}
		return problem == nil && found.sure, len(f.starts) >= 2
	})
	if err != nil {
		return nil, err
	}
	if problem != nil {
		return nil, problem
	}
	in.Skip(found.size)
	return &delimited{origin: o, input: in, layout: found, typed: typed}, nil
}

func (d *delimited) Names() []string { return d.names }

func (d *delimited) NewDecoder() source.Decoder {
	return &delimitedDecoder{delimited: d, unsplit: map[int][]byte{}}
}

func (d *delimited) Plan(p source.Plan) (int, error) {
	d.keepRows = p.KeepRows
	rowBytes := max(d.rowBytes, 2*len(d.names))
	if d.rowBytes == 0 { // a live input has shown no row yet
		rowBytes = 8 * len(d.names)
	}
	rows := p.ChunkRows(rowBytes, func(column int) bool { return d.numeric[column] < 0 })
	d.chunkBytes = min(rows*rowBytes, 8*source.ChunkBytes)
	return max(d.chunkBytes, rows*source.RowOverhead), nil
}

func (d *delimitedDecoder) Read() error { return d.input.Next(&d.block, d.chunkBytes, d.cut) }

// cut guesses that an open quote is stray when the next line is a row by itself.
func (d *delimited) cut(text []byte) (whole, guess int) {
	if whole = wholeRecords(text, d.separator); whole > 0 {
		return whole, 0
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	var r record
	r.split(text, d.separator)
	guess = r.size
	for rest := text[guess:]; len(rest) > 0; rest = rest[r.size:] {
		if r.split(rest[:lineEnd(rest, 0)], d.separator); r.fits(len(d.names)) {
			return 0, guess
		}
	}
	return 0, 0
}

func (d *delimitedDecoder) Decode(c *cell.Batch) {
	clear(d.unsplit)
	g := &d.grid
	g.Separator, g.Typed, g.Width, g.Stride = d.separator, d.typed, len(d.names), d.stride
	g.Numbered = d.numeric[0] > 0
	if !d.splitter.split(g, &d.block) || d.hasSwallowedRows() {
		d.splitByRecord(c)
	}
	if !d.input.IsLive() {
		d.trimFoot(c)
	}
	c.ConvertGrid(g)
}

func (d *delimitedDecoder) hasSwallowedRows() bool {
	for row := range d.block.Lines {
		if d.swallowsRows(d.grid.Span(row, 0, d.stride), true) {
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
		if isRow, problem := d.readRecord(r, text); isRow {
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
	if r.split(text, d.separator); r.size > len(line) && (isComment(line, true) || d.swallowsRows(text[:r.size], r.fits(len(d.names)))) {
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
	}
	return true, d.whyMalformed(r)
}

func (d *delimited) whyMalformed(r *record) string {
	last := len(r.cells) - 1
	if r.stray {
		column := fmt.Sprint(last + 1)
		if last < len(d.names) {
			column = fmt.Sprintf("%q", d.names[last])
		}
		return fmt.Sprintf("column %s: %s has a stray quote; close the cell with a quote, and double any quote inside it", column, cell.Excerpt(r.cells[last]))
	}
	hint := "leave a missing value as an empty field or NA"
	if len(r.cells) > len(d.names) {
		hint = "quote any cell that holds the separator, or name every column with --columns"
	}
	row := bytes.TrimSpace(bytes.Join(r.cells, []byte{d.separator}))
	return fmt.Sprintf("%s has %s, but there are names for %d; %s", cell.Excerpt(row), cell.Count(len(r.cells), "field"), len(d.names), hint)
}

// trimFoot drops the empty rows that spreadsheets leave below a table, unless
// rows are passed on and so must keep their places, and rejects totals above them.
func (d *delimitedDecoder) trimFoot(c *cell.Batch) {
	g := &d.grid
	isBad := func(row int) bool { return len(c.Bad) > 0 && c.Bad[len(c.Bad)-1].Row == row }
	isQuotedEmpty := func(row int) bool { return g.Width == 1 && bytes.Contains(g.Cell(row, 0), []byte(`"`)) }
	end := g.Rows
	for end > 0 && g.Blank(end-1, 0) && !isBad(end-1) && !isQuotedEmpty(end-1) {
		end--
	}
	// The empty rows may fill any number of later chunks.
	if d.block.Last || g.Rows-end > footRows {
		rejectTotals(c, g, end)
	}
	if d.block.Last && !d.keepRows {
		g.Rows = end
	}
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
