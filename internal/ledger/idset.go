package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/tidwall/btree"
)

// maxSpans keeps the ids within about 1 GB of memory and 500 MB of the file.
const maxSpans = 20_000_000

// ErrTooManyIDs says that a ledger is full.
var ErrTooManyIDs = fmt.Errorf("a model remembers at most %d ids that are text or far apart; integers that rise in small steps take far less room", maxSpans)

// An idSet is a bitmap of all ids, of which only the words of 64 that are not
// empty are kept, and a stretch of full words as one. A Roaring bitmap would
// serve for dense integers, but takes quadratic time over scattered 64-bit ones.
type idSet struct {
	tree *btree.BTreeG[span] // nil if empty; a copy shares its nodes until they change
}

// A span is the words first to last of a space, which all have these bits.
// It has several words only if they are full.
type span struct {
	space, first, last, bits uint64
}

const full, lastWord = math.MaxUint64, math.MaxUint64 / 64

func wordOf(id ID) span { return span{space: id.space, first: id.value / 64, last: id.value / 64} }

// before orders spans that do not overlap, and makes those that do equal.
func before(a, b span) bool { return a.space < b.space || a.space == b.space && a.last < b.first }

func (s idSet) len() int {
	if s.tree == nil {
		return 0
	}
	return s.tree.Len()
}

func (s idSet) editable() idSet {
	if s.tree == nil {
		// Nodes are small because each batch copies those that it changes.
		return idSet{btree.NewBTreeGOptions(before, btree.Options{Degree: 8})}
	}
	return idSet{s.tree.Copy()}
}

func (s idSet) all(yield func(span) bool) {
	if s.tree != nil {
		s.tree.Scan(yield)
	}
}

// bitsAt returns the bits of any one of the words that overlap at.
func (s idSet) bitsAt(at span) uint64 {
	found, _ := s.tree.Get(at)
	return found.bits
}

// put sets words that the set lacks, or one that is not full.
func (s idSet) put(p span) {
	if p.bits == full {
		s.tree.Delete(p)
		// Past either end of a space these name a word that no id has.
		for _, beside := range []uint64{p.first - 1, p.last + 1} {
			if n, _ := s.tree.Get(span{space: p.space, first: beside, last: beside}); n.bits == full {
				s.tree.Delete(n)
				p.first, p.last = min(p.first, n.first), max(p.last, n.last)
			}
		}
	}
	s.tree.Set(p)
}

// union fails if the sets share an id.
func (s idSet) union(other idSet) (idSet, error) {
	if other.len() > s.len() {
		s, other = other, s
	}
	s = s.editable()
	for p := range other.all {
		found, _ := s.tree.Get(p)
		if both := found.bits & p.bits; both != 0 {
			id := ID{p.space, 64*max(p.first, found.first) + uint64(bits.TrailingZeros64(both))}
			if id.String() == "" {
				return s, errors.New("both models have learned a row with the same id, which would count twice")
			}
			return s, fmt.Errorf("both models have learned the row with id %v, which would count twice", id)
		}
		p.bits |= found.bits
		s.put(p)
	}
	if s.len() > maxSpans {
		return s, ErrTooManyIDs
	}
	return s, nil
}

// encode writes five varints for each span, chosen to be small.
func (s idSet) encode() (data []byte) {
	var prev span
	for p := range s.all {
		if p.space != prev.space {
			prev.last = 0
		}
		zeros := uint64(bits.TrailingZeros64(p.bits))
		for _, n := range [...]uint64{p.space - prev.space, p.first - prev.last, p.last - p.first, zeros, p.bits >> zeros} {
			data = binary.AppendUvarint(data, n)
		}
		prev = p
	}
	return data
}

func decodeIDs(data []byte) (idSet, error) {
	s := idSet{}.editable()
	for prev := (span{}); len(data) > 0; {
		var n [5]uint64
		for i := range n {
			var size int
			if n[i], size = binary.Uvarint(data); size <= 0 {
				return s, errDamaged
			}
			data = data[size:]
		}
		p := span{space: prev.space + n[0], first: n[1], bits: n[4] << n[3]}
		if p.space == prev.space {
			p.first += prev.last
		}
		p.last = p.first + n[2]
		if s.len() > 0 && !before(prev, p) || p.last < p.first || p.last > lastWord || p.bits == 0 || p.bits != full && p.last > p.first {
			return s, errDamaged
		}
		if s.tree.Load(p); s.len() > maxSpans {
			return s, ErrTooManyIDs
		}
		prev = p
	}
	return s, nil
}
