package blr

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr/internal/kernel"
)

// dataset is some rows, with optional precision weights and discounts.
type dataset struct {
	dim                   int
	xs, ys, ws, discounts []float64
}

func (d dataset) row(r int) []float64 { return d.xs[r*d.dim:][:d.dim] }

func (d dataset) slice(from, to int) dataset {
	return dataset{d.dim, d.xs[from*d.dim : to*d.dim], d.ys[from:to], part(d.ws, from, to), part(d.discounts, from, to)}
}

func (d *dataset) append(y float64, x ...float64) {
	d.dim, d.xs, d.ys = len(x), append(d.xs, x...), append(d.ys, y)
}

func (d dataset) columns() Columns {
	b := Columns{Y: d.ys, Weight: d.ws, Discount: d.discounts}
	for j := range d.dim {
		values := make([]float64, len(d.ys))
		for r := range values {
			values[r] = d.row(r)[j]
		}
		b.X = append(b.X, Column{Index: j, Values: values})
	}
	return b
}

func (d dataset) stats(t testing.TB) *Stats {
	t.Helper()
	s := NewStats(d.dim)
	check(t, s.AddColumns(d.columns()))
	return s
}

func (d dataset) posterior(t testing.TB, prior Prior) *Posterior {
	t.Helper()
	return ok(d.stats(t).Posterior(prior))(t)
}

// teach has m learn the rows, and returns its predictions.
func (d dataset) teach(t testing.TB, m *Model) []Dist {
	t.Helper()
	predictions := make([]Dist, len(d.ys))
	for r, y := range d.ys {
		predictions[r] = ok(m.LearnRow(Row{X: d.row(r), Y: y, Weight: oneUnless(d.ws, r), Age: -math.Log2(oneUnless(d.discounts, r))}))(t)
	}
	return predictions
}

func (d dataset) model(t testing.TB, prior Prior) *Model {
	t.Helper()
	m := ok(New(d.dim, prior))(t)
	d.teach(t, m)
	return m
}

// fivePoints is a line small enough to fit by hand: y = 2.2 + 0.6·x. Design makes a row from x.
func fivePoints(design func(x float64) []float64) (d dataset) {
	for i, y := range []float64{2, 4, 5, 4, 5} {
		d.append(y, design(float64(i+1))...)
	}
	return d
}

func withIntercept(x float64) []float64 { return []float64{1, x} }

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

// gaussianRows has an intercept, standard normal columns, and noise of sd 1.
func gaussianRows(rng *rand.Rand, rows, dim int) dataset {
	d := dataset{dim: dim}
	x := make([]float64, dim)
	for range rows {
		y := rng.NormFloat64()
		for j := range x {
			x[j] = rng.NormFloat64()
			x[0] = 1
			y += x[j] * float64(j%3-1)
		}
		d.append(y, x...)
	}
	return d
}

func uniforms(rng *rand.Rand, n int, lo, hi float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = lo + (hi-lo)*rng.Float64()
	}
	return values
}

func check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// ok unwraps a result and an error, as in ok(f())(t).
func ok[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		if err != nil {
			t.Helper()
			t.Fatal(err)
		}
		return v
	}
}

// within fails unless got is want to a relative tolerance.
func within(t testing.TB, what string, got, want, tolerance float64) {
	if got != want && !(math.Abs(got-want) <= tolerance*math.Abs(want) && finite(want)) {
		t.Helper()
		t.Fatalf("%s = %.17g, want %.17g", what, got, want)
	}
}

// sameDist fails unless two beliefs agree, the centres in units of the larger of size and spread.
func sameDist(t testing.TB, what string, got, want Dist, tolerance float64) {
	same := got.Bounded() == want.Bounded() && finite(got.Loc)
	if same && want.Bounded() {
		same = math.Abs(got.Loc-want.Loc) <= tolerance*max(math.Abs(want.Loc), want.Scale) &&
			math.Abs(got.Scale-want.Scale) <= tolerance*want.Scale &&
			(got.DF == want.DF || math.Abs(got.DF-want.DF) <= tolerance*want.DF)
	}
	if !same {
		t.Helper()
		t.Fatalf("%s = %+v, want %+v", what, got, want)
	}
}

// onEveryPath runs a test with each implementation of the kernels that this processor has.
func onEveryPath(t *testing.T, test func(t *testing.T)) {
	for _, path := range kernel.Paths() {
		t.Run(path.String(), func(t *testing.T) {
			defer kernel.Use(kernel.Use(path))
			test(t)
		})
	}
}
