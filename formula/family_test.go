package formula_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"gonum.org/v1/gonum/optimize"
)

var families = []string{"binomial", "poisson", "negative-binomial", "student"}

// familyRows have a category g, a clock t and a log exposure e beside the predictors.
func familyRows(family string, seed uint64, n int) *formula.Batch {
	rng := rand.New(rand.NewPCG(seed, 0))
	var g []string
	var clock, e []float64
	draw := drawFrom(family, rng)
	b := outcomes(rng, n, []float64{0.2, 0.6, -0.3, 0}, func(η float64) float64 {
		level := rng.IntN(3)
		g, clock, e = append(g, "g"+strconv.Itoa(level)), append(clock, float64(len(clock)/2)), append(e, rng.Float64())
		return draw(η + 0.3*float64(level) + e[len(e)-1])
	})
	b.Columns = append(b.Columns, formula.Texts("g", g...), formula.Numbers("t", clock...), formula.Numbers("e", e...))
	return b
}

// The oracle climbs the weighted log likelihood, less a ridge, with no stand-ins.
func TestAFitMaximisesTheLikelihoodOfWhatIsRemembered(t *testing.T) {
	const n = 600
	for name, c := range map[string]struct {
		options formula.Options
		share   func(i float64) float64
		ridge   float64
	}{
		"half-life":   {formula.Options{HalfLife: "150"}, func(i float64) float64 { return math.Exp2((i - n + 1) / 150) }, 0},
		"by the time": {formula.Options{HalfLife: "80", Time: "t"}, func(i float64) float64 { return math.Exp2(math.Floor((i-n+2)/2) / 80) }, 0},
		"window":      {formula.Options{Window: 200}, func(i float64) float64 { return min(1, max(0, i-399)) }, 0},
		"span":        {formula.Options{WindowSpan: "100", Time: "t"}, func(i float64) float64 { return min(1, max(0, i-399)) }, 0},
		"prior":       {formula.Options{Priors: []string{"normal(0,0.1)"}}, func(float64) float64 { return 1 }, 100},
	} {
		for _, family := range families[:3] {
			rows := familyRows(family, 1, n)
			y, x, e := rows.Columns[0].Numbers, rows.Columns[1].Numbers, rows.Columns[6].Numbers
			best, _ := optimize.Minimize(optimize.Problem{Func: func(w []float64) float64 {
				loss, θ := c.ridge*(w[0]*w[0]+w[1]*w[1])/2, math.Exp(w[2])
				for i := range y {
					η := w[0] + w[1]*x[i] + e[i]
					log := y[i]*η - math.Exp(η) - w[2]*w[2]
					if family == "binomial" {
						log = y[i]*η - math.Log1p(math.Exp(η)) - w[2]*w[2]
					} else if family != "poisson" {
						above, _ := math.Lgamma(θ + y[i])
						below, _ := math.Lgamma(θ)
						log = above - below + θ*w[2] + y[i]*η - (θ+y[i])*math.Log(θ+math.Exp(η))
					}
					loss -= c.share(float64(i)) * log
				}
				return loss
			}}, make([]float64, 3), nil, nil)
			c.options.Family = family
			s := summary(exactly.model(t, "y ~ x1 + offset(e)", c.options, rows))
			for j, weight := range s.Coefficients {
				wantNear(t, name+", "+family+", "+weight.Term, weight.Estimate, best.X[j], 1e-5)
			}
			if s.Theta != nil {
				wantNear(t, name+", θ", *s.Theta, math.Exp(best.X[2]), 1e-4)
			}
		}
	}
}

// wantWithin holds each weight to so many of another model's standard errors.
func wantWithin(t *testing.T, what string, got, want *formula.Model, errors float64) {
	t.Helper()
	for _, group := range want.Fit().Groups() {
		for j, c := range summary(want, group...).Coefficients {
			if off := float64((summary(got, group...).Coefficients[j].Estimate - c.Estimate) / c.StdError); !(math.Abs(off) <= errors) {
				t.Errorf("%s: %s of %q is %v standard errors off", what, c.Term, group, off)
			}
		}
	}
}

