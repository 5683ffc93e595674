package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/backtest"
	"github.com/blr-go/blr/internal/refdata"
)

func TestIntervalsHoldOnRealSeries(t *testing.T) {
	var logNext, logAhead float64
	all := must(backtest.Load(refdata.Path(t, "streams")))
	for _, s := range all {
		horizon := strconv.Itoa(s.Horizon)
		plain, adaptive, ahead := must(s.Run(formula.Options{})), must(s.Run(formula.Options{Adapt: true})), must(s.Run(formula.Options{Adapt: true, Horizon: horizon}))
		for _, r := range []backtest.Result{plain, adaptive, ahead} {
			for k, allowed := range [...]float64{0.025, 0.025, 0.015, 0.006} {
				if level, got := backtest.Levels[k], r.Coverage[k]; s.Rows > 5000 && math.Abs(got-level) > allowed || level == 0.95 && (got < 0.925 || got > 0.98) {
					t.Errorf("%s: the intervals of %v covered %v", s.Name, level, got)
				}
			}
		}
		logNext += math.Log(adaptive.Score / must(s.Run(formula.Options{Textbook: true})).Score)
		logAhead += math.Log(ahead.Score / must(s.Run(formula.Options{Textbook: true, Horizon: horizon})).Score)
		if s.Name == "bike" {
			wantEveryHourCovered(t, s)
		}
	}
	if next, ahead := math.Exp(logNext/float64(len(all))), math.Exp(logAhead/float64(len(all))); next > 0.40 || ahead > 0.62 {
		t.Errorf("adapting scores %v for the next row and %v at the horizon, against the textbook", next, ahead)
	}
}

func wantEveryHourCovered(t *testing.T, s *backtest.Series) {
	forecasts, outcomes, err := s.Stream(formula.Options{Adapt: true})
	check(t, err)
	records, row := map[string]*formula.Record{}, 0
	for _, b := range s.Batches {
		for i, hours := 0, columnOf(b, "hr"); i < b.Len; i, row = i+1, row+1 {
			hour := hours.Levels[hours.Codes[i]]
			if records[hour] == nil {
				records[hour] = &formula.Record{Level: 0.95}
			}
			if row >= s.Rows/10 {
				records[hour].Add(forecasts[row], outcomes[row])
			}
		}
	}
	var shares []float64
	for _, r := range records {
		shares = append(shares, r.Coverage())
	}
	if t.Log(slices.Min(shares), slices.Max(shares)); len(shares) != 24 || slices.Min(shares) < 0.9 || slices.Max(shares) > 0.98 {
		t.Errorf("the hours are covered %v", shares)
	}
}

// restless is the table of mixed with times in order, and noise that swells and shrinks.
func restless(seed uint64, n int) *formula.Batch {
	b, level := mixed(seed, n), 0.0
	rng := rand.New(rand.NewPCG(seed, 9))
	for i := range n {
		level = 0.9*level + rng.NormFloat64()*math.Exp(2*math.Sin(float64(i)/40))
		columnOf(b, "y").Numbers[i] += level
		columnOf(b, "t").Numbers[i] = float64(i / 2 * 60)
	}
	return b
}

var forecastSettings = []formula.Options{
	{}, {Window: 90}, {Adapt: true}, {Horizon: "7"}, {Adapt: true, Horizon: "5", Weights: "w", By: []string{"g"}},
	{Adapt: true, Horizon: "4m", Time: "t", HalfLife: "2h"}, {Adapt: true, Priors: []string{"normal(0,5)"}, NoiseSD: 2},
	{Window: 40, Horizon: "9"},
}

func eachForecastSetting(t *testing.T, test func(t *testing.T, fresh func() *formula.Model, b *formula.Batch, rng *rand.Rand)) {
	for i, options := range forecastSettings {
		t.Run(fmt.Sprintf("%d", i), func(t *testing.T) {
			test(t, func() *formula.Model { return learned(t, "y ~ x + a + offset(z)", options) }, restless(uint64(i), 900), rand.New(rand.NewPCG(uint64(i), 2)))
		})
	}
}

func wantDists(t *testing.T, what string, got, want []blr.Dist, tolerance float64) {
	t.Helper()
	for i := range want {
		wantDist(t, fmt.Sprint(what, ", row ", i), got[i], want[i], tolerance)
	}
}

func TestResumedForecastsEqualUnbrokenOnes(t *testing.T) {
	eachForecastSetting(t, func(t *testing.T, fresh func() *formula.Model, b *formula.Batch, rng *rand.Rand) {
		whole, m := fresh(), fresh()
		want := must(whole.Step(b, formula.Observation))
		var got []blr.Dist
		for _, piece := range pieces(b, rng, 60) {
			must(m.Fit().Predict(b.Slice(0, 3), formula.Observation)) // which must change nothing
			m = reloaded(m)
			got = append(got, must(m.Step(piece, formula.Observation))...)
		}
		wantDists(t, "resumed", got, want, 1e-6)
		if wantSameFit(t, m, whole, 1e-8); !inner(reloaded(m)).FollowsRecord() {
			t.Error("the record never overruled the model, so it is not tested")
		}
	})
}

