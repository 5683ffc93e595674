package formula_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

func TestStreamWithBarsIsNearRefitting(t *testing.T) {
	for _, c := range []struct {
		text         string
		rows, gs, hs int
		options      formula.Options
	}{
		{"y ~ x + z + (1 + x | g)", 2000, 8, 1, formula.Options{Weights: "w"}},
		{"y ~ x + z + k + (1 + x | g) + (1 | h)", 3000, 300, 12, formula.Options{}},
		{"y ~ x + z + (1 + x | g)", 2000, 500, 1, formula.Options{Weights: "w", NoiseSD: 1}},
		{"y ~ x + z + (1 + x | g) + (1 | h)", 1500, 30, 8, formula.Options{Weights: "w", NoiseSD: 1}},
		{"y ~ x + z + g", 3000, 1100, 1, formula.Options{Priors: []string{"g=auto"}}},
		{"y ~ x + (1 + x | g) + (1 | h)", 2000, 40, 6, formula.Options{HalfLife: "300"}},
	} {
		rows := purchases(19, c.rows, c.gs, c.hs)
		stepped := must(formula.New(c.text, c.options))
		online := must(stepped.Step(rows, formula.Observation))
		batch, squares, covered := taught(t, c.text, c.options, rows[:100]), [2]float64{}, 0.0
		for from := 100; from < len(rows); from += 100 {
			if c.options.Priors != nil { // the same model, and far quicker to refit
				batch = taught(t, "y ~ x + z + (1 | g)", formula.Options{}, rows[:from])
			}
			for i, d := range must(batch.Fit().Predict(rows[from:from+100], formula.Observation)) {
				y, own := rows[from+i].Y, online[from+i]
				squares[0], squares[1] = squares[0]+(y-own.Loc)*(y-own.Loc), squares[1]+(y-d.Loc)*(y-d.Loc)
				if lower, upper := own.Interval(0.95); lower < y && y < upper {
					covered += 1 / float64(len(rows)-100)
				}
			}
			check(t, batch.Learn(rows[from:from+100]))
		}
		if ratio := math.Sqrt(squares[0] / squares[1]); !(ratio < 1.02) || covered < 0.93 || covered > 0.975 {
			t.Errorf("%s: the stream has %v of the error of refitting, and covers %v", c.text, ratio, covered)
		}
		if c.options.Priors == nil {
			wantSameSummary(t, summaryOf(t, stepped), summaryOf(t, batch), 1e-6)
		}
	}
}

