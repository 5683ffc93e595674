package pool

import "math"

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
	return (p.summary.Count() - p.spent - p.Cost*float64(p.base.n-1-p.second())) / p.summary.typicalDiscount()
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
//
// Old rows are no noisier than new ones, so for the search a level's discounts are taken about their
// own typical one: R is over the root of the level's freshness, and its log|LLᵀ| counts for that much.
func (s *share) eachBlock(spread square, searching bool, visit func(rows []float64, columns []int32, fresh float64)) (logDet float64) {
	q, between, columns, product := spread.n, s.between, s.columns, 1.0
	rs, rows := make([]float64, q), []float64(nil)
	for level, n := range s.widths {
		width, fresh := q+int(n), 1.0
		if searching && s.fresh != nil {
			fresh = s.fresh[level]
		}
		rows, between = append(rows[:0], between[:q*width]...), between[q*width:]
		for k := range q {
			row := rows[k*width:][:width]
			for i := 0; fresh != 1 && i < q; i++ {
				row[i] /= math.Sqrt(fresh)
			}
			for i := range rs {
				rs[i] = shortDot(row, spread.a[i*q:][:q])
			}
			pivot := 1 + shortDot(row, rs)
			for i := range k {
				earlier := rows[i*width:][:width]
				l := shortDot(earlier, rs) // L's entry, since the earlier rows are those of L⁻¹R by now
				pivot -= l * l
				shortAxpy(row, -l, earlier)
			}
			pivot = max(1, pivot)
			scale := 1 / math.Sqrt(pivot)
			for i := range row {
				row[i] *= scale
			}
			if fresh != 1 {
				logDet += fresh * math.Log(pivot)
			} else if product *= pivot; product > 1e100 {
				logDet, product = logDet+math.Log(product), 1
			}
		}
		visit(rows, columns[:n], fresh)
		columns = columns[n:]
	}
	return logDet + math.Log(product)
}

// try returns the trial of some spreads.
func (p *problem) try(spreads []square) *trial { return p.trial(spreads, true) }

// trial is try, for the search or else for a belief, in which old rows do count as noisier.
func (p *problem) trial(spreads []square, searching bool) *trial {
	spread := p.inBlock(func(bar int) square { return spreads[bar] })
	shares := sideBySide(len(p.shares), func(i int) *trial {
		a, q := newSquare(p.base.n), spread.n
		return &trial{spreads: spreads, factor: a, logDetV: p.shares[i].eachBlock(spread, searching, func(rows []float64, columns []int32, _ float64) {
			for ; len(rows) > 0; rows = rows[q+len(columns):] {
				row := rows[q:][:len(columns)]
				for i, v := range row {
					to := a.row(int(columns[i]))
					for j, column := range columns[:i+1] {
						to[column] += v * row[j]
					}
				}
			}
		})}
	})
	t, a := shares[0], shares[0].factor
	for _, other := range shares[1:] {
		axpy(a.a, 1, other.factor.a)
		t.logDetV += other.logDetV
	}
	axpy(a.a, 1, p.base.a)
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
	expected, observed square // ΣH and Σaaᵀ

	// The sums are taken in a frame T, with TTᵀ = Σ + I, in which one level's H is about I
	// however unequal the spreads are.
	frame, unframe square // T and T⁻ᵀ
	framed         square // ΣTᵀHT
	products       square // the lower triangle of Σhhᵀ, where h lists the entries of TᵀHT
	h              []float64
}

func newSlope(spread square) slope {
	q, one := spread.n, spread.plus(1, identity(spread.n))
	return slope{frame: one.root(1), unframe: one.inverseRoot(1), framed: newSquare(q), observed: newSquare(q), products: newSquare(q * q), h: make([]float64, q*q)}
}

// add takes a bar's part of a level's TᵀHT and Tᵀa, which starts at some column.
func (s *slope) add(h square, a []float64, at int, fresh float64) {
	q, over := s.framed.n, 1/fresh
	for k := range q {
		for l, v := range h.row(at + k)[at:][:q] {
			i := k*q + l
			s.h[i] = v
			s.framed.a[i] += v
			s.observed.a[i] += a[at+k] * a[at+l]
			shortAxpy(s.products.row(i), v*over, s.h[:i+1])
		}
	}
}

