package read

import (
	"bytes"
	"slices"

	"github.com/blr-go/blr/internal/read/bitmap"
)

// A splitter finds all the cells of a block at once, from bitmaps of its
// separators, line ends and quotes.
type splitter struct {
	ends, newlines, quotes, returns []uint64
	record                          record
}

// split points g at the cells of b, with no copy. It declines unless every
// record has exactly g.stride cells and its quotes are where RFC 4180 puts them.
func (s *splitter) split(g *grid, b *block) bool {
	// The margin is laid out as if a line had just ended.
	copy(b.buf, padding[:margin])
	b.buf[margin-1] = '\n'
	text := b.buf[:len(b.buf)&^63]
	s.ends = bitmap.Match(s.ends, text, g.separator)
	s.newlines = bitmap.Match(s.newlines, text, '\n')
	for i, w := range s.newlines {
		s.ends[i] |= w
	}
	lines := b.newlines
	g.rows = lines
	if bytes.IndexByte(text, '"') >= 0 {
		if !s.dropQuoted(text) {
			return false
		}
		g.rows = bitmap.Count(s.newlines) - 1
	}
	if g.separator == blanks && !s.singleSpaced(text) {
		return false
	}

	g.text, g.bounds = b.buf, bitmap.Offsets(g.bounds, s.ends)
	if len(g.bounds) != 1+g.rows*g.stride {
		return false
	}
	for row := range g.rows {
		start := g.bounds[row*g.stride]
		if text[start] != '\n' || g.stride > g.width && !g.blank(row, g.width) {
			return false
		}
		if first := text[start+1]; (first == '#' || first == '`') && mayBeComment(text[start+1:lineEnd(text, int(start)+1)], g.numbered) {
			return false
		}
	}
	for row, line := 0, 0; row < g.rows && lines > g.rows; row++ {
		b.lines = append(b.lines, int32(line))
		line += 1 + bytes.Count(g.span(row, 0, g.stride), newline)
	}
	return true
}

// dropQuoted clears the separators and line ends that lie inside quotes, and
// reports whether every quote opens a cell, closes one, or is doubled.
func (s *splitter) dropQuoted(text []byte) bool {
	s.quotes = bitmap.Match(s.quotes, text, '"')
	s.returns = bitmap.Match(s.returns, text, '\r')
	// Each carry is the top bit of the previous word.
	var insideCarry, boundaryCarry, closingCarry, returnCarry, misplaced uint64
	for i, quotes := range s.quotes {
		// A byte is inside if an odd number of quotes lie at or before it.
		inside := quotes
		inside ^= inside << 1
		inside ^= inside << 2
		inside ^= inside << 4
		inside ^= inside << 8
		inside ^= inside << 16
		inside ^= inside << 32
		inside ^= -insideCarry

		boundary, closing := s.ends[i]|quotes, quotes&^inside
		afterClosing := closing<<1 | closingCarry
		returns := afterClosing & s.returns[i]
		misplaced |= quotes & inside &^ (boundary<<1 | boundaryCarry)
		misplaced |= afterClosing &^ (boundary | returns)
		misplaced |= (returns<<1 | returnCarry) &^ s.newlines[i]

		s.ends[i] &^= inside
		s.newlines[i] &^= inside
		insideCarry, boundaryCarry, closingCarry, returnCarry = inside>>63, boundary>>63, closing>>63, returns>>63
	}
	return misplaced|insideCarry == 0
}

// singleSpaced reports whether every run of blanks is one space between two cells.
func (s *splitter) singleSpaced(text []byte) bool {
	var carry uint64
	doubled := slices.ContainsFunc(s.ends, func(w uint64) bool {
		adjacent := w & (w<<1 | carry)
		carry = w >> 63
		return adjacent != 0
	})
	return !doubled && bytes.IndexByte(text, '\t') < 0 && bytes.IndexByte(text, '\r') < 0
}
