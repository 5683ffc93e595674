// Package replay recognises a log that is fed again from its start, so that no
// row is learned twice.
//
// A log is known by a running hash of its rows. A bookmark keeps that hash
// after each of the first rows, at eight places in every later doubling, and at the end.
package replay

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/blr-go/blr/internal/engine"
	"github.com/cespare/xxhash/v2"
)

const (
	// Another log may share its first few rows with a known one by chance.
	// One that shares maxDoubt and then differs has been edited.
	maxDoubt = 16

	maxBookmarks = 256
)

// A Row is what a guard remembers of a row's text.
type Row struct {
	hash   uint64
	length int
}

// RowOf returns the Row for a text.
func RowOf(text []byte) Row { return Row{xxhash.Sum64(text), len(text)} }

// A trail is a bookmark that can be extended.
type trail struct {
	rows        int64
	hash        uint64
	checkpoints []uint64
	lastLength  int
}

func chain(hash uint64, row Row) uint64 {
	return bits.RotateLeft64(hash^row.hash, 27) * 0x9e3779b97f4a7c15
}

func (t *trail) add(row Row) {
	t.rows++
	t.hash, t.lastLength = chain(t.hash, row), row.length
	if checkpointsIn(t.rows) > len(t.checkpoints) {
		t.checkpoints = append(t.checkpoints, t.hash)
	}
}

// An attempt follows the input along one known log.
type attempt struct {
	known *trail
	input trail
}

// A Guard sorts a stream's rows into those learned before and new ones.
type Guard struct {
	// Replayed counts the rows found to have been learned before.
	Replayed int64
	// Cut reports that one of them had been learned cut short.
	Cut bool

	logs     []*trail
	unused   []*trail // logs that this stream has not replayed
	attempts []attempt
	doubt    int64  // rows since a log was last replayed to its end
	current  *trail // the log that new rows extend
	ahead    *trail // current, and the rows since that taught nothing
}

// NewGuard returns a guard for the logs that bookmarks describe. If allNew, it
// takes every row for new.
func NewGuard(bookmarks []engine.Bookmark, allNew bool) (*Guard, error) {
	g := new(Guard)
	for _, mark := range bookmarks {
		t := &trail{rows: mark.Rows, lastLength: mark.LastLength}
		for _, text := range mark.Hashes {
			var err error
			if t.hash, err = strconv.ParseUint(text, 16, 64); err != nil {
				return nil, fmt.Errorf("a bookmark is damaged: %w", err)
			}
			t.checkpoints = append(t.checkpoints, t.hash)
		}
		if t.rows < 1 || t.lastLength < 0 || len(t.checkpoints) != checkpointsIn(t.rows)+1 {
			return nil, fmt.Errorf("the bookmark at row %d is damaged", t.rows)
		}
		t.checkpoints = t.checkpoints[:len(t.checkpoints)-1]
		g.logs = append(g.logs, t)
	}
	if !allNew {
		g.unused = slices.Clone(g.logs)
		g.attemptAll()
	}
	return g, nil
}

// checkpointsIn counts the numbers up to rows that have at most four
// significant bits.
func checkpointsIn(rows int64) int {
	shift := max(0, bits.Len64(uint64(rows))-4)
	return 8*shift + int(rows>>shift)
}

func (g *Guard) attemptAll() {
	for _, t := range g.unused {
		g.attempts = append(g.attempts, attempt{known: t})
	}
}

// A Verdict says what to do with a row.
type Verdict uint8

// The verdicts. Fewer than maxDoubt rows are ever held.
const (
	New  Verdict = iota // learn any rows held, then this one; all later rows are new too
	Hold                // it may be a replay; keep it until that is known
	Skip                // drop it, and any rows held
)

// Judge takes the text of the next row. It fails if the stream follows a known
// log for too long to be chance, and then leaves it.
func (g *Guard) Judge(text []byte) (Verdict, error) {
	row := RowOf(text)
	var finished *trail
	alive := g.attempts[:0]
	for _, a := range g.attempts {
		// A log that was read while it was being written may have ended in mid-row.
		cut := a.known.rows > 2 && a.input.rows+1 == a.known.rows && a.known.lastLength < len(text) &&
			chain(a.input.hash, RowOf(text[:a.known.lastLength])) == a.known.hash
		if a.input.add(row); cut {
			*a.known, g.Cut = a.input, true
		}
		last := len(a.input.checkpoints) - 1
		switch {
		case a.input.checkpoints[last] != a.known.checkpoints[last]:
		case a.input.rows < a.known.rows:
			alive = append(alive, a)
		case a.input.hash == a.known.hash:
			finished = a.known
		}
	}
	g.attempts = alive

	switch {
	case finished != nil:
		g.Replayed += g.doubt + 1
		g.current, g.doubt = finished, 0
		// The rest of the log may have been fed on its own.
		g.unused = slices.DeleteFunc(g.unused, func(t *trail) bool { return t == finished })
		g.attemptAll()
		g.logs = append(slices.DeleteFunc(g.logs, func(t *trail) bool { return t == finished }), finished)
		return Skip, nil
	case len(alive) > 0:
		if g.doubt++; g.doubt >= maxDoubt {
			return Skip, nil
		}
		return Hold, nil
	case g.doubt >= maxDoubt:
		return Skip, fmt.Errorf("the input begins like a log that was learned before, but differs from it by row %d, so it is unclear which rows are new", g.Replayed+g.doubt+1)
	}
	g.doubt = 0
	return New, nil
}

// Pass notes new rows, in order, of which the first learned ones end with the
// last that taught the model anything. The rest join the log only if a later
// row does: until then there is no harm in taking them again, when they may be
// whole or have their response.
func (g *Guard) Pass(rows []Row, learned int) {
	for i, row := range rows {
		if g.ahead == nil {
			g.ahead = new(trail)
			if g.current != nil {
				*g.ahead = *g.current
			}
		}
		if g.ahead.add(row); i+1 == learned {
			if g.current == nil {
				g.current = new(trail)
				g.logs = append(g.logs, g.current)
			}
			*g.current = *g.ahead
		}
	}
}

// Undecided returns how many rows have followed a known log without yet
// reaching its end, and how many of the last of those could not be checked.
func (g *Guard) Undecided() (rows, unchecked int64) {
	if g.doubt == 0 {
		return 0, 0
	}
	followed := g.attempts[0].input.rows
	return g.doubt, followed & (1<<max(0, bits.Len64(uint64(followed))-4) - 1)
}

// Bookmarks describes the known logs, with every row learned since.
func (g *Guard) Bookmarks() []engine.Bookmark {
	var marks []engine.Bookmark
	for _, t := range g.logs[max(0, len(g.logs)-maxBookmarks):] {
		mark := engine.Bookmark{Rows: t.rows, LastLength: t.lastLength}
		for _, hash := range append(slices.Clip(t.checkpoints), t.hash) {
			mark.Hashes = append(mark.Hashes, strconv.FormatUint(hash, 16))
		}
		marks = append(marks, mark)
	}
	return marks
}
