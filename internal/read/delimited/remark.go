package delimited

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/lines"
)

// isComment reports whether a line is a remark, or the fence around a table
// copied from Markdown. A row may itself start with #N/A or #3.
func isComment(line []byte, fits bool) bool {
	return lines.IsFence(line) || bytes.HasPrefix(line, []byte("# ")) || !fits && bytes.HasPrefix(line, []byte("#"))
}

// mayBeComment reports whether a whole line of a row's width is a comment or, in
// a table that starts with a column of numbers, may be a row that was commented out.
func mayBeComment(line []byte, numbered bool) bool {
	return isComment(line, true) || numbered && line[0] == '#' && bytes.ContainsAny(line[1:2], "0123456789-.")
}

// decoration matches the rules that Markdown and database clients draw, and psql's count of rows.
var decoration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+|: ]*(---|:--|--:)[-+|: ]*|\(\d+ rows?\))\s*$`)
})

// judgeHash tells whether a line that starts with # is a comment, or could as
// well be a comment as a row. If it is neither, it is a row.
func (d *delimited) judgeHash(line []byte) (comment, ambiguous bool) {
	var r record
	r.split(line, d.separator)
	amongNumbers := d.numeric[0] > 0
	switch {
	case isComment(line, true):
		ambiguous = !amongNumbers && d.resemblesRow(line)
	case r.fits(len(d.names)):
		return false, mayBeComment(line, amongNumbers)
	default:
		ambiguous = !amongNumbers && d.separator != blanks && slices.ContainsFunc(r.cells, func(raw []byte) bool { return cell.IsNumber(cell.ValueOf(raw)) })
	}
	return !ambiguous, ambiguous
}

// swallowsRows reports whether the lines in a quoted cell are more likely rows
// after a stray quote. The record's first line must resemble a row. So may that
// of an address, so a whole line inside the quotes must as well; but the line on
// which they close is enough if the record is malformed.
func (d *delimited) swallowsRows(text []byte, malformed bool) bool {
	second := lineEnd(text, 0)
	if second == len(text) || !d.resemblesRow(text[:second]) {
		return false
	}
	for line := range bytes.Lines(text[second:]) {
		if end, _ := closeQuote(line, 0, d.separator); end >= 0 {
			return malformed && d.resemblesRow(line)
		}
		if d.resemblesRow(line) {
			return true
		}
	}
	return false
}

// resemblesRow reports whether a line, but for a stray quote, has the table's
// width and its numbers where the table has them.
func (d *delimited) resemblesRow(line []byte) bool {
	// Every cell of several lines comes here, so prose must be turned away cheaply.
	hasDigit := slices.ContainsFunc(line, func(b byte) bool { return b-'0' <= 9 })
	if !hasDigit || d.separator != blanks && bytes.Count(line, []byte{d.separator}) < len(d.names)-1 {
		return false
	}
	r := record{cells: make([][]byte, 0, 16)}
	if r.split(line, d.separator); r.stray {
		rest := r.cells[len(r.cells)-1]
		quote := bytes.LastIndex(line, rest) + bytes.IndexByte(rest, '"')
		r.split(slices.Concat(line[:quote], line[quote+1:]), d.separator)
	}
	if !r.fits(len(d.names)) {
		return false
	}
	evidence := false
	for j, lead := range d.numeric {
		value := bytes.Trim(cell.ValueOf(r.cells[j]), `"`)
		isWord := d.missing.IsWord(value)
		if isWord && lead > 0 {
			return false
		}
		evidence = evidence || !isWord && len(value) > 0 && lead >= 0
	}
	return evidence
}
