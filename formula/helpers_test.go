package formula_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"gonum.org/v1/gonum/mat"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func near(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

func wantNear[F ~float64](t *testing.T, what string, got F, want, tolerance float64) {
	t.Helper()
	if !near(float64(got), want, tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantDist(t *testing.T, what string, got, want blr.Dist, tolerance float64) {
	t.Helper()
	if !got.Bounded() && !want.Bounded() && !math.IsNaN(got.Scale+want.Scale) {
		return
	}
	if !near(got.Loc, want.Loc, tolerance) || !near(got.Scale, want.Scale, tolerance) || !near(got.DF, want.DF, tolerance) {
		t.Fatalf("%s = %+v, want %+v", what, got, want)
	}
}

func learned(t *testing.T, text string, options formula.Options, batches ...*formula.Batch) *formula.Model {
	t.Helper()
	m, err := formula.New(text, options)
	check(t, err)
	for _, b := range batches {
		check(t, m.Learn(b))
	}
	return m
}

func inner(m *formula.Model) *engine.Model { return (*engine.Model)(m) }

func summary(m *formula.Model, group ...string) *formula.Summary {
	return must(m.Fit().Summary(0.95, group...))
}

func saved(m *formula.Model) []byte {
	var file bytes.Buffer
	return must(file.Bytes, m.Save(&file))()
}

func reloaded(m *formula.Model) *formula.Model { return must(formula.Load(bytes.NewReader(saved(m)))) }

// wantSameFit compares every group's weights, by name.
func wantSameFit(t *testing.T, got, want *formula.Model, tolerance float64) {
	t.Helper()
	if a, b := len(got.Fit().Groups()), len(want.Fit().Groups()); a != b {
		t.Fatalf("got %d groups, want %d", a, b)
	}
	for _, group := range want.Fit().Groups() {
		a, b := summary(got, group...), summary(want, group...)
		if a.Rows != b.Rows || a.Skipped != b.Skipped || len(a.Coefficients) != len(b.Coefficients) {
			t.Fatalf("got %+v\nwant %+v", a, b)
		}
		byName := map[string]formula.Coefficient{}
		for _, c := range a.Coefficients {
			byName[c.Term] = c
		}
		for _, c := range b.Coefficients {
			wantNear(t, c.Term, byName[c.Term].Estimate, float64(c.Estimate), tolerance)
			wantNear(t, c.Term+" error", byName[c.Term].StdError, float64(c.StdError), tolerance)
		}
	}
}

// five is a table small enough to work by hand: y = 2.2 + 0.6x.
func five(more ...formula.Column) *formula.Batch {
	return formula.NewBatch(append(more, formula.Numbers("x", 1, 2, 3, 4, 5), formula.Numbers("y", 2, 4, 5, 4, 5))...)
}

// mixed returns a table with every kind of column, some missing values, levels
// that turn up late, and times that are a little out of order.
func mixed(seed uint64, n int) *formula.Batch {
	rng := rand.New(rand.NewPCG(seed, 0))
	var x, z, w, clock, y []float64
	var a, b, g []string
	for i := range n {
		level := rng.IntN(1 + 5*(i+1)/n)
		x, z = append(x, rng.NormFloat64()), append(z, rng.Float64())
		w, clock = append(w, 0.5+rng.Float64()), append(clock, float64(i)+6*rng.Float64())
		a, b = append(a, []string{"m", "t", "c", "x", "a", "b"}[level]), append(b, []string{"no", "yes"}[rng.IntN(2)])
		g = append(g, []string{"north", "south"}[rng.IntN(2)])
		y = append(y, 1+2*x[i]-z[i]+float64(level)+rng.NormFloat64())
		switch rng.IntN(30) {
		case 0:
			x[i] = math.NaN()
		case 1:
			y[i] = math.NaN()
		case 2:
			a[i] = ""
		}
	}
	return formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("z", z...), formula.Numbers("w", w...), formula.Numbers("t", clock...),
		formula.Numbers("y", y...), formula.Texts("a", a...), formula.Texts("b", b...), formula.Texts("g", g...))
}

// pieces cuts a batch at random.
func pieces(b *formula.Batch, rng *rand.Rand, longest int) []*formula.Batch {
	var list []*formula.Batch
	for from := 0; from < b.Len; {
		to := min(b.Len, from+rng.IntN(longest+1))
		list, from = append(list, b.Slice(from, to)), to
	}
	return list
}

// weightedLine is the oracle for y ~ x with a weight for each row, by QR.
func weightedLine(x, y []float64, weight func(i int) float64) (intercept, slope float64) {
	design, target := mat.NewDense(len(x), 2, nil), mat.NewVecDense(len(x), nil)
	for i := range x {
		root := math.Sqrt(weight(i))
		design.SetRow(i, []float64{root, root * x[i]})
		target.SetVec(i, root*y[i])
	}
	var solution mat.VecDense
	must(0, solution.SolveVec(design, target))
	return solution.AtVec(0), solution.AtVec(1)
}
