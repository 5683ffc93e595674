package formula_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/table"
)

func contrasted(m *formula.Model, what string, group ...string) *formula.Contrast {
	return must(m.Fit().Contrast(what, formula.ContrastOptions{}, group...))
}

// visitLines returns the header and the first rows of the manual's experiment.
func visitLines() [][]byte {
	return bytes.SplitAfter(must(os.ReadFile("../docs/data/visits.csv")), []byte("\n"))[:241]
}

func visits(t *testing.T, text string, options formula.Options) *formula.Model {
	t.Helper()
	m := must(formula.New(text, options))
	check(t, table.Learn(t.Context(), m, table.Options{}, table.Reader("visits", bytes.NewReader(bytes.Join(visitLines(), nil)))))
	return m
}

func TestContrastsAreThoseOfR(t *testing.T) {
	for line := range bytes.Lines(must(os.ReadFile("testdata/r/contrast.json"))) {
		var want struct {
			formula.Contrast
			Options  formula.Options
			OwnUnits bool `json:"own_units"`
		}
		check(t, json.Unmarshal(line, &want))
		t.Run(want.Formula, func(t *testing.T) {
			m, options := visits(t, want.Formula, want.Options), formula.ContrastOptions{}
			if want.OwnUnits {
				options.Scale = must(m.ResponseScale())
			}
			got := must(m.Fit().Contrast("arm", options))
			// R draws whatever has no closed form, which is good to a small share of an interval.
			exact, drawn := 1e-9, 1e-9
			if got.Scale != "minutes" {
				drawn = 1e-3
			}
			if want.Options.Family != "" { // whose fit stops at about this
				exact = 1e-4
			}
			within := func(what string, got, want formula.Float, tolerance float64) {
				t.Helper()
				if !(math.Abs(float64(got-want)) <= tolerance) {
					t.Errorf("%s = %v, want %v", what, got, want)
				}
			}
			for i, w := range want.Levels {
				g, width := got.Levels[i], float64(w.Upper-w.Lower)
				within("mean", g.Estimate.Estimate, w.Estimate.Estimate, exact*width)
				within("its lower end", g.Lower, w.Lower, exact*width)
				within("its upper end", g.Upper, w.Upper, exact*width)
				within("P(best)", g.PBest, w.PBest, 1e-3)
				within("loss", g.ExpectedLoss, w.ExpectedLoss, 1e-3*width)
			}
			for i, w := range want.Pairs {
				g, width, lifts := got.Pairs[i], float64(w.Upper-w.Lower), float64(w.LiftUpper-w.LiftLower)
				within("difference", g.Estimate.Estimate, w.Estimate.Estimate, exact*width)
				within("its lower end", g.Lower, w.Lower, drawn*width)
				within("its upper end", g.Upper, w.Upper, drawn*width)
				within("P(> 0)", g.PPositive, w.PPositive, exact)
				within("lift", g.Lift, w.Lift, exact*lifts)
				within("its lower end", g.LiftLower, w.LiftLower, 2*drawn*lifts)
				within("its upper end", g.LiftUpper, w.LiftUpper, 2*drawn*lifts)
			}
		})
	}
}

// A trial has three arms, of which "c" never meets the site "s0" if it is gapped.
type trial struct {
	x, w, y         []float64
	arm, site, unit []string
}

func newTrial(rows, units int, gapped bool) trial {
	rng := rand.New(rand.NewPCG(7, uint64(rows)))
	var r trial
	for i := range rows {
		arm, site, unit, x := rng.IntN(3), rng.IntN(4), i%units, 3+rng.NormFloat64()
		if gapped && arm == 2 && site == 0 {
			site = 1
		}
		r.x, r.w = append(r.x, x), append(r.w, 0.5+rng.Float64())
		r.arm, r.site, r.unit = append(r.arm, string(rune('a'+arm))), append(r.site, fmt.Sprint("s", site)), append(r.unit, fmt.Sprint("u", unit))
		r.y = append(r.y, 5+0.1*float64(arm)*x+0.5*float64(site*(1+arm%2))+math.Sin(float64(unit))+rng.NormFloat64())
	}
	return r
}

