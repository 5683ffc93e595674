package pool

import (
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr/internal/dd"
)

// DrawLevels draws the weights of the blocks and the second tier given fixed ones, at the learned
// spreads and noise. It returns them by category, and then by level·width + column. A weight that
// the rows do not determine is NaN.
func (p *Posterior) DrawLevels(fixed []float64, rng *rand.Rand) [][]float64 {
	s, t, sigma := p.Summary, p.variants[0].tiers, p.Fixed.NoiseSD()
	p.factored.Do(func() {
		p.root = newSquare(len(t.cov))
		for i, row := range t.cov {
			copy(p.root.row(i), row)
		}
		p.root.cholesky()
	})
	// A row's residual, before its block, is its product with minus these.
	weights, normals := append(append(make([]float64, 0, p.n), fixed...), -1), make([]float64, len(t.cov))
	for i := range normals {
		normals[i] = sigma * rng.NormFloat64()
		weights = append(weights, dot(p.root.row(i), normals[:i+1])-dot(weights, t.regressions[i]))
	}
	drawn := make([][]float64, len(s.Categories))
	for _, c := range p.rest {
		for _, at := range p.all.Own[c] {
			drawn[c] = append(drawn[c], weights[at])
		}
	}

	// A block's weights are Λv, where v has the precision UᵀDU = ΛᵀZᵀZΛ + I, and the mean that solves for ΛᵀZᵀ·residual.
	var w passage
	c, q := &s.Categories[p.Blocked], t.root.n
	for level := range int32(len(c.Texts)) {
		root, record := p.loadBlock(&w, s, t, level, c.Texts[level])
		w.factorBlock(root, s.unit, p.flat)
		w.gain, w.z = zeros(w.gain, q), zeros(w.z, q)
		for i := range q {
			w.gain[i] = c.sum(record, (i+1)*c.span-1)
			for k, j := range p.all.Common {
				w.gain[i] = w.gain[i].AddProduct(c.sum(record, i*c.span+q+k), dd.From(-weights[j]))
			}
		}
		for i := 0; p.links != nil && i < len(p.links[level]); i++ {
			link := p.links[level][i]
			w.gain[link.a] = w.gain[link.a].Sub(dd.Product(link.value, weights[link.b]))
		}
		for i, sum := range w.gain {
			for k, v := range root.row(i) {
				w.z[k] = w.z[k].AddProduct(sum, dd.Product(v, s.unit))
			}
		}
		w.block.orthogonalise(w.z, 1)
		v, determined := make([]float64, q), true
		for k, inverse := range w.block.inverse {
			v[k] = w.z[k].Hi*inverse.Hi + sigma*math.Sqrt(inverse.Hi)*rng.NormFloat64()
			for l, share := range w.block.lower[k*q:][:k] {
				v[l] += share.Hi * v[k]
			}
			determined = determined && (inverse.Hi != 0 || p.lacks(c.Texts[level], k))
		}
		for i := range q {
			if drawn[p.Blocked] = append(drawn[p.Blocked], dot(root.row(i), v)); !determined {
				drawn[p.Blocked][int(level)*q+i] = math.NaN()
			}
		}
	}
	return drawn
}