// Sums of over 16 columns are packed, and a model that adapts has four sets of them.
func TestAWideModelThatAdaptsIsSavedWhole(t *testing.T) {
	b := restless(2, 400)
	m := learned(t, "y ~ a * fourier(x, 4, period = 9)", formula.Options{Adapt: true}, b)
	wantDists(t, "reloaded", must(reloaded(m).Fit().Predict(b, formula.Observation)), must(m.Fit().Predict(b, formula.Observation)), 0)
}

func TestPredictGoesOnFromTheRecord(t *testing.T) {
	eachForecastSetting(t, func(t *testing.T, fresh func() *formula.Model, b *formula.Batch, _ *rand.Rand) {
		m, row := fresh(), map[string]any{"x": 1, "z": 0.5, "a": "m", "g": "north", "w": 2, "t": 899 / 2 * 60, "y": nil}
		must(m.Step(b, formula.Observation))
		got := must(reloaded(m).Fit().Predict(row, formula.Observation))[0]
		wantDist(t, "one row", must(m.Predict(row)), got, 1e-6)
		if m.Options().Horizon == "" {
			wantDist(t, "the stream's next", must(m.Step(row, formula.Observation))[0], got, 1e-6)
		}
		if got.Shape == 0 {
			t.Errorf("%+v does not follow the record", got)
		}
	})
}

func TestForecastsAreTheSameInAnyUnits(t *testing.T) {
	for _, options := range forecastSettings[:6] {
		want := must(learned(t, "y ~ x + a", options).Step(restless(1, 900), formula.Observation))
		got := must(learned(t, "I(y*1e-9 + 1e-6) ~ I(x*1e12) + a", options).Step(restless(1, 900), formula.Observation))
		for i := range got {
			got[i].Loc, got[i].Scale = (got[i].Loc-1e-6)*1e9, got[i].Scale*1e9
		}
		wantDists(t, fmt.Sprint(options), got, want, 1e-5)
		for _, unit := range []float64{1e-100, 1e100} {
			got := must(learned(t, fmt.Sprintf("I(y*%g) ~ x + a", unit), options).Step(restless(1, 900), formula.Observation))
			for i := range got {
				got[i].Loc, got[i].Scale = got[i].Loc/unit, got[i].Scale/unit
			}
			wantDists(t, fmt.Sprint(options, unit), got, want, 1e-5)
		}
	}
}

func TestCalibrationMovesNoPrediction(t *testing.T) {
	b := restless(3, 900)
	textbook := must(learned(t, "y ~ x", formula.Options{Textbook: true}).Step(b, formula.Observation))
	stated := must(learned(t, "y ~ x", formula.Options{NoiseSD: 1}).Step(b, formula.Observation))
	for i, d := range must(learned(t, "y ~ x", formula.Options{}).Step(b, formula.Observation)) {
		if !near(d.Loc, textbook[i].Loc, 0) || textbook[i].Shape != 0 || stated[i].Shape != 0 {
			t.Fatalf("row %d has %+v, %+v by the textbook, and %+v with a stated noise", i, d, textbook[i], stated[i])
		}
	}
}

// The oracle learns the rows that may be known, and predicts from those alone.
func TestAHorizonHidesTheRowsSince(t *testing.T) {
	b := restless(4, 150)
	for horizon, known := range map[string]func(i int) int{"3m": func(i int) int { return max(0, (i/2-2)*2) }, "6": func(i int) int { return max(0, i-5) }} {
		m := learned(t, "y ~ z + b", formula.Options{Horizon: horizon, Time: "t", Textbook: true})
		for i, got := range must(m.Step(b, formula.Observation)) {
			want := must(learned(t, "y ~ z + b", formula.Options{}, b.Slice(0, known(i))).Fit().Predict(b.Slice(i, i+1), formula.Observation))[0]
			wantDist(t, fmt.Sprint(horizon, " row ", i), got, want, 1e-8)
		}
		wantSameFit(t, m, learned(t, "y ~ z + b", formula.Options{}, b), 1e-10)
	}

	options, changed := formula.Options{Horizon: "6", Adapt: true}, restless(4, 900)
	columnOf(changed, "y").Numbers[800] = 40
	want, got := must(learned(t, "y ~ z", options).Step(restless(4, 900), formula.Observation)), must(learned(t, "y ~ z", options).Step(changed, formula.Observation))
	if !slices.Equal(got[20:806], want[20:806]) || got[806] == want[806] {
		t.Error("a row's outcome was known before its time, or not at it")
	}
}

