package feed

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/report"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// IsTerminal reports whether a reader or writer is a person's terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// say writes a message, on a terminal in place of any progress bar.
func (t *Table) say(format string, args ...any) {
	erase := ""
	if IsTerminal(t.feed.Messages) {
		erase = "\r\x1b[K"
	}
	fmt.Fprintf(t.feed.Messages, "%sblr: %s\n", erase, report.Printable(option.AsFlags(fmt.Sprintf(format, args...)), false))
}

// showProgress draws a bar once the work has proved long, until stop is called.
func (t *Table) showProgress() (stop func()) {
	if t.feed.Quiet || !IsTerminal(t.feed.Messages) {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		var bar *progressbar.ProgressBar
		for wait := 500 * time.Millisecond; ; wait = 100 * time.Millisecond {
			select {
			case <-stopping:
				if bar != nil {
					_ = bar.Clear()
				}
				return
			case <-time.After(wait):
			}
			done, total := t.Progress()
			if bar == nil {
				bar = newBar(t.feed.Messages, t.Name, total)
			}
			_ = bar.Set64(done) // a bar that cannot be drawn is no reason to stop
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func newBar(w io.Writer, name string, total int64) *progressbar.ProgressBar {
	if total == 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(name),
		progressbar.OptionSetWidth(30), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}
