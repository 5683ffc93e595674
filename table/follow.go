package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/follow"
)

// follow streams each generation of a log as a table of its own, until ctx ends.
func (s *stream) follow(ctx context.Context, src Source) error {
	if src.from.Reader != nil {
		return fmt.Errorf("%s cannot be followed: Options.Follow needs the path of a file", src.from.Name)
	}
	log := follow.Log{Path: src.from.Name, Place: s.model.Ledger().Place, Say: func(format string, args ...any) {
		if s.options.Note != nil {
			s.options.Note(fmt.Sprintf(format, args...))
		}
	}}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for columns := log.Place.Columns; ; {
		g, err := log.Next(ctx)
		if err != nil {
			return err
		}
		o, rest := s.options, bufio.NewReader(g)
		start, line, err := firstLine(rest)
		if err == nil {
			// A program writes its header when it starts, and may not know that its log was truncated.
			if o.Columns == nil && !namesAny(line, s.model.Encoder().Columns(encode.Streaming)) {
				o.Columns = columns
			}
			if err = s.run(ctx, o, Reader(g.Name, io.MultiReader(bytes.NewReader(start), rest)), g); err == nil {
				columns = s.table.Names()
			}
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
		if err != nil {
			cancel()
		}
		if g.Close(); err != nil {
			return err
		}
	}
}

// firstLine reads up to the first line that is neither blank nor a comment.
func firstLine(r *bufio.Reader) (read, line []byte, err error) {
	for err == nil && (len(line) == 0 || line[0] == '#') {
		line, err = r.ReadBytes('\n')
		read, line = append(read, line...), bytes.TrimSpace(line)
	}
	return read, line, err
}

// namesAny reports whether one of the names is a cell or a key in the line.
func namesAny(line []byte, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		found, _ := regexp.Match(`(?i)(^|[\s,;|"\x{FEFF}])`+regexp.QuoteMeta(name)+`($|[\s,;|"])`, line)
		return found
	})
}
