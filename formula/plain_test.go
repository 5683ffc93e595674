package formula_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

func TestNoGuessWhereNothingSupportsOne(t *testing.T) {
	b, unseen := five(formula.Texts("g", "a", "b", "a", "b", "a")), map[string]any{"g": "z", "x": 3, "y": 1}
	for _, c := range []struct {
		text    string
		options formula.Options
		want    float64
	}{
		{"y ~ x", formula.Options{By: []string{"g"}}, math.NaN()},
		{"y ~ x + offset(x)", formula.Options{By: []string{"g"}}, math.NaN()},
		{"y ~ 0 + g", formula.Options{}, math.NaN()},
		{"y ~ x", formula.Options{By: []string{"g"}, Priors: []string{"normal(0,1)"}, NoiseSD: 1}, 0},
		{"y ~ 0 + x", formula.Options{By: []string{"g"}, Priors: []string{"normal(2,1)"}}, 6},
	} {
		m := learned(t, c.text, c.options, b)
		for _, d := range []blr.Dist{must(m.Fit().Predict(unseen, formula.Observation))[0], must(m.Predict(unseen)), must(m.Step(unseen, formula.Observation))[0]} {
			wantNear(t, c.text, d.Loc, c.want, 1e-14)
		}
	}
}

func TestRowsSuitOnlyTheirOwnModel(t *testing.T) {
	b := five(formula.Numbers("z", 5, 1, 4, 2, 3))
	var rows formula.Rows
	m := learned(t, "y ~ x", formula.Options{})
	wantError(t, m.Commit(&rows), "not been encoded")
	check(t, m.Encode(&rows, b, formula.Learning))
	for _, other := range []*formula.Model{
		learned(t, "y ~ z", formula.Options{}, b), learned(t, "log(y) ~ x", formula.Options{}), learned(t, "y ~ x", formula.Options{Weights: "z"}, b),
		learned(t, "y ~ x", formula.Options{By: []string{"z"}}),
	} {
		wantError(t, other.Commit(&rows), "another model")
	}
	_, err := m.StepRows(nil, &rows, formula.Observation)
	wantError(t, err, "another use")
	check(t, m.Clone().Commit(&rows))
}

func TestASolutionIsTheCallersOwn(t *testing.T) {
	m := learned(t, "y ~ x", formula.Options{}, five())
	must(m.Fit().Solve()).Prior.(blr.PerWeight).Weights[1] = blr.WeightPrior{Kind: blr.NormalWeight, SD: 1e-6}
	wantNear(t, "the slope", summary(m.Clone()).Coefficients[1].Estimate, 0.6, 1e-14)
}

func TestWhatRWouldReadOtherwiseStops(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ poly(x, 2):a":              "raw = TRUE",
		"y ~ 0 + poly(x, 2)":            "raw = TRUE",
		"y ~ poly(x, 2) + poly(x, 2):z": "raw = TRUE",
		"y ~ C(a, sum)":                 "treatment contrasts",
		"y ~ a * poly(x, 2)":            "",
		"y ~ a / poly(x, 2)":            "",
		"y ~ 0 + a + poly(x, 2)":        "",
		"y ~ 0 + poly(x, 2, raw = T)":   "",
	} {
		m, err := formula.New(text, formula.Options{})
		if err == nil {
			err = m.Learn(crossed())
		}
		if want == "" {
			check(t, err)
		} else {
			wantError(t, err, want)
		}
	}
	_, err := learned(t, "y ~ x", formula.Options{Time: "nosuch"}).Fields([]string{"x", "y"}, formula.Learning)
	wantError(t, err, `no column "nosuch"`)
}

func TestAnOffsetCountsOnce(t *testing.T) {
	wantNear(t, "the slope", summary(learned(t, "y ~ x + offset(x) + offset(x)", formula.Options{}, five())).Coefficients[1].Estimate, -0.4, 1e-14)
}

func TestSpellingsOfALevel(t *testing.T) {
	for _, c := range []struct{ levels, want, warning string }{
		{"3.1 3.10 2 2.0 20", "factor(g)[2] factor(g)[3.1] factor(g)[3.10] factor(g)[20]", ""},
		{"caf\u00e9 cafe\u0301 cafe x x", "factor(g)[cafe] factor(g)[caf\u00e9] factor(g)[x]", ""},
		{"A A+ A- C C#", "factor(g)[A] factor(g)[A+] factor(g)[A-] factor(g)[C] factor(g)[C#]", ""},
		{"centre CENTRE centre. x x", "factor(g)[centre] factor(g)[CENTRE] factor(g)[centre.] factor(g)[x]", `["centre" "CENTRE" "centre."]`},
	} {
		m := learned(t, "y ~ 0 + factor(g)", formula.Options{}, five(formula.Texts("g", strings.Fields(c.levels)...)))
		warnings := strings.Join(summary(m).Warnings, "\n")
		if names(m) != c.want || !strings.Contains(warnings, c.warning) || strings.Contains(warnings, "look alike") != (c.warning != "") {
			t.Errorf("%s: got %s, with %q", c.levels, names(m), warnings)
		}
	}
}

func TestWeightsThatRestOnAnAliasAreMarked(t *testing.T) {
	s := summary(learned(t, "y ~ x + z + copy", formula.Options{}, five(formula.Numbers("copy", 2, 4, 6, 8, 10), formula.Numbers("z", 1, 0, 0, 1, 1))))
	for j, want := range []string{"", "copy", "", ""} {
		if got := strings.Join(s.Coefficients[j].Assumes, " "); got != want {
			t.Errorf("%s assumes %q, want %q", s.Coefficients[j].Term, got, want)
		}
	}
}

func TestALevelLongForgottenIsUnbounded(t *testing.T) {
	x, y, _ := drifting(9000)
	levels := slices.Concat(slices.Repeat([]string{"z"}, 30), slices.Repeat([]string{"b"}, len(x)-30))
	m := learned(t, "y ~ x + g", formula.Options{HalfLife: "30"})
	must(m.Step(formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...), formula.Texts("g", levels...)), formula.Observation))
	row := map[string]any{"x": 1, "g": "z", "y": 1}
	for _, d := range slices.Concat(must(m.Fit().Predict(row, formula.Observation)), must(m.Step(row, formula.Observation))) {
		if d.Bounded() {
			t.Errorf("got %+v", d)
		}
	}
}
