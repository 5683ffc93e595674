package contrast

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/student"
)

// A Race is all the numbers against one another.
type Race struct {
	Order []int     // best estimate first; those without one last
	Best  []float64 // the probability that each is the best; NaN if any difference is unbounded or none
	Rough bool      // so many may be best that what their errors share is only mostly kept

	beliefs Beliefs
	curve   *Curve
	means   []float64 // of each on the curve, if there is one
	safest  int       // the one with the highest mean, and so the least expected loss
	regret  float64   // that loss
}

// negligible is a chance that is left out of account.
const negligible = 1e-6

// NewRace finds which is likely to be highest, or else lowest.
//
// The leader and the runner-up are compared in closed form, and what the others change is found from a
// fixed set of draws. So the answer is exact for two, and always the same.
func NewRace(b Beliefs, g *Curve, lowest bool) *Race {
	if lowest {
		b, g = Negated(b), g.mirrored()
	}
	n := b.Len()
	r := &Race{Order: make([]int, n), Best: slices.Repeat([]float64{math.NaN()}, n), beliefs: b, curve: g, regret: math.NaN()}
	gaps := r.rank()
	leader, contenders, chances := r.Order[0], []int(nil), make([]float64, n)
	for _, i := range r.Order[1:] {
		if !gaps[i].Bounded() || gaps[i].Scale == 0 && gaps[i].Loc == 0 {
			return r
		}
		if chances[i] = gaps[i].Survival(0); chances[i] > negligible/float64(n) {
			contenders = append(contenders, i)
		}
	}
	copy(r.Best, chances) // which bound those of the others
	if r.regret = 0; n == 1 {
		r.Best[0] = 1
		return r
	}
	if contenders == nil {
		contenders = []int{slices.MaxFunc(r.Order[1:], func(i, j int) int { return cmp.Compare(chances[i], chances[j]) })}
	}
	slices.SortStableFunc(contenders, func(i, j int) int { return cmp.Compare(chances[j], chances[i]) })
	r.run(slices.Insert(contenders, 0, leader), gaps)
	return r
}

// rank sets the Order, and returns each number less the first in it.
func (r *Race) rank() []blr.Dist {
	gaps := make([]blr.Dist, len(r.Order))
	against := func(j int) {
		for i := range gaps {
			r.Order[i], gaps[i] = i, r.beliefs.Difference(i, j)
		}
		slices.SortStableFunc(r.Order, func(i, j int) int { return cmp.Compare(gaps[j].Loc, gaps[i].Loc) })
	}
	const mostTried = 100
	start := 0 // one that is determined, if that is soon found
	for i := range min(len(gaps), mostTried) {
		if !math.IsNaN(r.beliefs.Value(i).Loc) {
			start = i
			break
		}
	}
	if against(start); r.Order[0] != start {
		against(r.Order[0])
	}
	return gaps
}

// run fills in the results of the leader, which comes first, and of those that may beat it.
func (r *Race) run(field []int, gaps []blr.Dist) {
	g, second := r.curve, gaps[field[1]]
	ahead := [2]float64{second.CDF(0), second.Survival(0)} // the chances that the leader is, and the runner-up
	top := r.beliefs.Value(field[0])
	lossTails, slope := second, g.slope(top)
	if r.safest = field[0]; g != nil { // exp of a Student-t has no mean
		lossTails = normalLike(second)
		if r.findMeans(second.DF); !slices.Contains(field, r.safest) {
			field = append(field, r.safest)
		}
	}
	r.regret = slope * shortfall(lossTails)
	switch {
	case g == nil && slices.ContainsFunc(field[1:], func(i int) bool { return g.lacksMean(gaps[i], 1) }):
		r.regret = math.Inf(1)
	case g != nil && !top.Bounded():
		r.regret, g = math.NaN(), nil
	case g != nil && math.IsInf(r.means[r.safest], 0):
		r.regret, g = math.Inf(1), nil
	}
	r.Best[field[0]], r.Best[field[1]] = ahead[0], ahead[1]
	if len(field) == 2 && g == nil || second.Scale == 0 {
		return
	}

	c := newCloud(r.beliefs, field, gaps, g != nil)
	r.Rough = c.rough
	var wins [2][]float64 // by which of the first two is ahead
	wins[0], wins[1] = make([]float64, len(field)), make([]float64, len(field))
	var counts [2]float64
	beyond, safest := 0.0, slices.Index(field, r.safest) // what its loss has beside the runner-up's part in the leader's
	c.each(second.DF, func(errors []float64, topError, scale float64) {
		winner, most := c.winner(errors, scale)
		side := 0
		if c.gaps[1]+scale*errors[1] > 0 {
			side = 1
		}
		wins[side][winner]++
		counts[side]++
		if g != nil {
			scale = lossTails.Scale / second.Scale
			_, most = c.winner(errors, scale)
			θ := top.Loc + scale*topError
			most = g.From(θ+most) - g.From(θ+c.gaps[safest]+scale*errors[safest])
		}
		beyond += most - slope*max(0, c.gaps[1]+scale*errors[1])
	})
	r.regret = max(0, r.regret+beyond/(counts[0]+counts[1]))
	for k, i := range field {
		r.Best[i] = 0
		for side, chance := range ahead {
			if counts[side] > 0 {
				r.Best[i] += chance * wins[side][k] / counts[side]
			} else if k == side {
				r.Best[i] += chance
			}
		}
	}
}

