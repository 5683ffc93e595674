package formula_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

// settings are those under which every law must hold.
var settings = []struct {
	text    string
	options formula.Options
}{
	{"y ~ x + z", formula.Options{}},
	{"y ~ poly(x, 3) + offset(z)", formula.Options{Weights: "w"}},
	{"y ~ x*a + b", formula.Options{}},
	{"y ~ a*b + z", formula.Options{By: []string{"g"}}},
	{"y ~ 0 + a + x:b", formula.Options{By: []string{"g", "b"}, Weights: "w"}},
	{"y ~ x + a:b", formula.Options{Priors: []string{"normal(0,2)"}, NoiseSD: 1}},
	{"y ~ x + a", formula.Options{Priors: []string{"1=normal(3,0.1)"}, NoiseSD: 1}},
	{"y ~ x + a", formula.Options{HalfLife: "40", By: []string{"g"}}},
	{"y ~ x + a", formula.Options{HalfLife: "30", Time: "t", Weights: "w"}},
	{"y ~ x", formula.Options{HalfLife: "1.5", Time: "t", By: []string{"g", "b"}}},
	{"y ~ poly(x, 2) + a", formula.Options{Window: 25}},
}

func eachSetting(t *testing.T, test func(t *testing.T, text string, options formula.Options, rng *rand.Rand)) {
	for i, s := range settings {
		t.Run(fmt.Sprint(s.text, s.options), func(t *testing.T) { test(t, s.text, s.options, rand.New(rand.NewPCG(uint64(i), 1))) })
	}
}

func TestPiecesAndResumingEqualTheWhole(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		b := mixed(rng.Uint64(), 300)
		m := learned(t, text, options)
		for _, piece := range pieces(b, rng, 12) {
			if m = reloaded(m); rng.IntN(2) == 0 {
				check(t, m.Learn(piece))
			} else {
				must(m.Step(piece, formula.Observation))
			}
		}
		wantSameFit(t, m, learned(t, text, options, b), 1e-9)
	})
}

func TestStepPredictsFromEarlierRowsOnly(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		b, target := mixed(rng.Uint64(), 200), formula.Target(rng.IntN(2))
		online, batch := learned(t, text, options), learned(t, text, options)
		var got []blr.Dist
		for _, piece := range pieces(b, rng, 40) {
			got = append(got, must(online.Step(piece, target))...)
		}
		latest := map[string]float64{}
		for i := range b.Len {
			row, tolerance := b.Slice(i, i+1), 1e-6
			if options.Time != "" && math.IsNaN(number(row, "y")) {
				tolerance = 3e-3 // a row that is only predicted may ignore a 256th of a half-life
			}
			wantDist(t, fmt.Sprint("row ", i), got[i], asOf(batch, row, latest, target), tolerance)
			before, _ := batch.Rows()
			check(t, batch.Learn(row))
			if after, _ := batch.Rows(); after > before {
				group := fmt.Sprint(groupOf(row, options))
				latest[group] = max(latest[group], number(row, "t"))
			}
		}
	})
}

// asOf predicts a row from the summary of its group, discounted here by hand to the row's time.
func asOf(m *formula.Model, row *formula.Batch, latest map[string]float64, target formula.Target) blr.Dist {
	d, options := must(m.Fit().Predict(row, target))[0], m.Options()
	if options.Time == "" || !d.Bounded() {
		return d
	}
	group, weight := groupOf(row, options), math.Inf(1)
	s, passed := must(inner(m).Solve(group...)), max(0, number(row, "t")-latest[fmt.Sprint(group)])
	must(0, s.Stats.Discount(math.Exp2(-passed/must(strconv.ParseFloat(options.HalfLife, 64)))))
	if target == formula.Observation {
		if weight = 1; options.Weights != "" {
			weight = number(row, options.Weights)
		}
	}
	xs, _, err := s.Design(row)
	return must(s.Stats.Posterior(s.Prior)).PredictWeighted(must(xs, err)[0], weight)
}

