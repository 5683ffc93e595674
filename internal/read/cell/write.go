package cell

import (
	"bytes"
	"strings"

	"github.com/blr-go/blr/internal/read/number"
)

// AppendText appends users' text as one CSV cell, quoted as needed. Text that
// a spreadsheet would run as a formula gets an apostrophe in front.
func AppendText(dst []byte, s string) []byte {
	if runsInSpreadsheet(s) {
		s = "'" + s
	}
	// Spreadsheets in some countries split at semicolons, which would start a new cell.
	if strings.ContainsAny(s, ",;\t\"\r\n") {
		return AppendQuoted(dst, []byte(s))
	}
	return append(dst, s...)
}

func runsInSpreadsheet(s string) bool {
	if rest := strings.TrimLeft(s, " \n"); rest == "" || strings.IndexByte("=+-@\t\r", rest[0]) < 0 {
		return false
	}
	_, isNumber := number.Parse([]byte(s), '.')
	return !isNumber
}

// TextOf undoes [AppendText] and [AppendCell].
func TextOf(cell []byte) []byte {
	if trimmed := bytes.TrimSpace(cell); IsQuoted(trimmed) {
		cell = bytes.ReplaceAll(trimmed[1:len(trimmed)-1], []byte(`""`), []byte(`"`))
	}
	if rest, guarded := bytes.CutPrefix(cell, []byte("'")); guarded && runsInSpreadsheet(string(rest)) {
		return rest
	}
	return cell
}

// SplitRow fills cells from a row that a decoder has passed on. Only a quote that starts a cell counts.
func SplitRow(cells [][]byte, row []byte) {
	for j := range cells {
		quoted, inside := bytes.HasPrefix(bytes.TrimSpace(row), []byte(`"`)), false
		end := 0
		for ; end < len(row) && (inside || row[end] != ','); end++ {
			inside = inside != (quoted && row[end] == '"')
		}
		cells[j], row = row[:end], row[min(end+1, len(row)):]
	}
}

// AppendQuoted appends s as a quoted cell.
func AppendQuoted(dst, s []byte) []byte {
	dst = append(dst, '"')
	for {
		i := bytes.IndexByte(s, '"')
		if i < 0 {
			return append(append(dst, s...), '"')
		}
		dst, s = append(append(dst, s[:i+1]...), '"'), s[i+1:]
	}
}

// AppendCell passes a cell on to comma-separated output. One from a CSV file
// stays as it came; text from a typed format is made safe.
func AppendCell(dst, cell []byte, typed bool) []byte {
	cell = bytes.TrimSuffix(cell, []byte("\r"))
	switch trimmed := bytes.TrimSpace(cell); {
	case IsQuoted(trimmed) && typed:
		return AppendText(dst, strings.ReplaceAll(string(trimmed[1:len(trimmed)-1]), `""`, `"`))
	case IsQuoted(trimmed):
		return append(dst, trimmed...)
	case bytes.IndexByte(cell, ',') >= 0 || bytes.IndexByte(cell, '"') >= 0:
		return AppendQuoted(dst, cell)
	}
	return append(dst, cell...)
}

// AppendNames appends names as a header.
func AppendNames(dst []byte, names []string) []byte {
	for j, name := range names {
		if j > 0 {
			dst = append(dst, ',')
		}
		dst = AppendText(dst, name)
	}
	return dst
}
