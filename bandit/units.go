package bandit

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// moments are the running means and variances of the features and, last, of the reward.
type moments struct {
	Count    float64   `json:"count"`
	Mean     []float64 `json:"mean"`
	Variance []float64 `json:"variance"`
	// Deviation is the mean distance of a reward from the mean of those before it.
	Deviation float64 `json:"deviation"`
	// Present is, for each of the last features, which are levels, the share of rewards at that level.
	Present []float64 `json:"present,omitempty"`
}

func newMoments(n int) moments {
	return moments{Mean: make([]float64, n), Variance: make([]float64, n)}
}

func (m *moments) add(x []float64, reward float64) {
	share := 1 / (m.Count + 1)
	rest := m.Count * share
	if m.Count > 0 {
		m.Deviation = rest*m.Deviation + share*math.Abs(reward-m.Mean[len(x)])
	}
	m.Count++
	for j, v := range x[len(x)-len(m.Present):] {
		if m.Present[j] *= rest; v != 0 {
			m.Present[j] += share
		}
	}
	for j := range m.Mean {
		v := reward
		if j < len(x) {
			v = x[j]
		}
		off := v - m.Mean[j]
		m.Variance[j] = rest * (m.Variance[j] + share*off*off)
		m.Mean[j] = v - rest*off
	}
}

// sd returns a standard deviation, or 0 if it is lost in rounding or about to underflow.
func (m *moments) sd(j int) float64 {
	if sd := math.Sqrt(m.Variance[j]); sd > max(1e-11*math.Abs(m.Mean[j]), 1e-100) {
		return sd
	}
	return 0
}

// unit returns the sd, or for a level the root of its mean square where it is present. One that
// has not been present is taken for an indicator.
func (m *moments) unit(j int) float64 {
	level := j - (len(m.Mean) - 1 - len(m.Present))
	if level < 0 || level == len(m.Present) {
		return m.sd(j)
	}
	if squares := m.Variance[j] + m.Mean[j]*m.Mean[j]; min(squares, m.Present[level]) > 1e-200 {
		return math.Sqrt(squares / m.Present[level])
	}
	return 1
}

func (m *moments) units(binomial bool) units {
	u := units{Mean: slices.Clone(m.Mean), SD: make([]float64, len(m.Mean)), Binomial: binomial}
	for j := range u.SD {
		u.SD[j] = m.unit(j)
	}
	if sd := u.SD[len(u.SD)-1]; binomial {
		u.LogOdds = m.logOdds()
	} else if sd > 0 {
		u.NoiseRows = min(noiseRows*(sd/m.Deviation)*(sd/m.Deviation), maxNoiseRows)
	}
	return u
}

// units standardise the features and, last, the reward. SD is 0 for what has not varied.
type units struct {
	Mean []float64 `json:"mean"`
	SD   []float64 `json:"sd"`
	// NoiseRows is how many rewards it takes to outweigh the belief that an arm's noise has the
	// pooled variance. It grows with the rewards' tails: where they are rare, as clicks are, a
	// long run of zeros must not pass for certainty.
	NoiseRows float64 `json:"noise_rows"`

	// Binomial says that rewards are yes or no. Their unit is then that of a logit, about LogOdds.
	Binomial bool    `json:"binomial,omitempty"`
	LogOdds  float64 `json:"log_odds,omitempty"`
}

// ready reports whether the rewards have a unit, without which there is no prior.
func (u *units) ready() bool { return u.Binomial || u.SD[len(u.SD)-1] > 0 }

// stale reports whether a pooled mean or standard deviation has moved by a quarter of a unit.
func (u *units) stale(m *moments) bool {
	for j, unit := range u.SD {
		sd := m.unit(j)
		if moved := math.Abs(m.Mean[j] - u.Mean[j]); max(math.Abs(sd-unit), moved) > unit/4 {
			return true
		}
	}
	return u.Binomial && math.Abs(m.logOdds()-u.LogOdds) > 0.25
}

// holdConstants puts the features that have never varied back to their usual values: without
// a unit, there is no telling whether a change is large or small.
func (u *units) holdConstants(x []float64) {
	for j := range x {
		if u.SD[j] == 0 {
			x[j] = u.Mean[j]
		}
	}
}

const (
	noiseRows    = 8 // for rewards that are all one sd from their mean
	maxNoiseRows = 1e6
)

// A pooledPrior is a prior on the noise, and one on the weights in the form of imaginary rows.
// A covariance matrix in the caller's units would be singular in float64 for a feature such as
// a timestamp.
type pooledPrior struct {
	noise blr.Prior
	rows  *blr.Stats
}

// prior returns w | σ² ~ N(0, σ²I), for standardised rewards and features. A logit has a σ of 1.
func (u *units) prior() pooledPrior {
	features := len(u.Mean) - 1
	s, slopes := blr.NewStats(features+1), blr.Column{Where: make([]int32, features), Values: make([]float64, features)}
	for j, sd := range u.SD[:features] {
		if sd == 0 {
			sd = max(1, math.Abs(u.Mean[j]))
		}
		slopes.Where[j], slopes.Values[j] = int32(j+1), sd
	}
	// The moments come from rows that were checked, so these pass too.
	_ = s.AddColumns(blr.Columns{X: []blr.Column{slopes}, Y: make([]float64, features)})
	row := append([]float64{1}, u.Mean[:features]...)
	if u.Binomial {
		_ = s.Add(row, u.LogOdds)
		return pooledPrior{blr.Flat{NoiseSD: 1}, s}
	}
	_ = s.Add(row, u.Mean[features])
	shape, sd := u.NoiseRows/2, u.SD[features]
	return pooledPrior{blr.NormalInverseGamma{SD: []float64{math.Inf(1)}, Shape: shape, Scale: shape * sd * sd}, s}
}