// batch returns the rows, with a level of a column given to them all unless that is empty.
func (r trial) batch(column, level string) *formula.Batch {
	columns := []formula.Column{formula.Numbers("x", r.x...), formula.Numbers("w", r.w...), formula.Numbers("y", r.y...)}
	for name, values := range map[string][]string{"arm": r.arm, "site": r.site, "unit": r.unit} {
		if name == column {
			values = slices.Repeat([]string{level}, len(values))
		}
		columns = append(columns, formula.Texts(name, values...))
	}
	return formula.NewBatch(columns...)
}

func TestAnAdjustedMeanIsTheMeanPredictionWithEveryRowAtThatLevel(t *testing.T) {
	small, gapped, large := newTrial(300, 20, false), newTrial(300, 20, true), newTrial(13500, 4500, false)
	auto := formula.Options{Priors: []string{"auto"}}
	for _, c := range []struct {
		text, what string
		rows       trial
		options    formula.Options
	}{
		{"y ~ arm * x * site", "arm", small, formula.Options{}},
		{"y ~ arm * x + site", "site", small, formula.Options{Weights: "w"}},
		{"y ~ arm * x + site", "arm", small, formula.Options{HalfLife: "80"}},
		{"y ~ arm * x + site", "arm", small, formula.Options{Window: 100}},
		{"y ~ 0 + site + arm:x", "arm", small, formula.Options{}},
		{"y ~ arm + x + I(2 * x + 1)", "arm", small, formula.Options{}},
		{"y ~ arm * site + bs(x, 5, -2, 8)", "arm", small, auto},
		{"y ~ arm * site * x", "arm", gapped, auto},
		{"y ~ arm * site * x", "arm", gapped, formula.Options{Priors: []string{"ard"}}},
		{"y ~ arm * site", "arm", gapped, formula.Options{Priors: []string{"arm:site=normal(0.3,2)"}}},
		{"y ~ arm + x + (1 + x | site)", "site", small, formula.Options{}},
		{"y ~ arm * x + site + unit", "arm", large, formula.Options{}},
		{"y ~ arm * x + site + unit", "arm", large, auto},
		{"y ~ 0 + unit + arm + x", "unit", large, formula.Options{}},
		{"y ~ arm + x + (1 | unit)", "unit", large, formula.Options{}},
	} {
		t.Run(fmt.Sprint(c.text, c.options.Priors), func(t *testing.T) {
			m := learned(t, c.text, c.options, c.rows.batch("", ""))
			for _, level := range contrasted(m, c.what).Levels[:3] {
				sum, total, n := 0.0, 0.0, len(c.rows.y)
				for i, d := range must(m.Fit().Predict(c.rows.batch(c.what, level.Level), formula.Mean)) {
					weight := 1.0
					switch {
					case c.options.Weights != "":
						weight = c.rows.w[i]
					case c.options.HalfLife != "":
						weight = math.Exp2(float64(i-n) / 80)
					case c.options.Window > 0 && i < n-c.options.Window:
						weight = 0
					}
					sum, total = sum+weight*d.Loc, total+weight
				}
				wantNear(t, level.Level, level.Estimate.Estimate, sum/total, 1e-9)
				if !(level.StdError > 0 && level.StdError < 2) {
					t.Errorf("%s has the standard error %v", level.Level, level.StdError)
				}
			}
		})
	}
}

// With a flat weight for each of n units of 3 rows, the mean of all rows has the variance σ²/3n,
// and is independent of the weights that are told within units.
func TestAveragingOverALargeCategoryHasTheClosedForm(t *testing.T) {
	rows := newTrial(13500, 4500, false)
	m := learned(t, "y ~ arm + unit", formula.Options{}, rows.batch("", ""))
	share := func(arm string) float64 { return float64(strings.Count(strings.Join(rows.arm, ""), arm)) / 13500 }
	rest := contrasted(m, fmt.Sprintf("%v * arm[b] + %v * arm[c]", share("b"), share("c"))).Expression.StdError
	want := math.Hypot(float64(summary(m).NoiseSD)/math.Sqrt(13500), float64(rest))
	wantNear(t, "the standard error of a", contrasted(m, "arm").Levels[0].StdError, want, 1e-10)

	// Two units' means differ by 2σ²/3, if nothing else is in the model.
	m = learned(t, "y ~ unit", formula.Options{}, rows.batch("", ""))
	c := must(m.Fit().Contrast("unit", formula.ContrastOptions{EachLevel: true}))
	wantNear(t, "a pair's standard error", c.Pairs[0].StdError, float64(summary(m).NoiseSD)*math.Sqrt(2.0/3), 1e-10)
	total := 0.0
	for _, level := range c.Levels {
		total += float64(level.PBest)
	}
	wantNear(t, "all chances", total, 1, 1e-6)
	if unasked := contrasted(m, "unit"); len(c.Levels) != 4500 || len(c.Pairs) != 4499 || len(unasked.Levels) != 100 || len(unasked.Pairs) != 99 {
		t.Errorf("%d levels and %d pairs, and unasked %d and %d", len(c.Levels), len(c.Pairs), len(unasked.Levels), len(unasked.Pairs))
	}
	_, err := m.Fit().Contrast("unit", formula.ContrastOptions{EachLevel: true, EachPair: true})
	wantError(t, err, "which is the limit")
}

