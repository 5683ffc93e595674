package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// isTerminal reports whether a reader or writer is a person's terminal.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// eraseBar clears the line on which a progress bar may stand.
func eraseBar(w io.Writer) {
	if isTerminal(w) {
		fmt.Fprint(w, "\r\x1b[K")
	}
}

// progressBar returns what draws a bar for each table, once the work has proved long.
func progressBar(w io.Writer) func(name string, done, total int64) {
	var bar *progressbar.ProgressBar
	var shown string
	due := time.Now().Add(500 * time.Millisecond)
	return func(name string, done, total int64) {
		if time.Now().Before(due) {
			return
		}
		if total == 0 {
			total = -1 // a spinner
		}
		if due = time.Now().Add(100 * time.Millisecond); bar == nil || name != shown {
			bar, shown = progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(name),
				progressbar.OptionSetWidth(30), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish()), name
		}
		_ = bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	}
}
