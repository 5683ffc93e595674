package figure

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr/formula"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// plotOf returns a plot that has learned the batches.
func plotOf(t testing.TB, kind Kind, text string, model formula.Options, o Options, batches ...*formula.Batch) *Plot {
	t.Helper()
	if o.Learn = true; o.Format == "" {
		o.Format = SVG
	}
	p, err := New(kind, must(formula.New(text, model)), o)
	check(t, err)
	for _, b := range batches {
		check(t, p.Add(b))
	}
	return p
}

func written(t testing.TB, p *Plot) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, p.Write(&out))
	return out.Bytes()
}

// known is a model with a proper prior and known noise.
var known = formula.Options{Priors: []string{"normal(0,1)"}, NoiseSD: 0.5}

// mixed returns a table with every kind of column. Level "a" of kind, which is
// the reference, first turns up half way through.
func mixed(n int) *formula.Batch {
	rng := rand.New(rand.NewPCG(7, 0))
	var x, z, w, day, y []float64
	var kind, site []string
	for i := range n {
		level := 2 - rng.IntN(2+2*i/n)
		x, z, w = append(x, 0.2+rng.Float64()), append(z, rng.NormFloat64()), append(w, 0.5+rng.Float64())
		day = append(day, 1.7e9+86400*float64(i))
		kind, site = append(kind, []string{"a", "b", "c"}[level]), append(site, []string{"north", "south"}[rng.IntN(2)])
		y = append(y, 6+2*x[i]-z[i]+float64(level)+0.5*rng.NormFloat64())
	}
	return formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("z", z...), formula.Numbers("w", w...), formula.Numbers("y", y...),
		formula.Column{Name: "day", Kind: formula.Time, Numbers: day}, formula.Texts("kind", kind...), formula.Texts("site", site...))
}
