package main

import (
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/feed"
	"github.com/spf13/cobra"
)

// inputFlags say how to read tables.
type inputFlags struct {
	cmd *cobra.Command
	feed.Feed
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f, flags := &inputFlags{cmd: cmd}, cmd.Flags()
	flags.StringSliceVar(&f.Options.NA, "na", nil, "more `MARKS` for a missing value, separated by commas")
	flags.StringSliceVar(&f.Options.Columns, "columns", nil, "the columns' `NAMES`, for a file with no header")
	flags.StringVar(&f.Options.Decimal, "decimal", "", "decimal `MARK`, . or , where a file leaves it in doubt")
	flags.StringVar(&f.Options.DateOrder, "date-order", "", "`ORDER` of dates such as 01/02/2024: dmy, mdy or ymd")
	flags.IntVar(&f.Options.FirstYear, "first-year", 0, "the earliest `YEAR` that two digits may stand for")
	flags.StringVar(&f.Options.Encoding, "encoding", "", "`NAME` of the text's encoding, such as windows-1252")
	flags.BoolVar(&f.Options.BackslashQuotes, "backslash-quotes", false, `read \" in a quoted cell as a quote, as Spark writes it`)
	flags.BoolVar(&f.Options.KeepNA, "keep-na", false, "read NA, null and the like as levels in a column of words")
	flags.BoolVar(&f.Options.KeepTotals, "keep-totals", false, "read a first or last row that looks like totals as an observation")
	flags.StringVar(&f.Options.Sheet, "sheet", "", "`NAME` of the sheet to read from a workbook")
	flags.BoolVar(&f.SkipBad, "skip-bad", false, "count and report malformed rows, instead of stopping")
	choices(cmd, "decimal", ".", ",")
	choices(cmd, "date-order", "dmy", "mdy", "ymd")
	return f
}

func (f *inputFlags) feed() *feed.Feed {
	f.Stdin, f.Messages = f.cmd.InOrStdin(), f.cmd.ErrOrStderr()
	return &f.Feed
}

// open opens the table that args name, or standard input if they are empty.
func (f *inputFlags) open(args []string, models ...*formula.Model) (*feed.Table, error) {
	return f.feed().Open(append(slices.Clip(args), "-")[0], models...)
}
