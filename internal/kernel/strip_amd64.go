//go:build !purego

package kernel

// packedRows is the multiple to which zeros bring the rows of a pack.
const packedRows = 4

// packedRoom returns how many rows apart a pack's vectors lie: an odd number of lines, as with a stride.
func (b *block) packedRoom() int { return roundUp(b.room, packedRows) + line/int(AVX2) }

// arrange returns rows of a block as crossStrip takes them, of which those before from are already arranged.
//
// Under AVX2, if b has room, that is a pack in the memory of to, where the rows of each vector lie together.
// A tile is only 12 columns wide, and would otherwise wait for the address of a new page at every row.
func arrange(b *block, to *[]float64, x []float64, from, rows int) []float64 {
	if active != AVX2 || b.room == 0 || x == nil {
		return x
	}
	const lanes = int(AVX2)
	span, from := lanes*b.packedRoom(), from&^(packedRows-1)
	*to = aligned(*to, b.padded/lanes*span)
	groups := roundUp(rows-from, packedRows) / packedRows
	packAVX2(&(*to)[lanes*from], &x[from*b.stride:][:(groups*packedRows-1)*b.stride+b.padded][0], groups, 8*b.stride, b.padded/lanes, 8*span)
	for at := 0; rows%packedRows != 0 && at < len(*to); at += span {
		clear((*to)[at+lanes*rows : at+lanes*roundUp(rows, packedRows)])
	}
	return *to
}

// A tile is a routine for cross-products.
type tile struct {
	height, vectors int
	cross           func(hi, lo, left, leftLo, right, leftNorms, rightNorms *float64, rows, stride, tiles int, rightLo *float64, span int)
}

// tilesFor returns the best tile for a strip of some height, and one for the vectors that it leaves.
// The best has enough sums that no step waits for the last, and few that the strip does not need.
func tilesFor(height int, packed bool, left, right Vector) (best, rest tile) {
	switch low := left.Lo != nil; {
	case right.Lo != nil:
		best = tile{4, 1, packedLows4x1AVX2}
	case packed && low:
		best = tile{4, 1, packedLow4x1AVX2}
	case packed:
		return tile{2, 3, packed2x3AVX2}, tile{4, 1, packed4x1AVX2}
	case active == AVX2 && low:
		return tile{2, 3, crossLow2x3AVX2}, tile{4, 1, crossLow4x1AVX2}
	case active == AVX2:
		return tile{2, 3, cross2x3AVX2}, tile{4, 1, cross4x1AVX2}
	case height > 4 && low:
		best = tile{8, 1, crossLow8x1AVX512}
	case height > 4:
		best = tile{8, 1, cross8x1AVX512}
	case low:
		return tile{1, 4, crossLow1x4AVX512}, tile{4, 1, crossLow4x1AVX512}
	default:
		return tile{1, 4, cross1x4AVX512}, tile{4, 1, cross4x1AVX512}
	}
	return best, best
}

// takesLows reports whether crossStrip takes low halves on the right too.
func takesLows() bool { return active == AVX2 }

func crossStrip(b *block, left, right Vector, rows, first, end int) {
	if active == Portable {
		crossStripGo(b, left, right.Hi, rows, first, end)
		return
	}
	lanes, apart, packed := int(active), 1, active == AVX2 && b.room > 0
	if packed {
		apart = b.packedRoom()
	}
	cover := func(t *tile, from, to, j, vectors int) {
		for i := from &^ (t.height - 1); i < to && vectors > 0; i += t.height {
			l, r, at := i&-lanes*apart+i&(lanes-1), j*apart, i%line*b.stride+j
			t.cross(&b.strip.Hi[at], &b.strip.Lo[at], &left.Hi[l], lowAt(left.Lo, l), &right.Hi[r], &b.norms[i], &b.norms[j],
				rows, 8*b.stride, vectors/t.vectors, lowAt(right.Lo, r), 8*lanes*apart)
		}
	}
	best, rest := tilesFor(end-first, packed, left, right)
	for i := first; i < end; {
		j, vectors := vectorsFrom(b, i)
		spare := vectors % best.vectors
		cover(&rest, i, j+lanes, j, spare)
		cover(&best, i, j+lanes, j+spare*lanes, vectors-spare)
		i = j + lanes
	}
}

func lowAt(lows []float64, i int) *float64 {
	if lows == nil {
		return nil
	}
	return &lows[i]
}
