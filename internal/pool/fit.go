package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// Spreads are what the search found for one summary and plan. Their JSON is part of the model file.
type Spreads struct {
	Whitened  [][]float64 `json:"whitened"` // each bar's Σ, row by row
	Flaws     []Flaw      `json:"flaws"`
	Converged bool        `json:"converged"`

	depths []float64 // each bar's rows a level, with which its whitened Σ grows
}

// How near the least deviance a search must come. A spread is then within the root of this
// many standard errors.
const (
	exactly = 1e-9
	roughly = 1e-2
)

// Learn returns the spreads with the greatest restricted likelihood. That takes the fixed
// columns as flat, whatever their prior.
func Learn(s *Summary, plan Plan) *Spreads {
	found, _ := newProblem(s, plan).learn(nil, exactly)
	return found
}

// learn searches, from the spreads of fewer rows unless those are nil.
func (p *problem) learn(earlier *Spreads, tolerance float64) (*Spreads, *trial) {
	found := &Spreads{Flaws: p.flaws, Converged: true}
	if len(p.Bars) == 0 {
		return found, nil
	}
	// If the fixed columns leave nothing of y, there is nothing for the bars to explain.
	exact := p.basis.Aliased(p.all.Dim) && p.Prior.NoiseSD == 0 || !(p.freedom() > 1e-6)
	var start []square
	for i, bar := range p.Bars {
		spread, depth := identity(len(bar.Columns)), p.summary.Count()/float64(max(1, len(p.summary.Categories[bar.Category].Texts)))
		if exact {
			clear(spread.a)
		} else if earlier.fits(p.Bars) && earlier.Flaws[i] == Sound && p.flaws[i] == Sound {
			if copy(spread.a, earlier.Whitened[i]); earlier.depths != nil && earlier.depths[i] > 0 {
				spread = spread.scaled(depth / earlier.depths[i])
			}
		}
		start, found.depths = append(start, spread), append(found.depths, depth)
	}
	var t *trial
	if exact {
		t = p.try(start)
	} else {
		if earlier == nil && p.Prior.NoiseSD > 0 {
			p.fromAbove(start)
		}
		t, found.Converged = p.search(start, tolerance)
		found.Converged = found.Converged && (p.Prior.NoiseSD > 0 || t.squares > 100*leastNoise*p.base.last())
	}
	for _, spread := range t.spreads {
		const mostRange = 1e12 // between the eigenvalues that one matrix of float64 can hold to a few digits
		found.Converged = found.Converged && (spread.n == 1 || spread.trace() < mostRange)
		found.Whitened = append(found.Whitened, spread.a)
	}
	return found, t
}

// fits reports whether there is a spread of the right size for each bar.
func (s *Spreads) fits(bars []Bar) bool {
	return s != nil && len(s.Flaws) == len(bars) && !slices.ContainsFunc(s.Flaws, func(f Flaw) bool { return f < Sound || f > Entangled }) &&
		slices.EqualFunc(s.Whitened, bars, func(spread []float64, bar Bar) bool { return len(spread) == len(bar.Columns)*len(bar.Columns) })
}

// retry returns the trial of spreads that were found for this very problem.
func (p *problem) retry(found *Spreads) *trial {
	var spreads []square
	for i, bar := range p.Bars {
		spreads = append(spreads, square{len(bar.Columns), found.Whitened[i]})
	}
	p.flaws = found.Flaws
	return p.try(spreads)
}

// eliminate returns the first two tiers for a trial, and the summary that they leave of the
// fixed columns, in which y's residual sum of squares is as given.
func (p *problem) eliminate(t *trial, squares float64) (*tiers, *blr.Stats, error) {
	s, y, second := p.summary, p.all.Dim, p.second()
	out := &tiers{root: newSquare(len(p.order)), priors: make([]square, len(s.Categories))}
	count, discount, logWeights := s.Count()-p.spent, s.typicalDiscount(), s.logWeights*s.unit-p.logDet
	if count < 1e-9*s.Count() {
		count = 0
	}
	for k := range p.flat {
		out.root.row(p.order[k])[k] = 1
	}
	if t == nil {
		stats, err := newStats(&p.within, count, p.Cost, logWeights)
		return out, stats, err
	}
	if discount != 1 { // the search takes the rows at their effective number, and beliefs at their discounts
		spreads := slices.Clone(t.spreads)
		for i := range spreads {
			spreads[i] = spreads[i].scaled(discount)
		}
		t = p.trial(spreads, false)
	}
	root := p.inBlock(func(bar int) square { return p.whiten[bar].times(t.spreads[bar].root(0)) })
	for k := range root.n {
		copy(out.root.row(p.order[p.flat+k])[p.flat:], root.row(k))
	}
	out.narrow = p.newNarrow(out.root)

	cov, regressions := t.factor.inverse(second)
	for i, bar := range p.Bars {
		c, spread := &s.Categories[bar.Category], t.spreads[i].between(p.whiten[i])
		if out.spreads = append(out.spreads, spread); out.priors[bar.Category].n == 0 {
			out.priors[bar.Category] = newSquare(c.Width)
		}
		for k, row := range bar.Columns {
			for l, column := range bar.Columns {
				out.priors[bar.Category].row(row)[column] = spread.row(k)[l]
			}
		}
		levels, unscale := p.levelsOf(bar), p.scale(i, t.spreads[i]).transposed()
		cov.mix(levels, unscale)
		for _, regression := range regressions {
			mixVector(regression, levels, unscale)
		}
		// Schwarz's charge for each learned number stands in for integrating over it.
		logWeights -= float64(ldl.PackedSize(spread.n)) * math.Log(float64(max(1, len(c.Texts))))
	}
	for i := range second {
		regression := make([]float64, y+1)
		for j, slot := range p.slot[:y+1] {
			if slot >= 0 {
				regression[j] = regressions[int(slot)-second][i]
			}
		}
		for _, j := range p.sheared {
			regression[j] -= dot(regression, p.basis.Regression(j).Hi[:j])
		}
		out.cov, out.regressions = append(out.cov, slices.Clip(cov.row(i))), append(out.regressions, regression)
	}

	var left ldl.Matrix
	left.Reset(y + 1)
	for i, row := range p.slot[:y+1] {
		for j, column := range p.slot[:i+1] {
			if row >= 0 && column >= 0 {
				left.Set(j, i, dd.From(dot(t.factor.row(int(row))[second:], t.factor.row(int(column))[second:min(int(column)+1, t.factor.n-1)])))
			}
		}
	}
	left.Add(y, y, dd.From(squares))
	for _, j := range p.sheared {
		p.shear(&left, j, -1)
	}
	stats, err := newStats(&left, count, p.Cost, logWeights-t.logDetV)
	return out, stats, err
}
