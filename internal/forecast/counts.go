package forecast

import "math"

// An Excess learns how much more counts vary than Poisson's do: α in the variance μ + αμ².
// It is the mean of what each count says of α, weighted by its information.
type Excess struct {
	Sum         float64 `json:"sum"`
	Information float64 `json:"information"`
}

// unsure is the information of one large count that says α is 1. To start from zero would make the
// first rows as sure as Poisson's.
const unsure = 0.5

// Value returns α.
func (e *Excess) Value() float64 { return max(0, (e.Sum+unsure)/(e.Information+unsure)) }

// Set makes α a value, and keeps the information.
func (e *Excess) Set(α float64) { e.Sum = α*(e.Information+unsure) - unsure }

// Add takes more counts.
func (e *Excess) Add(sum, information float64) {
	e.Sum, e.Information = e.Sum+sum, e.Information+information
}

// Fade makes the counts so far weigh a share of what they did.
func (e *Excess) Fade(share float64) { e.Sum, e.Information = share*e.Sum, share*e.Information }

// ObserveCount is Observe for a count, which the caller has added to the Excess. Its chances are
// those that the model gave to a smaller one, and to itself.
//
// A count has no one percentile but a range of them. The bet is on a point in that range, and
// since these points are spread evenly, the percentiles under a right model are still uniform.
func (r *Record) ObserveCount(chances func() (below, at float64)) {
	if r.Excess.Fade(1 - slowRate); r.Won {
		return
	}
	below, at := chances()
	_, point := math.Modf((r.Bet.Rows + 1) * math.Phi)
	r.Won = r.Bet.place(math.Sqrt2*math.Erfinv(min(1, math.Abs(2*(below+point*at)-1))), math.Inf(1))
}
