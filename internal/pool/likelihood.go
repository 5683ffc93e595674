package pool

import (
	"math"
	"slices"
)

// leastSpread stands for zero in the second tier, whose gradient divides by Σ. Like every Σ
// here it is whitened, so that 1 is the variance of an average level's own estimate.
const leastSpread = 1e-9

// A trial is the system at one choice of each bar's Σ. With V = I + ZΣZᵀ, and r² the
// least value of (y − Xβ)ᵀV⁻¹(y − Xβ), the restricted likelihood has the deviance
//
//	log|V| + log|XᵀV⁻¹X| + ν·log r²
//
// where ν is the number of rows less the rank of X. A given noise has r²/σ² for the last term.
type trial struct {
	spreads []square // by bar
	factor  square   // of the system, whose second tier is scaled to have the prior I
	logDetV float64

	squares, deviance float64
	slopes            []slope // once they have been asked for
}

// second is the number of columns in the second tier.
func (p *problem) second() int { return p.n - p.all.Dim - 1 }

// freedom is ν. Discounted rows are worth as many as leave the same doubt.
func (p *problem) freedom() float64 {
	return (p.summary.Count()-p.spent)/p.summary.typicalDiscount() - float64(p.base.n-1-p.second())
}

// variance is σ² in a trial, for rows at the typical discount.
func (p *problem) variance(t *trial) float64 {
	if sd := p.Prior.NoiseSD; sd > 0 {
		return sd * sd * p.summary.typicalDiscount()
	}
	return t.squares / p.freedom()
}

// eachBlock calls visit with L⁻¹[R B] for each level, row by row, where LLᵀ = I + RΣRᵀ is the
// covariance of those rows. It returns Σ log|LLᵀ|.
func (p *problem) eachBlock(spreads []square, visit func(rows []float64, columns []int32)) (logDet float64) {
	spread := p.inBlock(func(bar int) square { return spreads[bar] })
	q, between, product := spread.n, p.between, 1.0
	l, rs, rows := newSquare(q), make([]float64, q), make([]float64, q*(q+p.base.n))
	for level := range len(p.starts) - 1 {
		columns := p.columns[p.starts[level]:p.starts[level+1]]
		width := q + len(columns)
		for k := range q {
			from, to, lk := between[k*width:][:width], rows[k*width:][:width], l.row(k)
			for i := range rs {
				rs[i] = dot(from, spread.row(i))
			}
			copy(to, from)
			for i := range k {
				lk[i] = (dot(between[i*width:], rs) - dot(lk, l.row(i)[:i])) * l.row(i)[i]
				axpy(to, -lk[i], rows[i*width:][:width])
			}
			pivot := max(1, 1+dot(from, rs)-dot(lk, lk[:k]))
			lk[k] = 1 / math.Sqrt(pivot) // the diagonal is kept inverted
			for i := range to {
				to[i] *= lk[k]
			}
			if product *= pivot; product > 1e100 {
				logDet, product = logDet+math.Log(product), 1
			}
		}
		visit(rows[:q*width], columns)
		between = between[q*width:]
	}
	return logDet + math.Log(product)
}

// try returns the trial of some spreads.
func (p *problem) try(spreads []square) *trial {
	a, q := p.base.clone(), len(p.order)-p.flat
	t := &trial{spreads: spreads, factor: a}
	t.logDetV = p.eachBlock(spreads, func(rows []float64, columns []int32) {
		for row := range slices.Chunk(rows, q+len(columns)) {
			for i, v := range row[q:] {
				to, earlier := a.row(int(columns[i])), row[q:][:i+1]
				for j, column := range columns[:i+1] {
					to[column] += v * earlier[j]
				}
			}
		}
	})
	a.mirror(1) // each product has gone to just one side of the diagonal
	for i, bar := range p.Bars {
		a.mix(p.levelsOf(bar), p.scale(i, spreads[i]))
	}
	for i := range p.second() {
		a.row(i)[i]++
	}
	a.cholesky()
	for i := range a.n - 1 {
		if log := 2 * math.Log(a.row(i)[i]); i < p.second() {
			t.logDetV += log
		} else {
			t.deviance += log
		}
	}
	t.squares = a.last() * a.last()
	if t.deviance += t.logDetV; p.Prior.NoiseSD > 0 {
		t.deviance += t.squares / p.variance(t)
	} else {
		t.deviance += p.freedom() * math.Log(t.squares)
	}
	return t
}

