// Package table carries files and streams to a [formula.Model], on all cores and in
// constant memory. It reads all that the command reads: CSV and its relatives, JSON
// Lines, Parquet, Arrow and xlsx, plain or compressed, and folders of them.
//
//	m, err := formula.New("price ~ area + district", formula.Options{})
//	err = table.Learn(ctx, m, table.Options{}, table.Path("flats.csv"))
//	err = table.Predict(ctx, m, table.Options{}, table.Path("new.csv"), table.Output{Writer: os.Stdout})
//
// [Stream] predicts each row and then learns it, and [Score] says how well models predict.
package table

import (
	"io"

	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/ledger"
)

// A Source is where a table comes from. Its format is told from its content.
type Source struct{ from feed.Source }

// Path is the table in a file, or in a folder of files.
func Path(path string) Source { return Source{feed.Source{Name: path}} }

// Reader is the table in r. Messages call it name.
func Reader(name string, r io.Reader) Source { return Source{feed.Source{Name: name, Reader: r}} }

// Options say what a table cannot say for itself. A model remembers how its tables
// were read, so they are needed only once. The zero value suits most tables.
type Options struct {
	NA        []string // further marks for a missing value
	KeepNA    bool     // the usual marks, such as NA, are levels in a column of words
	Columns   []string // names for the columns, in place of a header
	Sheet     string   // of a workbook
	Decimal   string   // "." or ",", where the table leaves it in doubt
	DateOrder string   // "dmy", "mdy" or "ymd", likewise
	FirstYear int      // the earliest that a year of two digits may stand for
	Encoding  string   // of text, such as "windows-1252"; the default is UTF-8

	BackslashQuotes bool // a quote inside a quoted cell is \", as Spark writes it
	KeepTotals      bool // the first and the last row are observations, whatever they look like

	// SkipBad counts a malformed row as skipped, where it would end the work with a [*RowError].
	SkipBad bool

	// AllNew takes every row for new, even if the table looks like one that the model has
	// learned. Ids and the place in a followed file still count.
	AllNew bool

	// Unnoted is AllNew, and the model does not remember the table either. It suits
	// partitions that may hold the same rows, and saves a twentieth of Learn's work.
	Unnoted bool

	// Follow has [Stream] wait for more rows at the end of a file, and go on through
	// rotations, until its context ends. The model remembers the place.
	Follow bool

	// Note, if not nil, gets what a person should be told beside the result, such as
	// which rows were left out.
	Note func(message string)

	// Progress, if not nil, gets how much of a table has been read, in some unit. The
	// total is 0 if it is unknown.
	Progress func(name string, done, total int64)
}

// A RowError is a row that could not be read, or that has a value which no model can
// take. Row is its place in the table from 0, Column is the one to blame if any is, and
// Err names the file and the line.
type RowError = feed.BadRow

// A RepeatError says that a table, or a model to merge, may hold rows that were learned
// before, and that it is not certain which. Its Reason says what gave that away.
type RepeatError = ledger.RepeatError
