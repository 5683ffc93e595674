package cell

import (
	"bytes"
	"strings"

	"github.com/blr-go/blr/internal/read/number"
)

// AppendText appends users' text as one CSV cell, quoted as needed. Text that
// a spreadsheet would run as a formula gets an apostrophe in front.
func AppendText(dst []byte, s string) []byte {
	if rest := strings.TrimLeft(s, " \n"); rest != "" && strings.IndexByte("=+-@\t\r", rest[0]) >= 0 {
		if _, ok := number.Parse([]byte(s), '.'); !ok {
			s = "'" + s
		}
	}
	// Spreadsheets in some countries split at semicolons, which would start a new cell.
	if strings.ContainsAny(s, ",;\t\"\r\n") {
		return AppendQuoted(dst, []byte(s))
	}
	return append(dst, s...)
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