// Under a known noise and normal priors, a combination without rows keeps its prior.
func TestACombinationWithoutRowsBringsItsPrior(t *testing.T) {
	rows := formula.NewBatch(formula.Texts("a", "p", "p", "p", "q"), formula.Texts("b", "u", "v", "w", "u"), formula.Numbers("y", 1, 2, 3, 10))
	m := learned(t, "y ~ 0 + a:b", formula.Options{Priors: []string{"normal(4,1)"}, NoiseSD: 1}, rows)
	q := contrasted(m, "a").Levels[1] // half of q:u, which is 7 ± √½, and a quarter each of two that are 4 ± 1
	wantNear(t, "mean", q.Estimate.Estimate, 5.5, 1e-12)
	wantNear(t, "standard error", q.StdError, math.Sqrt(0.25*0.5+2.0/16), 1e-12)
}

func TestWhatTheRowsDoNotDetermineIsLeftOpen(t *testing.T) {
	m := learned(t, "y ~ arm * site", formula.Options{}, newTrial(300, 20, true).batch("", ""))
	c := contrasted(m, "arm")
	if known := func(x formula.Float) bool { return !math.IsNaN(float64(x)) }; !known(c.Levels[1].Estimate.Estimate) || !known(c.Pairs[0].PPositive) ||
		known(c.Levels[2].Estimate.Estimate) || known(c.Pairs[1].PPositive) || known(c.Levels[0].PBest) {
		t.Errorf("only a, b and their difference are determined, and yet: %+v", c)
	}
	if all := strings.Join(c.Warnings, "\n"); !strings.Contains(all, "mean of arm[c], since none has had arm:site = c:s0") {
		t.Errorf("the warnings are %s", all)
	}
	if cells := contrasted(m, "arm:site"); len(cells.Levels) != 11 || math.IsNaN(float64(cells.Levels[10].PBest)) {
		t.Errorf("the combinations with rows are %+v", cells.Levels)
	}

	// Each unit is in one arm, so its own weight can do all that the arm's does.
	for _, rows := range []trial{newTrial(300, 20, false), newTrial(13500, 4500, false)} {
		for i := range rows.arm {
			rows.arm[i] = []string{"even", "odd"}[i%2]
		}
		c := contrasted(learned(t, "y ~ arm + unit", formula.Options{}, rows.batch("", "")), "arm")
		if !math.IsNaN(float64(c.Pairs[0].Estimate.Estimate)) || !strings.Contains(strings.Join(c.Warnings, ""), "nested") {
			t.Errorf("%+v", c)
		}
	}
}