func columnOf(row *formula.Batch, name string) *formula.Column {
	return &row.Columns[slices.Index(row.Names(), name)]
}

func number(row *formula.Batch, name string) float64 { return columnOf(row, name).Numbers[0] }

func groupOf(row *formula.Batch, options formula.Options) (group []string) {
	for _, name := range options.By {
		c := columnOf(row, name)
		group = append(group, c.Levels[c.Codes[0]])
	}
	return group
}

func TestMergeEqualsTheWhole(t *testing.T) {
	eachSetting(t, func(t *testing.T, text string, options formula.Options, rng *rand.Rand) {
		b := mixed(rng.Uint64(), 300)
		whole, sum := learned(t, text, options, b), learned(t, text, options)
		if options.Window > 0 || options.HalfLife != "" && options.Time == "" {
			wantError(t, sum.Merge(whole), "cannot merge")
			return
		}
		shards := slices.Concat(pieces(b.Slice(0, 10), rng, 1), pieces(b.Slice(10, 300), rng, 90))
		rng.Shuffle(len(shards), func(i, j int) { shards[i], shards[j] = shards[j], shards[i] })
		for _, shard := range shards {
			check(t, sum.Merge(reloaded(learned(t, text, options, shard))))
		}
		wantSameFit(t, sum, whole, 1e-9)
	})
}

func TestMergeMatchesColumnsByName(t *testing.T) {
	b := mixed(1, 100)
	other := b.Slice(50, 100)
	slices.Reverse(other.Columns)
	sum := learned(t, "y ~ .", formula.Options{}, b.Slice(0, 50))
	check(t, sum.Merge(learned(t, "y~.", formula.Options{}, other)))
	wantSameFit(t, sum, learned(t, "y ~ .", formula.Options{}, b), 1e-11)
}

func TestMergeRefuses(t *testing.T) {
	m := learned(t, "y ~ x", formula.Options{}, five())
	before := saved(m)
	for want, other := range map[string]*formula.Model{
		"twice":           m,
		"formulas differ": learned(t, "log(y) ~ x", formula.Options{}),
		"priors differ":   learned(t, "y ~ x", formula.Options{Priors: []string{"auto"}}),
		"noise differs":   learned(t, "y ~ x", formula.Options{NoiseSD: 1}),
		"weights differ":  learned(t, "y ~ x", formula.Options{Weights: "w"}),
		"groups differ":   learned(t, "y ~ x", formula.Options{By: []string{"g"}}),
		"forgetting":      learned(t, "y ~ x", formula.Options{HalfLife: "1d", Time: "t"}),
		"holds text":      learned(t, "y ~ x", formula.Options{}, formula.NewBatch(formula.Texts("x", "a"), formula.Numbers("y", 1))),
	} {
		wantError(t, m.Merge(other), want)
	}
	if !bytes.Equal(saved(m), before) {
		t.Error("a refused merge changed the model")
	}
}

func TestGroupsAreSeparateFits(t *testing.T) {
	b := mixed(2, 200)
	grouped := learned(t, "y ~ x + a", formula.Options{By: []string{"g"}}, b)
	for code, level := range b.Columns[7].Levels {
		alone := learned(t, "y ~ x + a", formula.Options{})
		for i, c := range b.Columns[7].Codes {
			if int(c) == code {
				check(t, alone.Learn(b.Slice(i, i+1)))
			}
		}
		got, want := summary(grouped, level), summary(alone)
		if got.Rows != want.Rows || got.Skipped != want.Skipped || got.Group["g"] != level {
			t.Errorf("got %+v, want %+v", got, want)
		}
		for j, c := range want.Coefficients {
			wantNear(t, c.Term, got.Coefficients[j].Estimate, float64(c.Estimate), 1e-12)
		}
	}
}