func TestEveryWayComesNearAFit(t *testing.T) {
	const text = "y ~ x1 + x2 + g + offset(e)"
	for _, family := range families {
		rows, options := familyRows(family, 2, 4000), formula.Options{Family: family}
		whole := exactly.model(t, text, options, rows)
		merged, updated := exactly.model(t, text, options, rows.Slice(0, 1000)), exactly.model(t, text, options, rows.Slice(0, 1000))
		check(t, merged.Merge(exactly.model(t, "y ~ offset(e) + g + x2 + x1", options, rows.Slice(1000, 4000))))
		check(t, updated.Learn(rows.Slice(1000, 4000)))
		wantWithin(t, family+" merged", merged, whole, 0.3)
		wantWithin(t, family+" updated", updated, whole, 0.3)
		wantWithin(t, family+" in one pass", once.model(t, text, options, rows), whole, 0.5)

		options.By = []string{"g"}
		grouped := exactly.model(t, "y ~ x1", options, rows)
		wantWithin(t, family+" by group", once.model(t, "y ~ x1", options, rows), grouped, 0.5)
		alone := exactly.model(t, "ifelse(g == 'g1', y, NA) ~ x1", formula.Options{Family: family}, rows)
		wantNear(t, family+" alone", summary(grouped, "g1").Coefficients[1].Estimate, float64(summary(alone).Coefficients[1].Estimate), 1e-6)
	}
}

func TestOnePassDependsOnNeitherBatchesNorSavingNorUnits(t *testing.T) {
	for _, family := range families {
		for _, options := range []formula.Options{{}, {HalfLife: "200"}, {Window: 150}, {HalfLife: "100", Time: "t"}} {
			options.Family = family
			rows := familyRows(family, 3, 500)
			want := must(must(formula.New("y ~ x1 + g + offset(e)", options)).Step(rows, formula.Observation))
			m, i := must(formula.New("y ~ I(1e6 * x1 + 1e8) + g + offset(e)", options)), 0
			for _, piece := range pieces(rows, rand.New(rand.NewPCG(4, 4)), 60) {
				for _, d := range must(m.Step(piece, formula.Observation)) {
					if i++; i > 20 && (!near(d.Loc, want[i-1].Loc, 1e-5) || !near(d.Scale, want[i-1].Scale, 1e-5)) {
						t.Fatalf("%+v: row %d is %v, want %v", options, i, d, want[i-1])
					}
				}
				file := saved(m)
				if m = reloaded(m); !bytes.Equal(saved(m), file) {
					t.Fatalf("%+v: the file changes", options)
				}
			}
		}
	}
}

func TestSeparationLeavesItsWeightsUnbounded(t *testing.T) {
	for _, c := range []struct {
		family, formula string
		ways            []way
		want            string
	}{
		{"binomial", "ifelse(g == 'g2', 0, y) ~ x1 + g", []way{exactly, once}, "g[g2]"},
		{"binomial", "ifelse(g == 'g0', 1, y) ~ x1 + g", []way{exactly, once}, "(Intercept), g[g1], g[g2]"},
		{"poisson", "ifelse(g == 'g1', 0, y) ~ x1 + g", []way{exactly, once}, "g[g1]"},
		{"negative-binomial", "I(0 * y) ~ x1", []way{exactly, once}, "(Intercept), x1"},
		{"binomial", "I(x1 > 0.3) ~ x1", []way{exactly, once}, "(Intercept), x1"},
		{"binomial", "I(x1 + x2 > 0.3) ~ x1 + x2", []way{exactly}, "(Intercept), x1, x2"},
	} {
		for _, w := range c.ways {
			m := reloaded(w.model(t, c.formula, formula.Options{Family: c.family}, familyRows(c.family, 5, 900)))
			s, unbounded := summary(m), []string{}
			for _, weight := range s.Coefficients {
				if math.IsInf(float64(weight.StdError), 1) && math.IsNaN(float64(weight.Estimate)) {
					unbounded = append(unbounded, weight.Term)
				}
			}
			if got := strings.Join(unbounded, ", "); got != c.want || !strings.Contains(strings.Join(s.Warnings, ""), "no bound on "+c.want+";") {
				t.Errorf("%s, %s: %q are unbounded, with %q", c.formula, w.name, got, s.Warnings)
			}
			check(t, m.SetPrior([]string{"normal(0,2.5)"}, 0))
			if slices.Contains(summary(m).WarningKinds, "separated") {
				t.Errorf("%s, %s: a prior has not bounded them", c.formula, w.name)
			}
		}
	}
}

