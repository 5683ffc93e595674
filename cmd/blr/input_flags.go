package main

import (
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/table"
	"github.com/spf13/cobra"
)

// inputFlags say how to read tables.
type inputFlags struct {
	cmd   *cobra.Command
	stdin string // what messages call it
	table.Options
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f, flags := &inputFlags{cmd: cmd}, cmd.Flags()
	flags.StringSliceVar(&f.NA, "na", nil, "more `MARKS` for a missing value, separated by commas")
	flags.StringSliceVar(&f.Columns, "columns", nil, "the columns' `NAMES`, for a file with no header")
	flags.StringVar(&f.Decimal, "decimal", "", "decimal `MARK`, . or , where a file leaves it in doubt")
	flags.StringVar(&f.DateOrder, "date-order", "", "`ORDER` of dates such as 01/02/2024: dmy, mdy or ymd")
	flags.IntVar(&f.FirstYear, "first-year", 0, "the earliest `YEAR` that two digits may stand for")
	flags.StringVar(&f.Encoding, "encoding", "", "`NAME` of the text's encoding, such as windows-1252")
	flags.BoolVar(&f.BackslashQuotes, "backslash-quotes", false, `read \" in a quoted cell as a quote, as Spark writes it`)
	flags.BoolVar(&f.KeepNA, "keep-na", false, "read NA, null and the like as levels in a column of words")
	flags.BoolVar(&f.KeepTotals, "keep-totals", false, "read a first or last row that looks like totals as an observation")
	flags.StringVar(&f.Sheet, "sheet", "", "`NAME` of the sheet to read from a workbook")
	flags.BoolVar(&f.SkipBad, "skip-bad", false, "count and report malformed rows, instead of stopping")
	flags.StringVar(&f.stdin, "name", "standard input", "what messages call the table on standard input")
	flags.Lookup("name").Hidden = true // for the Python packages
	choices(cmd, "decimal", ".", ",")
	choices(cmd, "date-order", "dmy", "mdy", "ymd")
	return f
}

// options returns what the flags say, with notes going to standard error. If bar,
// long work draws one there; call done to erase it.
func (f *inputFlags) options(bar bool) (_ table.Options, done func()) {
	o, stderr := f.Options, f.cmd.ErrOrStderr()
	o.Note = func(message string) { say(f.cmd, "%s", message) }
	if !bar || !isTerminal(stderr) {
		return o, func() {}
	}
	o.Progress = progressBar(stderr)
	return o, func() { eraseBar(stderr) }
}

// sources returns the tables that args name, or standard input if they are empty.
func (f *inputFlags) sources(args []string) (sources []table.Source) {
	if len(args) == 0 {
		args = []string{"-"}
	}
	for _, arg := range args {
		if arg == "-" {
			sources = append(sources, table.Reader(f.stdin, f.cmd.InOrStdin()))
		} else {
			sources = append(sources, table.Path(arg))
		}
	}
	return sources
}

// learn teaches m the tables that args name.
func (f *inputFlags) learn(m *formula.Model, args []string) error {
	o, done := f.options(true)
	defer done()
	return table.Learn(f.cmd.Context(), m, o, f.sources(args)...)
}

// open opens the table that args name, for a verb that takes the rows itself.
func (f *inputFlags) open(args []string, m *formula.Model) (*feed.Table, error) {
	src := feed.Source{Name: f.stdin, Reader: f.cmd.InOrStdin()}
	if len(args) > 0 && args[0] != "-" {
		src = feed.Source{Name: args[0]}
	}
	o, _ := f.options(false)
	return feed.Open(src, feed.Options(o), (*engine.Model)(m))
}
