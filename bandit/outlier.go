package bandit

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// An outlier is a reward so far from all the others that it may be a glitch or a first jackpot.
// Only later rewards can tell which, so it counts at a capped value until they have spread as far.
type outlier struct {
	Row    []float64 `json:"row"` // the intercept and the features
	Reward float64   `json:"reward"`
	Capped float64   `json:"capped"`
	Weight float64   `json:"weight"` // its discount
}

const (
	// maxLeap is how many spans from the mean a reward may count. One reward can then multiply the
	// pooled variance by ten at most, so that each real jackpot makes room for a larger one.
	maxLeap = 3
	// leastWeight is the discount at which an outlier is forgotten.
	leastWeight = 1e-9
)

// span returns the rewards' mean and the root of their sum of squares about it, which no reward
// at full weight is further away than. It is +Inf until they have varied.
func (m *moments) span() (mean, span float64) {
	last := len(m.Mean) - 1
	if m.Count < 2 || m.sd(last) == 0 {
		return m.Mean[last], math.Inf(1)
	}
	return m.Mean[last], m.sd(last) * math.Sqrt(m.Count)
}

// capped returns the value at which a new reward counts.
func (m *moments) capped(reward float64) float64 {
	mean, span := m.span()
	return max(mean-maxLeap*span, min(reward, mean+maxLeap*span))
}

// believes reports whether other rewards have borne an outlier out.
func (m *moments) believes(o outlier) bool {
	mean, span := m.span()
	return !math.IsInf(span, 1) && math.Abs(o.Reward-mean) <= span
}

// addTo adds the outlier's row to s with the given reward.
func (o outlier) addTo(s *blr.Stats, reward float64) error {
	row := blr.NewStats(s.Dim())
	if err := row.Add(o.Row, reward); err != nil {
		return err
	}
	if err := row.Discount(o.Weight); err != nil {
		return err
	}
	return s.Merge(row)
}

// settleOutliers moves to the arm's rows, at their full value, the outliers that are now believed.
func (a *arm) settleOutliers(pooled *moments) error {
	for _, o := range a.outliers {
		if pooled.believes(o) {
			if err := o.addTo(a.rows, o.Reward); err != nil {
				return err
			}
		}
	}
	a.outliers = slices.DeleteFunc(a.outliers, func(o outlier) bool { return pooled.believes(o) || o.Weight < leastWeight })
	return nil
}

func (o outlier) valid(dim int) bool {
	return len(o.Row) == dim && o.Weight >= 0 && o.Weight <= 1 &&
		blr.CheckRow(o.Row, o.Reward, 1) == nil && blr.CheckRow(o.Row, o.Capped, 1) == nil
}
