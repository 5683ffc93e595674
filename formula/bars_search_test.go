package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
)

// rareTerm returns rows of 12 levels, of which only some have a z that is not zero.
func rareTerm(seed uint64, levels int) []purchase {
	rng, rows := rand.New(rand.NewPCG(seed, 7)), make([]purchase, 48)
	var intercept, slope float64
	for i := range rows {
		if i%4 == 0 {
			intercept, slope = rng.NormFloat64(), 2*rng.NormFloat64()
		}
		s := purchase{G: fmt.Sprint("g", i/4), W: 1}
		if i/4 < levels {
			s.Z = rng.NormFloat64()
		}
		s.Y = intercept + slope*s.Z + 0.1*rng.NormFloat64()
		rows[i] = s
	}
	return rows
}

// The likelihood then has a bent valley, in which no one spread can be bettered alone.
func TestSpreadsOfATermThatFewLevelsHave(t *testing.T) {
	for seed := range uint64(6) {
		rows := rareTerm(seed, 2+int(seed%2))
		s := summaryOf(t, taught(t, "y ~ z + (1 + z | g)", formula.Options{}, rows))
		a, b, r := spreadValue(s.Spreads[0]), spreadValue(s.Spreads[1]), spreadValue(s.Spreads[2])
		found := []float64{a, b * r, b * math.Sqrt(1-r*r), float64(s.NoiseSD)}
		deviance := func(root []float64) float64 {
			b := math.Hypot(root[1], root[2])
			*s.Spreads[0].SD, *s.Spreads[1].SD, *s.Spreads[2].Correlation = formula.Float(root[0]), formula.Float(b), formula.Float(root[1]/b)
			deviance, _, _, _ := textbook{rows, func(s purchase) []float64 { return []float64{1, s.Z} }, root[3], s.Spreads}.solve()
			return deviance
		}
		best := must(optimize.Minimize(optimize.Problem{Func: deviance}, found, &optimize.Settings{FuncEvaluations: 150}, &optimize.NelderMead{SimplexSize: 0.01}))
		if gain := deviance(found) - best.F; gain > 1e-6 || len(s.Warnings) > 0 {
			t.Errorf("seed %d: %v is better than %v by %v; warnings: %q", seed, best.X, found, gain, s.Warnings)
		}
	}
}

func TestATermThatOneLevelHasIsNoSpread(t *testing.T) {
	rows := rareTerm(1, 1)
	got, want := summaryOf(t, taught(t, "y ~ z + (1 + z | g)", formula.Options{}, rows)), summaryOf(t, taught(t, "y ~ z + (1 | g)", formula.Options{}, rows))
	if !math.IsNaN(spreadValue(got.Spreads[1])) || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "only one level has it") {
		t.Errorf("got %+v and the warnings %q", got.Spreads, got.Warnings)
	}
	wantNear(t, "noise", got.NoiseSD, float64(want.NoiseSD), 1e-5)
	wantNear(t, "the intercept's error", got.Coefficients[0].StdError, float64(want.Coefficients[0].StdError), 1e-4)
}

// This is a meta-analysis: what the known noise leaves of the rows' variance is the spread's.
func TestAKnownNoiseTellsASpreadFromOneRowALevel(t *testing.T) {
	rows, ys := purchases(43, 300, 50, 1), make([]float64, 300)
	for i := range rows {
		rows[i].G, rows[i].W, ys[i] = fmt.Sprint(i), 4, rows[i].Y
	}
	options := formula.Options{NoiseSD: 2, Weights: "w"}
	s := summaryOf(t, taught(t, "y ~ 1 + (1 | g)", options, rows))
	wantNear(t, "spread", *s.Spreads[0].SD, math.Sqrt(stat.Variance(ys, nil)-1), 1e-5)
	wantNear(t, "the mean's error", s.Coefficients[0].StdError, stat.StdErr(stat.StdDev(ys, nil), 300), 1e-5)
	last := must(must(formula.New("y ~ 1 + (1 | g)", options)).Step(rows, formula.Observation))[299]
	if wantNear(t, "a stream's last error", last.Scale, stat.StdDev(ys, nil), 0.05); len(s.Warnings) > 0 {
		t.Error(s.Warnings)
	}
}

func TestManyLevelsDependOnNoCoresOrOrder(t *testing.T) {
	const text = "y ~ x + k + (1 + x | g) + (1 | h)"
	rows := purchases(45, 12_000, 3500, 5)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := summaryOf(t, taught(t, text, formula.Options{}, rows))
	runtime.GOMAXPROCS(3)
	wantSameSummary(t, summaryOf(t, taught(t, text, formula.Options{}, rows)), want, 0)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	wantSameSummary(t, summaryOf(t, taught(t, text, formula.Options{}, rows)), want, 1e-6)
}

// A column far from zero takes a block through other arithmetic.
func TestStepsWithBarsDependOnNoOrigin(t *testing.T) {
	const text = "y ~ x + z + (1 + x | g)"
	rows := purchases(47, 600, 40, 1)
	want := must(taught(t, text, formula.Options{}, rows[:500]).Step(rows[500:], formula.Observation))
	for i := range rows {
		rows[i].X += 1e6
	}
	for i, d := range must(taught(t, text, formula.Options{}, rows[:500]).Step(rows[500:], formula.Observation)) {
		wantNear(t, "mean", d.Loc, want[i].Loc, 1e-5)
		wantNear(t, "error", d.Scale, want[i].Scale, 1e-4)
	}
}

// Such rows cannot tell the spreads from the noise, but they do tell how the two rows of a level vary together.
func TestTwoRowsALevelGiveThePairedTest(t *testing.T) {
	rows, changes := sorted(40, 40, func(i int) int { return i / 2 }), make([]float64, 20)
	for i := range changes {
		rows[2*i+1].Z, changes[i] = 1, rows[2*i+1].Y-rows[2*i].Y
	}
	s := summaryOf(t, taught(t, "y ~ z + (1 + z | g)", formula.Options{}, rows))
	z, se := s.Coefficients[1], stat.StdErr(stat.StdDev(changes, nil), 20)
	wantNear(t, "the error", z.StdError, se, 1e-4)
	if wantNear(t, "half the interval", z.Upper-z.Estimate, 2.093024*se, 1e-3); !math.IsNaN(spreadValue(s.Spreads[0])) {
		t.Errorf("the spreads are %+v", s.Spreads)
	}
}

func TestAHalfLifeKeepsTheSpreadOfLevelsThatComeSeldom(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	rows := sorted(20_000, 20_000, func(int) int { return rng.IntN(4000) })
	s := summaryOf(t, taught(t, "y ~ x + (1 | g)", formula.Options{HalfLife: "1000"}, rows))
	wantNear(t, "noise", s.NoiseSD, 0.3, 0.03)
	wantNear(t, "the intercept's spread", *s.Spreads[0].SD, 3, 0.1)
}
