package source

import (
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/cell"
)

// Options say what a file cannot say for itself.
type Options struct {
	NA        []string // further marks for a missing value
	KeepNA    bool     // the usual marks, such as NA, are levels in a column of words
	Columns   []string // names for the columns, in place of a header
	Sheet     string   // of a workbook; the default is the first with the most Wanted names
	Decimal   string   // "." or ","; the default is to tell from the data
	DateOrder string   // "dmy", "mdy" or "ymd"; the default is to tell from the data
	FirstYear int      // the earliest that a year of two digits may stand for
	Encoding  string   // of text, by a name that browsers know; the default is UTF-8

	BackslashQuotes bool // a quote inside a quoted cell is \", and a backslash \\
	KeepTotals      bool // the first and the last row are observations, whatever they look like

	// Wanted lists names that the caller will look for, in any case. They
	// help to find the header under title lines.
	Wanted []string
	// Optional lists those of them that the table may lack, as one to predict
	// may lack the response. Live input does not wait for them.
	Optional []string

	// Remembered is how the model's earlier tables were read. It settles what
	// the options and this table leave open.
	Remembered columnar.Reading

	// Note is told each of the Reader's notes as it is made, one at a time.
	Note func(string)

	// Reserve, unless nil, is asked before a reader takes memory of a size that the
	// input decides. Its error ends the reading. Several goroutines may call it at once.
	Reserve func(bytes int64) error

	// Live delivers rows as soon as they arrive. Otherwise the boundaries of
	// chunks depend on the bytes alone.
	Live bool
}

// CellSettings returns the options that concern single cells.
func (o Options) CellSettings() cell.Settings {
	return cell.Settings{Remembered: o.Remembered, Stated: columnar.Reading{
		NA: o.NA, KeepNA: o.KeepNA, Decimal: o.Decimal, DateOrder: o.DateOrder, FirstYear: o.FirstYear, Encoding: o.Encoding,
	}}
}

// AreAmong reports whether names has all that are wanted and not optional.
func (o Options) AreAmong(names []string) bool {
	needed := slices.DeleteFunc(slices.Clone(o.Wanted), func(name string) bool { return slices.Contains(o.Optional, name) })
	return CountWanted(names, needed) == len(needed)
}

// CountWanted counts the wanted names that are among names, in any case.
func CountWanted(names, wanted []string) int {
	found, n := map[string]bool{}, 0
	for _, name := range names {
		found[strings.ToLower(name)] = true
	}
	for _, name := range wanted {
		if found[strings.ToLower(name)] {
			n++
		}
	}
	return n
}