// Loss returns by how much g of number i is expected to fall short of the best, whichever that is.
// It is infinite if errors of negligible chance decide it.
func (r *Race) Loss(i int) float64 {
	switch {
	case i == r.safest || !(r.regret < math.Inf(1)):
		return r.regret
	case r.curve == nil:
		return r.regret + r.beliefs.Difference(r.safest, i).Loc
	default:
		return r.regret + r.means[r.safest] - r.means[i]
	}
}

// findMeans sets the means and the safest. They take one df, as the draws do, so that all losses are of one distribution.
func (r *Race) findMeans(df float64) {
	r.means = make([]float64, len(r.Order))
	for _, i := range r.Order {
		if r.means[i] = r.curve.mean(r.beliefs.Value(i), df); r.means[i] > r.means[r.safest] {
			r.safest = i
		}
	}
}

// normalLike returns the normal distribution with the same 95% interval.
func normalLike(d blr.Dist) blr.Dist {
	d.Scale, d.DF = d.Scale*student.Central(0.95, d.DF)/student.Central(0.95, math.Inf(1)), math.Inf(1)
	return d
}

// mean returns that of g(θ), for the normal that is like θ with df degrees of freedom; or an infinity.
func (g *Curve) mean(d blr.Dist, df float64) float64 {
	d.DF = min(d.DF, df)
	for _, side := range [2]int{1, -1} {
		if g.lacksMean(d, side) {
			return math.Inf(side)
		}
	}
	const step, nodes = 1.0 / 16, 128
	d, sum := normalLike(blr.Dist{Loc: d.Loc, Scale: d.Scale, DF: df}), 0.0
	for k := -nodes; k <= nodes; k++ {
		z := step * float64(k)
		sum += math.Exp(-z*z/2) * g.From(d.Loc+d.Scale*z)
	}
	return sum * step / math.Sqrt(2*math.Pi)
}

// lacksMean reports whether the negligible end of a Student-t, on the side 1 or −1, would move the mean
// of g(θ) by more than its standard error. Past a far point, a tail's mean is df/(df − 1) times as far.
func (g *Curve) lacksMean(d blr.Dist, side int) bool {
	if math.IsInf(d.DF, 1) || !math.IsInf(g.At(math.Inf(side)), 0) {
		return false
	}
	far := g.At(d.Loc+float64(side)*d.Scale*student.InverseTail(negligible, d.DF)) - g.At(d.Loc)
	return negligible*math.Abs(far)*d.DF > max(0, d.DF-1)*g.slope(d)*d.Scale
}

// shortfall returns the mean of max(0, d).
func shortfall(d blr.Dist) float64 {
	if d.Scale == 0 {
		return max(0, d.Loc)
	} else if d.DF <= 1 {
		return math.Inf(1)
	}
	z := d.Loc / d.Scale
	return d.Scale * max(0, (1+(1+z*z)/(d.DF-1))*math.Exp(student.LogDensity(z, d.DF))+z*d.Survival(0))
}
