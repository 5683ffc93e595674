package delimited

import (
	"bytes"
	"slices"

	"github.com/blr-go/blr/internal/read/bitmap"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/lines"
)

// A splitter finds all the cells of a block at once, from bitmaps of its
// separators, line ends and quotes.
type splitter struct {
	// isOdd reports whether a line of the right width may not be a row. It is
	// asked only of those that start with one of the marked bytes.
	isOdd  func(line []byte) bool
	marked [256]bool

	ends, newlines, quotes, returns []uint64
	record                          record
}

// split points g at the cells of b, with no copy. It declines unless every
// record has exactly g.stride cells and its quotes are where RFC 4180 puts them.
func (s *splitter) split(g *cell.Grid, b *lines.Block) bool {
	// The margin is laid out as if a line had just ended.
	copy(b.Buf, cell.Padding[:cell.Margin])
	b.Buf[cell.Margin-1] = '\n'
	text := b.Buf[:len(b.Buf)&^63]
	s.ends = bitmap.Match(s.ends, text, g.Separator)
	s.newlines = bitmap.Match(s.newlines, text, '\n')
	for i, w := range s.newlines {
		s.ends[i] |= w
	}
	lines := b.Newlines
	g.Rows = lines
	if bytes.IndexByte(text, '"') >= 0 {
		if !s.dropQuoted(text) {
			return false
		}
		g.Rows = bitmap.Count(s.newlines) - 1
	}
	if g.Separator == blanks && !s.singleSpaced(text) {
		return false
	}

	g.Text, g.Bounds = b.Buf, bitmap.Offsets(g.Bounds, s.ends)
	if len(g.Bounds) != 1+g.Rows*g.Stride {
		return false
	}
	for row := range g.Rows {
		start := g.Bounds[row*g.Stride]
		if text[start] != '\n' || g.Stride > g.Width && !g.Blank(row, g.Width) {
			return false
		}
		if s.marked[text[start+1]] && s.isOdd(text[start+1:g.Bounds[(row+1)*g.Stride]+1]) {
			return false
		}
	}
	for row, line := 0, 0; row < g.Rows && lines > g.Rows; row++ {
		b.Lines = append(b.Lines, int32(line))
		line += 1 + bytes.Count(g.Span(row, 0, g.Stride), newline)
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