// slopes returns the gradient of a trial, by bar.
func (p *problem) slopes(t *trial) []slope {
	if t.slopes != nil {
		return t.slopes
	}
	cov, regressions := t.factor.inverse(t.factor.n - 1)
	mean, slopes, sigma := regressions[0], make([]slope, len(p.Bars)), math.Sqrt(p.variance(t))
	for i := range mean {
		mean[i] /= sigma
	}
	for i, bar := range p.Bars {
		slopes[i] = newSlope(t.spreads[i])
		// In the second tier, with ΛΛᵀ = Σ, ΛᵀHΛ is what the rows take from the prior's I, and Λᵀa is the mean.
		levels, unscale, unroot := p.levelsOf(bar), p.scale(i, t.spreads[i]).transposed(), slopes[i].frame.transposed().times(t.spreads[i].inverseRoot(leastSpread))
		for _, at := range levels {
			h, a := identity(len(at)), make([]float64, len(at))
			for k, row := range at {
				for l, column := range at {
					h.row(k)[l] -= cov.row(int(row))[column]
					a[k] += unroot.row(k)[l] * mean[column]
				}
			}
			slopes[i].add(h.between(unroot), a, 0, 1)
		}
		cov.mix(levels, unscale)
		mixVector(mean, levels, unscale)
	}
	for _, own := range sideBySide(len(p.shares), func(i int) []slope { return p.slopesOfBlocks(&p.shares[i], t.spreads, cov, mean, 1/sigma) }) {
		for i, s := range own {
			axpy(slopes[i].framed.a, 1, s.framed.a)
			axpy(slopes[i].observed.a, 1, s.observed.a)
			axpy(slopes[i].products.a, 1, s.products.a)
		}
	}
	for i := range slopes {
		s := &slopes[i]
		s.products.mirror(0)
		s.expected, s.observed = s.framed.between(s.unframe), s.observed.between(s.unframe)
	}
	t.slopes = slopes
	return slopes
}

// slopesOfBlocks returns a share's sums, given the covariance of the other weights, their mean over σ, and 1/σ.
// In a block whose rows are [E y F], H = Eᵀ(fresh·I − F·cov·Fᵀ)E and a = Eᵀ(y/σ − F·mean).
func (p *problem) slopesOfBlocks(s *share, spreads []square, cov square, mean []float64, precision float64) []slope {
	slopes := make([]slope, len(p.Bars))
	var blocked []*slope
	for i, bar := range p.Bars {
		if bar.Category == p.Blocked {
			slopes[i], blocked = newSlope(spreads[i]), append(blocked, &slopes[i])
		}
	}
	frame := p.inBlock(func(bar int) square { return slopes[bar].frame.transposed() })
	q := frame.n
	e, h, a, left, spread := newSquare(q), newSquare(q), make([]float64, q), make([]float64, q), make([]float64, cov.n)
	s.eachBlock(p.inBlock(func(bar int) square { return spreads[bar] }), true, func(rows []float64, columns []int32, fresh float64) {
		width, columns := q+len(columns), columns[1:]
		for k := range q {
			for i := range q {
				e.a[k*q+i], h.a[k*q+i] = shortDot(rows[k*width:], frame.row(i)), 0
			}
			a[k] = 0
		}
		for k := range q {
			residual, f, spread := rows[k*width+q]*precision, rows[k*width+q+1:][:len(columns)], spread[:len(columns)]
			for i, column := range columns {
				sum, covariances := 0.0, cov.row(int(column))
				for j, other := range columns {
					sum += covariances[other] * f[j]
				}
				spread[i], residual = sum, residual-f[i]*mean[column]
			}
			for i, v := range e.row(k) {
				left[i] = fresh * v
			}
			for l := range q {
				shortAxpy(left, -shortDot(rows[l*width+q+1:], spread), e.row(l))
			}
			for i, v := range e.row(k) {
				shortAxpy(h.row(i), v, left)
				a[i] += v * residual
			}
		}
		at := 0
		for _, s := range blocked {
			s.add(h, a, at, fresh)
			at += s.framed.n
		}
	})
	return slopes
}
