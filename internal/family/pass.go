package family

import "math"

// A Pass is one reading of a group's rows, with stand-ins at the weights that the pass before
// has led to. For a linked kind that is R's iteratively reweighted least squares. The zero
// Pass is the first, which needs no weights.
type Pass struct {
	Number    int     `json:"number,omitempty"`
	Last      bool    `json:"last,omitempty"` // it follows one that found the rows separated
	Tolerance float64 `json:"tolerance,omitempty"`
	Alpha     float64 `json:"alpha,omitempty"`
	Scale     float64 `json:"scale,omitempty"`
	Rank      float64 `json:"rank,omitempty"`
	Earlier   float64 `json:"earlier,omitempty"` // the Moved of the pass before, if that had only runaway rows to settle

	// The rest is what its rows add up to.
	State     State   `json:"state,omitzero"`
	Rows      float64 `json:"rows,omitempty"`
	Moved     float64 `json:"moved,omitempty"`   // the most that a row's η has since the pass before
	Runaway   bool    `json:"runaway,omitempty"` // some row that is already certain still moves
	Score     float64 `json:"score,omitempty"`   // of log α, or for the scale
	Curvature float64 `json:"curvature,omitempty"`
	Reach     float64 `json:"reach,omitempty"`  // the sum of |η|
	Travel    float64 `json:"travel,omitempty"` // the squared move of the weights, in their standard errors
}

// A Place is where a row stands in the earlier passes.
type Place struct {
	Now, Before float64 // its η less the offset, by the last pass and the one before
	Variance    float64 // of Now; needed only in a Last pass
	Share       float64 // what forgetting leaves of the row
}

const (
	// Beyond this η, an outcome that came true was certain, and moves the other weights by nothing.
	certain = 15

	// Counts with less excess than this are Poisson's.
	leastα = 1e-8

	// Counts that have not settled in so many passes may be swinging about the answer.
	plainPasses = 20

	// The scale solves mean z²/(z² + pivot) = 1/3, so that it holds until a third of the rows are
	// wild. The pivot gives normal noise the scale that a Student-t of 4 degrees has for it.
	pivot = 1.55441
)

// StandIn returns that of a row, whose Y is less its offset only under Student.
func (p *Pass) StandIn(k Kind, r Row, at Place) (y, weight float64) {
	if p.Rows += at.Share; k == Student {
		return p.robust(r, at)
	}
	p.State.count(r, at.Share)
	l, η := likelihood{r, k, p.Alpha}, at.Now+r.Offset
	switch {
	case p.Number == 0 && k == Binomial && (r.Y == 0 || r.Y == 1):
		η = k.link((r.Y + 0.5) / 2) // R starts a heavy row so far out that the passes overshoot, and diverge
	case p.Number == 0 && k == Binomial:
		η = k.link((r.Weight*r.Y + 0.5) / (r.Weight + 1))
	case p.Number == 0:
		η = k.link(r.Y + 0.1)
	case p.Number > plainPasses && k == NegativeBinomial:
		η -= (at.Now - at.Before) / 3 // which damps an overshoot of up to three times the error
	}
	moved, sure := math.Abs(at.Now-at.Before), r.Y == 0 && η < -certain || k == Binomial && r.Y == 1 && η > certain
	switch {
	case p.Number == 0 || at.Share == 0:
	case sure && p.Last:
		// Separated rows would run on for ever, and leave nothing in the summary for later rows to
		// add to. So they are brought back to where together they weigh as much as half an event.
		η = math.Copysign(max(0, math.Abs(η)-max(0, math.Log(math.E*at.Variance/2))), η) // the variance is a pass behind
		_, _, weight = l.slopes(η)
		return η - r.Offset, weight
	case sure:
		p.Runaway = p.Runaway || moved > 0.5
	default:
		p.Moved = max(p.Moved, moved*at.Share)
	}
	if k == NegativeBinomial && p.Number > 0 {
		const step = 1e-3 // in log α
		μ, w := math.Exp(min(η, farthest)), at.Share*r.Weight
		here, there := p.Alpha*excessScore(r.Y, μ, p.Alpha), p.Alpha*(1+step)*excessScore(r.Y, μ, p.Alpha*(1+step))
		p.Score, p.Curvature = p.Score+w*here, p.Curvature+w*(here-there)/step
		p.State.Excess.Information += w * excessInformation(μ, p.Alpha)
		p.Travel += w * μ / (1 + p.Alpha*μ) * moved * moved
	}
	score, _, weight := l.slopes(η)
	return η + score/weight - r.Offset, weight
}