func TestALevelOfZerosKeepsItsRows(t *testing.T) {
	rows := func(n, yes int) *formula.Batch {
		y := slices.Concat(slices.Repeat([]float64{1}, yes), make([]float64, n-yes), slices.Repeat([]float64{0, 1, 1}, 10))
		return formula.NewBatch(formula.Numbers("y", y...), formula.Texts("g", slices.Concat(slices.Repeat([]string{"rare"}, n), slices.Repeat([]string{"usual"}, 30))...))
	}
	m := exactly.model(t, "y ~ 0 + g", formula.Options{Family: "binomial"}, rows(1000, 0))
	wantNear(t, "the other level", summary(m).Coefficients[1].Estimate, math.Log(2), 1e-9)
	check(t, m.Learn(rows(10, 1)))
	if p := must(m.Predict(map[string]string{"g": "rare"})).Loc; p < 0.0005 || p > 0.005 || len(summary(m).Warnings) > 0 {
		t.Errorf("after 1 of 1,010 the probability is %v, with %q", p, summary(m).Warnings)
	}
}

func TestAPredictionIsOfTheResponse(t *testing.T) {
	z := 1.959963984540054
	rows := formula.NewBatch(formula.Numbers("yes", 10, 20), formula.Numbers("n", 400, 600))
	p := must(exactly.model(t, "cbind(yes, n - yes) ~ 1", formula.Options{Family: "binomial"}, rows).Predict(map[string]int{"n": 1}))
	lower, _ := p.Interval(0.95)
	wantNear(t, "the probability", p.Loc, 0.03, 1e-9)
	wantNear(t, "its lower bound", lower, 1/(1+970.0/30*math.Exp(z*math.Sqrt(1.0/30+1.0/970))), 1e-6)
	wantNear(t, "the surprise of a yes", p.Surprise(1), 0.03, 1e-9)

	for text, want := range map[string]string{"I(yes / n) ~ 1": "1", "I(yes > 15) ~ 1": "TRUE", "cbind(yes, n - yes) ~ 1": "yes"} {
		if got := summary(once.model(t, text, formula.Options{Family: "binomial", Weights: "n"}, rows)).Yes; got != want {
			t.Errorf("in %s, %s counts as yes", text, got)
		}
	}

	m := exactly.model(t, "yes ~ offset(log(n))", formula.Options{Family: "poisson"}, rows)
	rate, count := must(m.Fit().Predict(map[string]int{"n": 100}, formula.Mean))[0], must(m.Predict(map[string]int{"n": 100}))
	_, upper := rate.Interval(0.95)
	wantNear(t, "the mean count", count.Loc, 3, 1e-9)
	wantNear(t, "its upper bound", upper, 3*math.Exp(z/math.Sqrt(30)), 1e-6)
	if lower, upper := count.Interval(0.95); lower != 0 || upper != 7 { // as qnbinom(size = 30, mu = 3) has them
		t.Errorf("a count is from %v to %v", lower, upper)
	}
}

func TestWhatAFamilyRefuses(t *testing.T) {
	for want, options := range map[string]formula.Options{
		"one of normal":     {Family: "gamma"},
		"Options.NoiseSD":   {Family: "student", NoiseSD: 1},
		"Options.Adapt":     {Family: "poisson", Adapt: true},
		"Options.Horizon":   {Family: "binomial", Horizon: "5"},
		"must be two words": {Family: "binomial", Outcomes: []string{"spam"}},
	} {
		_, err := formula.New("y ~ x", options)
		wantError(t, err, want)
	}
	_, err := formula.New("cbind(a, b) ~ x", formula.Options{})
	wantError(t, err, "Options.Family binomial")

	m := once.model(t, "y ~ x", formula.Options{Family: "poisson"}, five())
	_, err = m.Submodel("y ~ 1")
	wantError(t, err, "no sub-model")
	_, err = formula.Compare([]*formula.Fit{m.Fit(), m.Fit()})
	wantError(t, err, "no evidence")
	wantError(t, m.Merge(learned(t, "y ~ x", formula.Options{}, five())), "the families differ")

	rows := familyRows("student", 6, 300)
	m = must(formula.New("ifelse(e < 0.9, 0, y) ~ x1", formula.Options{Family: "student"}))
	wantError(t, exactly.teach(m, rows), "has not converged")
}

func TestOverdispersionIsNamed(t *testing.T) {
	for truth, want := range map[string]bool{"poisson": false, "negative-binomial": true} {
		for _, w := range []way{exactly, once} {
			s := summary(w.model(t, "y ~ x1 + x2 + g + offset(e)", formula.Options{Family: "poisson"}, familyRows(truth, 7, 2000)))
			if slices.Contains(s.WarningKinds, "overdispersed") != want {
				t.Errorf("%s, %s: %q", truth, w.name, s.Warnings)
			}
		}
	}
}
