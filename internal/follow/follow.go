// Package follow reads a log as it grows, through rotation by renaming or by
// truncation, whether that happens while it reads or before it starts again.
//
// Between two rotations a log is one [Generation], which is read from its start,
// header and all. A generation is known by its bytes, so it is found again under
// any name, as a copy, or compressed. That is why this is written by hand: the
// libraries that tail files resume at a bare offset, and do not look for the
// rotated file.
package follow

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/blr-go/blr/internal/ledger"
)

// pollEvery is the longest that a row waits. Polling, unlike notification, works
// on network file systems too.
var pollEvery = 50 * time.Millisecond

// A Log is a file that is followed.
type Log struct {
	Path string
	// Say reports what may have been lost. It is called from Next and from Read.
	Say func(format string, args ...any)
	// Place is where to resume. Without one, only the file at Path is read.
	Place ledger.Place

	last *Generation
}

// Next returns the generation that Place is in, and from then on the one after
// the last, which must have been read to its end. It waits for one to begin. Once
// ctx ends, it and the generation's Read return ctx's error.
func (l *Log) Next(ctx context.Context) (*Generation, error) {
	g := &Generation{ctx: ctx, log: l, Rotated: l.last != nil || l.Place.Rows > 0}
	var err error
	switch {
	case l.last != nil:
		g.file, g.modified, l.last.next = l.last.next, l.last.modified, nil
	case l.Place.Rows > 0:
		if g.file, err = l.locate(l.Place); g.file != nil {
			g.Resume, g.Rotated = l.Place.Rows, false
		} else if err == nil {
			l.sayGone()
		}
	default:
		if info, err := os.Stat(l.Path); err != nil {
			return nil, err
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a file, and only a file can be followed", l.Path)
		}
	}
	for g.file == nil && err == nil {
		if g.file, err = l.after(nil, l.Place.Modified); g.file == nil && err == nil {
			err = pause(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	g.Name, l.last = g.file.Name(), g
	g.read.digest.Reset()
	return g, nil
}

func (l *Log) sayGone() {
	l.Say("warning: %s has been truncated or replaced, and no copy of it is beside it: any rows that were written after the last one read are lost", l.Path)
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollEvery):
		return nil
	}
}