func (p *Pass) robust(r Row, at Place) (y, weight float64) {
	if p.Scale == 0 { // in the first pass, or where least squares leaves no noise
		return r.Y, r.Weight * credit
	}
	scale := p.Scale / math.Sqrt(r.Weight)
	z := size(r.Y, at.Now, scale)
	p.Score, p.Reach = p.Score+at.Share*(1-pivot/(pivot+z*z)), p.Reach+at.Share*math.Abs(at.Now)*math.Sqrt(r.Weight)
	moved := at.Share * size(at.Before, at.Now, scale+1e-6*math.Abs(at.Now))
	p.Moved, p.Travel = max(p.Moved, moved), p.Travel+moved*moved
	p.State.sort(r, z, at.Share)
	return robust(r, z, r.Y-at.Now)
}

// Merge adds the rows of another share of the same pass.
func (p *Pass) Merge(o *Pass) {
	p.State.Merge(o.State)
	p.Rows, p.Score, p.Curvature, p.Reach = p.Rows+o.Rows, p.Score+o.Score, p.Curvature+o.Curvature, p.Reach+o.Reach
	p.Moved, p.Travel, p.Runaway = max(p.Moved, o.Moved), p.Travel+o.Travel, p.Runaway || o.Runaway
}

// Next returns the pass that follows, given the rank and the noise of this one's fit, and how far
// an η may move in a pass that is to count as settled.
func (p *Pass) Next(k Kind, rank int, noise, tolerance float64) Pass {
	next := Pass{Number: p.Number + 1, Last: p.settled(k), Tolerance: tolerance, Rank: float64(rank)}
	if p.Runaway && (p.Moved <= p.Tolerance || p.creeps(k)) {
		next.Earlier = p.Moved
	}
	switch {
	case k == NegativeBinomial:
		next.Alpha = p.nextα()
	case k == Student && p.Number > 0:
		next.Scale = p.nextScale()
	case k == Student && noise > 0:
		next.Scale = noise
	}
	return next
}

func (p *Pass) nextα() float64 {
	if p.Number == 0 || p.State.Sum == 0 { // zeros alone are the more likely, the larger α is
		return 1
	}
	const longest = 2
	step := math.Copysign(longest, p.Score)
	if math.Abs(p.Score) < longest*p.Curvature {
		step = p.Score / p.Curvature
	}
	return min(max(p.Alpha*math.Exp(step), leastα), 1/leastα)
}

func (p *Pass) nextScale() float64 {
	const rounding = 1e-13
	if free := p.Rows - p.Rank; free > 0 {
		return max(p.Scale*math.Sqrt(3*p.Score/free), rounding*p.Reach/p.Rows)
	}
	return p.Scale
}

// settled reports whether another pass would change nothing, but for rows that run away.
func (p *Pass) settled(k Kind) bool {
	near := func(a, b, least float64) bool { return math.Abs(a-b) <= p.Tolerance*max(b, least) }
	if p.Runaway && p.Moved > p.Earlier {
		// Separated rows matter less with each pass. A row that is merely far out holds the others
		// back while it weighs anything, and lets them go ever faster.
		return false
	}
	return p.creeps(k) || p.Number > 1 && p.Moved <= p.Tolerance &&
		(k != NegativeBinomial || near(p.nextα(), p.Alpha, 1e-3)) &&
		(k != Student || near(p.nextScale(), p.Scale, 1e-6*p.Reach/max(p.Rows, 1)))
}

// creeps reports whether the passes, which may go on for ever where a few rows leave the likelihood
// nearly flat, now move the weights and the scale by nothing that matters.
func (p *Pass) creeps(k Kind) bool {
	const negligible = 1e-3 * 1e-3 // squared standard errors
	switch {
	case k == Student && p.Number > 1:
		step := p.nextScale()/p.Scale - 1
		return p.Travel+p.Rows*step*step <= negligible
	case k == NegativeBinomial && p.Number > plainPasses:
		return p.Travel+p.Score*math.Log(p.nextα()/p.Alpha) <= negligible
	}
	return false
}

// Done reports whether the pass has the answer.
func (p *Pass) Done(k Kind) bool { return p.Last || p.settled(k) && !p.Runaway }

// Result returns the state with which to go on in one pass.
func (p *Pass) Result() State {
	s := p.State
	if s.Scale = p.Scale; p.Alpha > leastα {
		s.Excess.Alpha = p.Alpha
	}
	return s
}
