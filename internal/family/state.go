package family

import (
	"math"

	"github.com/blr-go/blr/internal/forecast"
	"github.com/blr-go/blr/internal/student"
)

// A Belief is a blr.Dist.
type Belief = forecast.Belief

// A State is what a model keeps beside the summary of its stand-ins. States add, as summaries do.
type State struct {
	// The sums of the rows' weights, and of their weighted responses and offsets.
	Rows    float64 `json:"rows,omitempty"`
	Sum     float64 `json:"sum,omitempty"`
	Offsets float64 `json:"offsets,omitempty"`

	Excess forecast.Excess `json:"excess,omitzero"`  // under NegativeBinomial
	Strain float64         `json:"strain,omitempty"` // see Strained

	// Under Student the sums are of the ordinary rows alone, and these go with them.
	Squares  float64 `json:"squares,omitempty"`
	Exact    float64 `json:"exact,omitempty"` // how many have had next to no error
	Scale    float64 `json:"scale,omitempty"` // the latest
	Outliers int64   `json:"outliers,omitempty"`
}

// weakVariance is that of the belief that a row's η is the usual one, which tames what little the first
// rows say. Since it is of η and not of the weights, it needs no units. At an sd of 3 it would bias
// the weights by several standard errors.
const weakVariance = 5 * 5

// Fade makes all rows so far count for a share of what they did.
func (s *State) Fade(share float64) {
	s.Rows, s.Sum, s.Offsets, s.Squares = share*s.Rows, share*s.Sum, share*s.Offsets, share*s.Squares
	s.Excess.Information, s.Strain, s.Exact = share*s.Excess.Information, share*s.Strain, share*s.Exact
}

// Merge adds the rows of another state.
func (s *State) Merge(o State) {
	s.Rows, s.Sum, s.Offsets, s.Outliers = s.Rows+o.Rows, s.Sum+o.Sum, s.Offsets+o.Offsets, s.Outliers+o.Outliers
	s.Squares, s.Exact, s.Strain, s.Scale = s.Squares+o.Squares, s.Exact+o.Exact, s.Strain+o.Strain, max(s.Scale, o.Scale)
	s.Excess.Merge(o.Excess)
}

// Valid reports whether a state that was read from a file could have been written.
func (s *State) Valid(k Kind) bool {
	return min(s.Rows, s.Squares, s.Exact, s.Strain, s.Scale, s.Excess.Alpha, s.Excess.Information, float64(s.Outliers)) >= 0 &&
		(!k.Linked() || s.Sum >= 0) && (k != Binomial || s.Sum < s.Rows+0.5)
}

func (s *State) count(r Row, share float64) {
	w := share * r.Weight
	s.Rows, s.Sum, s.Offsets = s.Rows+w, s.Sum+w*r.Y, s.Offsets+w*r.Offset
}

// Theta returns θ, which is +Inf unless counts vary more than Poisson's.
func (s *State) Theta(k Kind) float64 { return 1 / s.α(k) }

func (s *State) α(k Kind) float64 {
	if k != NegativeBinomial {
		return 0
	}
	return s.Excess.Value()
}

// usual returns the η of a row that is as the rows so far have been.
func (s *State) usual(k Kind, offset float64) float64 {
	return k.link((s.Sum+0.5)/(s.Rows+1)) + offset - (s.Offsets+offset)/(s.Rows+1)
}

// moments returns η and v from a belief about a row less its offset.
func moments(b Belief, offset float64) (η, v float64) {
	if !b.Bounded() {
		return 0, math.Inf(1)
	}
	if v = b.Scale * b.Scale; b.DF < math.MaxFloat64 { // as wide as the Student-t is at 95%
		widening := student.Central(0.95, b.DF) / student.Central(0.95, math.Inf(1))
		v *= widening * widening
	}
	return b.Loc + offset, v
}