// A slope is the deviance's gradient in one bar's Σ, which is expected − observed. With
// P = V⁻¹ − V⁻¹X(XᵀV⁻¹X)⁻¹XᵀV⁻¹, each level has the score a = ZᵀPy/σ, whose covariance is H = ZᵀPZ.
type slope struct {
	expected, observed square  // ΣH and Σaaᵀ
	unevenness         float64 // Σ(trace H)²
}

// add takes a bar's part of a level's H and a, which starts at some column.
func (s *slope) add(h square, a []float64, at int) {
	q, trace := s.expected.n, 0.0
	for k := range q {
		for l := range q {
			s.expected.a[k*q+l] += h.a[(at+k)*h.n+at+l]
			s.observed.a[k*q+l] += a[at+k] * a[at+l]
		}
		trace += h.a[(at+k)*(h.n+1)]
	}
	s.unevenness += trace * trace
}

// slopes returns the gradient of a trial, by bar.
func (p *problem) slopes(t *trial) []slope {
	if t.slopes != nil {
		return t.slopes
	}
	cov, regressions := t.factor.inverse(t.factor.n - 1)
	mean, slopes, sigma := regressions[0], make([]slope, len(p.Bars)), math.Sqrt(p.variance(t))
	var blocked []*slope
	for i, bar := range p.Bars {
		q := len(bar.Columns)
		if slopes[i] = (slope{expected: newSquare(q), observed: newSquare(q)}); bar.Category == p.Blocked {
			blocked = append(blocked, &slopes[i])
		}
		// In the second tier, with ΛΛᵀ = Σ, ΛᵀHΛ is what the rows take from the prior's I, and Λᵀa is the mean.
		levels, unscale, unroot := p.levelsOf(bar), p.scale(i, t.spreads[i]).transposed(), t.spreads[i].inverseRoot(leastSpread)
		for _, at := range levels {
			h, a := identity(q), make([]float64, q)
			for k, row := range at {
				for l, column := range at {
					h.row(k)[l] -= cov.row(int(row))[column]
					a[k] += unroot.row(k)[l] * mean[column] / sigma
				}
			}
			slopes[i].add(h.between(unroot), a, 0)
		}
		cov.mix(levels, unscale)
		mixVector(mean, levels, unscale)
	}

	// In a block whose rows are [E y F], H = Eᵀ(I − F·cov·Fᵀ)E and a = Eᵀ(y − F·mean)/σ.
	q := len(p.order) - p.flat
	h, a, left, spread := newSquare(q), make([]float64, q), make([]float64, q), make([]float64, cov.n)
	p.eachBlock(t.spreads, func(rows []float64, columns []int32) {
		width, columns := q+len(columns), columns[1:]
		clear(h.a)
		clear(a)
		for k := range q {
			row := rows[k*width:][:width]
			residual, f := row[q], row[q+1:][:len(columns)]
			for i, column := range columns {
				sum, covariances := 0.0, cov.row(int(column))
				for j, other := range columns {
					sum += covariances[other] * f[j]
				}
				spread[i], residual = sum, residual-f[i]*mean[column]
			}
			copy(left, row)
			for l := range q {
				axpy(left, -dot(rows[l*width+q+1:], spread[:len(columns)]), rows[l*width:][:q])
			}
			for i, e := range row[:q] {
				axpy(h.row(i), e, left)
				a[i] += e * residual / sigma
			}
		}
		at := 0
		for _, s := range blocked {
			s.add(h, a, at)
			at += s.expected.n
		}
	})
	t.slopes = slopes
	return slopes
}
