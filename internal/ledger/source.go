package ledger

import (
	"math/bits"
	"slices"
)

// A source is what is remembered of the rows that one input taught.
type source struct {
	Rows int64 `json:"rows"`
	Hash Hash  `json:"hash"` // of all rows in order
	Sum  Hash  `json:"sum"`  // of all rows in any order

	// Marks has 16 bits of the hash of the first 1, 2, 4, … rows. They let a live
	// input be told from the source soon, and say little about any row.
	Marks []uint16 `json:"marks"`
	// Start is how many first rows are proof, and 0 if all together are not.
	Start int64 `json:"start,omitempty"`
	// Alike says that other rows may well be the same: a few of yes and no.
	Alike bool `json:"alike,omitempty"`

	// End is the hash of the fewest last rows that are telling, if any are.
	End     Hash `json:"end,omitempty"`
	EndRows int  `json:"end_rows,omitempty"`
	// Head is the same of the first rows.
	Head     Hash `json:"head,omitempty"`
	HeadRows int  `json:"head_rows,omitempty"`
}

const (
	maxEndRows = 1024 // enough for yes-or-no rows with 2% of yes
	rareRows   = 16   // rows that do not repeat are telling within this many

	// base makes the hash of rows h₁ … hₙ the polynomial Σ hᵢ baseⁿ⁻ⁱ modulo 2⁶⁴,
	// from which the oldest row can be taken out again.
	base = 0x9e3779b97f4a7c15
)

func mark(h Hash) uint16 { return uint16(fold(uint64(h), base)) }

func (s source) damaged() bool {
	return s.Rows < 1 || len(s.Marks) != bits.Len64(uint64(s.Rows)) || s.Start < 0 || s.Start > s.Rows ||
		min(s.EndRows, s.HeadRows) < 0 || int64(max(s.EndRows, s.HeadRows)) > min(s.Rows, maxEndRows)
}

// A trait is something that two sources share only if they share rows.
type trait struct {
	what string
	rows int64
	hash Hash
}

func (s source) traits() (traits []trait) {
	if !s.Alike {
		traits = append(traits, trait{"whole", s.Rows, s.Hash})
	}
	if s.Start > 0 {
		var start Hash
		for _, m := range s.Marks[:bits.Len64(uint64(s.Start))] {
			start = start*base + Hash(m)
		}
		traits = append(traits, trait{"start", s.Start, start})
	}
	if s.EndRows > 0 {
		traits = append(traits, trait{"end", int64(s.EndRows), s.End})
	}
	if s.rare() {
		traits = append(traits, trait{"shuffled", s.Rows, s.Sum})
	}
	return traits
}

// rare reports whether the rows are telling without their order.
func (s source) rare() bool { return s.EndRows > 0 && s.EndRows <= rareRows }

func shareSource(some, others []source) bool {
	known := make(map[trait]bool)
	for _, s := range some {
		for _, t := range s.traits() {
			known[t] = true
		}
	}
	return slices.ContainsFunc(others, func(s source) bool {
		return slices.ContainsFunc(s.traits(), func(t trait) bool { return known[t] })
	})
}

// A trail is the source that an input's rows make so far.
type trail struct {
	source
	evidence evidence
	numeric  bool // some number is neither 0 nor 1

	first, last edge
}

// An edge is the rows at one end of an input, in their order.
type edge struct {
	hashes    []uint64
	responses []float64
	digits    []int // of the outermost
}

// telling returns how many rows are telling, from the first on, or 0 if all are not.
func (e edge) telling() int {
	var found evidence
	for i, hash := range e.hashes {
		found.add(hash, e.responses[i], func() int {
			// Digits say nothing if the row repeats, as prices from a list do.
			if i >= rareRows || slices.Contains(e.hashes[i+1:], hash) {
				return 0
			}
			return e.digits[i]
		})
		if found.telling() {
			return i + 1
		}
	}
	return 0
}

// backwards returns the last n of s, from the last on.
func backwards[E any](s []E, n int) []E {
	s = slices.Clone(s[max(0, len(s)-n):])
	slices.Reverse(s)
	return s
}

// add takes the rows that teach, from up to to.
func (t *trail) add(r *Rows, from, to int) {
	for k := from; k < to && t.Start == 0; k++ {
		t.evidence.add(r.hashes[k], r.responses[k], func() int {
			digits, yesNo := r.describe(k)
			t.numeric = t.numeric || !yesNo
			return digits
		})
		if t.evidence.proof() {
			t.Start = t.Rows + int64(k-from) + 1
		}
	}
	for rest := r.hashes[from:to]; len(rest) > 0; {
		nextMark := int64(1) << len(t.Marks)
		n := min(int64(len(rest)), nextMark-t.Rows)
		t.Hash, t.Sum = extend(t.Hash, t.Sum, rest[:n])
		if t.Rows, rest = t.Rows+n, rest[n:]; t.Rows == nextMark {
			t.Marks = append(t.Marks, mark(t.Hash))
		}
	}
	first, last := &t.first, &t.last
	for k := from; k < to && len(first.hashes) < maxEndRows; k++ {
		if first.hashes, first.responses = append(first.hashes, r.hashes[k]), append(first.responses, r.responses[k]); len(first.digits) < rareRows {
			digits, _ := r.describe(k)
			first.digits = append(first.digits, digits)
		}
	}
	last.hashes = slide(last.hashes, maxEndRows, r.hashes[from:to]...)
	last.responses = slide(last.responses, maxEndRows, r.responses[from:to]...)
	for k := max(from, to-rareRows); k < to; k++ {
		digits, _ := r.describe(k)
		last.digits = slide(last.digits, rareRows, digits)
	}
}

func extend(hash, sum Hash, rows []uint64) (Hash, Hash) {
	const base2 = base * base % (1 << 64)
	h, s := uint64(hash), uint64(sum)
	// Two rows a step halve the wait for each multiplication.
	for ; len(rows) >= 2; rows = rows[2:] {
		h, s = h*base2+(rows[0]*base+rows[1]), s+(rows[0]+rows[1])
	}
	for _, row := range rows {
		h, s = h*base+row, s+row
	}
	return Hash(h), Hash(s)
}

// slide appends to s, and keeps at least its last n.
func slide[E any](s []E, n int, more ...E) []E {
	if len(more) >= n {
		return append(s[:0], more[len(more)-n:]...)
	}
	if len(s) >= 2*n {
		s = append(s[:0], s[len(s)-n:]...)
	}
	return append(s, more...)
}

// alike holds while the rows could be told in under 64 bits, at half of a row's
// number for each point.
func (t *trail) alike() bool {
	return !t.numeric && t.evidence.rows < enough && t.evidence.rows*bits.Len64(uint64(t.Rows)) < 128
}

func (t *trail) finish() source {
	s := t.source
	s.Marks, s.Alike = slices.Clip(s.Marks), t.alike()

	last := t.last
	s.HeadRows = t.first.telling()
	s.EndRows = edge{backwards(last.hashes, maxEndRows), backwards(last.responses, maxEndRows), backwards(last.digits, rareRows)}.telling()
	s.Head, _ = extend(0, 0, t.first.hashes[:s.HeadRows])
	s.End, _ = extend(0, 0, last.hashes[len(last.hashes)-s.EndRows:])
	return s
}
