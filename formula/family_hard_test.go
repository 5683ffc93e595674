package formula_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
)

// pairs returns n rows of a y that is drawn from a family, and an x.
func pairs(family string, seed uint64, n int, next func(*rand.Rand) float64, intercept, slope float64) (x, y []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	draw := drawFrom(family, rng)
	for i := range n {
		x = append(x, next(rng))
		y = append(y, draw(intercept+slope*x[i]))
	}
	return x, y
}

func pairRows(x, y []float64, more ...formula.Column) *formula.Batch {
	return formula.NewBatch(append(more, formula.Numbers("x", x...), formula.Numbers("y", y...))...)
}

func TestASkewedPredictorKeepsItsWeightInOnePass(t *testing.T) {
	amount := func(rng *rand.Rand) float64 { return math.Exp(2 * rng.NormFloat64()) }
	for family, weights := range map[string][2]float64{"binomial": {-1, 0.2}, "poisson": {2, -0.2}} {
		var errors []float64
		for seed := range uint64(21) {
			x, y := pairs(family, seed, 3000, amount, weights[0], weights[1])
			slope := func(w way) formula.Coefficient {
				return summary(w.model(t, "y ~ x", formula.Options{Family: family}, pairRows(x, y))).Coefficients[1]
			}
			exact := slope(exactly)
			errors = append(errors, math.Abs(float64((slope(once).Estimate-exact.Estimate)/exact.StdError)))
		}
		slices.Sort(errors)
		if t.Logf("%s: %.2f", family, errors); !(errors[len(errors)/2] <= 0.5) {
			t.Errorf("%s: the median is over half a standard error", family)
		}
	}
}

// A row that is far out on the side of its outcome has a likelihood of 1, and so changes nothing.
func TestAFarRowIsNoSeparation(t *testing.T) {
	for family, side := range map[string]float64{"binomial": 1, "poisson": 0, "negative-binomial": 0} {
		x, y := pairs(family, 2, 2000, (*rand.Rand).NormFloat64, 0, 1)
		options := formula.Options{Family: family}
		want := exactly.model(t, "y ~ x", options, pairRows(x, y))
		for _, far := range []float64{999, 1e6, 1e9} {
			got := exactly.model(t, "y ~ x", options, pairRows(append(x, (2*side-1)*far), append(y, side)))
			if wantWithin(t, family, got, want, 1e-3); slices.Contains(summary(got).WarningKinds, "separated") {
				t.Errorf("%s, %g: %q", family, far, summary(got).Warnings)
			}
		}
	}
}

func TestHeavyRowsConverge(t *testing.T) {
	x, y := pairs("binomial", 3, 3000, (*rand.Rand).NormFloat64, 0, 1)
	fit := func(weight float64) *formula.Model {
		rows := pairRows(x, y, formula.Numbers("w", slices.Repeat([]float64{weight}, len(x))...))
		return exactly.model(t, "y ~ x", formula.Options{Family: "binomial", Weights: "w"}, rows)
	}
	wantWithin(t, "a million of each row", fit(1e6), fit(1), 1e-4)
}

func TestSmallGroupsConverge(t *testing.T) {
	for family, rows := range map[string][3][]float64{
		"negative-binomial": {
			{-0.030, -0.034, -0.067, -0.091, -0.497, -0.726, -0.848, 0.074, 0.323, 0.436, 1.084, 2.447},
			{-1.011, -0.629, -0.026, 0.995, 0.496, 0.741, 0.999, -0.199, -1.645, 0.579, 0.162, -1.282},
			{0, 1, 0, 4, 2, 3, 11, 0, 0, 0, 0, 6},
		},
		"student": {
			{-0.013, -0.189, -1.007, -1.280, -1.889, 0.087, 0.202, 0.766, 1.072, 1.164, 1.910, 2.176},
			{1.564, -0.331, -0.413, -0.937, -0.262, -0.188, -1.056, 1.252, 1.347, -1.171, 0.407, 1.423},
			{1000.3, -0.4, 0.4, 0.7, 998.5, 0.4, -1.5, 0.9, 0.2, 0.4, 2.0, 0.6},
		},
	} {
		exactly.model(t, "y ~ x + z", formula.Options{Family: family}, pairRows(rows[0], rows[2], formula.Numbers("z", rows[1]...)))
	}
}

func TestRowsSortedByTheirResponse(t *testing.T) {
	for _, family := range families[:3] {
		x, y := pairs(family, 4, 6000, (*rand.Rand).NormFloat64, 0, 1)
		places := make([]int, len(y))
		for i := range places {
			places[i] = i
		}
		for _, direction := range []int{0, 1, -1} {
			slices.SortStableFunc(places, func(i, j int) int { return direction * cmp.Compare(y[i], y[j]) })
			var xs, ys []float64
			for _, i := range places {
				xs, ys = append(xs, x[i]), append(ys, y[i])
			}
			what, options := family+" "+strconv.Itoa(direction), formula.Options{Family: family}
			if s := summary(reloaded(exactly.model(t, "y ~ x", options, pairRows(xs, ys)))); len(s.Warnings) > 0 {
				t.Errorf("%s: a fit warns %q", what, s.Warnings)
			}
			if s := summary(reloaded(once.model(t, "y ~ x", options, pairRows(xs, ys)))); slices.Contains(s.WarningKinds, "sorted") != (direction != 0) {
				t.Errorf("%s: one pass warns %q", what, s.Warnings)
			}
		}
	}
	first := once.model(t, "y ~ 1", formula.Options{Family: "binomial"}, pairRows(make([]float64, 200), append(make([]float64, 199), 1)))
	if s := summary(first); slices.Contains(s.WarningKinds, "sorted") {
		t.Errorf("a first yes is no sorting: %q", s.Warnings)
	}
}

