package blr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// learnedPriors are the priors with unknown scales, for six columns of which the first is an intercept.
var learnedPriors = []string{"fnnnnn", "faaaaa", "frrrrr", "faAAAA", "frRRRR", "fnaarr"}

func forLearnedPriors(t *testing.T, test func(t *testing.T, prior PerWeight)) {
	for _, letters := range learnedPriors {
		t.Run(letters, func(t *testing.T) { test(t, spelled(letters)) })
	}
}

func sixColumns(rows int) dataset {
	return randomRegression(seeded(5), rows, []float64{1, 1, -0.5, 0, 0.3, 2})
}

func samePosterior(t *testing.T, got, want *Posterior, tolerance float64) {
	t.Helper()
	for j := range want.Dim() {
		sameDist(t, fmt.Sprint("weight ", j), got.Coef(j), want.Coef(j), tolerance)
	}
	if !math.IsNaN(got.LogEvidence()) || !math.IsNaN(want.LogEvidence()) {
		within(t, "evidence", got.LogEvidence(), want.LogEvidence(), tolerance)
	}
}

func TestPerWeightEqualsItsShorthands(t *testing.T) {
	d, inf := sixColumns(20), math.Inf(1)
	for _, noiseSD := range []float64{0, 0.7} {
		for letters, same := range map[string]Prior{
			"ffffff": Flat{noiseSD},
			"fnnfnn": Normal{Mean: []float64{0.3}, SD: []float64{inf, 1.5, 1.5, inf, 1.5, 1.5}, NoiseSD: noiseSD},
			"faafaa": Auto{Flat: []int{3, 0}, NoiseSD: noiseSD},
			"frrrrr": ARD{Flat: []int{0}, NoiseSD: noiseSD},
		} {
			prior := spelled(letters)
			prior.NoiseSD = noiseSD
			samePosterior(t, d.posterior(t, prior), d.posterior(t, same), 0)
		}
	}
}

func TestVagueNormalIsFlat(t *testing.T) {
	d := fivePoints(func(x float64) []float64 { return []float64{1, x + 1.7e9} })
	got, want := d.posterior(t, Normal{SD: []float64{1e15, 1e6}}), d.posterior(t, Flat{})
	sameDist(t, "slope", got.Coef(1), want.Coef(1), 1e-3)
	sameDist(t, "prediction", got.Predict(d.row(2)), want.Predict(d.row(2)), 1e-3)
}

// With w = M·v, the prior N(M·m, M·Mᵀ) on w is the prior N(m, I) on the weights of X·M.
func TestLearnedNoiseWithACovariance(t *testing.T) {
	m := [][]float64{{2, 0, 0}, {0.5, 0.3, 0}, {-1, 0.2, 0.4}}
	mean := []float64{0.1, -0.4, 1}
	prior := Normal{}
	for _, a := range m {
		prior.Mean = append(prior.Mean, inner(a, mean))
		for _, b := range m {
			prior.Cov = append(prior.Cov, inner(a, b))
		}
	}
	d := randomRegression(seeded(6), 7, []float64{1, 1, -1})
	var turned dataset
	for r, y := range d.ys {
		x := d.row(r)
		turned.append(y, 2*x[0]+0.5*x[1]-x[2], 0.3*x[1]+0.2*x[2], 0.4*x[2])
	}
	got, want := d.posterior(t, prior), turned.posterior(t, Normal{Mean: mean, SD: []float64{1}})
	for j, a := range m {
		sameDist(t, "weight", got.Coef(j), want.Linear(a), 1e-8)
	}
	within(t, "evidence", got.LogEvidence(), want.LogEvidence(), 1e-10)
}

func TestLearnedPriorsIgnoreUnitsAndOffsets(t *testing.T) {
	forLearnedPriors(t, func(t *testing.T, prior PerWeight) {
		for _, rows := range []int{4, 9, 200} {
			for _, yUnit := range []float64{1e-60, 3e6} {
				d := sixColumns(rows)
				units := []float64{1, 1, 1e-30, 7e20, 1e3, 0.1}
				other := PerWeight{Weights: slices.Clone(prior.Weights)}
				for j := range other.Weights {
					w := &other.Weights[j]
					if w.Block > 0 {
						units[j] = 1e-30
					}
					w.Mean, w.SD = w.Mean*yUnit/units[j], w.SD*yUnit/units[j]
				}
				var changed dataset
				for r, y := range d.ys {
					d.row(r)[1] = math.Round(d.row(r)[1]*64) / 64 // exact after the offset
					x := slices.Clone(d.row(r))
					for j := range x {
						x[j] *= units[j]
					}
					x[1] += 1.7e9
					changed.append((y+100)*yUnit, x...)
				}
				got, want := changed.posterior(t, other), d.posterior(t, prior)
				for j := 1; j < d.dim; j++ {
					w := got.Coef(j)
					w.Loc, w.Scale = w.Loc*units[j]/yUnit, w.Scale*units[j]/yUnit
					sameDist(t, fmt.Sprint(rows, " rows, weight ", j), w, want.Coef(j), 1e-6)
				}
				p := got.Predict(changed.row(0))
				sameDist(t, "prediction", Dist{Loc: p.Loc/yUnit - 100, Scale: p.Scale / yUnit, DF: p.DF}, want.Predict(d.row(0)), 1e-6)
				if rows > d.dim {
					within(t, "evidence", got.LogEvidence()+float64(rows-1)*math.Log(yUnit), want.LogEvidence(), 1e-6)
				}
			}
		}
	})
}