func TestAdaptingIsTheLibrarysAdaptive(t *testing.T) {
	b, a := restless(5, 900), blr.Adapt(must(blr.New(2, blr.Flat{})))
	m := learned(t, "y ~ z", formula.Options{Adapt: true, Weights: "w"})
	for i, got := range must(m.Step(b, formula.Observation)) {
		if row := b.Slice(i, i+1); !math.IsNaN(number(row, "y")) {
			want := must(a.LearnRow(blr.Row{X: []float64{1, number(row, "z")}, Y: number(row, "y"), Weight: number(row, "w")}))
			wantDist(t, fmt.Sprint("row ", i), got, want, 1e-7)
		}
	}
}

func TestTheSummaryShowsTheMemoryThatLeads(t *testing.T) {
	x, y, times := drifting(1000)
	m := learned(t, "y ~ x", formula.Options{Adapt: true}, timed(x, y, times))
	wantLine(t, m, x, y, func(i int) float64 { return math.Exp2(-float64(999-i) / 32) })
	if notes := summary(m).Notes; !strings.Contains(notes[0], "half-life of 32 rows leads") {
		t.Errorf("got the notes %q", notes)
	}
	wantError(t, m.Merge(m.Clone()), "cannot merge")
}

func TestASpikeLeavesForecastsFinite(t *testing.T) {
	eachForecastSetting(t, func(t *testing.T, fresh func() *formula.Model, b *formula.Batch, _ *rand.Rand) {
		columnOf(b, "y").Numbers[780], columnOf(b, "y").Numbers[781] = 1e9, -1e9
		plain := learned(t, "y ~ x + a + offset(z)", formula.Options{By: fresh().Options().By, Horizon: "40", Window: 90, Textbook: true})
		m, known := fresh(), must(plain.Step(b, formula.Observation))
		for i, d := range must(m.Step(b, formula.Observation)) {
			if lower, upper := d.Interval(0.99); i > 780 && known[i].Bounded() && !(math.Abs(upper-lower) < 1e15) {
				t.Fatalf("row %d has %+v", i, d)
			}
		}
		reloaded(m)
	})
}

// simulated is a series of y ~ x, in which each row is in one of some groups g.
func simulated(n, groups int, y func(i int, x float64, rng *rand.Rand) float64) *backtest.Series {
	rng := rand.New(rand.NewPCG(7, 7))
	xs, ys, gs := make([]float64, n), make([]float64, n), make([]string, n)
	for i := range n {
		xs[i], gs[i] = rng.NormFloat64(), strconv.Itoa(i%groups)
		ys[i] = y(i, xs[i], rng)
	}
	b := formula.NewBatch(formula.Numbers("y", ys...), formula.Numbers("x", xs...), formula.Texts("g", gs...))
	return &backtest.Series{Formula: "y ~ x", Batches: []*formula.Batch{b}}
}

func TestIntervalsHoldWhereErrorsKeepChanging(t *testing.T) {
	for name, y := range map[string]func(i int, x float64, rng *rand.Rand) float64{
		"level shifts": func(i int, x float64, rng *rand.Rand) float64 { return float64(i/1500%3*50) + x + rng.NormFloat64() },
		"growth": func(i int, _ float64, rng *rand.Rand) float64 {
			return math.Exp(float64(i)/1000) * (10 + rng.NormFloat64())
		},
		"dry spells": func(i int, _ float64, rng *rand.Rand) float64 {
			return float64(i%200/170) * math.Ceil(3*rng.ExpFloat64())
		},
		"a spike": func(i int, x float64, rng *rand.Rand) float64 {
			if i == 500 {
				return 1e9
			}
			return x + rng.NormFloat64()
		},
	} {
		for _, options := range []formula.Options{{}, {Adapt: true}, {Adapt: true, Horizon: "10"}} {
			r := must(simulated(10000, 1, y).Run(options))
			for k, allowed := range [...]float64{0.025, 0.025, 0.015, 0.006} {
				if level, got := backtest.Levels[k], r.Coverage[k]; math.Abs(got-level) > allowed {
					t.Errorf("%s, %+v: the intervals of %v covered %v", name, options, level, got)
				}
			}
		}
	}
}

func TestAdaptingCostsLittleInShortGroups(t *testing.T) {
	s := simulated(10000, 200, func(_ int, x float64, rng *rand.Rand) float64 { return x + rng.NormFloat64() })
	for _, horizon := range []string{"", "3"} {
		plain := must(s.Run(formula.Options{By: []string{"g"}, Horizon: horizon, Textbook: true}))
		if r := must(s.Run(formula.Options{By: []string{"g"}, Horizon: horizon, Adapt: true})); !(r.Score/plain.Score < 1.03) {
			t.Errorf("at the horizon %q, adapting scores %v of the textbook", horizon, r.Score/plain.Score)
		}
	}
}