func TestTheBoundsOfAHugeCountHoldIt(t *testing.T) {
	for _, family := range families[1:3] {
		x, y := pairs(family, 5, 2000, (*rand.Rand).NormFloat64, 0, 1)
		m := exactly.model(t, "y ~ x", formula.Options{Family: family}, pairRows(x, y))
		for _, far := range []float64{10, 25, 30, 35, 40, 100} {
			d := must(m.Predict(map[string]float64{"x": far}))
			if lower, upper := d.Interval(0.95); !(lower < d.Loc && d.Loc < upper) {
				t.Errorf("%s: %g lies outside %g to %g", family, d.Loc, lower, upper)
			}
		}
	}
}

func TestARecordOfCountsAdvisesWhatAFamilyTakes(t *testing.T) {
	x, y := pairs("negative-binomial", 6, 500, (*rand.Rand).NormFloat64, 4, 0)
	d := must(exactly.model(t, "y ~ 1", formula.Options{Family: "poisson"}, pairRows(x, y)).Predict(map[string]float64{"x": 0}))
	var whole formula.Record
	part := formula.Record{Level: 0.95}
	for _, count := range y {
		part.Add(d, count)
	}
	whole.Level = part.Level
	if whole.Merge(part); !strings.Contains(whole.Warning(), "Options.HalfLife") {
		t.Errorf("the warning is %q", whole.Warning())
	}
}

func TestALevelOfZerosInABar(t *testing.T) {
	for _, family := range families[:3] {
		for seed := range uint64(5) {
			x, y := pairs(family, seed, 300, (*rand.Rand).NormFloat64, 1, 0.3)
			g := make([]string, len(y))
			for i := range y {
				if g[i] = strconv.Itoa(i % 3); i%3 == 0 {
					y[i] = 0
				}
			}
			m := reloaded(exactly.model(t, "y ~ x + (1 | g)", formula.Options{Family: family}, pairRows(x, y, formula.Texts("g", g...))))
			// After 100 zeros, the rule of three bounds the mean.
			if d := must(m.Predict(map[string]any{"x": 0, "g": "0"})); !(d.Loc < 0.03) {
				t.Errorf("%s %d: the level's mean is %g", family, seed, d.Loc)
			}
		}
	}
}

func TestATableOfFrequenciesMisleadsOnePass(t *testing.T) {
	for _, family := range families[:2] {
		options := formula.Options{Family: family, Weights: "w"}
		table := pairRows([]float64{0, 0, 1, 1}, []float64{0, 1, 0, 1}, formula.Numbers("w", 900, 100, 880, 120))
		x, y := pairs(family, 7, 3000, (*rand.Rand).NormFloat64, 0, 1)
		sample := pairRows(x, y, formula.Numbers("w", slices.Repeat([]float64{10}, len(x))...))
		for _, rows := range []*formula.Batch{table, sample} {
			fit, got := summary(exactly.model(t, "y ~ x", options, rows)), summary(reloaded(once.model(t, "y ~ x", options, rows)))
			off := math.Abs(float64((got.Coefficients[0].Estimate - fit.Coefficients[0].Estimate) / fit.Coefficients[0].StdError))
			if slices.Contains(got.WarningKinds, "heavy-rows") != (off > 1) || off > 1 != (rows == table) {
				t.Errorf("%s: %.1f standard errors off, with the warnings %q", family, off, got.Warnings)
			}
			if slices.Contains(fit.WarningKinds, "heavy-rows") || slices.Contains(fit.WarningKinds, "overdispersed") {
				t.Errorf("%s: a fit warns %q", family, fit.Warnings)
			}
		}
	}
}

func TestRoundedReadingsMayLeaveNoScale(t *testing.T) {
	for _, sd := range []float64{0.25, 2} {
		x, y := pairs("student", 8, 2000, (*rand.Rand).NormFloat64, 0, 0)
		for i := range y {
			y[i] = math.Round(20 + sd*x[i])
		}
		y[500] = 9999
		for _, w := range []way{exactly, once} {
			s := summary(reloaded(w.model(t, "y ~ 1", formula.Options{Family: "student"}, pairRows(x, y))))
			if slices.Contains(s.WarningKinds, "no-scale") != (sd < 1) {
				t.Errorf("with an sd of %g, the warnings are %q", sd, s.Warnings)
			}
		}
	}
}
