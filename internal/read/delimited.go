package read

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
)

// delimited is the source for CSV and its relatives.
type delimited struct {
	reader *Reader
	input  *input
	layout
	chunkBytes int
	typed      bool // the text was made from a typed format
}

func (r *Reader) openDelimited(in *input, typed bool) error {
	var found layout
	var problem error
	err := in.sample(func(lines []byte) (sure, content bool) {
		f := newHeaderFinder(lines, r.options, typed)
		if found, problem = f.find(); problem == nil {
			f.surveyRows(&found)
		}
		return problem == nil && found.sure, len(f.starts) >= 2
	})
	if err != nil {
		return err
	}
	if problem != nil {
		return problem
	}
	in.skip(found.size)
	r.names, r.source = found.names, &delimited{reader: r, input: in, layout: found, typed: typed}
	return nil
}

func (d *delimited) plan(fields []columnar.Field) (int, error) {
	rowBytes := max(d.rowBytes, 2*len(d.names))
	if d.rowBytes == 0 { // a live input has shown no row yet
		rowBytes = 8 * len(d.names)
	}
	rows := d.reader.chunkRows(rowBytes, fields, func(column int) bool { return d.numeric[column] < 0 })
	d.chunkBytes = min(rows*rowBytes, 8*chunkBytes)
	return max(d.chunkBytes, rows*rowOverhead), nil
}

func (d *delimited) read(c *Chunk) error { return d.input.next(&c.block, d.chunkBytes, d.cut) }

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

func (d *delimited) decode(c *Chunk) {
	g := &c.grid
	g.separator, g.typed, g.width, g.stride = d.separator, d.typed, len(d.names), d.stride
	g.numbered = d.numeric[0] > 0
	if !c.splitter.split(g, &c.block) || d.hasSwallowedRows(c) {
		d.splitByRecord(c)
	}
	if d.input.live == nil {
		d.trimFoot(c)
	}
	c.convertGrid()
}

func (d *delimited) hasSwallowedRows(c *Chunk) bool {
	for row := range c.block.lines {
		if d.swallowsRows(c.grid.span(row, 0, d.stride), true) {
			return true
		}
	}
	return false
}

// splitByRecord builds the grid from any text. A malformed row is split again
// if it is to be passed on, so here it stays empty and is no evidence of a kind.
func (d *delimited) splitByRecord(c *Chunk) {
	g, r := &c.grid, &c.splitter.record
	g.reset(len(d.names))
	c.block.lines = c.block.lines[:0]
	line := 0
	for text := c.block.text(); len(text) > 0; text = text[r.size:] {
		if isRow, problem := d.readRecord(r, text); isRow {
			if problem != "" {
				c.reject(len(c.block.lines), problem)
				c.Bad[len(c.Bad)-1].text = text[:r.size]
			}
			for j := range g.width {
				if problem == "" {
					g.text = append(g.text, r.cells[j]...)
				}
				g.endCell()
			}
			c.block.lines = append(c.block.lines, int32(line))
		}
		line += bytes.Count(text[:r.size], newline)
	}
	g.finish()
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
			return true, excerpt(bytes.TrimSpace(line)) + " may be a row or a comment; put its first cell in quotes if it is a row, or else delete it"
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
		return fmt.Sprintf("column %s: %s has a stray quote; close the cell with a quote, and double any quote inside it", column, excerpt(r.cells[last]))
	}
	hint := "leave a missing value as an empty field or NA"
	if len(r.cells) > len(d.names) {
		hint = "quote any cell that holds the separator, or name every column with --columns"
	}
	row := bytes.TrimSpace(bytes.Join(r.cells, []byte{d.separator}))
	return fmt.Sprintf("%s has %s, but there are names for %d; %s", excerpt(row), count(len(r.cells), "field"), len(d.names), hint)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// trimFoot drops the empty rows that spreadsheets leave below a table, unless
// rows are passed on and so must keep their places, and rejects totals above them.
func (d *delimited) trimFoot(c *Chunk) {
	g := &c.grid
	isBad := func(row int) bool { return len(c.Bad) > 0 && c.Bad[len(c.Bad)-1].Row == row }
	isQuotedEmpty := func(row int) bool { return g.width == 1 && bytes.Contains(g.cell(row, 0), []byte(`"`)) }
	end := g.rows
	for end > 0 && g.blank(end-1, 0) && !isBad(end-1) && !isQuotedEmpty(end-1) {
		end--
	}
	// The empty rows may fill any number of later chunks.
	if c.block.last || g.rows-end > footRows {
		c.rejectTotals(end)
	}
	if c.block.last && !d.reader.keepRows {
		g.rows = end
	}
}

func (d *delimited) where(c *Chunk, row int) string {
	return fmt.Sprintf("%s:%d", d.reader.name, c.block.lineOf(row))
}

func (d *delimited) appendHeader(dst []byte) []byte {
	if d.header == nil || d.typed {
		return appendNames(dst, d.names)
	}
	return append(dst, d.header...)
}

func (d *delimited) appendRow(dst []byte, c *Chunk, row int) []byte {
	if len(c.Bad) > 0 {
		i, bad := slices.BinarySearchFunc(c.Bad, row, func(e *RowError, row int) int { return e.Row - row })
		if bad && c.Bad[i].text != nil {
			var r record
			r.split(c.Bad[i].text, d.separator)
			return r.appendTo(dst, len(d.names), d.typed)
		}
	}
	if d.separator != ',' || d.typed {
		return c.grid.appendRow(dst, row)
	}
	return append(dst, bytes.TrimSuffix(c.grid.span(row, 0, len(d.names)), []byte("\r"))...)
}

// appendTo appends the record as comma-separated text, padded or cut to a width.
func (r *record) appendTo(dst []byte, width int, typed bool) []byte {
	for j := range width {
		if j > 0 {
			dst = append(dst, ',')
		}
		switch {
		case r.stray && j == len(r.cells)-1:
			dst = appendQuoted(dst, r.cells[j])
		case j < len(r.cells):
			dst = appendCell(dst, r.cells[j], typed)
		}
	}
	return dst
}