func TestAHorizonByTheClockIsNoClockToForgetBy(t *testing.T) {
	m := learned(t, "y ~ x", formula.Options{Horizon: "4m", Time: "t"}, restless(1, 50))
	wantError(t, m.SetHalfLife("2h"), "cannot start or stop forgetting by the clock")
}

func TestARowThatIsAHorizonLateGetsNoForecast(t *testing.T) {
	b := restless(1, 100)
	times := columnOf(b, "t").Numbers
	times[90], times[91] = times[89]-4*60, times[89]-3*60
	m := learned(t, "y ~ 1", formula.Options{Horizon: "4m", Time: "t"}, b.Slice(0, 90))
	if got := must(reloaded(m).Step(b.Slice(90, 92), formula.Observation)); !math.IsNaN(got[0].Loc) || !got[1].Bounded() {
		t.Errorf("got %+v", got)
	}
}

func TestAModelThatAdaptsKeepsItsNoise(t *testing.T) {
	m := learned(t, "y ~ x", formula.Options{Adapt: true}, restless(1, 50))
	check(t, m.SetPrior([]string{"auto"}, 0))
	wantError(t, m.SetPrior(nil, 1), "NoiseSD cannot change")
}

func TestALateLabelIsJudgedByItsFirstForecast(t *testing.T) {
	type row struct{ ID, X, Y float64 }
	const n, delay = 5000, 10
	rng, drift := rand.New(rand.NewPCG(1, 1)), 0.0
	var truth, rows []row
	var asked []int // each id's place without its label
	for i := range n {
		x := rng.NormFloat64()
		drift = 0.95*drift + rng.NormFloat64()
		truth, asked = append(truth, row{float64(i), x, x + drift}), append(asked, len(rows))
		if rows = append(rows, row{float64(i), x, math.NaN()}); i >= delay {
			rows = append(rows, truth[i-delay])
		}
	}
	for _, options := range []formula.Options{{ID: "id", Adapt: true}, {ID: "id", Horizon: "4"}} {
		whole, record := must(learned(t, "y ~ x", options).Step(rows, formula.Observation)), formula.Record{Level: 0.95}
		for i := n / 10; i < n-delay; i++ {
			if record.Add(whole[asked[i]], truth[i].Y); whole[asked[i+delay]+1] != whole[asked[i]] {
				t.Fatalf("id %d was forecast as %+v, and then as %+v", i, whole[asked[i]], whole[asked[i+delay]+1])
			}
		}
		if math.Abs(record.Coverage()-0.95) > 0.015 {
			t.Errorf("%+v: the forecasts covered %v", options, record.Coverage())
		}
		m, resumed := learned(t, "y ~ x", options), []blr.Dist{}
		for _, piece := range [][]row{rows[:3], rows[3:40], rows[40:41], rows[41:700], rows[700:900]} {
			m = reloaded(m).Clone()
			resumed = append(resumed, must(m.Step(piece, formula.Observation))...)
		}
		wantDists(t, "resumed", resumed, whole[:900], 1e-6)
	}
}

func TestADamagedRecordIsRefused(t *testing.T) {
	m := learned(t, "y ~ x", formula.Options{})
	must(m.Step(restless(1, 900), formula.Observation))
	var file strings.Builder
	check(t, m.Save(&file))
	for _, member := range []string{`"quick":`, `"spread":`} {
		_, err := formula.Load(strings.NewReader(strings.Replace(file.String(), member, member+"-", 1)))
		wantError(t, err, "record is out of range")
	}
}

func TestAdaptingCostsLittleWhereTheModelIsRight(t *testing.T) {
	var plain, adaptive float64
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 3))
		s := backtest.Series{Batches: []*formula.Batch{formula.NewBatch(formula.Numbers("y", make([]float64, 500<<(seed%4))...))}}
		b := s.Batches[0]
		for j := range 1 + seed {
			x := make([]float64, b.Len)
			for i := range x {
				x[i] = rng.NormFloat64()
				b.Columns[0].Numbers[i] += x[i] + rng.NormFloat64()
			}
			b.Columns = append(b.Columns, formula.Numbers(fmt.Sprint("x", j), x...))
		}
		s.Formula = "y ~ " + strings.Join(b.Names()[1:], " + ")
		plain, adaptive = plain+1, adaptive+must(s.Run(formula.Options{Adapt: true})).Score/must(s.Run(formula.Options{Textbook: true})).Score
	}
	if t.Log(adaptive / plain); adaptive/plain > 1.03 {
		t.Errorf("adapting scores %v of the textbook", adaptive/plain)
	}
}
