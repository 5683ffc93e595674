package formula

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/ldl"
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

	// These are set under a family other than the normal. The weights are then of the logit or of the
	// log of the mean, except under student, where NoiseSD is the scale of a Student-t.
	Family   string `json:"family,omitempty"`
	Yes      string `json:"yes,omitempty"`      // what counts as yes
	Theta    *Float `json:"theta,omitempty"`    // a count of mean m has the variance m + m²/θ
	Outliers *int64 `json:"outliers,omitempty"` // rows more than 6 scales from their prediction

	Prior      string `json:"prior"`      // in words
	Forgetting string `json:"forgetting"` // in words

	// Notes say how to read the numbers, and Warnings what is amiss.
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`
	// WarningKinds has a name for each warning, which is the same in every group that
	// has the same trouble.
	WarningKinds []string `json:"-"`

	// Validation is nil unless the model has kept enough folds, or [Options] ask for them.
	*Validation

	// Spreads are those of the bars. Levels is left for a caller to fill from [Fit.Levels].
	Spreads []Spread      `json:"spreads,omitempty"`
	Levels  []LevelWeight `json:"levels,omitempty"`

	Level        float64       `json:"level"`
	Coefficients []Coefficient `json:"coefficients"`
}

// A Validation is what leaving out one fold of the rows at a time says of a model.
type Validation struct {
	Folds  int   `json:"folds"`
	CVRMSE Float `json:"cv_rmse"` // the error on the rows left out, to set beside NoiseSD; NaN with a family

	// TooNarrow says that the folds disagree by more than chance and the model allow, so that the robust intervals are the ones to trust.
	TooNarrow bool `json:"too_narrow"`
	// Errors says which of the two PPositive follows: "textbook" or "robust".
	Errors string `json:"errors"`
}

// Robust is a weight's uncertainty as the folds show it, which holds even if the rows within a fold are alike.
type Robust struct {
	StdError Float `json:"robust_std_error"`
	Lower    Float `json:"robust_lower"`
	Upper    Float `json:"robust_upper"`
	DF       Float `json:"robust_df"`
}

// A Coefficient is one weight's marginal posterior.
type Coefficient struct {
	Term      string `json:"term"`
	Estimate  Float  `json:"estimate"`
	StdError  Float  `json:"std_error"` // the scale of its Student-t or normal
	Lower     Float  `json:"lower"`
	Upper     Float  `json:"upper"`
	PPositive Float  `json:"p_positive"`

	// Robust is nil unless the summary has a Validation.
	*Robust

	// Ratio is nil unless the family has a link. It is by how much the odds or the rate is multiplied.
	Ratio *Ratio `json:"ratio,omitempty"`

	// Assumes names the aliased weights that these numbers take to be zero, as R's do.
	// Without that assumption the data do not determine this weight.
	Assumes []string `json:"assumes_zero,omitempty"`
}

// A Ratio is a weight and its interval, as factors.
type Ratio struct {
	Estimate Float `json:"estimate"`
	Lower    Float `json:"lower"`
	Upper    Float `json:"upper"`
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

func exp(x Float) Float { return Float(math.Exp(float64(x))) }

func finite(x float64) bool { return x-x == 0 }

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
	solution, err := f.engine().Solve(group...)
	if err != nil {
		return nil, err
	}
	s := new(Summary)
	return s, f.describe(s, solution, group, &intervals{level: level})
}

// Summaries yields what Summary would for each of some groups, in less time. Each lasts until the next.
func (f *Fit) Summaries(level float64, groups [][]string) iter.Seq2[*Summary, error] {
	return func(yield func(*Summary, error) bool) {
		s, interval, left := new(Summary), &intervals{level: level}, groups
		for solution, err := range f.engine().SolveEach(groups) {
			if err = cmp.Or(CheckLevel(level), err); err == nil {
				err = f.describe(s, solution, left[0], interval)
			}
			if left = left[1:]; !yield(s, err) {
				return
			}
		}
	}
}

// describe overwrites s, and reuses its memory.
func (f *Fit) describe(s *Summary, solution *engine.Solution, group []string, interval *intervals) error {
	post, formula := solution.Posterior, f.engine().Encoder()
	*s = Summary{
		Formula: formula.Text, Group: nameGroup(s.Group, formula.By, group), Level: interval.level,
		Rows: solution.Rows, Skipped: solution.Skipped, EffectiveRows: Float(solution.Plain.Count()),
		DF: Float(post.DF()), NoiseSD: Float(solution.NoiseSD()), LogEvidence: Float(post.LogEvidence()),
		Notes: solution.Notes(), Warnings: []string{}, Coefficients: coefficients(s.Coefficients, solution, interval), Spreads: spreads(solution),
	}
	s.addRobust(solution)
	s.Prior, s.Forgetting = solution.Describe()
	s.RSquared = rSquared(solution, formula.HasIntercept())
	s.addFamily(solution)
	warnings, err := solution.Warnings()
	for _, w := range warnings {
		s.Warnings, s.WarningKinds = append(s.Warnings, w.Text), append(s.WarningKinds, w.Kind)
	}
	return err
}

// addFamily says what a family adds, and takes away what is true only of its stand-ins.
func (s *Summary) addFamily(solution *engine.Solution) {
	kind := solution.Family()
	switch kind {
	case family.Normal:
		return
	case family.NegativeBinomial:
		s.Theta = new(Float(solution.State.Theta(kind)))
	case family.Student:
		s.Outliers = new(solution.State.Outliers)
	}
	s.Family, s.Yes, s.RSquared, s.LogEvidence = kind.String(), solution.Yes(), Float(math.NaN()), Float(math.NaN())
	for j := 0; j < len(s.Coefficients) && kind.Linked(); j++ {
		c := &s.Coefficients[j]
		if c.Ratio = (&Ratio{exp(c.Estimate), exp(c.Lower), exp(c.Upper)}); solution.Robust() {
			c.Ratio.Lower, c.Ratio.Upper = exp(c.Robust.Lower), exp(c.Robust.Upper)
		}
	}
}

func (s *Summary) addRobust(solution *engine.Solution) {
	check := solution.FoldCheck()
	if check == nil {
		return
	}
	if s.Validation = (&Validation{check.Folds, Float(check.RMSE), check.Narrowest >= 0, "textbook"}); solution.Robust() {
		s.Errors = "robust"
	}
	interval := intervals{level: s.Level}
	for j, d := range check.Coefs {
		c := interval.coefficient("", d)
		if s.Coefficients[j].Robust = (&Robust{c.StdError, c.Lower, c.Upper, Float(d.DF)}); !d.Bounded() {
			s.Coefficients[j].DF = 0
		}
		if solution.Robust() {
			s.Coefficients[j].PPositive = c.PPositive
		}
	}
}

func nameGroup(named map[string]string, by, levels []string) map[string]string {
	if len(levels) == 0 {
		return nil
	}
	if named == nil {
		named = map[string]string{}
	}
	for i, name := range by {
		named[name] = levels[i]
	}
	return named
}

func coefficients(list []Coefficient, s *engine.Solution, interval *intervals) []Coefficient {
	if list == nil || len(list) != len(s.Names) {
		list = make([]Coefficient, len(s.Names))
	}
	for j, name := range s.Names {
		list[j] = interval.coefficient(name, s.TextbookCoef(j))
	}
	for _, alias := range s.Posterior.Aliased() {
		list[alias.Column].Estimate = Float(math.NaN())
		for _, j := range alias.DependsOn {
			list[j].Assumes = append(list[j].Assumes, s.Names[alias.Column])
		}
	}
	return list
}

// intervals finds those of a level. It keeps its last quantile, which the next weight is likely to share.
type intervals struct{ level, df, quantile float64 }

func (in *intervals) of(d blr.Dist) (lower, upper float64) {
	if !d.Bounded() || d.Scale == 0 || d.Shape != 0 {
		return d.Interval(in.level)
	}
	if d.DF != in.df {
		in.df = d.DF
		_, in.quantile = blr.Dist{Scale: 1, DF: d.DF}.Interval(in.level)
	}
	half := d.Scale * in.quantile
	return d.Loc - half, d.Loc + half
}

func (in *intervals) coefficient(term string, d blr.Dist) Coefficient {
	lower, upper := in.of(d)
	c := Coefficient{Term: term, Estimate: Float(d.Loc), StdError: Float(d.Scale), Lower: Float(lower), Upper: Float(upper), PPositive: Float(math.NaN())}
	if d.Bounded() {
		c.PPositive = Float(d.Survival(0))
	}
	return c
}

func rSquared(s *engine.Solution, intercept bool) Float {
	baseline := []int{-1}
	if intercept {
		baseline[0] = 0
	}
	sums := s.Plain.Select(baseline).Sums() // of 1·1, 1·y and y·y
	sum := func(i int) dd.Float { return dd.Float{Hi: sums.High[i], Lo: sums.Low[i]} }
	null := sum(2)
	if sums.High[0] > ldl.LeastProduct {
		null = null.AddProduct(sum(1).Mul(dd.From(1).Div(sum(0)).Neg()), sum(1))
	}
	if !(null.Hi > 0) || s.Spreads() != nil {
		return Float(math.NaN())
	}
	return Float(1 - s.Posterior.ResidualSS()/null.Hi)
}
