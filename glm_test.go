package blr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

var families = []string{"binomial", "poisson", "negative-binomial", "student", "normal"}

// A familyRow is of "y ~ a + b + offset(o)" with the weight w. The true weights are familyWeights.
type familyRow struct{ Y, A, B, O, W float64 }

var familyWeights = []float64{0.5, 0.8, -0.004}

func (r familyRow) row() blr.Row { return blr.Row{X: []float64{1, r.A, r.B}, Y: r.Y, Weight: r.W} }

// familyRows has up to 5 trials under binomial, a θ of 2, and under student a tenth of wild rows, the second among them.
func familyRows(family string, n int) []familyRow {
	rng, rows := rand.New(rand.NewPCG(3, 1)), make([]familyRow, n)
	for i := range rows {
		r := familyRow{A: rng.NormFloat64(), B: 100 * rng.NormFloat64(), O: rng.Float64(), W: 1}
		η := familyWeights[0] + familyWeights[1]*r.A + familyWeights[2]*r.B + r.O
		switch μ := math.Exp(η); family {
		case "binomial":
			r.W = float64(1 + i%5)
			for range int(r.W) {
				if rng.Float64() < μ/(1+μ) {
					r.Y++
				}
			}
			r.Y /= r.W
		case "negative-binomial":
			μ *= (rng.ExpFloat64() + rng.ExpFloat64()) / 2
			fallthrough
		case "poisson":
			for t := rng.ExpFloat64(); t < μ; t += rng.ExpFloat64() {
				r.Y++
			}
		default:
			r.W = float64(1 + i%2)
			if r.Y = η + rng.NormFloat64()/math.Sqrt(r.W); family == "student" && i%10 == 1 {
				r.Y += 1e6
			}
		}
		rows[i] = r
	}
	return rows
}

func teachGLM(g *blr.GLM, rows []familyRow) (before []blr.Dist) {
	for _, r := range rows {
		before = append(before, must(g.LearnRow(r.row(), r.O)))
	}
	return before
}

func alike(a, b blr.Dist, tolerance float64) bool {
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }
	return a.Shape == b.Shape && a.Bounded() == b.Bounded() && (!a.Bounded() || near(a.Loc, b.Loc) && near(a.Scale, b.Scale) && near(1/a.DF, 1/b.DF))
}

func TestGLMIsTheFormulasModel(t *testing.T) {
	for _, family := range families {
		for _, c := range []struct {
			prior     blr.Prior
			options   formula.Options
			tolerance float64
		}{
			{nil, formula.Options{}, 1e-7},
			{nil, formula.Options{HalfLife: "100"}, 1e-7},
			{&blr.Normal{SD: []float64{2}}, formula.Options{Priors: []string{"normal(0,2)"}}, 1e-6},
			{blr.Auto{Flat: []int{0}}, formula.Options{Priors: []string{"auto"}}, 1e-6},
		} {
			t.Run(fmt.Sprint(family, c.options.Priors, c.options.HalfLife), func(t *testing.T) {
				c.options.Family, c.options.Weights, c.options.Textbook = family, "w", true
				g, m, rows := must(blr.NewGLM(3, c.prior, family)), must(formula.New("y ~ a + b + offset(o)", c.options)), familyRows(family, 300)
				if c.options.HalfLife != "" {
					_ = g.SetHalfLife(100)
				}
				got, want := teachGLM(g, rows), must(m.Step(rows, formula.Observation))
				for i := range got {
					// A formula's model lets its θ and base rate age by a row before it predicts that row.
					if c.options.HalfLife == "" && !alike(got[i], want[i], c.tolerance) {
						t.Fatalf("row %d: got %+v, want %+v", i, got[i], want[i])
					}
				}
				r := rows[10]
				if got, want := g.PredictRow(r.row(), r.O), must(m.Predict(r)); !alike(got, want, c.tolerance+0.01*float64(len(c.options.Priors))) {
					t.Errorf("in the end: got %+v, want %+v", got, want)
				}
				summary := must(m.Fit().Summary(0.95))
				for j, want := range summary.Coefficients {
					if got := must(g.Posterior()).Coef(j).Loc; math.Abs(got-float64(want.Estimate)) > c.tolerance {
						t.Errorf("%s: got %v, want %v", want.Term, got, want.Estimate)
					}
				}
			})
		}
	}
}

func TestGLMFindsTheTruth(t *testing.T) {
	const n = 4000
	for _, family := range families {
		g := must(blr.NewGLM(3, nil, family))
		teachGLM(g, familyRows(family, n))
		posterior, rng, squares := must(g.Posterior()), rand.New(rand.NewPCG(1, 1)), 0.0
		for j, want := range familyWeights {
			if got := posterior.Coef(j); math.Abs(got.Loc-want) > 3*got.Scale || got.Scale > math.Abs(want)/10 {
				t.Errorf("%s: weight %d is %+v, want %v", family, j, got, want)
			}
		}
		for range n {
			squares += math.Pow((must(g.Sample(nil, rng))[1]-posterior.Coef(1).Loc)/posterior.Coef(1).Scale, 2)
		}
		if math.Abs(squares/n-1) > 0.1 {
			t.Errorf("%s: draws have %v of the posterior's variance", family, squares/n)
		}
		if want := map[string]float64{"negative-binomial": 0.5}[family]; math.Abs(1/g.Theta()-want) > want/8 {
			t.Errorf("%s: θ is %v", family, g.Theta())
		}
		if want := map[string]int64{"student": n / 10}[family]; g.Outliers() != want {
			t.Errorf("%s: %d outliers, want %d", family, g.Outliers(), want)
		}
		if x := []float64{1, 1, 50}; math.Abs(g.Mean(x, 2).Link().Loc-g.Linear(x).Loc-2) > 1e-9 || g.Mean(x, 0).Loc != g.Predict(x).Loc {
			t.Errorf("%s: the mean is %+v, for a linear predictor of %+v", family, g.Mean(x, 2), g.Linear(x))
		}
		r := familyRows(family, 1)[0]
		row := r.row()
		if allocations := testing.AllocsPerRun(100, func() { _, _ = g.LearnRow(row, r.O); g.PredictRow(row, r.O) }); allocations > 0 {
			t.Errorf("%s: a row allocates %v times", family, allocations)
		}
	}
}