func TestNewLevelIsNotTheBaseline(t *testing.T) {
	b := five(formula.Texts("g", "a", "b", "a", "b", "a"))
	row := formula.NewBatch(formula.Texts("g", "z"))
	for _, options := range []formula.Options{{}, {By: []string{"g"}}} {
		if d := must(learned(t, "y ~ g", options, b).Fit().Predict(row, formula.Mean))[0]; d.Bounded() {
			t.Errorf("under the flat prior, got %+v", d)
		}
	}
	proper := learned(t, "y ~ 0 + g", formula.Options{Priors: []string{"normal(1,3)"}, NoiseSD: 1}, b)
	wantDist(t, "under a proper prior", must(proper.Fit().Predict(row, formula.Mean))[0], blr.Dist{Loc: 1, Scale: 3, DF: math.Inf(1)}, 1e-14)
	shrunk := learned(t, "y ~ g", formula.Options{Priors: []string{"auto"}}, b).Fit()
	if unseen, seen := must(shrunk.Predict(row, formula.Mean))[0], must(shrunk.Predict(b, formula.Mean))[0]; !unseen.Bounded() || unseen.Scale <= seen.Scale {
		t.Errorf("under auto, got %+v beside %+v for a known level", unseen, seen)
	}
}

func TestLevelInTheLastRow(t *testing.T) {
	last := formula.NewBatch(formula.Numbers("x", 3), formula.Texts("g", "b"), formula.Numbers("y", 9))
	effect := summary(learned(t, "y ~ x + g", formula.Options{}, five(formula.Texts("g", "a", "a", "a", "a", "a")), last)).Coefficients[2]
	wantNear(t, "effect", effect.Estimate, 5, 1e-14)
	wantNear(t, "its error", effect.StdError, 0.9797959, 1e-7)
}

func TestWeightedPrediction(t *testing.T) {
	fit := learned(t, "y ~ x", formula.Options{Weights: "w"}, five(formula.Numbers("w", 1000, 1000, 1000, 1000, 1000))).Fit()
	got := must(fit.Predict(formula.NewBatch(formula.Numbers("x", 3, 3), formula.Numbers("w", 1000, math.NaN())), formula.Observation))
	lower, _ := got[0].Interval(0.95)
	wantNear(t, "lower", lower, 0.8818522, 1e-7)
	wantDist(t, "without a weight", got[1], blr.Dist{Loc: 4, Scale: math.NaN(), DF: 3}, 1e-14)
	wantDist(t, "the mean", must(fit.Predict(formula.NewBatch(formula.Numbers("x", 3)), formula.Mean))[0], blr.Dist{Loc: 4, Scale: 0.4, DF: 3}, 1e-14)
}

func TestRowWithoutWeightIsOnlyPredicted(t *testing.T) {
	m := learned(t, "y ~ x", formula.Options{Weights: "w"}, five(formula.Numbers("w", 1, 1, 1, 1, 1)))
	for _, d := range must(m.Step(formula.NewBatch(formula.Numbers("x", 3, 3), formula.Numbers("y", 50, 50), formula.Numbers("w", 0, math.NaN())), formula.Observation)) {
		wantDist(t, "the prediction", d, blr.Dist{Loc: 4, Scale: math.NaN(), DF: 3}, 1e-14)
	}
	if rows, skipped := m.Rows(); rows != 5 || skipped != 2 {
		t.Errorf("learned %d rows and skipped %d", rows, skipped)
	}
}

