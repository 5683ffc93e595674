package blr

import (
	"math"
	"slices"
	"testing"
)

// Any contrast of the draws must follow Linear, which the Kolmogorov-Smirnov distance tests.
func TestDrawsFollowThePosterior(t *testing.T) {
	const draws = 20000
	for _, test := range []struct {
		rows  int
		prior Prior
	}{{4, Flat{}}, {9, Flat{}}, {2, properPriors[1]}, {0, properPriors[3]}, {1, Normal{SD: []float64{1}}}} {
		p, rng := gaussianRows(seeded(1), test.rows, 3).posterior(t, test.prior), seeded(2)
		for _, x := range [][]float64{{1, 0, 0}, {1, -2, 0.5}} {
			want, ranks := p.Linear(x), make([]float64, draws)
			for i := range ranks {
				w := ok(p.Sample(nil, rng))(t)
				ranks[i] = want.CDF(x[0]*w[0] + x[1]*w[1] + x[2]*w[2])
			}
			slices.Sort(ranks)
			for i, rank := range ranks {
				if math.Abs(rank-float64(i)/draws) > 2/math.Sqrt(draws) {
					t.Fatalf("%+v at %v: the draws' %g quantile is the posterior's %g", test, x, float64(i)/draws, rank)
				}
			}
		}
	}
}

func TestModelDrawsAsItsPosterior(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for _, name := range []string{"dummy trap", "seconds", "levels that come late"} {
			d := awkwardRows(name, 1, 100)
			m := ok(New(d.dim, nil))(t)
			check(t, m.SetHalfLife(40))
			d.teach(t, m)
			got, want := ok(m.Sample(nil, seeded(1)))(t), ok(ok(m.Posterior())(t).Sample(nil, seeded(1)))(t)
			for j := range want {
				within(t, name, got[j], want[j], 1e-10)
			}
		}
	})
}

func TestDrawsMoveSmoothly(t *testing.T) {
	d := gaussianRows(seeded(1), 12, 2)
	s := d.stats(t)
	p := ok(s.Posterior(nil))(t)
	check(t, s.Discount(0.999))
	q := ok(s.Posterior(nil))(t)
	before, after, jumps := seeded(2), seeded(2), 0.0
	for range 1000 {
		v, w := ok(p.Sample(nil, before))(t), ok(q.Sample(nil, after))(t)
		jumps += indicator(math.Abs(v[1]-w[1]) > 0.02*p.Coef(1).Scale)
	}
	if jumps > 2 {
		t.Errorf("%g of 1000 draws jumped after a slight change", jumps)
	}
}

func TestSampleTakesANilGeneratorAndAnEmptyBuffer(t *testing.T) {
	p, buffer := fivePoints(withIntercept).posterior(t, nil), make([]float64, 2)
	if a, b := ok(p.Sample(nil, nil))(t), ok(p.Sample(nil, nil))(t); slices.Equal(a, b) {
		t.Errorf("two draws with no seed are both %v", a)
	}
	ok(p.Sample(buffer[:0], seeded(1)))(t)
	if want := ok(p.Sample(nil, seeded(1)))(t); !slices.Equal(buffer, want) {
		t.Errorf("the buffer holds %v, want %v", buffer, want)
	}
}
