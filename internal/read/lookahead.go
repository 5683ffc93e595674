package read

import (
	"errors"

	"github.com/blr-go/blr/internal/columnar"

	"github.com/blr-go/blr/internal/read/cell"
)

var errEnough = errors.New("the rescan has seen enough")

// AwaitTurn implements [cell.Scheduler].
func (s *scan) AwaitTurn(serial int) bool { return s.awaitTurn(serial, 0) }

// Scouting implements [cell.Scheduler].
func (s *scan) Scouting() bool { return s.reader.scouting }

// Rescan implements [cell.Scheduler].
func (s *scan) Rescan(f columnar.Field, visit func(*cell.Batch) bool) {
	if s.reader.reopen == nil || s.reader.scouting {
		return
	}
	// Whatever stops the scout will stop the scan proper, in its place.
	scout, err := s.reader.reopen()
	if err != nil {
		return
	}
	defer scout.Close()
	scout.scouting = true
	_ = Scan(s.ctx, scout, []columnar.Field{f}, InOrder(func(c *Chunk, _ *struct{}) error {
		if !visit(c.cells) {
			return errEnough
		}
		return nil
	}))
}
