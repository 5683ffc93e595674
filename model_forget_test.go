package blr

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func forgetful(t *testing.T, dim int, prior Prior, halfLife float64) *Model {
	m := ok(New(dim, prior))(t)
	check(t, m.SetHalfLife(halfLife))
	return m
}

// aged returns the rows with the discounts that a half-life gives them by the last one.
func (d dataset) aged(halfLife float64) dataset {
	d.discounts = make([]float64, len(d.ys))
	for r := range d.ys {
		d.discounts[r] = math.Exp2(float64(r+1-len(d.ys)) / halfLife)
	}
	return d
}

func TestForgettingIsAWeightedFit(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		const halfLife = 20
		rng := seeded(1)
		d := gaussianRows(rng, 900, 5)
		d.ws = uniforms(rng, 900, 0.5, 2)
		byRows, byClock, late := forgetful(t, 5, nil, halfLife), ok(New(5, nil))(t), ok(New(5, nil))(t)
		d.teach(t, byRows)
		s, aged := NewStats(5), d.aged(halfLife)
		for r, next := range rng.Perm(900) {
			check(t, byClock.Discount(math.Exp2(-1.0/halfLife)))
			d.slice(r, r+1).teach(t, byClock)
			check(t, s.Discount(math.Exp2(-1.0/halfLife)))
			check(t, s.AddWeighted(d.row(r), d.ys[r], d.ws[r]))
			aged.slice(next, next+1).teach(t, late)
		}

		count, squares := 0.0, 0.0
		for _, discount := range aged.discounts {
			count, squares = count+discount, squares+discount*discount
		}
		fit, df, x := fitExactly(aged), count-5*squares/count, d.row(0)
		want := fit.predict(x, 1, fit.squares()/df, df)
		for name, m := range map[string]*Model{"by rows": byRows, "by the clock": byClock, "out of order": late} {
			sameDist(t, name, m.Predict(x), want, 1e-11)
			sameDist(t, name+", posterior", ok(m.Posterior())(t).Predict(x), want, 1e-12)
			sameSums(t, name, m.Stats(), aged.stats(t), 1e-12)
			within(t, name+", count", m.Count(), count, 1e-12)
		}
		sameDist(t, "summary", ok(s.Posterior(nil))(t).Predict(x), want, 1e-12)
	})
}

func TestLearnPredictsBeforeItForgets(t *testing.T) {
	for _, halfLife := range []float64{0.01, 3, 50} {
		d, m := gaussianRows(seeded(1), 200, 2), forgetful(t, 2, Normal{SD: []float64{1}, NoiseSD: 1}, halfLife)
		for r, y := range d.ys {
			want := ok(m.Posterior())(t).Predict(d.row(r))
			sameDist(t, fmt.Sprint("row ", r), ok(m.Learn(d.row(r), y))(t), want, 1e-11)
		}
	}
}

func TestForgettingDoesNotShrink(t *testing.T) {
	m, rng := forgetful(t, 1, nil, 700), seeded(1)
	for range 10000 {
		ok(m.Learn([]float64{1}, 10+0.01*rng.NormFloat64()))(t)
	}
	within(t, "prediction", m.Predict([]float64{1}).Loc, 10, 1e-4)
	within(t, "effective rows", m.Count(), 1010, 1e-3)
}

func TestForgettingLeavesThePriorWhole(t *testing.T) {
	for _, steps := range []int{1, 700, 70000} {
		for _, halfLives := range []float64{700, 5000} {
			m := gaussianRows(seeded(1), 2000, 3).model(t, Normal{Mean: []float64{1}, SD: []float64{2}, NoiseSD: 1})
			for range steps {
				check(t, m.Discount(math.Exp2(-halfLives/float64(steps))))
			}
			want := Dist{Loc: 1, Scale: 2, DF: math.Inf(1)}
			sameDist(t, "posterior", ok(m.Posterior())(t).Coef(1), want, 1e-14)
			sameDist(t, "online", m.Linear([]float64{0, 1, 0}), want, varianceSlack/2)
			if draw := ok(m.Sample(nil, seeded(1)))(t); slices.ContainsFunc(draw, func(w float64) bool { return !(math.Abs(w) < 20) }) {
				t.Errorf("draw %v", draw)
			}
		}
	}
}

// The bounds are those of docs/numerics.md.
func TestBoundUnderAProperPrior(t *testing.T) {
	for _, prior := range append([]Prior{Normal{Mean: []float64{30}, SD: []float64{1}, NoiseSD: 1}}, properPriors[:2]...) {
		for _, halfLife := range []float64{10, 300, 3000} {
			d, m := gaussianRows(seeded(1), 5000, 3), forgetful(t, 3, prior, halfLife)
			before := ok(NewStats(3).Posterior(prior))(t)
			for r, y := range d.ys {
				if r > 2500 {
					d.row(r)[2] = 0 // from here on the prior takes this weight back
				}
				ok(m.Learn(d.row(r), y))(t)
				p := ok(m.Posterior())(t)
				distance := math.Sqrt(2 * (before.LogProb(before.Mean()) - before.LogProb(p.Mean())))
				for _, x := range [][]float64{d.row(r), {0, 0, 1}} {
					got, want := m.Linear(x), p.Linear(x)
					excess := got.Scale*got.Scale/(want.Scale*want.Scale) - 1
					if excess < -1e-12 || excess > varianceSlack || math.Abs(got.Loc-want.Loc) > 0.05*distance*want.Scale {
						t.Fatalf("%+v, half-life %g, row %d: %v, exactly %v", prior, halfLife, r, got, want)
					}
				}
			}
		}
	}
}

