package feed

import (
	"fmt"
	"io"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/read"
)

// Options say how to read a table. table.Options documents them, and is the same struct.
type Options struct {
	NA              []string
	KeepNA          bool
	Columns         []string
	Sheet           string
	Decimal         string
	DateOrder       string
	FirstYear       int
	Encoding        string
	BackslashQuotes bool
	KeepTotals      bool
	SkipBad         bool
	AllNew          bool
	Unnoted         bool
	Follow          bool
	Note            func(message string)
	Progress        func(name string, done, total int64)
}

// A Source is where a table comes from.
type Source struct {
	Name   string
	Reader io.Reader  // nil if Name is a path
	Use    encode.Use // that will be made of its rows
	Live   bool       // rows are wanted as soon as they arrive

	// Reserve, unless nil, may refuse the memory that reading takes.
	Reserve func(bytes int64) error
}

// A Table is an open source.
type Table struct {
	*read.Reader
	Name string

	// Extra are columns to read beside the model's.
	Extra []columnar.Field
	// Lasting gives each piece Cells and Rows of its own, which a stage may keep.
	Lasting bool
	// Reported is how many first rows an earlier reading has reported on, if they are bad.
	Reported int64
	// Unhinted leaves it to the caller to watch the [Outcomes].
	Unhinted bool

	options Options
	hashing bool // a Sieve wants each piece hashed
	live    bool
	bad     int // rows so far
}

// Open reads a table's header. The model, which may be nil, hints at which line that
// is, and remembers how earlier tables were read.
func Open(src Source, o Options, m *engine.Model) (_ *Table, err error) {
	t := &Table{Name: src.Name, options: o, live: src.Live}
	options := read.Options{
		NA: o.NA, KeepNA: o.KeepNA, Columns: o.Columns, Sheet: o.Sheet, Decimal: o.Decimal, DateOrder: o.DateOrder, FirstYear: o.FirstYear,
		Encoding: o.Encoding, BackslashQuotes: o.BackslashQuotes, KeepTotals: o.KeepTotals, Note: o.Note, Live: src.Live, Reserve: src.Reserve,
	}
	if m != nil {
		e := m.Encoder()
		options.Wanted, options.Remembered = e.Columns(encode.Learning), m.Reading()
		if src.Use == encode.Predicting {
			options.Optional = e.Optional()
		}
	}
	if src.Reader == nil {
		t.Reader, err = read.OpenPath(src.Name, options)
	} else {
		t.Reader, err = read.Open(src.Name, src.Reader, options)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Blame puts the table's name before an error, if there is one.
func (t *Table) Blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.Name, err)
}

// Note tells the user something beside the result.
func (t *Table) Note(format string, args ...any) {
	if t.options.Note != nil {
		t.options.Note(fmt.Sprintf(format, args...))
	}
}

func (t *Table) showProgress() {
	if t.options.Progress != nil {
		done, total := t.Progress()
		t.options.Progress(t.Name, done, total)
	}
}
