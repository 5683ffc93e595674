package shrink

import (
	"math"
	"slices"
)

// Kind is the prior of the weights in a Group.
type Kind int

// The kinds of group.
const (
	Fixed Kind = iota // N(0, 1)
	Alone             // N(0, τ²σ²), with τ half-Cauchy of scale 1
	Local             // the same, but the scale of τ is common to all Local groups, and half-Cauchy itself
)

// A Group is a set of weights that share one prior standard deviation.
type Group struct {
	Kind    Kind
	Columns []int
}

const (
	// maxSweeps bounds the time of a fit that does not settle.
	maxSweeps = 60
	// settled is the move, in standard errors, below which a sweep is the last.
	settled = 2e-3
)

// Groups fits weights that have several unknown scales, by expectation propagation. Every
// column must be in exactly one group.
//
// Each weight's prior is replaced by a Gaussian, its site. A sweep takes what the data and
// the other sites say of a weight, its cavity; integrates that against the true prior, over
// its group's τ; and moves the site so as to give the same mean and variance. The noise and
// the common scale of the Local groups go to their modes.
func Groups(d *Data, groups []Group) Fit {
	if d.noiseUnknown() {
		return unlearned(d.Dim)
	}
	p := newPropagation(d, groups)
	step, last := 1.0, math.Inf(1)
	for range maxSweeps {
		move := p.sweep(step)
		if move < settled {
			break
		}
		// Collinear weights that all move at once overshoot. So the step shrinks fast after a sweep that
		// moved further than the last, and recovers slowly; its floor keeps the sweeps going somewhere.
		if step = min(1, 1.2*step); move > last {
			step = max(0.2, 0.6*step)
		}
		last = move
	}
	return p.fit()
}

type propagation struct {
	*Data
	grid
	groups    []Group
	squares   []float64 // the diagonal of S
	sites     []site
	solver    *solver
	rss, cost float64

	noise  float64 // σ²
	common float64 // the scale of the Local groups' τ·σ
	excess float64 // the slope of the scales' log prior with respect to log σ

	// Each weight takes a share of a row from the count that is left for the noise, df. The
	// share is its variance over its cavity's, so a site that is too narrow hides some.
	df, hidden float64

	logEvidence float64
	tau2        []float64 // at each node
}

// A site is one weight's Gaussian stand-in, and the state of its update.
type site struct {
	ridge, mean float64

	weight, variance float64 // the posterior under all sites; the variance is per σ²
	precision, score float64 // the cavity is N(score/precision, σ²/precision)
	target           struct{ ridge, mean, weight float64 }
}

// pull returns the force with which the site holds the weight back.
func (s *site) pull() float64 { return s.ridge * (s.weight - s.mean) }

// newPropagation starts from the exact fit under a single τ, which has been through every
// mode of the evidence.
func newPropagation(d *Data, groups []Group) *propagation {
	p := &propagation{Data: d, groups: groups, squares: d.ColumnSquares(), sites: make([]site, d.Dim), rss: d.flooredRSS(), cost: d.cost()}
	start := *d
	start.R = slices.Clone(d.R)
	for _, g := range groups {
		for _, j := range g.Columns {
			if g.Kind == Fixed && p.squares[j] > 0 {
				unit := math.Sqrt(p.squares[j] / max(d.Rows, minRows))
				for i := range d.Z {
					start.row(i)[j] /= unit
				}
			}
		}
	}
	shared := Shared(&start)
	p.noise = shared.Variance
	if p.noise == 0 {
		p.noise = p.rss / d.Rows
	}
	p.common = math.Sqrt(p.noise)
	for _, g := range groups {
		for _, j := range g.Columns {
			p.sites[j].ridge = shared.Ridge[j]
			if g.Kind == Fixed {
				p.sites[j].ridge = p.noise
			} else if p.squares[j] > 0 {
				p.common = math.Sqrt(p.noise / shared.Ridge[j])
			}
		}
	}
	p.solver = newSolver(d)
	return p
}