func TestAnExpressionAgreesWithTheSummaryAndThePairs(t *testing.T) {
	rows := newTrial(300, 20, false).batch("", "")
	for _, c := range []struct {
		text   string
		priors []string
	}{{"y ~ arm + poly(x, 2) + cut(w, c(0, 1, 2))", nil}, {"y ~ arm + x", []string{"auto"}}, {"y ~ arm + x + (1 + x | site) + (1 | unit)", nil}} {
		m := learned(t, c.text, formula.Options{Priors: c.priors}, rows)
		for _, w := range summary(m).Coefficients {
			got := contrasted(m, "2 * "+w.Term+" + 1").Expression
			wantNear(t, w.Term, got.Lower, 2*float64(w.Lower)+1, 1e-6)
			wantNear(t, w.Term, got.Upper, 2*float64(w.Upper)+1, 1e-6)
		}
		for _, w := range must(m.Fit().Levels(0.95)) {
			wantNear(t, w.Level, contrasted(m, fmt.Sprintf("%s | %s[%s]", w.Term, w.Group, w.Level)).Expression.Lower, float64(w.Lower), 1e-6)
		}
		for _, p := range contrasted(m, "arm").Pairs {
			got := contrasted(m, fmt.Sprintf("arm[%s]-arm[%s]", p.Level, p.Against)).Expression
			wantNear(t, "lower end", got.Lower, float64(p.Lower), 1e-9)
			wantNear(t, "P(> 0)", got.PPositive, float64(p.PPositive), 1e-9)
		}
	}
}

func TestLowerIsBetterIsHigherOfTheOpposite(t *testing.T) {
	rows := newTrial(60, 20, false).batch("", "")
	plain, opposite := learned(t, "y ~ arm", formula.Options{}, rows), learned(t, "I(-y) ~ arm", formula.Options{}, rows)
	lowest := must(plain.Fit().Contrast("arm", formula.ContrastOptions{LowerIsBetter: true}))
	undone := must(opposite.Fit().Contrast("arm", formula.ContrastOptions{Scale: must(opposite.ResponseScale())}))
	for i, want := range contrasted(opposite, "arm").Levels {
		wantNear(t, "P(best)", lowest.Levels[i].PBest, float64(want.PBest), 1e-9)
		wantNear(t, "loss", lowest.Levels[i].ExpectedLoss, float64(want.ExpectedLoss), 1e-9)
	}
	// A falling scale, undone, gives back the plain results; by quadrature, where those are in closed form.
	for i, want := range contrasted(plain, "arm").Pairs {
		got := undone.Pairs[i]
		wantNear(t, "lower end", got.Lower, float64(want.Lower), 1e-7)
		wantNear(t, "P(> 0)", got.PPositive, float64(want.PPositive), 1e-9)
		wantNear(t, "upper lift", got.LiftUpper, float64(want.LiftUpper), 1e-7)
	}
}

func TestContrastsRepeatAndKeepToTheirGroup(t *testing.T) {
	rows := newTrial(300, 20, false)
	m := learned(t, "y ~ arm * x", formula.Options{By: []string{"site"}}, rows.batch("", ""))
	if first, second := contrasted(m, "arm", "s1"), contrasted(reloaded(m), "arm", "s1"); !reflect.DeepEqual(first, second) {
		t.Errorf("%+v, and then %+v", first, second)
	}
	for i, site := range rows.site {
		if site != "s1" {
			rows.y[i] = math.NaN()
		}
	}
	alone := contrasted(learned(t, "y ~ arm * x", formula.Options{}, rows.batch("", "")), "arm")
	wantNear(t, "P(best)", contrasted(m, "arm", "s1").Levels[2].PBest, float64(alone.Levels[2].PBest), 1e-9)
}

func TestPairsStartFromTheBaseline(t *testing.T) {
	for _, c := range []struct{ text, against, want string }{
		{"y ~ arm", "", "b-a c-a c-b"},
		{"y ~ arm", "c", "a-c b-c"},
		{`y ~ factor(arm, ref = "b")`, "", "a-b c-b c-a"},
	} {
		var got []string
		for _, p := range must(learned(t, c.text, formula.Options{}, newTrial(60, 20, false).batch("", "")).Fit().Contrast("arm", formula.ContrastOptions{Against: c.against})).Pairs {
			got = append(got, p.Level+"-"+p.Against)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s against %q has the pairs %v", c.text, c.against, got)
		}
	}
}