func TestStuckInput(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for _, prior := range []Prior{Flat{}, Normal{SD: []float64{10}, NoiseSD: 0.1}} {
			for _, stuck := range []float64{0, 3.7} {
				for _, one := range []int{0, 3} { // where the intercept stands
					checkStuckInput(t, forgetful(t, 4, prior, 70), stuck, one)
				}
			}
		}
	})
}

func checkStuckInput(t *testing.T, m *Model, stuck float64, one int) {
	const moving, waking = 500, 100500
	rng := seeded(1)
	for r := range waking + 100 {
		x := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		x[one] = 1
		if r >= moving && r < waking {
			x[1] = stuck
		} else if r == waking {
			x[1] = stuck + 1
		}
		mean := 2 + 3*x[1] - x[2]
		if r%97 == 0 && r > moving && r < waking {
			// The two may differ on whether a column near the edge is aliased, which is one degree of freedom.
			sameDist(t, fmt.Sprint("row ", r), m.Predict(x), ok(m.Posterior())(t).Predict(x), 0.02)
		}
		before := ok(m.Learn(x, mean+0.1*rng.NormFloat64()))(t)
		switch {
		case r == waking && before.Scale < 2:
			t.Fatalf("stuck at %g: on waking, %v is not wide", stuck, before)
		case r > 100 && (r < waking || r > waking+50) && !(math.Abs(before.Loc-mean) < 0.15 && before.Scale < 0.15):
			t.Fatalf("stuck at %g: row %d is predicted as %v, want %g", stuck, r, before, mean)
		}
	}
}

func TestCoverageAcrossAJump(t *testing.T) {
	var steady, steadyRows, after, afterRows float64
	for seed := range uint64(100) {
		m, rng := forgetful(t, 2, nil, 35), seeded(seed)
		for r := range 3000 {
			x := rng.NormFloat64()
			y := 10 + (2-3*indicator(r >= 1500))*x + 0.5*rng.NormFloat64()
			hit := covers(ok(m.Learn([]float64{1, x}, y))(t), 0.95, y)
			switch {
			case r >= 1500 && r < 1550:
				after, afterRows = after+hit, afterRows+1
			case r >= 200 && r < 1500, r >= 2000:
				steady, steadyRows = steady+hit, steadyRows+1
			}
		}
	}
	steady, after = steady/steadyRows, after/afterRows
	t.Logf("95%% intervals cover %.1f%% when steady, and %.1f%% just after the jump", 100*steady, 100*after)
	if steady < 0.94 || steady > 0.97 || after < 0.76 {
		t.Fail()
	}
}

func TestCoverageWhenWideAndForgetful(t *testing.T) {
	const warm, rows = 200, 30000
	d, covered := gaussianRows(seeded(1), warm+rows, 20), 0.0
	for r, before := range d.teach(t, forgetful(t, 20, nil, 35))[warm:] {
		covered += covers(before, 0.9, d.ys[warm+r]) / rows
	}
	t.Logf("90%% intervals cover %.1f%%", 100*covered)
	if covered < 0.87 || covered > 0.94 {
		t.Fail()
	}
}

func TestLearnedPriorFollowsADiscount(t *testing.T) {
	d := gaussianRows(seeded(1), 500, 3)
	m := d.model(t, Auto{Flat: []int{0}})
	check(t, m.Discount(0.02))
	sameDist(t, "prediction", m.Predict(d.row(0)), ok(m.Posterior())(t).Predict(d.row(0)), 1e-9)
}

func TestOutlierIsForgotten(t *testing.T) {
	d := gaussianRows(seeded(1), 4000, 5)
	d.ys[100], d.row(101)[2] = 1e30, 1e20
	m := forgetful(t, 5, nil, 10)
	d.teach(t, m)
	sameDist(t, "prediction", m.Predict(d.row(0)), d.slice(3000, 4000).aged(10).posterior(t, nil).Predict(d.row(0)), 1e-10)
}

func TestBadForgettingChangesNothing(t *testing.T) {
	d := fivePoints(withIntercept)
	m, s := d.model(t, nil), d.stats(t)
	for _, bad := range []float64{-0.5, math.NaN(), 1.5} {
		_, rowErr := m.LearnRow(Row{X: d.row(0), Age: -math.Log2(bad)})
		d.discounts = []float64{1, 1, bad, 1, 1}
		errs := []error{rowErr, m.Discount(bad), s.Discount(bad), s.AddColumns(d.columns()), m.SetHalfLife(min(bad, 0))}
		if slices.Contains(errs, nil) {
			t.Errorf("%g: errors %v", bad, errs)
		}
	}
	sameSums(t, "model", m.Stats(), s, 0)
	within(t, "count", s.Count(), 5, 0)
}

func TestAncientRowTeachesNothing(t *testing.T) {
	d, x := fivePoints(withIntercept), withIntercept(2)
	want := d.posterior(t, nil).Predict(x)
	for _, age := range []float64{200, 1070, 2000, math.Inf(1)} {
		m, w := d.model(t, nil), ok(NewWindow(2, nil, 9))(t)
		for r, y := range d.ys {
			ok(w.Learn(d.row(r), y))(t)
		}
		row := Row{X: x, Y: 1000, Age: age}
		ok(m.LearnRow(row))(t)
		ok(w.LearnRow(row))(t)
		sameDist(t, fmt.Sprint("model, age ", age), m.Predict(x), want, 1e-12)
		sameDist(t, fmt.Sprint("window, age ", age), w.Predict(x), want, 1e-12)
	}
}
