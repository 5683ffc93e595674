package feed

import (
	"math"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/ledger"
)

// A Sieve lets through those rows of a table that no known source has taught the
// model. Rows in doubt wait in it. Ids are the engine's business, and a model that
// has them notes no sources.
type Sieve struct {
	*ledger.Watch

	// Texts gives lots their rows' cells. The table must keep its rows.
	Texts bool
	// Repeats counts the rows left out for their ids, for the closing note.
	Repeats int64

	table   *Table
	model   *engine.Model
	use     encode.Use
	unnoted bool // it only skips to a followed place
	held    []Lot
	noticed bool // the skipped rows have been reported

	// For a formula with lags: the rows let through since the last skip, and whether all of
	// them are the end of a source that others have followed.
	loose int64
	stale bool
}

// A Lot is some consecutive rows that have come through. It lasts as long as the piece
// that it came with.
type Lot struct {
	Rows      *encode.Rows
	Cells     *columnar.Batch // that they were made of
	First     int64           // its place in the table
	AppendRow func(dst []byte, row int) []byte
}

// NewSieve must come before the table's rows are read.
func NewSieve(t *Table, m *engine.Model, use encode.Use) *Sieve {
	known := m.Ledger()
	if known.HasBookmarks() {
		t.KeepRows()
	}
	s := &Sieve{Watch: known.Watch(), table: t, model: m, use: use, unnoted: t.options.Unnoted || m.Options().ID != ""}
	s.AllNew, t.hashing = t.options.AllNew || s.unnoted, !s.unnoted || t.options.Follow
	return s
}

// Sift appends the rows that are now known to be new. Call it in the table's order.
func Sift[T any](dst []Lot, s *Sieve, p *Piece[T]) ([]Lot, error) {
	if !s.table.hashing {
		return append(dst, Lot{&p.Rows, p.Cells, p.Before, p.AppendRow}), nil
	}
	for from := 0; from < p.Len; {
		to, fate, err := s.Next(&p.hashed, from, p.AppendIdentity)
		if err != nil {
			return nil, s.table.Blame(err)
		}
		switch {
		case fate == ledger.Skip:
			s.held = nil
			if dst, err = retract(dst, s, p); err != nil {
				return nil, s.table.Blame(err)
			}
		case fate == ledger.New && to-from == p.Len:
			s.held = append(s.held, Lot{&p.Rows, p.Cells, p.Before, p.AppendRow})
		default:
			lot, err := s.copyOut(p.Cells.Slice(from, to), func(dst []byte, row int) []byte { return p.AppendRow(dst, from+row) })
			if err != nil {
				return nil, s.table.Blame(err)
			}
			lot.First, lot.Rows.Reading = p.Before+int64(from), p.Rows.Reading
			s.held = append(s.held, lot)
		}
		if from = to; fate == ledger.New {
			dst = s.release(dst)
		}
	}
	return dst, nil
}

// retract appends a lot without rows that keeps a replay from shifting the model's lags. It
// takes back the rows before the source's first that taught, which have come through, and
// those after its last, which are about to. A followed file's place needs none of this.
func retract[T any](dst []Lot, s *Sieve, p *Piece[T]) ([]Lot, error) {
	if !p.Rows.Waiting() || s.Resume > 0 {
		return dst, nil
	}
	lot, err := s.copyOut(p.Cells.Slice(0, 0), nil)
	if lot.Rows.Replay.Retract, s.loose, s.stale = s.loose, 0, !s.Latest; s.Latest {
		lot.Rows.Replay.Retract = math.MaxInt64
	}
	return append(dst, lot), err
}

// copyOut makes a lot that outlasts its piece.
func (s *Sieve) copyOut(cells *columnar.Batch, appendRow func([]byte, int) []byte) (Lot, error) {
	var text []byte
	ends := []int{0}
	for row := 0; s.Texts && row < cells.Len; row++ {
		text = appendRow(text, row)
		ends = append(ends, len(text))
	}
	lot := Lot{Rows: new(encode.Rows), Cells: cells.Clone(), AppendRow: func(dst []byte, row int) []byte { return append(dst, text[ends[row]:ends[row+1]]...) }}
	return lot, s.model.Encoder().Encode(lot.Rows, lot.Cells, s.use)
}

func (s *Sieve) release(dst []Lot) []Lot {
	s.noteSkipped()
	for _, lot := range s.held {
		if s.loose += int64(lot.Rows.Len); s.stale {
			taught := lot.Rows.Taught()
			lot.Rows.Replay.Stale, s.stale = true, taught != nil && len(taught) == 0
		}
	}
	dst, s.held = append(dst, s.held...), s.held[:0]
	return dst
}

func (s *Sieve) noteSkipped() {
	if s.noticed || s.Skipped == 0 {
		return
	}
	if s.noticed = true; s.Resume > 0 {
		s.table.Note("%s: resumed after the %d rows that were read before", s.table.Name, s.Skipped)
	} else {
		s.table.Note("%s: it replays rows that were learned before: skipped the first %d (Options.AllNew would learn them again)", s.table.Name, s.Skipped)
	}
}

// Close ends the table, and returns the rows that were still in doubt.
func (s *Sieve) Close() ([]Lot, error) {
	alike, err := s.Watch.Close()
	if err != nil {
		return nil, s.table.Blame(err)
	}
	if alike {
		s.table.Note("%s: an earlier input had the same rows, but so few of 0 and 1 repeat by chance; they count as new (Options.ID would make it certain)", s.table.Name)
	}
	return s.release(nil), nil
}

// NoteRepeats reports the rows that were left out for their ids.
func (s *Sieve) NoteRepeats() {
	if s.Repeats > 0 {
		s.table.Note("%s: rows left out because their ids were learned before: %d", s.table.Name, s.Repeats)
	}
}

// Ledger returns the model's inputs, with the rows that have come through as one more.
func (s *Sieve) Ledger() ledger.Ledger {
	if s.unnoted {
		return s.model.Ledger()
	}
	return s.Watch.Ledger()
}
