package formula

import (
	"encoding/json"
	"fmt"
	"math"

	"github.com/blr-go/blr"
)

// A Summary describes one group's posterior. What is undetermined is NaN or
// infinite here, and null in JSON.
type Summary struct {
	Formula string            `json:"formula"`
	Group   map[string]string `json:"group"` // nil in a model without groups

	Rows    int64 `json:"rows"`
	Skipped int64 `json:"skipped"`
	// EffectiveRows is what the rows still count for after forgetting.
	EffectiveRows Float `json:"effective_rows"`

	DF          Float `json:"df"` // infinite if the noise is known
	NoiseSD     Float `json:"noise_sd"`
	RSquared    Float `json:"r_squared"` // about the mean if there is an intercept, else about zero
	LogEvidence Float `json:"log_evidence"`

	Prior      string `json:"prior"`      // in words
	Forgetting string `json:"forgetting"` // in words

	// Notes say how to read the numbers, and Warnings what is amiss.
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`

	Level        float64       `json:"level"`
	Coefficients []Coefficient `json:"coefficients"`
}

// A Coefficient is one weight's marginal posterior.
type Coefficient struct {
	Term      string `json:"term"`
	Estimate  Float  `json:"estimate"`
	StdError  Float  `json:"std_error"` // the scale of its Student-t or normal
	Lower     Float  `json:"lower"`
	Upper     Float  `json:"upper"`
	PPositive Float  `json:"p_positive"`
}

// A Float is a float64 that JSON spells null unless it is finite.
type Float float64

// MarshalJSON implements [json.Marshaler].
func (x Float) MarshalJSON() ([]byte, error) {
	if !finite(float64(x)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(x))
}

// UnmarshalJSON reads null as NaN.
func (x *Float) UnmarshalJSON(data []byte) error {
	*x = Float(math.NaN())
	return json.Unmarshal(data, (*float64)(x))
}

// CheckLevel returns an error unless level can be an interval's probability.
func CheckLevel(level float64) error {
	if !(0 < level && level < 1) {
		return fmt.Errorf("the level is %v, and must lie between 0 and 1, as 0.95 does", level)
	}
	return nil
}

// Summary describes the group with the given key, with intervals that hold
// each weight with probability level.
func (f *Fit) Summary(level float64, group ...string) (*Summary, error) {
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	solution, err := f.Solve(group...)
	if err != nil {
		return nil, err
	}
	m, post := f.model, solution.Posterior
	g := m.groups[keyOf(group)]
	s := &Summary{
		Formula: m.text, Group: m.nameGroup(group), Level: level,
		Rows: g.rows, Skipped: g.skipped, EffectiveRows: Float(solution.Stats.Count()),
		DF: Float(post.DF()), NoiseSD: Float(post.NoiseSD()), LogEvidence: Float(post.LogEvidence()),
		Prior: m.describePrior(m.priors), Forgetting: m.describeForgetting(),
		Notes: m.notes(solution), Coefficients: solution.coefficients(level),
	}
	if s.RSquared, err = solution.rSquared(); err != nil {
		return nil, err
	}
	s.Warnings, err = m.warnings(g, solution)
	return s, err
}

func (m *Model) nameGroup(levels []string) map[string]string {
	if len(levels) == 0 {
		return nil
	}
	named := map[string]string{}
	for i, name := range m.options.By {
		named[name] = levels[i]
	}
	return named
}

func (s *Solution) coefficients(level float64) []Coefficient {
	nan := Float(math.NaN())
	list := make([]Coefficient, len(s.Names))
	for j, name := range s.Names {
		d := s.Posterior.Coef(j)
		lower, upper := d.Interval(level)
		list[j] = Coefficient{name, Float(d.Loc), Float(d.Scale), Float(lower), Float(upper), nan}
		if d.Bounded() {
			list[j].PPositive = Float(d.Survival(0))
		}
	}
	for _, alias := range s.Posterior.Aliased() {
		list[alias.Column].Estimate = nan
	}
	return list
}

func (s *Solution) rSquared() (Float, error) {
	baseline := []int{-1}
	if s.view.shape.hasIntercept() {
		baseline[0] = 0
	}
	null, err := s.Stats.Select(baseline).Posterior(blr.Flat{})
	if err != nil || !(null.ResidualSS() > 0) {
		return Float(math.NaN()), err
	}
	return Float(1 - s.Posterior.ResidualSS()/null.ResidualSS()), nil
}
