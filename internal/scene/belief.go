package scene

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/chart"
)

// Masses are the shares of the probability that a belief's nested contours hold.
var Masses = []float64{0.99, 0.95, 0.8, 0.5, 0.2}

// Intercept is the name of the constant's weight.
const Intercept = "(Intercept)"

// A Belief is a moment's posterior for one or two weights, with the others
// integrated out: a Student-t, whose contours are ellipses.
type Belief struct {
	Places      []int      // of the weights among the moment's
	Margins     []blr.Dist // nil while any is undetermined
	Correlation float64
}

// Belief returns the belief about the one or two named weights.
func (m *Moment) Belief(names []string) Belief {
	b := Belief{Places: m.places(names)}
	for _, name := range names {
		w := m.Weight(name)
		if !w.Bounded() {
			return Belief{Places: b.Places}
		}
		b.Margins = append(b.Margins, w)
	}
	if len(names) == 2 && b.Margins[0].Scale > 0 && b.Margins[1].Scale > 0 {
		covariance := m.Cov()[b.Places[0]*len(m.Names)+b.Places[1]]
		b.Correlation = max(-1, min(covariance/b.Margins[0].Scale/b.Margins[1].Scale, 1))
	}
	return b
}

// Radius returns the Mahalanobis distance within which a Student-t in two
// dimensions has the given mass.
func Radius(mass, df float64) float64 {
	if math.IsInf(df, 1) {
		return math.Sqrt(-2 * math.Log1p(-mass))
	}
	const wholePanel = 1e6 // a contour so far out covers any panel, and a further one would overflow
	return min(math.Sqrt(df*math.Expm1(-2*math.Log1p(-mass)/df)), wholePanel)
}

// A Box is the limits of two axes.
type Box [2]chart.Range

// Room returns the limits that show a belief and the true weights, if those are
// known. It is zero for an undetermined belief.
func (b Belief) Room(truth []float64) (limits Box) {
	const fewest = 10 // degrees of freedom: room for longer tails would shrink the centre to a speck
	for k, w := range b.Margins {
		half := w.Scale * Radius(Masses[0], max(w.DF, fewest))
		if limits[k] = chart.Empty().With(w.Loc-half, w.Loc+half); truth != nil {
			limits[k] = limits[k].With(truth[k])
		}
		limits[k] = limits[k].Padded(Padding)
	}
	return limits
}

// DefaultPair chooses two of a model's weights, given moments in rising order.
// It favours those that are determined soonest, then any but the intercept, then
// the first. There must be two weights.
func DefaultPair(moments ...*Moment) []string {
	names := moments[len(moments)-1].Names
	rank := map[string]int{}
	for _, name := range names {
		soonest := slices.IndexFunc(moments, func(m *Moment) bool { return m.Weight(name).Bounded() })
		if rank[name] = 2 * soonest; soonest < 0 {
			rank[name] = 2 * len(moments)
		} else if name == Intercept {
			rank[name]++
		}
	}
	best := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(rank[a], rank[b]) })[:2]
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(best, name) })
}
