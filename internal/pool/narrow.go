package pool

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
)

// narrow is the Σ of the usual blocks: one or two columns, all under bars, and without an offset that would
// cost digits. Their gain has a closed form in float64, which takes a fraction of the general way's time.
type narrow struct{ first, both, second, det float64 }

// newNarrow returns the blocks' Σ = ΛΛᵀ, or nil if they are not narrow.
func (p *problem) newNarrow(root square) *narrow {
	// Two columns with the cosine c lose 1/(1 − c²) to rounding.
	const mostCosine = 0.9995
	switch c := &p.summary.Categories[p.Blocked]; {
	case p.flat > 0 || root.n > 2:
		return nil
	case root.n == 1:
		return &narrow{first: root.a[0] * root.a[0]}
	default:
		var first, both, second float64
		for level := range int32(len(c.Texts)) {
			sums := c.sums(level).Hi
			first, both, second = first+sums[0], both+sums[1], second+sums[c.span+1]
		}
		if !(math.Abs(both) < mostCosine*math.Sqrt(first)*math.Sqrt(second)) {
			return nil
		}
		spread, det := root.outer().a, root.a[0]*root.a[3]-root.a[1]*root.a[2]
		return &narrow{spread[0], spread[1], spread[3], det * det}
	}
}

// pass is gainOfPooled and takeOut. With A = ZᵀZ, the gain is (Σ + |Σ|·adj A)z / (1 + trace ΣA + |Σ||A|).
func (n *narrow) pass(w *passage, all *Places, record, z []float64, unit float64) {
	q, span := len(z), len(z)+len(all.Common)+1
	var z1, a00, a01, a11 float64
	if q == 2 {
		z1 = z[1]
	}
	if record != nil {
		if a00 = unit * record[2]; q == 2 {
			a01, a11 = unit*record[3], unit*record[3+span]
		}
	}
	inverse := 1 / (1 + math.Abs(n.first*a00+2*n.both*a01+n.second*a11) + n.det*math.Abs(a00*a11-a01*a01))
	g0 := (n.first*z[0] + n.both*z1 + n.det*(a11*z[0]-a01*z1)) * inverse
	g1 := (n.both*z[0] + n.second*z1 + n.det*(a00*z1-a01*z[0])) * inverse
	if w.variance += math.Abs(g0*z[0] + g1*z1); record == nil {
		return
	}
	g0, g1 = g0*unit, g1*unit
	w.gain[q-1], w.gain[0] = dd.From(g1), dd.From(g0)
	row0, row1 := record[2+q:][:span-q], record[2+(q-1)*span+q:][:span-q] // for one column, g1 is zero
	for k, j := range all.Common {
		w.x[j] -= g0*row0[k] + g1*row1[k]
	}
	w.x[all.Dim] -= g0*row0[span-q-1] + g1*row1[span-q-1]
}
