package formula_test

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/blr-go/blr/formula"
	"gonum.org/v1/gonum/stat/distuv"
)

// A way teaches a new model some rows.
type way struct {
	name  string
	teach func(m *formula.Model, rows any) error
}

var (
	exactly = way{"fit", func(m *formula.Model, rows any) error {
		return inner(m).Fit(context.Background(), func() error { return m.Learn(rows) })
	}}
	once = way{"one pass", (*formula.Model).Learn}
)

func (w way) model(t *testing.T, text string, options formula.Options, rows any) *formula.Model {
	t.Helper()
	m := must(formula.New(text, options))
	check(t, w.teach(m, rows))
	return m
}

const outcomeFormula = "y ~ x1 + x2 + x3"

// outcomes returns rows whose y is drawn from their linear predictor.
func outcomes(rng *rand.Rand, n int, weights []float64, draw func(η float64) float64) *formula.Batch {
	x, y := [3][]float64{}, make([]float64, n)
	for i := range y {
		η := weights[0]
		for j := range x {
			x[j] = append(x[j], rng.NormFloat64())
			η += weights[1+j] * x[j][i]
		}
		y[i] = draw(η)
	}
	return formula.NewBatch(formula.Numbers("y", y...), formula.Numbers("x1", x[0]...), formula.Numbers("x2", x[1]...), formula.Numbers("x3", x[2]...))
}

// drawFrom returns what draws a response of a family, with θ = 2 and a Student-t of scale 1.
func drawFrom(family string, rng *rand.Rand) func(η float64) float64 {
	return func(η float64) float64 {
		switch family {
		case "binomial":
			return distuv.Bernoulli{P: 1 / (1 + math.Exp(-η)), Src: rng}.Rand()
		case "student":
			return distuv.StudentsT{Mu: η, Sigma: 1, Nu: 4, Src: rng}.Rand()
		case "negative-binomial":
			η += math.Log(distuv.Gamma{Alpha: 2, Beta: 2, Src: rng}.Rand())
		}
		return distuv.Poisson{Lambda: math.Exp(η), Src: rng}.Rand()
	}
}

func TestFamiliesCoverTheirWeights(t *testing.T) {
	for _, c := range []struct {
		name, family string
		rows, runs   int
		intercept    float64
	}{
		{"1% yes", "binomial", 8000, 150, -4.9},
		{"small counts", "poisson", 500, 1000, -1},
		{"large counts", "negative-binomial", 500, 250, 5},
		{"heavy tails", "student", 400, 250, 0},
	} {
		for _, w := range []way{exactly, once} {
			t.Run(c.name+"/"+w.name, func(t *testing.T) {
				t.Parallel()
				rng, truth, held := rand.New(rand.NewPCG(1, 2)), []float64{c.intercept, 0.7, -0.4, 0}, 0.0
				for range c.runs {
					m := w.model(t, outcomeFormula, formula.Options{Family: c.family}, outcomes(rng, c.rows, truth, drawFrom(c.family, rng)))
					for j, weight := range summary(m).Coefficients {
						if float64(weight.Lower) <= truth[j] && truth[j] <= float64(weight.Upper) {
							held++
						}
					}
				}
				share := held / float64(c.runs*len(truth))
				if t.Logf("covered %.1f%%", 100*share); share < 0.93 || share > 0.97 {
					t.Error("which is not 93–97%")
				}
			})
		}
	}
}

func TestStudentIsNearlyLeastSquaresOnTheCleanRows(t *testing.T) {
	truth := []float64{5, 2, -1, 0}
	loss := func(m *formula.Model) (sum float64) {
		for j, c := range summary(m).Coefficients {
			sum += (float64(c.Estimate) - truth[j]) * (float64(c.Estimate) - truth[j])
		}
		return sum
	}
	for _, wild := range []float64{0, 100, 1e6} {
		t.Run("off by "+strconv.Itoa(int(wild)), func(t *testing.T) {
			t.Parallel()
			rng, losses := rand.New(rand.NewPCG(3, 4)), map[string]float64{}
			for range 150 {
				rows := outcomes(rng, 1000, truth, func(η float64) float64 { return η + rng.NormFloat64() })
				clean := rows.Clone()
				for i := 0; i < rows.Len && wild > 0; i++ {
					if i == 0 || rng.Float64() < 0.1 {
						rows.Columns[0].Numbers[i], clean.Columns[0].Numbers[i] = rows.Columns[0].Numbers[i]+wild, math.NaN()
					}
				}
				losses[""] += loss(once.model(t, outcomeFormula, formula.Options{}, clean))
				for _, w := range []way{exactly, once} {
					losses[w.name] += loss(w.model(t, outcomeFormula, formula.Options{Family: "student"}, rows))
				}
			}
			for _, w := range []way{exactly, once} {
				ratio := math.Sqrt(losses[w.name] / losses[""])
				if t.Logf("%s has %.3f of the error", w.name, ratio); ratio > 1.15 {
					t.Error("which is over 1.15")
				}
			}
		})
	}
}

