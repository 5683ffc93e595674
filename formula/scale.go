package formula

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/terms"
)

// A Scale reads a prediction of a left side such as log(y) in y's own units. The nil Scale
// leaves a prediction as it is.
type Scale terms.Scale

// ResponseScale returns the scale of the model's response, which is nil if the left side is
// a column as it stands. It fails unless the left side only rises or only falls with one column.
func (m *Model) ResponseScale() (*Scale, error) {
	if _, transformed := m.Response(); !transformed {
		return nil, nil //nolint:nilnil // the nil Scale is one
	}
	s, err := m.engine().Formula().Scale()
	return (*Scale)(s), err
}

// Median returns the response that is as likely to be exceeded as not. It is no mean: under
// log(y), the mean of y is larger.
func (s *Scale) Median(d blr.Dist) float64 { return s.from(d.Loc) }

func (s *Scale) from(z float64) float64 {
	if s == nil {
		return z
	}
	return (*terms.Scale)(s).From(z)
}

// Interval is [blr.Dist.Interval] in the response's units. An end stays within the values
// that the left side takes, so that under sqrt(y) none is below zero.
func (s *Scale) Interval(d blr.Dist, level float64) (lo, hi float64) {
	if lo, hi = d.Interval(level); s != nil && s.Falls {
		lo, hi = hi, lo
	}
	return s.from(lo), s.from(hi)
}

// Above returns the probability of a response above y.
func (s *Scale) Above(d blr.Dist, y float64) float64 {
	if s == nil {
		return d.Survival(y)
	}
	z := (*terms.Scale)(s).To(y)
	if s.Falls {
		return d.CDF(z)
	}
	return d.Survival(z)
}

// logScore returns the log density, in the response's units, of an outcome z of the left
// side. At the end of a range, such as 0 under sqrt(y), lies all the probability beyond it,
// and that takes the density's place.
func (s *Scale) logScore(d blr.Dist, z float64) float64 {
	y := s.from(z)
	slope := (*terms.Scale)(s).Slope(y)
	switch {
	case !math.IsInf(slope, 0):
		return d.LogProb(z) + math.Log(slope)
	case s.from(math.Inf(-1)) == y:
		return math.Log(d.CDF(z))
	}
	return math.Log(d.Survival(z))
}