func TestGLMCarriesOnAfterLoading(t *testing.T) {
	for _, family := range families {
		for _, stop := range []int{0, 50, 200} {
			g, loaded, rows := must(blr.NewGLM(3, nil, family)), new(blr.GLM), familyRows(family, 300)
			_ = g.SetHalfLife(200)
			teachGLM(g, rows[:stop])
			_ = g.Discount(0.5)
			data := must(g.MarshalBinary())
			if err := loaded.UnmarshalBinary(data); err != nil {
				t.Fatal(err)
			}
			if loaded.UnmarshalBinary(data[:len(data)-1]) == nil || new(blr.Model).UnmarshalBinary(data) == nil {
				t.Error("data that is cut short, or of another type, was loaded")
			}
			got, want := teachGLM(loaded, rows[stop:]), teachGLM(g, rows[stop:])
			for i := range got {
				if !alike(got[i], want[i], 1e-8) || loaded.Outliers() != g.Outliers() {
					t.Fatalf("%s, row %d after %d: got %+v, want %+v", family, i, stop, got[i], want[i])
				}
			}
		}
	}
}

func TestGLMForgetsAllAtADiscountOfZero(t *testing.T) {
	for _, family := range families {
		g, rows := must(blr.NewGLM(3, nil, family)), familyRows(family, 400)
		for range 20 {
			must(g.Learn([]float64{1, 5, 0}, 0))
		}
		_ = g.Discount(0)
		teachGLM(g, rows)
		if got := must(g.Posterior()).Coef(1); math.Abs(g.Count()-400) > 1e-9 || math.Abs(got.Loc-familyWeights[1]) > 3*got.Scale {
			t.Errorf("%s: %v rows, and a slope of %+v", family, g.Count(), got)
		}
	}
}

func TestGLMRefuses(t *testing.T) {
	for _, c := range []struct {
		family string
		prior  blr.Prior
		row    blr.Row
		offset float64
		want   string
	}{
		{family: "gamma", want: "must be one of"},
		{family: "student", prior: blr.Flat{NoiseSD: 1}, want: "NoiseSD"},
		{family: "poisson", prior: blr.ARD{NoiseSD: 2}, want: "NoiseSD"},
		{family: "binomial", prior: blr.NormalInverseGamma{SD: []float64{1}}, want: "use Normal"},
		{family: "binomial", row: blr.Row{Y: 0.5}, want: "0 or 1"},
		{family: "binomial", row: blr.Row{Y: 3, Weight: 10}, want: "share"},
		{family: "poisson", row: blr.Row{Y: 1.5}, want: "whole number"},
		{family: "negative-binomial", row: blr.Row{Y: -1}, want: "whole number"},
		{family: "negative-binomial", row: blr.Row{Y: 1, Age: -1}, want: "age"},
		{family: "poisson", offset: math.Log(0), want: "offset"},
		{family: "student", row: blr.Row{Y: math.NaN()}, want: "finite"},
		{family: "student", row: blr.Row{Weight: -1}, want: "weight"},
	} {
		g, err := blr.NewGLM(1, c.prior, c.family)
		if c.row.X = []float64{1}; err == nil {
			before := must(g.MarshalBinary())
			if _, err = g.LearnRow(c.row, c.offset); string(before) != string(must(g.MarshalBinary())) {
				t.Errorf("%+v changed the model", c)
			}
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func ExampleGLM() {
	g, _ := blr.NewGLM(2, nil, "binomial")
	for _, day := range []struct{ price, visits, sales float64 }{{10, 200, 31}, {12, 180, 19}, {14, 240, 17}, {16, 150, 6}} {
		_, _ = g.LearnRow(blr.Row{X: []float64{1, day.price}, Y: day.sales / day.visits, Weight: day.visits}, 0)
	}
	sale := g.Predict([]float64{1, 13})
	_, upper := sale.Interval(0.95)
	fmt.Printf("%.2f of visitors buy at 13, and at most %.2f\n", sale.Loc, upper)
	// Output: 0.08 of visitors buy at 13, and at most 0.11
}

func BenchmarkGLM(b *testing.B) {
	for _, family := range families {
		g, rows := must(blr.NewGLM(3, nil, family)), familyRows(family, 4096)
		teachGLM(g, rows)
		b.Run(family, func(b *testing.B) {
			row := rows[0].row()
			for i := 0; b.Loop(); i++ {
				r := &rows[i%len(rows)]
				row.X[1], row.X[2], row.Y, row.Weight = r.A, r.B, r.Y, r.W
				_, _ = g.LearnRow(row, r.O)
			}
		})
	}
}
