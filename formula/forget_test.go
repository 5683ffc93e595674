package formula_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/formula"
)

func drifting(n int) (x, y, times []float64) {
	rng := rand.New(rand.NewPCG(5, 5))
	for i := range n {
		x, times = append(x, rng.NormFloat64()), append(times, 1.7e9+60*float64(i))
		y = append(y, 10+x[i]*math.Sin(float64(i)/50)+0.1*rng.NormFloat64())
	}
	return x, y, times
}

func timed(x, y, times []float64) *formula.Batch {
	return formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...), formula.Numbers("t", times...))
}

func wantLine(t *testing.T, m *formula.Model, x, y []float64, weight func(i int) float64) {
	t.Helper()
	intercept, slope := weightedLine(x, y, weight)
	got := summary(m).Coefficients
	wantNear(t, "intercept", got[0].Estimate, intercept, 1e-10)
	wantNear(t, "slope", got[1].Estimate, slope, 1e-10)
}

func TestForgettingByRows(t *testing.T) {
	x, y, times := drifting(500)
	m := learned(t, "y ~ x", formula.Options{HalfLife: "20"}, timed(x, y, times))
	wantLine(t, m, x, y, func(i int) float64 { return math.Pow(0.5, float64(499-i)/20) })
	wantNear(t, "effective rows", summary(m).EffectiveRows, 1/(1-math.Pow(0.5, 1./20)), 1e-7)
}

func TestWindowRecoversFromAnOutlier(t *testing.T) {
	x, y, times := drifting(100)
	y[40] = 1e100
	m := learned(t, "y ~ x", formula.Options{Window: 30})
	must(m.Step(timed(x, y, times), formula.Observation))
	wantLine(t, m, x[70:], y[70:], func(int) float64 { return 1 })
}

var hourly = formula.Options{HalfLife: "1h", Time: "t"}

func byAge(times []float64) func(int) float64 {
	return func(i int) float64 { return math.Pow(0.5, (slices.Max(times)-times[i])/3600) }
}

func TestForgettingByClockInAnyOrder(t *testing.T) {
	x, y, times := drifting(2000)
	for seed := range uint64(5) {
		wantLine(t, learned(t, "y ~ x", hourly, timed(x, y, times)), x, y, byAge(times))
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(x), func(i, j int) {
			x[i], x[j], y[i], y[j], times[i], times[j] = x[j], x[i], y[j], y[i], times[j], times[i]
		})
	}
}

func TestWrongTimeWipesNothing(t *testing.T) {
	for _, wrong := range [][]int{{0}, {1}, {0, 1, 2}, {150}, {299}, {100, 101}, {100, 101, 102, 103, 104}, {50, 100, 150, 200}} {
		x, y, times := drifting(300)
		right := slices.Clone(times)
		for _, i := range wrong {
			times[i], right[i] = 4e9, 0
		}
		streamed := learned(t, "y ~ x", hourly)
		for i, d := range must(streamed.Step(timed(x, y, times), formula.Observation))[10:] {
			if near := func(j int) bool { return j <= 10+i && 10+i <= j+len(wrong) }; !(d.Scale < 1) && !slices.ContainsFunc(wrong, near) {
				t.Fatalf("wrong times at %v: row %d has %+v", wrong, 10+i, d)
			}
		}
		wantLine(t, streamed, x, y, byAge(right))
		if len(streamed.ForgettingWarnings()) != 1 {
			t.Errorf("wrong times at %v: got warnings %q", wrong, streamed.ForgettingWarnings())
		}
	}
}

func TestConfirmedJumpTakesEffect(t *testing.T) {
	x, y, times := drifting(300)
	for i := 297; i < 300; i++ {
		times[i] += 12 * 3600
	}
	wantLine(t, learned(t, "y ~ x", hourly, timed(x, y, times)), x, y, byAge(times))
}

func TestTimePassingRestoresThePrior(t *testing.T) {
	m := learned(t, "y ~ 0 + x", formula.Options{HalfLife: "1", Time: "t", Priors: []string{"normal(0,1)"}, NoiseSD: 1})
	got := must(m.Step(timed([]float64{1, 1, 1, 1, 1}, []float64{8, 8, 8, 8, 8}, []float64{0, 0, 0, 0, 2}), formula.Mean))
	wantNear(t, "after four rows", got[3].Loc, 8*3./4, 1e-12)
	wantNear(t, "after they have aged to one", got[4].Loc, 8*1./2, 1e-2)
}