func TestContrastsThatCannotBeHad(t *testing.T) {
	rows := newTrial(60, 20, false).batch("", "")
	for _, c := range []struct {
		text, what string
		options    formula.ContrastOptions
		want       string
	}{
		{"y ~ arm", "arms", formula.ContrastOptions{}, `no category or weight "arms"; the nearest names are arm,`},
		{"y ~ arm", "arm[b] - arm[d]", formula.ContrastOptions{}, "arm[b] - arm[d]\n             ^"},
		{"y ~ arm", "arm", formula.ContrastOptions{Against: "d"}, `no level "d"`},
		{"y ~ arm", "arm", formula.ContrastOptions{Against: "a", EachPair: true}, "leave one out"},
		{"y ~ arm", "arm", formula.ContrastOptions{Level: 95}, "between 0 and 1"},
		{"y ~ arm", "arm[b]", formula.ContrastOptions{LowerIsBetter: true}, "name a category"},
		{"y ~ 0 + arm:x", "arm", formula.ContrastOptions{}, "does not keep the means"},
		{"y ~ (1 | site/arm)", "arm", formula.ContrastOptions{}, "contrast arm:site"},
	} {
		_, err := learned(t, c.text, formula.Options{}, rows).Fit().Contrast(c.what, c.options)
		wantError(t, err, c.want)
	}
	_, err := must(formula.New("y ~ arm", formula.Options{})).Fit().Contrast("arm", formula.ContrastOptions{})
	wantError(t, err, "no rows")
}

func TestASummarySaysWhenItsRowsAreNoContrasts(t *testing.T) {
	rows := newTrial(60, 20, false).batch("", "")
	for _, c := range []struct {
		text, prior string
		want        bool
	}{
		{"y ~ arm", "flat", false}, {"y ~ arm + x", "x=auto", false}, {"y ~ 0 + arm", "normal(0,9)", false},
		{"y ~ arm", "auto", true}, {"y ~ arm", "ard", true}, {"y ~ arm", "arm=normal(0,1)", true}, {"y ~ 0 + arm + site", "auto", true},
	} {
		notes := strings.Join(summary(learned(t, c.text, formula.Options{Priors: []string{c.prior}}, rows)).Notes, "\n")
		if strings.Contains(notes, "blr contrast MODEL") != c.want {
			t.Errorf("%s under %s has the notes %q", c.text, c.prior, notes)
		}
	}
}

func TestNoContrastLeavesPartOfAColumnsEffectOut(t *testing.T) {
	r := newTrial(300, 20, false)
	var dose, when []float64
	for i, arm := range r.arm {
		dose, when = append(dose, float64(arm[0]-'a')), append(when, float64(i)*5*3600)
	}
	rows := formula.NewBatch(append(r.batch("", "").Columns, formula.Numbers("dose", dose...), formula.Numbers("t", when...), formula.Numbers("ARM", r.w...))...)
	for _, c := range []struct{ text, what, want string }{
		{`y ~ arm + ifelse(arm == "b", x, 0)`, "arm", `ifelse(arm == "b", x, 0) reads`},
		{`y ~ arm * site + I(arm == "b"):x`, "arm:site", `I(arm == "b") reads`},
		{"y ~ factor(dose) + dose:x", "dose", "dose reads"},
		{"y ~ cut(x, c(-9, 3, 9)) + x", "cut(x, c(-9, 3, 9))", "x reads"},
		{"y ~ weekday(t) + I(weekday(t) > 5):x", "weekday(t)", "I(weekday(t) > 5) reads"},
		{"y ~ dose * site", "dose", "dose:site reads"},
		{"y ~ x + I(x^2)", "x", "I(x^2) reads"},
	} {
		_, err := learned(t, c.text, formula.Options{}, rows).Fit().Contrast(c.what, formula.ContrastOptions{})
		wantError(t, err, c.want)
	}
	for _, c := range []struct{ text, what, weight string }{
		{"y ~ weekday(t) + hour(t) + t", "weekday(t)", "weekday(t)[2]"},
		{"y ~ weekday(t) + t", "t", "t"},
		{"y ~ x + (1 + x | site)", "x", "x"},
		{"y ~ dose * site", "1 * dose", "dose"},
		{"y ~ arm + ARM", "ARM", "ARM"},
	} {
		m := learned(t, c.text, formula.Options{}, rows)
		weights, got := summary(m).Coefficients, contrasted(m, c.what)
		want := float64(weights[slices.IndexFunc(weights, func(w formula.Coefficient) bool { return w.Term == c.weight })].Estimate)
		if got.Expression != nil {
			wantNear(t, c.text, got.Expression.Estimate.Estimate, want, 1e-9)
		} else {
			wantNear(t, c.text, got.Pairs[0].Estimate.Estimate, want, 1e-9)
		}
	}
}