func TestGlitchesDoNotMaskFaults(t *testing.T) {
	for _, spikes := range []float64{0.01, 0.1} {
		rng := rand.New(rand.NewPCG(5, 6))
		rows := outcomes(rng, 20_500, []float64{20, 1, 1, 1}, func(η float64) float64 { return η + rng.NormFloat64() })
		y, kinds := rows.Columns[0].Numbers, make([]string, rows.Len)
		for i := range y {
			if i%500 == 499 && i > 500 {
				y[i], kinds[i] = y[i]+10, "fault"
			} else if rng.Float64() < spikes {
				y[i], kinds[i] = 9999, "spike"
			}
		}
		m, all, alarms := must(formula.New(outcomeFormula, formula.Options{Family: "student"})), map[string]float64{}, map[string]float64{}
		for i, d := range must(m.Step(rows, formula.Observation)) {
			if all[kinds[i]]++; d.Surprise(y[i]) < 0.001 {
				alarms[kinds[i]]++
			}
		}
		t.Logf("with %v%% spikes, alarms for %v of %v", 100*spikes, alarms, all)
		if alarms["fault"] < 38 || alarms[""] > 0.003*all[""] {
			t.Error("too few faults are found, or too many ordinary rows")
		}
		wantNear(t, "outliers", float64(*summary(m).Outliers), all["fault"]+all["spike"], 0.02)
	}
}

func TestStudentFollowsARealChange(t *testing.T) {
	// settled returns how many rows after a jump of 1,000 sd the predictions are within one sd.
	settled := func(options formula.Options) int {
		rng, last := rand.New(rand.NewPCG(7, 8)), 0
		rows := outcomes(rng, 4000, make([]float64, 4), func(float64) float64 { return rng.NormFloat64() })
		for i := 1000; i < rows.Len; i++ {
			rows.Columns[0].Numbers[i] += 1000
		}
		for i, d := range must(must(formula.New("y ~ 1", options)).Step(rows, formula.Observation)) {
			if math.Abs(d.Loc-1000) > 1 {
				last = i - 1000
			}
		}
		return last
	}
	for _, options := range []formula.Options{{HalfLife: "100"}, {Window: 300}} {
		plain := settled(options)
		options.Family = "student"
		robust := settled(options)
		if t.Logf("%d rows, where least squares takes %d", robust, plain); robust > max(plain*5/4, 1200) {
			t.Error("which is too slow")
		}
	}
}

// Counts that vary more than Poisson's get intervals that hold all the same, and those that do not keep the model's.
func TestCountsAreCalibrated(t *testing.T) {
	for _, c := range []struct {
		truth, model string
		intercept    float64
	}{
		{"poisson", "poisson", -2}, {"poisson", "poisson", 5}, {"negative-binomial", "negative-binomial", 3}, {"negative-binomial", "poisson", 5},
	} {
		rng := rand.New(rand.NewPCG(9, 11))
		rows := outcomes(rng, 8000, []float64{c.intercept, 0.5, 0.2, 0}, drawFrom(c.truth, rng))
		m, record := must(formula.New(outcomeFormula, formula.Options{Family: c.model})), formula.Record{Level: 0.95}
		for i, d := range must(m.Step(rows, formula.Observation)) {
			if lo, hi := d.Interval(0.95); lo < 0 || lo != math.Floor(lo) || hi != math.Floor(hi) {
				t.Fatalf("row %d has the bounds %v and %v", i, lo, hi)
			}
			record.Add(d, rows.Columns[0].Numbers[i])
		}
		if got := inner(m).FollowsRecord(); got != (c.truth != c.model) || record.Warning() != "" || record.Coverage() < 0.94 {
			t.Errorf("%v: follows its record: %v; covered %v; %s", c, got, record.Coverage(), record.Warning())
		}
	}
}

func TestFamiliesShareStrength(t *testing.T) {
	for _, family := range []string{"binomial", "poisson", "student"} {
		rng := rand.New(rand.NewPCG(11, 12))
		levels, own, names, draw := 300, []float64{}, []string{}, drawFrom(family, rng)
		for range levels {
			own = append(own, 0.7*rng.NormFloat64())
		}
		rows := outcomes(rng, 40*levels, []float64{-0.5, 0.5, 0, 0}, func(η float64) float64 {
			level := rng.IntN(levels)
			names = append(names, "g"+strconv.Itoa(level))
			return draw(η + own[level])
		})
		rows.Columns = append(rows.Columns, formula.Texts("g", names...))
		for _, w := range []way{exactly, once} {
			s := summary(w.model(t, "y ~ x1 + (1 | g)", formula.Options{Family: family}, rows))
			t.Logf("%s, %s: slope %.3f, spread %.3f", family, w.name, s.Coefficients[1].Estimate, *s.Spreads[0].SD)
			wantNear(t, family+" slope", s.Coefficients[1].Estimate, 0.5, 3*float64(s.Coefficients[1].StdError))
			wantNear(t, family+" spread", *s.Spreads[0].SD, 0.7, 0.1)
		}
	}
}

func TestAWildFirstRowDoesNotMisleadItsLevel(t *testing.T) {
	for _, text := range []string{"y ~ x1 + g", "y ~ x1 + (1 | g)"} {
		rng := rand.New(rand.NewPCG(13, 14))
		var names []string
		rows := outcomes(rng, 2000, []float64{20, 1, 0, 0}, func(η float64) float64 {
			level := len(names) / 100
			if names = append(names, "g"+strconv.Itoa(level)); level%5 == 4 && len(names)%100 == 1 {
				return 9999
			}
			return η + float64(level%3)*5 + rng.NormFloat64()
		})
		rows.Columns = append(rows.Columns, formula.Texts("g", names...))
		m := once.model(t, text, formula.Options{Family: "student"}, rows)
		wantNear(t, text+": scale", summary(m).NoiseSD, 0.85, 0.1)
		for level := range 20 {
			wantNear(t, text+": level", must(m.Predict(map[string]any{"x1": 0, "g": "g" + strconv.Itoa(level)})).Loc, 20+float64(level%3)*5, 0.02)
		}
	}
}