func TestJumpAmongLateRows(t *testing.T) {
	for _, every := range []int{2, 3} {
		x, y, times := drifting(600)
		for i := 100; i < len(times); i++ {
			if times[i] += 100 * 3600; i%every == 0 {
				times[i] = times[50]
			}
		}
		wantLine(t, learned(t, "y ~ x", hourly, timed(x, y, times)), x, y, byAge(times))
	}
}

func TestShuffledOverManyHalfLives(t *testing.T) {
	x, y, times := drifting(10000)
	for i := range times {
		times[i] = 180 * float64(i*3793%10000)
	}
	m := learned(t, "y ~ x", hourly, timed(x, y, times))
	wantLine(t, m, x, y, byAge(times))
	if _, skipped := m.Rows(); skipped > 0 {
		t.Errorf("skipped %d rows", skipped)
	}
}

func TestOneSourceWithAWrongClock(t *testing.T) {
	x, y, times := drifting(3000)
	right := slices.Clone(times)
	for i := 10; i < len(times); i += 20 {
		times[i], right[i] = times[i]+1e8, 0
	}
	wantLine(t, learned(t, "y ~ x", hourly, timed(x, y, times)), x, y, byAge(right))
}

func TestMergeKeepsAJumpAsItWas(t *testing.T) {
	x, y, times := drifting(300)
	right := slices.Clone(times)
	for i := 280; i < 283; i++ {
		times[i], right[i] = 4e9, 0
	}
	b := timed(x, y, times)
	m := learned(t, "y ~ x", hourly, b.Slice(0, 100))
	check(t, m.Merge(learned(t, "y ~ x", hourly, b.Slice(100, 283))))
	check(t, m.Learn(b.Slice(283, 300)))
	wantLine(t, m, x, y, byAge(right))

	// A real jump counts though no shard has rows enough to confirm it.
	x, y, times = drifting(204)
	for i := 200; i < 204; i++ {
		times[i] += 8 * 3600
	}
	b = timed(x, y, times)
	m = learned(t, "y ~ x", hourly, b.Slice(0, 100), b.Slice(200, 202))
	check(t, m.Merge(learned(t, "y ~ x", hourly, b.Slice(100, 200), b.Slice(202, 204))))
	wantLine(t, m, x, y, byAge(times))
}

func TestRowsTooLateToCountAreNamed(t *testing.T) {
	x, y, times := drifting(200)
	for i := range 100 {
		times[i] += 1e7
	}
	if got := learned(t, "y ~ x", hourly, timed(x, y, times)).ForgettingWarnings(); len(got) != 1 || !strings.Contains(got[0], "last 100 rows") {
		t.Errorf("got %q", got)
	}
}

func TestPredictionIsAsOfItsRow(t *testing.T) {
	x, y, times := drifting(100)
	times[99] += 3 * 3600
	with := must(learned(t, "y ~ x", hourly).Step(timed(x, y, times), formula.Observation))
	y[99] = math.NaN()
	without := must(learned(t, "y ~ x", hourly).Step(timed(x, y, times), formula.Observation))
	wantDist(t, "without its response", without[99], with[99], 1e-9)
}

func TestForgottenLevelIsNoReference(t *testing.T) {
	x, y, _ := drifting(3000)
	levels := append([]string{"a", "a"}, slices.Repeat([]string{"b", "c"}, 1499)...)
	s := summary(learned(t, "y ~ x + g", formula.Options{HalfLife: "30"}, formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...), formula.Texts("g", levels...))))
	if last := s.Coefficients[3]; last.Term != "g[c]" || !(last.StdError < 1) || !strings.Contains(s.Notes[0], `"b"`) {
		t.Errorf("got %+v", s)
	}
}

func TestUnitOfTimeIsNeverGuessed(t *testing.T) {
	three := []float64{1, 2, 3}
	wantError(t, learned(t, "y ~ x", hourly).Learn(timed(three, three, []float64{0, 1.7e12, 1.8e12})), "too large to be seconds")
	wantError(t, learned(t, "y ~ x", hourly).Learn(timed(three, three, []float64{20240130, 20240131, 20240201})), "look like dates")
	dated := formula.NewBatch(formula.Numbers("y", 1), formula.Times("t", time.Unix(0, 1)))
	wantError(t, learned(t, "y ~ 1", formula.Options{HalfLife: "7", Time: "t"}).Learn(dated), "needs a unit")
}
