package blr

import (
	"math"
	"math/big"
)

// exactFit is a conjugate regression worked in 600 bits, by Gauss-Jordan on the normal equations.
// It shares no code with the package.
type exactFit struct {
	dim int
	// After sweeping, a holds (XᵀWX + P)⁻¹, the mean in its last column, and the sum of squares in its corner.
	a      [][]*big.Float
	logDet float64
}

func wide(v float64) *big.Float { return new(big.Float).SetPrec(600).SetFloat64(v) }

func narrow(v *big.Float) float64 {
	f, _ := v.Float64()
	return f
}

func addWide(sum *big.Float, factors ...*big.Float) {
	product := wide(1)
	for _, f := range factors {
		product.Mul(product, f)
	}
	sum.Add(sum, product)
}

// fitExactly fits the rows of all the datasets together. A prior goes in as imagined rows.
func fitExactly(sets ...dataset) exactFit {
	f := exactFit{dim: sets[0].dim}
	for range f.dim + 1 {
		row := make([]*big.Float, f.dim+1)
		for j := range row {
			row[j] = wide(0)
		}
		f.a = append(f.a, row)
	}
	for _, d := range sets {
		for r, y := range d.ys {
			w := wide(0)
			addWide(w, wide(oneUnless(d.ws, r)), wide(oneUnless(d.discounts, r)))
			var z []*big.Float
			for _, v := range d.row(r) {
				z = append(z, wide(v))
			}
			z = append(z, wide(y))
			for i := range z {
				for j := range z {
					addWide(f.a[i][j], w, z[i], z[j])
				}
			}
		}
	}
	for k := range f.dim {
		f.sweep(k)
	}
	return f
}

func (f *exactFit) sweep(k int) {
	f.logDet += math.Log(narrow(f.a[k][k]))
	inverse := wide(0).Quo(wide(1), f.a[k][k])
	f.a[k][k] = wide(1)
	for _, v := range f.a[k] {
		v.Mul(v, inverse)
	}
	for i, row := range f.a {
		if i != k {
			factor := wide(0).Neg(row[k])
			row[k] = wide(0)
			for j := range row {
				addWide(row[j], factor, f.a[k][j])
			}
		}
	}
}

func (f exactFit) at(i, j int) float64 { return narrow(f.a[i][j]) }
func (f exactFit) squares() float64    { return f.at(f.dim, f.dim) }

// predict returns the belief at x about an observation of weight w.
func (f exactFit) predict(x []float64, w, variance, df float64) Dist {
	mean, leverage := wide(0), wide(0)
	for i, u := range x {
		addWide(mean, wide(u), f.a[i][f.dim])
		for j, v := range x {
			addWide(leverage, wide(u), f.a[i][j], wide(v))
		}
	}
	return Dist{Loc: narrow(mean), Scale: math.Sqrt(variance * (narrow(leverage) + 1/w)), DF: df}
}

// imaginedRows stands for independent normal priors, given their precisions in units of the noise.
func imaginedRows(mean, precision []float64) dataset {
	d := dataset{ws: precision}
	for j, m := range mean {
		x := make([]float64, len(mean))
		x[j] = 1
		d.append(m, x...)
	}
	return d
}
