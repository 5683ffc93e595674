package blr

import (
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// Stats is a summary of rows that holds all they say about a linear model: the cross-products
// of [X y], to about 30 digits, and their count. Its size is O(dim²) however many rows it has
// seen, and it holds no prior.
//
// A method that returns an error has changed nothing. Methods that only read, such as
// [Stats.Posterior], may run concurrently.
type Stats struct {
	dim   int
	cross ldl.Matrix // [X y]ᵀW[X y], where W is each row's precision weight w times its discount λ
	counts
}

// counts holds the sums over rows that involve no column.
type counts struct {
	count        dd.Float // Σλ
	countSquares dd.Float // Σλ²
	logWeights   dd.Float // Σλ·log w
}

// countRows counts n rows. Nil weights or discounts are ones.
func (c *counts) countRows(n int, weights, discounts []float64) {
	count, countSquares, logWeights := float64(n), float64(n), 0.0
	if weights != nil || discounts != nil {
		count, countSquares = 0, 0
		for r := range n {
			w, discount := oneUnless(weights, r), oneUnless(discounts, r)
			if w == 0 {
				continue
			}
			count, countSquares = count+discount, countSquares+discount*discount
			if w != 1 {
				logWeights += discount * math.Log(w)
			}
		}
	}
	c.add(counts{dd.From(count), dd.From(countSquares), dd.From(logWeights)})
}

func (c *counts) add(o counts) {
	c.count = c.count.Add(o.count)
	c.countSquares = c.countSquares.Add(o.countSquares)
	c.logWeights = c.logWeights.Add(o.logWeights)
}

// oneUnless returns values[i], or 1 if values is nil.
func oneUnless(values []float64, i int) float64 {
	if values == nil {
		return 1
	}
	return values[i]
}

// NewStats returns the summary of no rows of dim columns. It panics if dim is negative.
func NewStats(dim int) *Stats {
	if dim < 0 {
		panic(fmt.Sprintf("blr: negative dimension %d", dim))
	}
	s := &Stats{dim: dim}
	s.Reset()
	return s
}

// Dim returns the number of columns of x.
func (s *Stats) Dim() int { return s.dim }

// Count returns the number of rows, each counted at its discount.
func (s *Stats) Count() float64 { return s.count.Hi }

// Reset forgets every row.
func (s *Stats) Reset() {
	s.cross.Reset(s.dim + 1)
	s.counts = counts{}
}

// Clone returns an independent copy.
func (s *Stats) Clone() *Stats {
	c := &Stats{dim: s.dim, counts: s.counts}
	c.cross.CopyFrom(&s.cross)
	return c
}

// Merge adds the rows that o summarizes.
func (s *Stats) Merge(o *Stats) error {
	if o.dim != s.dim {
		return fmt.Errorf("cannot merge a summary of %d columns into one of %d", o.dim, s.dim)
	}
	s.cross.Packed.AddScaled(dd.From(1), o.cross.Packed)
	s.add(o.counts)
	return nil
}

// MergeAt adds the rows that o summarizes, taking o's column j for column where[j]. In those
// rows, the columns that where does not name are zero.
func (s *Stats) MergeAt(o *Stats, where []int) error {
	mustHave("where", len(where), o.dim)
	taken := make([]bool, s.dim)
	for _, j := range where {
		switch {
		case j < 0 || j >= s.dim:
			return fmt.Errorf("cannot merge into column %d of %d", j, s.dim)
		case taken[j]:
			return fmt.Errorf("cannot merge two columns into column %d", j)
		}
		taken[j] = true
	}
	if o == s {
		o = s.Clone()
	}
	s.cross.AddAt(&o.cross, append(slices.Clip(where), s.dim))
	s.add(o.counts)
	return nil
}

// Select returns the summary of the same rows with the given columns, in that order.
// A −1 gives a column of zeros. It panics on any other column that s does not have.
func (s *Stats) Select(cols []int) *Stats {
	for _, j := range cols {
		if j < -1 || j >= s.dim {
			panic(fmt.Sprintf("blr: no column %d among %d", j, s.dim))
		}
	}
	c := &Stats{dim: len(cols), counts: s.counts}
	c.cross.SelectFrom(&s.cross, append(append(make([]int, 0, 32), cols...), s.dim))
	return c
}

// Forgetting drops sums this small, before they underflow and lose their digits one by one. A column
// goes whole once its own sum of squares is below leastSquares, while it still has its low half.
const (
	leastSquares = 1 / (maxValue * maxValue)
	leastProduct = ldl.LeastProduct
)

// Discount makes every row so far count for factor, from 0 to 1, of what it did. Unlike a
// precision weight, a discount also reduces the number of rows.
func (s *Stats) Discount(factor float64) error {
	if err := checkDiscount(factor); err != nil {
		return err
	}
	s.discount(factor)
	return nil
}

func (s *Stats) discount(factor float64) {
	if factor == 1 {
		return
	}
	s.count = s.count.Scale(factor)
	s.countSquares = s.countSquares.Scale(factor).Scale(factor)
	s.logWeights = s.logWeights.Scale(factor)
	if s.count.Hi < leastSquares {
		s.Reset()
		return
	}
	for i := range s.cross.Packed.Hi {
		v := s.cross.Packed.At(i).Scale(factor)
		if math.Abs(v.Hi) < leastProduct {
			v = dd.Float{}
		}
		s.cross.Packed.Set(i, v)
	}
	for i := range s.cross.N {
		if s.cross.At(i, i).Hi < leastSquares {
			for j := range s.cross.N {
				s.cross.Set(i, j, dd.Float{})
			}
		}
	}
}

// SetWeightCost says how much of the count of discounted rows each flat weight uses up, from 0 to 1. That is
// otherwise their typical discount, Σλ²/Σλ, which is too much for a column that only old rows have.
func (s *Stats) SetWeightCost(cost float64) { s.countSquares = s.count.Scale(min(max(cost, 0), 1)) }

// responseUnderflowed reports whether y is too small to square: its sum of squares is nil, though
// its products show that it is not all zero.
func (s *Stats) responseUnderflowed() bool {
	for j := 0; j <= s.dim && s.cross.At(s.dim, s.dim).Hi < leastProduct; j++ {
		if s.cross.At(j, s.dim).Hi != 0 {
			return true
		}
	}
	return false
}

// LogLikelihood returns the log density of the rows' responses, given the weights and the noise.
func (s *Stats) LogLikelihood(weights []float64, noiseSD float64) float64 {
	mustHave("weights", len(weights), s.dim)
	squares := s.residualSS(kernel.Vector{Hi: weights}) / noiseSD / noiseSD
	return (s.logWeights.Hi-squares)/2 - s.count.Hi*(math.Log(noiseSD)+logTwoPi/2)
}

const logTwoPi = 1.8378770664093454835606594728112

// residualSS returns the weighted sum of squares of y − Xw.
func (s *Stats) residualSS(w kernel.Vector) float64 {
	z := kernel.NewVector(s.dim + 1)
	z.Copy(w)
	z.Hi[s.dim] = -1
	return max(s.cross.Quadratic(z), 0)
}