func TestLearnedPriorsIgnoreColumnOrderAndUnseenLevels(t *testing.T) {
	s := withCategory(seeded(7), 14).stats(t)
	for _, letters := range []string{"fnnnnn", "faAAAA", "frRRRR", "fnAAAA"} {
		want := ok(s.Posterior(spelled(letters)))(t)
		if want.Rank() != 6 || !(want.Coef(5).Scale > want.Coef(2).Scale) || want.Coef(5).Loc != spelled(letters).Weights[5].Mean {
			t.Errorf("%s: rank %d; an unseen level has %+v and a seen one %+v", letters, want.Rank(), want.Coef(5), want.Coef(2))
		}
		order, prior := []int{4, 2, 0, 3, 1}, PerWeight{}
		for _, j := range order {
			prior.Weights = append(prior.Weights, spelled(letters).Weights[j])
		}
		got := ok(s.Select(order).Posterior(prior))(t)
		for k, j := range order {
			sameDist(t, fmt.Sprint(letters, " weight ", j), got.Coef(k), want.Coef(j), 1e-6)
		}
		within(t, "evidence", got.LogEvidence(), want.LogEvidence(), 1e-6)
	}
}

// powers returns 1, x, x² and so on up to the degree.
func powers(x float64, degree int) []float64 {
	row := []float64{1}
	for k := range degree {
		row = append(row, row[k]*x)
	}
	return row
}

func TestShrunkPolynomialIgnoresTheOrigin(t *testing.T) {
	for _, letters := range []string{"fpppp", "fqqqq"} {
		for _, rows := range []int{4, 20} {
			var near, far dataset
			for r := range rows {
				x := float64(r * r % 23)
				near.append(math.Sin(x/4), powers(x, 4)...)
				far.append(math.Sin(x/4), powers(x+200, 4)...)
			}
			got, want := far.posterior(t, spelled(letters)), near.posterior(t, spelled(letters))
			sameDist(t, "prediction", got.Predict(powers(207, 4)), want.Predict(powers(7, 4)), 1e-5)
			within(t, "evidence", got.LogEvidence(), want.LogEvidence(), 1e-5)
		}
	}
	// About a centre of zero there is nothing to do.
	d := fivePoints(func(x float64) []float64 { return powers(x-3, 3) })
	samePosterior(t, d.posterior(t, spelled("fppp")), d.posterior(t, autoPrior), 1e-9)
}

func TestShrunkColumnWithNoUnitIsFlat(t *testing.T) {
	d := fivePoints(func(x float64) []float64 { return []float64{1, 3.7, x, 0} })
	for _, prior := range []Prior{autoPrior, ardPrior} {
		got, want := d.posterior(t, prior), fivePoints(withIntercept).posterior(t, prior)
		sameDist(t, "prediction", got.Predict([]float64{1, 3.7, 6, 0}), want.Predict([]float64{1, 6}), 1e-9)
		within(t, "evidence", got.LogEvidence(), want.LogEvidence(), 1e-9)
		if got.Predict([]float64{1, 4, 6, 0}).Bounded() || got.Predict([]float64{1, 3.7, 6, 1}).Bounded() {
			t.Errorf("%T is sure of a column that has never varied", prior)
		}
	}
}

func TestInterceptAloneHasAnEvidence(t *testing.T) {
	// Five rows with a sum of squares of 6 about their mean: Γ(2)/((6π)²·√5).
	got := fivePoints(func(float64) []float64 { return []float64{1} }).posterior(t, autoPrior)
	within(t, "evidence", got.LogEvidence(), -2*math.Log(6*math.Pi)-math.Log(5)/2, 1e-6)
	sameDist(t, "intercept", got.Coef(0), Dist{Loc: 4, Scale: math.Sqrt(0.3), DF: 4}, 1e-12)
}