// sweep updates every site by the given share of its step, and returns the largest whole
// step in standard errors.
func (p *propagation) sweep(step float64) (move float64) {
	logDet, misfit := p.solver.solve(p.sites)
	misfit += p.rss
	var taken, pulls float64
	for j := range p.sites {
		s := &p.sites[j]
		share := max(1-s.ridge*s.variance, 1e-9) // the floor keeps the cavity proper where the difference is all rounding
		s.precision = share / s.variance
		s.score = s.precision*s.weight + s.pull()
		taken += share
		pulls += s.pull() * s.pull() / s.precision
		logDet += math.Log(s.variance)
	}
	p.df = max(p.Rows-p.cost*taken, 0)
	if p.NoiseSD == 0 {
		// At the mode, misfit/σ² = df − excess. This form of it stays positive, and calm when both vanish.
		change := math.Log((misfit/p.noise + max(p.excess, 0) + minRows) / (p.df/p.widening() + max(-p.excess, 0) + minRows))
		p.noise *= math.Exp(step * max(change, -math.Ln2))
		move = math.Abs(change) * math.Sqrt(max(p.df, 1)/2)
	}
	p.logEvidence = (pulls-misfit)/(2*p.noise) - p.cost*logDet/2 - p.Rows/2*math.Log(2*math.Pi*p.noise)
	move = max(move, p.tiltAll(step))

	for _, g := range p.groups {
		for _, j := range g.Columns {
			s := &p.sites[j]
			if g.Kind == Fixed || p.squares[j] == 0 {
				s.ridge = s.target.ridge
				continue
			}
			move = max(move, math.Abs(s.target.weight-s.weight)/math.Sqrt(p.noise*s.variance),
				math.Abs(math.Log((s.precision+s.target.ridge)*s.variance))/2)
			s.ridge *= math.Pow(s.target.ridge/s.ridge, step)
			s.mean += step * (s.target.mean - s.mean)
		}
	}
	return move
}

// widening returns the factor by which variances are too small, because sites that are too narrow
// leave the noise more degrees of freedom than it has.
func (p *propagation) widening() float64 { return 1 + p.hidden/(p.df+minRows) }

// tiltAll sets every site's target, and moves the common scale towards its mode. It
// returns that whole step in standard errors.
func (p *propagation) tiltAll(step float64) float64 {
	common := p.common / math.Sqrt(p.noise)
	own := lean(common * common)
	slope, curvature, local := -own, 1-own*own, false
	p.excess, p.hidden = 0, 0
	for _, g := range p.groups {
		switch g.Kind {
		case Fixed:
			p.hold(g)
		case Alone:
			mean, _ := p.tilt(g, 1)
			p.excess += mean
		case Local:
			mean, square := p.tilt(g, common)
			slope += mean
			curvature += 1 - 2*square + mean*mean
			local = true
		}
	}
	if !local {
		return 0
	}
	p.excess += own
	curvature = max(curvature, 0.25) // where the density is flat or convex, take its log's sd as 2
	p.logEvidence += math.Log(2/math.Pi*common/(1+common*common)) + math.Log(2*math.Pi/curvature)/2
	p.common *= math.Exp(step * max(-1, min(1, slope/curvature)))
	return math.Abs(slope) / math.Sqrt(curvature)
}

// lean returns the slope of a half-Cauchy's log density with respect to its log scale, at
// a point whose square is ratio2 times the scale's.
func lean(ratio2 float64) float64 { return (ratio2 - 1) / (ratio2 + 1) }

// hold sets the targets of a Fixed group, whose sites are its true prior.
func (p *propagation) hold(g Group) {
	var seen, signal float64
	for _, j := range g.Columns {
		s := &p.sites[j]
		s.target.ridge = p.noise
		spread := 1 + s.precision/p.noise
		p.logEvidence -= (p.cost*math.Log(spread) + s.score*s.score/(s.precision*p.noise*spread)) / 2
		if p.squares[j] > 0 {
			seen, signal = seen+1, signal+p.squares[j]
		}
	}
	// If these weights alone can fit every row, σ has the prior that it has in Standard.
	if lacking := min(1, 1+p.cost*seen-p.Rows); lacking > 0 && seen > 0 {
		p.excess += lacking * signal / (signal + seen*p.noise)
	}
}

