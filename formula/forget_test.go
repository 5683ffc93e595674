package formula_test

import (
	"fmt"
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

func TestWrongYearWipesNothing(t *testing.T) {
	nextMonth := float64(time.Now().AddDate(0, 1, 0).Unix())
	for wrong, want := range map[float64]string{nextMonth: "a day past", 1.7e12: "too large to be seconds"} {
		for _, i := range []int{0, 150, 299} {
			x, y, times := drifting(300)
			right := slices.Clone(times)
			times[i], right[i] = wrong, 0
			m := learned(t, "y ~ x", hourly)
			wantError(t, m.Learn(timed(x, y, times)), want)
			var rows formula.Rows
			check(t, m.Encode(&rows, timed(x, y, times), formula.Streaming))
			must(m.StepRows(nil, &rows, formula.Observation))
			wantLine(t, m, x, y, byAge(right))
			if len(rows.Bad) != 1 || rows.Bad[0].Row != i {
				t.Errorf("the bad rows are %v, want row %d", rows.Bad, i)
			}
		}
	}
}

func TestMaxTimeMovesTheBound(t *testing.T) {
	row := func(y, time float64) *formula.Batch { return timed([]float64{1}, []float64{y}, []float64{time}) }
	const year2100 = 4102444800
	for _, c := range []struct {
		halfLife, maxTime string
		time              float64
		want              string
	}{
		{"1h", "none", year2100, ""}, {"1h", "2100-01-01", year2100, ""}, {"1h", "2100-01-01", year2100 + 1, "past Options.MaxTime"},
		{"10", "", 1e15, ""}, {"10", "500", 500, ""}, {"10", "500", 501, "t is 501"},
	} {
		m := learned(t, "y ~ x", formula.Options{HalfLife: c.halfLife, Time: "t", MaxTime: c.maxTime})
		if err := m.Learn(row(1, c.time)); c.want == "" {
			check(t, err)
		} else {
			wantError(t, err, c.want)
		}
		must(m.Step(row(math.NaN(), 2*c.time), formula.Observation)) // a forecast may be of any time
	}
}

func TestJumpTakesEffect(t *testing.T) {
	x, y, times := drifting(300)
	for i := 299; i < 300; i++ {
		times[i] += 8 * 3600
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

// Each store sells in four summers, with a slope that grows from year to year.
func TestAnyOrderAndShardingEqualsADirectFit(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 7))
		var x, y, times []float64
		for range 1 + rng.IntN(20) {
			for week := range 56 {
				x, times = append(x, rng.Float64()), append(times, float64(week/14*365+week%14*7)*24*3600/(28*24))
				y = append(y, float64(week/14+1)*x[len(x)-1]+rng.Float64()/10)
			}
		}
		if seed%2 == 1 {
			rng.Shuffle(len(x), func(i, j int) {
				x[i], x[j], y[i], y[j], times[i], times[j] = x[j], x[i], y[j], y[i], times[j], times[i]
			})
		}
		sum := learned(t, "y ~ x", hourly)
		for _, piece := range pieces(timed(x, y, times), rng, 1+rng.IntN(200)) {
			switch rng.IntN(3) {
			case 0:
				check(t, sum.Learn(piece))
			case 1:
				must(sum.Step(piece, formula.Observation))
			default:
				check(t, sum.Merge(reloaded(learned(t, "y ~ x", hourly, piece))))
			}
		}
		wantLine(t, sum, x, y, byAge(times))
	}
}

// After a gap of any length, a stream predicts as one that had just loaded the model.
func TestStreamAfterAGap(t *testing.T) {
	for _, halfLives := range []float64{4, 10, 30, 60, 200, 2000} {
		x, y, times := drifting(160)
		for i := 100; i < len(times); i++ {
			times[i] += halfLives * 3600
		}
		b := timed(x, y, times)
		got := must(learned(t, "y ~ x", hourly).Step(b, formula.Observation))
		for i := 101; i < b.Len; i++ {
			want := must(learned(t, "y ~ x", hourly, b.Slice(0, i)).Step(b.Slice(i, i+1), formula.Observation))[0]
			wantDist(t, fmt.Sprint("row ", i, " after ", halfLives), got[i], want, 1e-6)
		}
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
	for rows, place := range map[int]int{1350: 3, 3000: 2} { // after 50 half-lives, a is not listed either
		x, y, _ := drifting(rows)
		levels := append([]string{"a", "a"}, slices.Repeat([]string{"b", "c"}, rows/2-1)...)
		s := summary(learned(t, "y ~ x + g", formula.Options{HalfLife: "30"}, formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...), formula.Texts("g", levels...))))
		if last := s.Coefficients[place]; last.Term != "g[c]" || !(last.StdError < 1) || !strings.Contains(s.Notes[0], `"b"`) {
			t.Errorf("got %+v", s)
		}
	}
}

func TestUnitOfTimeIsNeverGuessed(t *testing.T) {
	three := []float64{1, 2, 3}
	wantError(t, learned(t, "y ~ x", hourly).Learn(timed(three, three, []float64{0, 1.7e12, 1.8e12})), "too large to be seconds")
	wantError(t, learned(t, "y ~ x", hourly).Learn(timed(three, three, []float64{20240130, 20240131, 20240201})), "look like dates")
	dated := formula.NewBatch(formula.Numbers("y", 1), formula.Times("t", time.Unix(0, 1)))
	wantError(t, learned(t, "y ~ 1", formula.Options{HalfLife: "7", Time: "t"}).Learn(dated), "needs a unit")
}