func TestBadBatchChangesNothing(t *testing.T) {
	m := learned(t, "y ~ log(x)", formula.Options{Weights: "w"}, five(formula.Numbers("w", 1, 1, 1, 1, 1)))
	before := saved(m)
	for want, row := range map[string][3]float64{
		"log(x) is -Inf, with x = 0": {0, 1, 1},
		"log(x) is NaN, with x = -1": {-1, 1, 1},
		"y is +Inf":                  {1, math.Inf(1), 1},
		"too large":                  {1, 1e200, 1},
		`weight "w" is -2`:           {1, 1, -2},
	} {
		b := formula.NewBatch(formula.Numbers("x", 2, row[0]), formula.Numbers("y", 2, row[1]), formula.Numbers("w", 1, row[2]))
		_, stepErr := m.Step(b, formula.Observation)
		for _, err := range []error{m.Learn(b), stepErr} {
			wantError(t, err, want)
			if rowErr, ok := errors.AsType[*blr.RowError](err); !ok || rowErr.Row != 1 {
				t.Errorf("%v does not name row 1", err)
			}
		}
	}
	wantError(t, m.Learn(five()), `no column "w"`)
	wantError(t, m.Learn(five(formula.Numbers("w", 1))), "has 1 values")
	wantError(t, m.Learn(five(formula.Texts("w", "a", "a", "a", "a", "a"))), "holds text")
	wantError(t, m.Learn(five(formula.Numbers("x", 1, 1, 1, 1, 1), formula.Numbers("w", 1, 1, 1, 1, 1))), "rename one")
	if !bytes.Equal(saved(m), before) {
		t.Error("a refused batch changed the model")
	}
}

func TestTooManyLevels(t *testing.T) {
	ids, ys := make([]string, formula.MaxWeights), make([]float64, formula.MaxWeights)
	for i := range ids {
		ids[i] = fmt.Sprint("id", i)
	}
	m := learned(t, "y ~ shop + customer", formula.Options{})
	wantError(t, m.Learn(formula.NewBatch(formula.Texts("shop", ids...), formula.Texts("customer", ids...), formula.Numbers("y", ys...))), "customer has so many levels")
	if rows, _ := m.Rows(); rows != 0 {
		t.Errorf("learned %d rows", rows)
	}
}

func TestWarnings(t *testing.T) {
	wide := mixed(3, 400)
	for _, c := range []struct {
		text    string
		options formula.Options
		rows    *formula.Batch
		want    string
	}{
		{"y ~ x + copy", formula.Options{}, five(formula.Numbers("copy", 1, 2, 3, 4, 5)), "copy is aliased, and has no estimate: in the rows that count, it is a combination of x"},
		{"y ~ x", formula.Options{}, five().Slice(0, 2), "too few"},
		{"y ~ poly(x, 3)", formula.Options{}, five(), "Options.Priors auto"},
		{"y ~ x", formula.Options{Priors: []string{"x=normal(0,0.01)"}}, wide, "contradict the prior normal(0,0.01) on x"},
		{"y ~ x + a", formula.Options{HalfLife: "2"}, wide, "too short"},
		{`y ~ factor(a, "none")`, formula.Options{}, wide, "no row has the reference"},
		{"y ~ x + a", formula.Options{Priors: []string{"normal(0,3)"}}, wide, ""},
	} {
		got := strings.Join(summary(learned(t, c.text, c.options, c.rows)).Warnings, "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got warnings %q, want %q", c.text, got, c.want)
		}
	}
}

func TestAnotherLetterCaseNeverGivesAColumnThatHasItsOwnUse(t *testing.T) {
	x, y := formula.Numbers("x", 1, 2, 3, 5), formula.Numbers("y", 2, 4, 5, 9)
	both := formula.NewBatch(x, y, formula.Numbers("X", 3, 1, 4, 1))
	for text, options := range map[string]formula.Options{"y ~ x + X": {}, "X ~ x": {}, "y ~ x": {Weights: "X"}, "y ~ X": {Cluster: "x"}} {
		wantError(t, learned(t, text, options, both).Learn(formula.NewBatch(x, y)), `there is no column "X"`)
	}
	_, err := learned(t, "x ~ X", formula.Options{}, both).Predict(map[string]any{"x": 1})
	wantError(t, err, `there is no column "X"`)

	// Weights may be left out of rows to predict, which leaves no interval.
	if d := must(learned(t, "y ~ x", formula.Options{Weights: "X"}, both).Predict(map[string]any{"x": 1})); d.Bounded() {
		t.Errorf("x was taken for the weight: %+v", d)
	}
}