func TestLearnedPriorsWithFewRows(t *testing.T) {
	forLearnedPriors(t, func(t *testing.T, prior PerWeight) {
		d := sixColumns(9)
		for rows := range 8 {
			post := d.slice(0, rows).posterior(t, prior)
			if p := post.Predict(d.row(8)); !finite(p.Loc) || p.Bounded() != (rows > 1) || math.IsNaN(post.NoiseSD()) != (rows < 2) {
				t.Errorf("%d rows: the prediction is %+v and the noise %g", rows, p, post.NoiseSD())
			}
		}
	})
}

func TestNormalPriorHoldsWhileTheNoiseIsUnknown(t *testing.T) {
	prior, x := Normal{Mean: []float64{3}, SD: []float64{2}}, []float64{0, 1}
	forgotten := fivePoints(withIntercept).model(t, prior)
	check(t, forgotten.Discount(math.Exp2(-700)))
	for _, m := range []*Model{ok(New(2, prior))(t), forgotten} {
		post := ok(m.Posterior())(t)
		sameDist(t, "Linear", m.Linear(x), Dist{Loc: 3, Scale: 2, DF: math.Inf(1)}, 1e-12)
		sameDist(t, "Coef", post.Coef(1), Dist{Loc: 3, Scale: 2, DF: math.Inf(1)}, 1e-12)
		draw := ok(m.Sample(nil, seeded(1)))(t)
		if math.Abs(draw[1]-3) > 10 || m.Predict(x).Bounded() || !math.IsNaN(post.NoiseSD()) {
			t.Errorf("the draw is %v, the prediction %+v and the noise %g", draw, m.Predict(x), post.NoiseSD())
		}
	}
	if first := ok(ok(NewWindow(2, prior, 5))(t).Learn(x, 1))(t); first.Bounded() {
		t.Errorf("a window's first prediction is %+v", first)
	}
}

func TestLearnedPriorsWithoutNoise(t *testing.T) {
	forLearnedPriors(t, func(t *testing.T, prior PerWeight) {
		for _, weights := range [][]float64{{2, 1, 0, -3, 0, 0.5}, {2, 0, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 0}} {
			d := sixColumns(30)
			for r := range d.ys {
				d.ys[r] = inner(weights, d.row(r))
			}
			post := d.posterior(t, prior)
			for j, want := range weights {
				if got := post.Coef(j); !(math.Abs(got.Loc-want) < 1e-12 && got.Scale < 1e-12) {
					t.Errorf("weight %d of %v is %+v", j, weights, got)
				}
			}
		}
	})
}

// Whatever the rows, a learned prior gives an answer, and one that fits them about as well as their mean.
func TestLearnedPriorsOnAwkwardRows(t *testing.T) {
	rng := seeded(8)
	for trial := range 3000 {
		dim, rows := 2+rng.IntN(7), rng.IntN(14)
		d := randomRegression(rng, rows, uniforms(rng, dim, 0, math.Pow(10, 8*rng.Float64()-2)))
		d.dim = dim
		letters := "f"
		kinds := []string{"n", "aAp", "rRq", "naArRp"}[trial%4]
		for j := 1; j < dim; j++ {
			letters += string(kinds[rng.IntN(len(kinds))])
			quirk, unit := rng.IntN(8), math.Pow(10, 12*rng.Float64()-6)
			for r := range rows {
				x := d.row(r)
				x[j] = []float64{0, 1, x[j-1], x[j] * unit, x[j] + unit, float64(r % 2), x[j], x[j]}[quirk]
			}
		}
		prior, s := spelled(letters), d.stats(t)
		prior.NoiseSD = []float64{0, 0, 1}[rng.IntN(3)]
		check(t, s.Discount([]float64{1, 1, 0.3, 1e-200}[rng.IntN(4)]))
		post, err := s.Posterior(prior)
		if err != nil {
			t.Fatalf("trial %d, %s: %v", trial, letters, err)
		}
		for r := range rows {
			if p := post.Predict(d.row(r)); !finite(p.Loc) || math.IsNaN(p.Scale) || math.IsNaN(p.DF) {
				t.Fatalf("trial %d, %s: row %d gets %+v", trial, letters, r, p)
			}
		}
		baseline := ok(s.Select([]int{0}).Posterior(Flat{}))(t).ResidualSS()
		if !strings.Contains(letters, "n") && post.ResidualSS() > 1.1*baseline && rows > 1 {
			t.Fatalf("trial %d, %s: the residual is %g, and about the mean %g", trial, letters, post.ResidualSS(), baseline)
		}
	}
}