// StandIn takes a row of a linked kind, and the belief about its η less the offset. It returns the
// normal observation that would leave η with the same mean and variance as the row does.
func (s *State) StandIn(k Kind, b Belief, r Row) (y, weight float64) {
	η, v := moments(b, r.Offset)
	usual, stretch := 0.0, 1.0
	if v > weakVariance/1000.0 { // else it would change nothing
		usual = s.usual(k, r.Offset)
		if oneSided := r.Y == 0 || k == Binomial && r.Y == 1; oneSided && weakVariance < v && v < (η-usual)*(η-usual) {
			// The belief is wide because a predictor is far out, and the row says only on which side η
			// lies. Tamed, it would say that η is near the usual one, and pin that weight to zero for
			// good. To so wide a belief the row is a step at any scale, so it is taken on a shrunken axis.
			stretch = math.Sqrt(v / weakVariance)
			η, v = usual+(η-usual)/stretch, weakVariance
		} else {
			v = 1 / (1/v + 1.0/weakVariance)
			η += v / weakVariance * (usual - η)
		}
	}
	l := likelihood{r, k, s.α(k)}
	if s.count(r, 1); k == NegativeBinomial {
		observeExcess(&s.Excess, math.Exp(min(η, farthest)), v, r)
	}
	if y, weight = l.standIn(η, v); r.Weight > 1 && k.Takes(r.Y, false) {
		move := (y - η) * v * weight / (1 + v*weight)
		s.Strain += weight * move * move
	}
	if stretch > 1 {
		y, weight = usual+(y-usual)*stretch, weight/(stretch*stretch)
	}
	return y - r.Offset, weight
}

// Strained reports whether one pass is likely to be over a standard error off, for rows that each stand
// for many alike, as in a table of frequencies. Such a row drags η its own way, and its stand-in is made
// there. The error that this leaves in the score goes with its weight times the square of that move.
func (s *State) Strained(k Kind) bool {
	const perError = 20 // in simulation, of tables and of streams with weights up to 100
	all := likelihood{Row{Weight: s.Rows}, k, s.α(k)}
	_, _, information := all.slopes(k.link((s.Sum + 0.5) / (s.Rows + 1)))
	return s.Strain > perError*math.Sqrt(information)
}

// Up to this variance of η, the mode and the curvature after a row stand for the moments. They are
// quicker, and for rare events better: the means would put the intercept half a standard error below R's.
const narrow = 1

// standIn regresses the score on η, over the belief after the row. By Stein's lemma that
// matches the moments, and it takes no difference of two precisions.
func (l *likelihood) standIn(η, v float64) (y, weight float64) {
	mode, score, curvature := l.mode(η, v)
	if v <= narrow {
		return mode + score/curvature, curvature
	}
	// On so smooth a bump, the trapezoid rule is exact to several digits with a node for each sd.
	const negligible = -12
	step := min(1, 1/math.Sqrt(1/v+curvature))
	mass, δs, squares, gains, products := 1.0, 0.0, 0.0, 0.0, 0.0
	for _, step := range [2]float64{step, -step} {
		for δ, height := step, 0.0; height > negligible; δ += step {
			height = l.rise(mode, δ) - δ*(mode-η+δ/2)/v
			there, _, _ := l.slopes(mode + δ)
			p, gain := math.Exp(height), there-score
			mass, δs, squares, gains, products = mass+p, δs+p*δ, squares+p*δ*δ, gains+p*gain, products+p*δ*gain
		}
	}
	shift := δs / mass
	if weight = (shift*gains - products) / (squares - shift*δs); !(weight > 0 && weight <= math.MaxFloat64) {
		return mode + score/curvature, curvature // so far out that the score does not change in any digit
	}
	return mode + shift + (score+gains/mass)/weight, weight
}

// mode returns the most probable η after the row, and the slopes there.
func (l *likelihood) mode(η, v float64) (mode, score, curvature float64) {
	const mostSteps, longest = 200, 2.0
	if mode = η; l.kind != Binomial && l.α == 0 {
		mode = min(η, farthest) // from above, each step comes down by only 1
	}
	for range mostSteps {
		score, curvature, _ = l.slopes(mode)
		step := (v*score - (mode - η)) / (1 + v*curvature)
		if math.Abs(step) < 0.01 && step*step*(1+v*curvature) <= 0.01*v { // and a tenth of an sd
			break
		}
		mode += min(max(step, -longest), longest)
	}
	return mode, score, curvature
}