// tilt integrates a group's cavities over its τ and sets its sites' targets. It returns
// the posterior mean of lean and of its square.
func (p *propagation) tilt(g Group, scale float64) (mean, square float64) {
	var precision float64
	for _, j := range g.Columns {
		precision += p.sites[j].precision
	}
	prior := newHalfCauchy(scale, precision)
	p.logEvidence += p.integrate(func(t float64) (logProb, bound float64) {
		tau2, prob, probBound := prior.at(t)
		var logDet, squares float64
		for _, j := range g.Columns {
			s := &p.sites[j]
			spread := 1 + tau2*s.precision
			logDet += math.Log(spread)
			squares += s.score * s.score / (s.precision * spread)
		}
		logProb = math.Log(prob) - p.cost*logDet/2
		if bound = logProb; probBound != prob {
			bound = math.Log(probBound) - p.cost*logDet/2
		}
		return logProb - squares/(2*p.noise), bound
	}, 0)

	p.tau2 = p.tau2[:0]
	for _, n := range p.nodes {
		tau2, _, _ := prior.at(n.at)
		p.tau2 = append(p.tau2, tau2)
		l := lean(tau2 / (scale * scale))
		mean += n.prob * l
		square += n.prob * l * l
	}
	var unseen float64
	for _, j := range g.Columns {
		if p.squares[j] > 0 {
			p.aim(&p.sites[j])
			continue
		}
		if unseen == 0 {
			unseen = p.halfWidth(MatchedLevel, func(i int) float64 { return p.tau2[i] }) / normalOuter
		}
		p.sites[j].target.ridge = 1 / (unseen * unseen)
	}
	return mean, square
}

// aim sets the target of a site from the posterior of its τ.
func (p *propagation) aim(s *site) {
	// At each τ the weight keeps a share of the cavity's mean and loses the rest.
	var kept, lost, scatter float64
	for i, n := range p.nodes {
		share := n.prob / (1 + p.tau2[i]*s.precision)
		lost += share
		kept += share * p.tau2[i] * s.precision
	}
	for i, n := range p.nodes {
		off := 1/(1+p.tau2[i]*s.precision) - lost
		scatter += n.prob * off * off
	}
	scatter *= s.score * s.score / (s.precision * p.noise)
	variance := kept + scatter // in units of the cavity's

	// A weight torn between zero and its estimate is less sure than its cavity, and would need a
	// negative ridge, with which sweeps diverge. It keeps half the ridge that would give its mean.
	ridge := max((lost-scatter)/variance, lost/kept/2)
	p.hidden += p.cost * (variance - 1/(1+ridge))
	s.target.ridge, s.target.weight = ridge*s.precision, kept*s.score/s.precision
	s.target.mean = s.target.weight - lost*s.score/s.target.ridge
}

// minDF is the fewest degrees of freedom reported when the weights take all the rows: the spread
// of the responses still bounds the noise.
const minDF = 4

func (p *propagation) fit() Fit {
	f := Fit{Mean: make([]float64, p.Dim), Ridge: make([]float64, p.Dim), Variance: p.noise, DF: math.Inf(1), LogEvidence: p.logEvidence}
	if p.NoiseSD == 0 {
		f.Variance *= p.widening()
		f.DF = max(p.df/p.widening(), min(p.Rows, minDF))
		f.LogEvidence += math.Log(4*math.Pi/f.DF) / 2 // Laplace's method, over log σ²
	}
	for _, g := range p.groups {
		for _, j := range g.Columns {
			if f.Mean[j], f.Ridge[j] = p.sites[j].mean, p.sites[j].ridge; g.Kind == Fixed {
				f.Ridge[j] = f.Variance
			}
		}
	}
	return f
}