// However far the data's scale is from the prior's, the answer is an error or one that can be defended.
func TestNormalPriorAtExtremeScales(t *testing.T) {
	for _, letters := range []string{"fnnnnn", "fnaarr"} {
		for _, xUnit := range []float64{1e-130, 1e-20, 1, 1e20, 1e130} {
			for _, yUnit := range []float64{1e-130, 1e-20, 1, 1e20, 1e130} {
				for _, mean := range []float64{0, 0.3} {
					d, prior := sixColumns(12), spelled(letters)
					for r := range d.ys {
						d.row(r)[1], d.ys[r] = d.row(r)[1]*xUnit, d.ys[r]*yUnit
					}
					for j, w := range prior.Weights {
						prior.Weights[j].Mean = min(w.Mean, mean)
					}
					post, err := d.stats(t).Posterior(prior)
					if errors.Is(err, errScalesApart) && (mean != 0 || max(xUnit, 1)/yUnit > 1e100) {
						continue
					}
					check(t, err)
					if p := post.Predict(d.row(0)); !(math.Abs(p.Loc-d.ys[0]) < 3*p.Scale && p.Scale < 10*yUnit) {
						t.Errorf("%s, mean %g, units %g and %g: %+v for %g", letters, mean, xUnit, yUnit, p, d.ys[0])
					}
				}
			}
		}
	}
}

func TestNormalPriorThatTheDataContradict(t *testing.T) {
	// The slope is 50. Against five rows the prior holds and the noise takes the blame; 5,000 win.
	prior := Normal{SD: []float64{math.Inf(1), 1}}
	for rows, want := range map[int]float64{5: 0, 5000: 50} {
		slope := randomRegression(seeded(9), rows, []float64{0, 50}).posterior(t, prior).Coef(1)
		if !(math.Abs(slope.Loc-want) < 0.5) {
			t.Errorf("%d rows: the slope is %+v", rows, slope)
		}
	}
}

func TestLearnedPriorsOnline(t *testing.T) {
	forLearnedPriors(t, func(t *testing.T, prior PerWeight) {
		for _, halfLife := range []float64{math.Inf(1), 50} {
			d, m := sixColumns(1500), ok(New(6, prior))(t)
			check(t, m.SetHalfLife(halfLife))
			covered := 0
			for r, y := range d.ys {
				tolerance := 0.15
				if r < 32 {
					tolerance = 1e-6
				}
				if r < 32 || r%37 == 0 {
					sameDist(t, fmt.Sprint("row ", r), m.Predict(d.row(r)), ok(m.Posterior())(t).Predict(d.row(r)), tolerance)
				}
				if lo, hi := ok(m.Learn(d.row(r), y))(t).Interval(0.9); lo <= y && y <= hi {
					covered++
				}
			}
			if share := float64(covered) / 1500; share < 0.87 || share > 0.93 {
				t.Errorf("half-life %g: 90%% intervals cover %.3f", halfLife, share)
			}
		}
	})
}

func TestFaultyLearnedPriors(t *testing.T) {
	s := fivePoints(withIntercept).stats(t)
	for want, prior := range map[string]Prior{
		"3 weights for 2 columns":   spelled("faa"),
		"unknown kind 9":            PerWeight{Weights: []WeightPrior{{}, {Kind: 9}}},
		"Kind must be NormalWeight": PerWeight{Weights: []WeightPrior{{}, {SD: 1}}},
		"sd of weight 0 is 0":       PerWeight{Weights: []WeightPrior{{Kind: NormalWeight}, {Kind: AutoWeight}}},
		"column 2 flat":             Auto{Flat: []int{2}},
		"noise sd is -1":            ARD{NoiseSD: -1},
		"mean of weight 0 is NaN":   Normal{Mean: []float64{math.NaN()}, SD: []float64{1}},
	} {
		if _, err := s.Posterior(prior); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", prior, err, want)
		}
	}
}

func ExampleAuto() {
	// Four rows cannot determine an intercept and four slopes.
	s := NewStats(5)
	_ = s.AddRows([]float64{
		1, 2.0, 31, 0.4, 700,
		1, 3.5, 48, 0.1, 650,
		1, 5.1, 55, 0.3, 820,
		1, 6.4, 79, 0.2, 760,
	}, []float64{10.2, 13.9, 16.1, 20.3})
	x := []float64{1, 4, 50, 0.2, 700}
	for _, prior := range []Prior{Flat{}, Auto{Flat: []int{0}}} {
		post, _ := s.Posterior(prior)
		lo, hi := post.Predict(x).Interval(0.9)
		fmt.Printf("%T: %.0f to %.0f\n", prior, lo, hi)
	}
	// Output:
	// blr.Flat: -Inf to +Inf
	// blr.Auto: 10 to 19
}
