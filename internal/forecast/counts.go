package forecast

import "math"

// An Excess is how much more counts vary than Poisson's do: α in the variance μ + αμ², and the
// information that it rests on.
type Excess struct {
	Alpha       float64 `json:"alpha"`
	Information float64 `json:"information"`
}

// Value returns α. Before any counts it is 1, since zero would make the first as sure as Poisson's.
func (e *Excess) Value() float64 {
	if e.Information == 0 {
		return 1
	}
	return e.Alpha
}

// Merge adds what other counts have shown.
func (e *Excess) Merge(o Excess) {
	if e.Information += o.Information; o.Information > 0 {
		e.Alpha += o.Information / e.Information * (o.Alpha - e.Alpha)
	}
}

// ObserveCount is Observe for a count, which the caller has added to the Excess. Its chances are
// those that the model gave to a smaller one, and to itself.
//
// A count has no one percentile but a range of them. The bet is on a point in that range, and
// since these points are spread evenly, the percentiles under a right model are still uniform.
func (r *Record) ObserveCount(chances func() (below, at float64)) {
	if r.Excess.Information *= 1 - slowRate; r.Won {
		return
	}
	below, at := chances()
	_, point := math.Modf((r.Bet.Rows + 1) * math.Phi)
	r.Won = r.Bet.place(math.Sqrt2*math.Erfinv(min(1, math.Abs(2*(below+point*at)-1))), math.Inf(1))
}
