package read

import (
	"errors"
	"io"

	"github.com/blr-go/blr/internal/columnar"
)

var errSettled = errors.New("the style is settled")

// lookAhead reads a field of a file on disk afresh until its
// style is settled, and returns that. It returns s itself if the file does not
// settle it or cannot be read twice. A field is looked ahead for at most once.
func (c *Chunk) lookAhead(field int, s *style, settled func(style) bool) style {
	r := c.scan.reader
	if r.file == nil || r.scouting || s.lookedAhead {
		return *s
	}
	s.lookedAhead = true
	scout, err := Open(r.name, io.NewSectionReader(r.file, 0, r.file.Size()), r.options)
	if err != nil {
		return *s
	}
	defer scout.Close()
	scout.scouting = true
	found, f := *s, c.scan.fields[field]
	f.Kind = s.kind
	// Whatever else stops the scout will stop the scan proper, in its place.
	_ = Scan(c.scan.ctx, scout, []columnar.Field{f}, InOrder(func(c *Chunk, _ *struct{}) error {
		if s := c.style(0); settled(s) {
			found = s
			return errSettled
		}
		return nil
	}))
	return found
}