// Between searches for the spreads, a step is the exact posterior at the spreads that it holds.
func TestStepsAgreeWithTheSolution(t *testing.T) {
	rows := purchases(21, 4060, 60, 9)
	rows[4010].H, rows[4020].G, rows[4030].H, rows[4040].G = "new", "new", "new", "new"
	m := taught(t, "y ~ x + k + (1 + x | g) + (1 | h)", formula.Options{Weights: "w"}, rows[:4000])
	for i := 4000; i < len(rows); i += 10 {
		want := must(m.Fit().Predict(rows[i], formula.Mean))[0]
		got := must(m.Step(rows[i:i+10], formula.Mean))[0]
		if math.Abs(got.Loc-want.Loc) > 0.03*want.Scale || math.Abs(got.Scale/want.Scale-1) > 0.03 {
			t.Errorf("row %d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestStepsDependOnNoBatching(t *testing.T) {
	rows := purchases(23, 900, 500, 4)
	for _, text := range []string{"y ~ x + k + (1 | g) + (1 | h)", "y ~ x + g"} {
		options := formula.Options{Time: "t", HalfLife: "400"}
		want, m := must(must(formula.New(text, options)).Step(rows, formula.Observation)), must(formula.New(text, options))
		for from := 0; from < len(rows); from += 9 {
			for i, d := range must(m.Step(rows[from:from+9], formula.Observation)) {
				wantDist(t, text, d, want[from+i], 1e-6)
			}
			m.Clone() // which shares the summary until the next step
		}
	}
}

func TestForgettingDropsErasedLevels(t *testing.T) {
	rows := purchases(25, 12000, 1, 1)
	for i := range rows {
		rows[i].G = fmt.Sprint("c", i/20)
		rows[i].Y += math.Sin(float64(i / 20 * (i / 20)))
	}
	for _, text := range []string{"y ~ x + (1 | g)", "y ~ x + g"} {
		m := must(formula.New(text, formula.Options{HalfLife: "30"}))
		last := must(m.Step(rows, formula.Observation))[len(rows)-1]
		var file bytes.Buffer
		check(t, m.Save(&file))
		if n := strings.Count(file.String(), `"c`); n > 100 || !last.Bounded() || math.Abs(last.Loc-rows[len(rows)-1].Y) > 4 {
			t.Errorf("%s keeps %d levels, and predicts %+v", text, n, last)
		}
	}
}

func TestForgettingByTheClockMergesWithBars(t *testing.T) {
	const text = "y ~ x + (1 + x | g) + (1 | h)"
	rows, options := purchases(27, 20000, 400, 5), formula.Options{Time: "t", HalfLife: "2000"}
	m := taught(t, text, options, rows[15000:])
	check(t, m.Merge(taught(t, text, options, rows[:9000])))
	must(m.Step(rows[9000:9100], formula.Observation))
	check(t, m.Learn(rows[9100:15000]))
	s := summaryOf(t, reloaded(m))
	wantSameSummary(t, s, summaryOf(t, taught(t, text, options, rows)), 1e-6)
	// Nothing drifts, so forgetting must not bias the spreads or the noise.
	whole := summaryOf(t, taught(t, text, formula.Options{}, rows))
	wantNear(t, "noise", s.NoiseSD, float64(whole.NoiseSD), 0.03)
	wantNear(t, "spread", *s.Spreads[1].SD, spreadValue(whole.Spreads[1]), 0.04)
}

// Under the flat prior, the slopes are those of the rows less their level's means.
func TestCategoryOfManyLevels(t *testing.T) {
	rows := purchases(29, 20000, 5000, 1)
	type mean struct{ n, x, y float64 }
	means := map[string]mean{}
	for _, s := range rows {
		m := means[s.G]
		means[s.G] = mean{m.n + 1, m.x + s.X, m.y + s.Y}
	}
	var xx, xy, yy float64
	for i, s := range rows {
		m := means[s.G]
		x, y := s.X-m.x/m.n, s.Y-m.y/m.n
		xx, xy, yy, rows[i].Z = xx+x*x, xy+x*y, yy+y*y, m.x/m.n
	}
	df := float64(len(rows) - len(means) - 1)
	slope, noise := xy/xx, math.Sqrt((yy-xy*xy/xx)/df)
	level := func(g string, x float64) blr.Dist {
		m := means[g]
		return blr.Dist{Loc: m.y/m.n + slope*(x-m.x/m.n), Scale: noise * math.Sqrt(1/m.n+(x-m.x/m.n)*(x-m.x/m.n)/xx), DF: df}
	}

	m := taught(t, "y ~ x + z + g", formula.Options{}, rows[:500])
	check(t, m.Merge(taught(t, m.Formula(), formula.Options{}, rows[500:1400])))
	check(t, m.Learn(rows[1400:]))
	m = reloaded(m)
	s := summaryOf(t, m)
	wantNear(t, "slope", s.Coefficients[1].Estimate, slope, 1e-12)
	wantNear(t, "its error", s.Coefficients[1].StdError, noise/math.Sqrt(xx), 1e-12)
	wantNear(t, "df", s.DF, df, 0)
	if len(s.Coefficients) != 3 || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "z is aliased") {
		t.Errorf("got %+v, want z aliased and no level listed", s)
	}
	asked := rows[:50]
	if d := must(m.Predict(purchase{G: "new"})); d.Bounded() {
		t.Errorf("a new level is predicted as %+v", d)
	}
	for i, d := range must(m.Fit().Predict(asked, formula.Mean)) {
		wantDist(t, "a prediction", d, level(asked[i].G, asked[i].X), 1e-10)
	}
	m = must(m.Submodel("y ~ x + g"))
	levels := must(m.Fit().Levels(0.95))
	wantNear(t, "the reference's intercept", summaryOf(t, m).Coefficients[0].Estimate, level(levels[0].Level, 0).Loc, 1e-10)
	for _, w := range levels {
		wantNear(t, w.Level, w.Estimate, level(w.Level, 0).Loc, 1e-10)
	}
	check(t, m.SetPrior([]string{"g=auto"}, 0))
	wantSameSummary(t, summaryOf(t, m), summaryOf(t, taught(t, "y ~ x + (1 | g)", formula.Options{}, rows)), 1e-9)
	check(t, m.SetPrior([]string{"g=ard"}, 0))
	_, err := m.Fit().Summary(0.95)
	wantError(t, err, "flat prior or auto")
}

// A stream takes such a category level by level, while a solution is still dense.
func TestStepsOfManyLevelsAreExact(t *testing.T) {
	for _, text := range []string{"y ~ x + g + h", "y ~ z + x*g", "y ~ 0 + g + x:h"} {
		rows := purchases(31, 1500, 300/(1+strings.Count(text, "*")), 7)
		rows[1290].H = "a late reference"
		m := must(formula.New(text, formula.Options{Weights: "w"}))
		for from := 0; from < len(rows); from += 250 {
			want := must(m.Fit().Predict(rows[from], formula.Observation))[0]
			if got := must(m.Step(rows[from:from+250], formula.Observation))[0]; from > 0 {
				wantDist(t, fmt.Sprint(text, " at row ", from), got, want, 1e-8)
			}
		}
		wantSameSummary(t, summaryOf(t, m), summaryOf(t, taught(t, text, m.Options(), rows)), 1e-10)
	}
}

func TestOnlyOneCategoryMayBeLarge(t *testing.T) {
	m := must(formula.New("y ~ (1 | g) + (1 | h)", formula.Options{}))
	wantError(t, m.Learn(purchases(33, 20000, 9000, 5000)), "h has so many levels")
	if learned, _ := m.Rows(); learned != 0 {
		t.Errorf("%d refused rows were learned", learned)
	}
}

func TestDamagedBlocksAreRefused(t *testing.T) {
	var file bytes.Buffer
	check(t, taught(t, "y ~ x + (1 | g:k) + (1 | h)", formula.Options{}, purchases(35, 40, 3, 2)).Save(&file))
	for old, damaged := range map[string]string{
		`"unit":1`: `"unit":0`, `"counts":[40`: `"counts":[-1`, `"h1"`: `"h0"`, `g1\u0000k1`: `g1`, `"record":[0`: `"record":[99`,
		`"crossings":[{"packed":"AAAA`: `"crossings":[{"packed":"////`, `"common":{"packed":"`: `"common":{"packed":"AAAA`, `"levels":["h`: `"levels":["more","h`,
	} {
		_, err := formula.Load(strings.NewReader(strings.Replace(file.String(), old, damaged, 1)))
		wantError(t, err, "damaged")
	}
}

func TestBarsForecast(t *testing.T) {
	rows := purchases(37, 400, 12, 3)
	for _, options := range []formula.Options{{Adapt: true}, {Horizon: "5"}} {
		whole := must(formula.New("y ~ x + (1 | g) + (1 | h)", options))
		want := must(whole.Step(rows, formula.Observation))[len(rows)-1]
		m := must(formula.New(whole.Formula(), options))
		for _, part := range [][]purchase{rows[:2], rows[2:390]} {
			must(m.Step(part, formula.Observation))
			m = reloaded(m)
		}
		if got := must(m.Step(rows[390:], formula.Observation))[9]; !got.Bounded() || math.Abs(got.Loc-want.Loc) > 0.1*want.Scale {
			t.Errorf("under %+v a resumed model predicts %+v, want about %+v", options, got, want)
		}
		if d := must(m.Predict(rows[0])); !d.Bounded() {
			t.Errorf("under %+v a row is predicted as %+v", options, d)
		}
	}
}
