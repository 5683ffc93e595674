// Package replay recognises a log that is fed again from its start, so that no
// row is learned twice.
//
// A log is known by a running hash of its rows. A bookmark keeps that hash
// after each of the first rows, after every power of two, and at the end.
package replay

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/blr-go/blr/formula"
	"github.com/cespare/xxhash/v2"
)

const (
	// Another log may share its first few rows with a known one by chance.
	// One that shares maxDoubt and then differs has been edited.
	maxDoubt = 16

	maxBookmarks = 256
)

// Hash identifies a row by its text.
func Hash(row []byte) uint64 { return xxhash.Sum64(row) }

// A trail is a bookmark that can be extended.
type trail struct {
	rows        int64
	hash        uint64
	checkpoints []uint64
}

func (t *trail) add(row uint64) {
	t.rows++
	t.hash = bits.RotateLeft64(t.hash^row, 27) * 0x9e3779b97f4a7c15
	if t.rows <= maxDoubt || t.rows&(t.rows-1) == 0 {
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

	logs     []*trail
	unused   []*trail // logs that this stream has not replayed
	attempts []attempt
	doubt    int64  // rows since a log was last replayed to its end
	current  *trail // the log that new rows extend
}

// NewGuard returns a guard for the logs that bookmarks describe. If allNew, it
// takes every row for new.
func NewGuard(bookmarks []formula.Bookmark, allNew bool) (*Guard, error) {
	g := new(Guard)
	for _, mark := range bookmarks {
		t := &trail{rows: mark.Rows}
		for _, text := range mark.Hashes {
			var err error
			if t.hash, err = strconv.ParseUint(text, 16, 64); err != nil {
				return nil, fmt.Errorf("a bookmark is damaged: %w", err)
			}
			t.checkpoints = append(t.checkpoints, t.hash)
		}
		if t.rows < 1 || len(t.checkpoints) != checkpointsIn(t.rows)+1 {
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

func checkpointsIn(rows int64) int {
	return int(min(rows, maxDoubt)) + max(0, bits.Len64(uint64(rows))-bits.Len(maxDoubt))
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

// Judge takes the hash of the next row. It fails if the stream follows a known
// log for too long to be chance, and then leaves it.
func (g *Guard) Judge(row uint64) (Verdict, error) {
	var finished *trail
	alive := g.attempts[:0]
	for _, a := range g.attempts {
		a.input.add(row)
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

// Learned notes new rows, in order, once they have been learned.
func (g *Guard) Learned(rows []uint64) {
	if g.current == nil && len(rows) > 0 {
		g.current = new(trail)
		g.logs = append(g.logs, g.current)
	}
	for _, row := range rows {
		g.current.add(row)
	}
}

// Undecided returns how many rows have followed a known log without yet
// reaching its end.
func (g *Guard) Undecided() int64 { return g.doubt }

// Bookmarks describes the known logs, with every row learned since.
func (g *Guard) Bookmarks() []formula.Bookmark {
	var marks []formula.Bookmark
	for _, t := range g.logs[max(0, len(g.logs)-maxBookmarks):] {
		mark := formula.Bookmark{Rows: t.rows}
		for _, hash := range append(slices.Clip(t.checkpoints), t.hash) {
			mark.Hashes = append(mark.Hashes, strconv.FormatUint(hash, 16))
		}
		marks = append(marks, mark)
	}
	return marks
}
