package blr

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestPosteriorAgainstExactArithmetic(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for _, dim := range []int{1, 3, 8, 19} {
			rng := seeded(uint64(dim))
			d := gaussianRows(rng, 140, dim)
			for r := range d.ys { // timestamps, and a column that nearly repeats them
				if dim > 2 {
					d.row(r)[1] += 1.7e9
					d.row(r)[2] += d.row(r)[1]
				}
			}
			d.ws = uniforms(rng, len(d.ys), 0.1, 10)
			mean, sd := uniforms(rng, dim, -1, 1), make([]float64, dim)
			precision := make([]float64, dim)
			for j := range sd {
				sd[j] = math.Ldexp(1, rng.IntN(6)-3)
				precision[j] = 1 / (sd[j] * sd[j])
			}
			flat, proper, rows := fitExactly(d), fitExactly(d, imaginedRows(mean, precision)), float64(len(d.ys))
			for _, test := range []struct {
				prior        Prior
				fit          exactFit
				variance, df float64
			}{
				{Flat{}, flat, flat.squares() / (rows - float64(dim)), rows - float64(dim)},
				{Flat{NoiseSD: 3}, flat, 9, math.Inf(1)},
				{Normal{Mean: mean, SD: sd, NoiseSD: 1}, proper, 1, math.Inf(1)},
				{NormalInverseGamma{Mean: mean, SD: sd, Shape: 2, Scale: 5}, proper, (10 + proper.squares()) / (4 + rows), 4 + rows},
			} {
				p := d.posterior(t, test.prior)
				for i, got := range p.Cov() {
					j, k := i/dim, i%dim
					size := math.Sqrt(test.fit.at(j, j) * test.fit.at(k, k))
					within(t, "2 + Cov as a correlation", 2+got/test.variance/size, 2+test.fit.at(j, k)/size, 1e-10)
				}
				for j := range dim {
					sameDist(t, "Coef", p.Coef(j), Dist{Loc: test.fit.at(j, dim), Scale: math.Sqrt(test.variance * test.fit.at(j, j)), DF: test.df}, 1e-10)
				}
				batch := make([]Dist, len(d.ys))
				p.PredictColumns(batch, d.columns())
				for r := range 10 {
					want := test.fit.predict(d.row(r), d.ws[r], test.variance, test.df)
					sameDist(t, "PredictWeighted", p.PredictWeighted(d.row(r), d.ws[r]), want, 1e-10)
					sameDist(t, "PredictColumns", batch[r], want, 1e-10)
					sameDist(t, "Linear", p.Linear(d.row(r)), test.fit.predict(d.row(r), math.Inf(1), test.variance, test.df), 1e-10)
				}
			}
		}
	})
}

func intervalIs(t *testing.T, d Dist, wantLo, wantHi float64) {
	t.Helper()
	lo, hi := d.Interval(0.95)
	within(t, "lower", lo, wantLo, 1e-6)
	within(t, "upper", hi, wantHi, 1e-6)
}

// The expected values are those of R's lm.
func TestFivePoints(t *testing.T) {
	d := fivePoints(withIntercept)
	p := d.posterior(t, nil)
	sameDist(t, "intercept", p.Coef(0), Dist{Loc: 2.2, Scale: 0.9380832, DF: 3}, 1e-7)
	intervalIs(t, p.Coef(1), -0.3001317, 1.500132)
	intervalIs(t, p.Linear([]float64{1, 3}), 2.727021, 5.272979)
	intervalIs(t, p.Predict([]float64{1, 3}), 0.8818522, 7.118148)
	intervalIs(t, d.model(t, nil).Predict([]float64{1, 6}), 1.675078, 9.924922)
	within(t, "ResidualSS", p.ResidualSS(), 2.4, 1e-15)
	within(t, "NoiseSD", p.NoiseSD(), math.Sqrt(0.8), 1e-15)

	t.Run("a timestamp leaves the slope alone", func(t *testing.T) {
		d := fivePoints(func(x float64) []float64 { return []float64{1, 1.7e9 + x} })
		sameDist(t, "slope", d.posterior(t, nil).Coef(1), p.Coef(1), 1e-13)
		sameDist(t, "online slope", d.model(t, nil).Linear([]float64{0, 1}), p.Coef(1), 1e-12)
	})
	t.Run("a weight is a precision, not a count", func(t *testing.T) {
		d := d
		d.ws = []float64{1, 1, 1, 1, 3}
		sameDist(t, "slope", d.posterior(t, nil).Coef(1), Dist{Loc: 0.5636364, Scale: 0.2273333, DF: 3}, 1e-6)
		d.ws = slices.Repeat([]float64{1000}, 5)
		intervalIs(t, d.posterior(t, nil).PredictWeighted([]float64{1, 3}, 1000), 0.8818522, 7.118148)
	})
	t.Run("a level first seen in the last row", func(t *testing.T) {
		d := fivePoints(func(x float64) []float64 { return []float64{1, x, 0} })
		d.append(9, 1, 3, 1)
		sameDist(t, "effect", d.posterior(t, nil).Coef(2), Dist{Loc: 5, Scale: 0.9797959, DF: 3}, 1e-7)
	})
}

func TestNoRows(t *testing.T) {
	p := ok(NewStats(1).Posterior(Normal{SD: []float64{1}, NoiseSD: 2}))(t)
	sameDist(t, "prediction", p.Predict([]float64{1}), Dist{Loc: 0, Scale: math.Sqrt(5), DF: math.Inf(1)}, 1e-15)
	within(t, "evidence of nothing", math.Exp(p.LogEvidence()), 1, 1e-15)

	p = ok(NewStats(2).Posterior(Flat{}))(t)
	_, err := p.Sample(nil, seeded(1))
	if p.Rank() != 0 || p.Predict([]float64{1, 1}).Bounded() || !math.IsNaN(p.NoiseSD()) || !math.IsNaN(p.LogEvidence()) || err == nil {
		t.Errorf("rank %d, prediction %v, noise %g, evidence %g, error %v", p.Rank(), p.Predict([]float64{1, 1}), p.NoiseSD(), p.LogEvidence(), err)
	}
}

func TestNoColumns(t *testing.T) {
	d := fivePoints(func(float64) []float64 { return nil })
	want := Dist{Loc: 0, Scale: math.Sqrt(86.0 / 5), DF: 5}
	sameDist(t, "batch", d.posterior(t, nil).Predict(nil), want, 1e-15)
	sameDist(t, "online", d.model(t, nil).Predict(nil), want, 1e-15)
}

func TestAliasedColumnsAreNamed(t *testing.T) {
	for name, want := range map[string][]Alias{
		"dummy trap":               {{5, []int{0, 1, 3, 4}}},
		"copy":                     {{2, []int{1}}, {4, []int{1}}},
		"rounded sum":              {{2, []int{0, 1}}, {4, []int{0, 1}}},
		"duration beside its ends": {{3, []int{1, 2}}},
		"zeros that wake":          {{3, nil}},
		"seconds":                  nil,
		"milliseconds":             nil,
		"far-apart units":          nil,
	} {
		d := awkwardRows(name, 1, 300)
		p := d.posterior(t, Flat{})
		if got := p.Aliased(); !reflect.DeepEqual(got, want) || p.Rank() != d.dim-len(want) {
			t.Errorf("%s: aliased %v with rank %d, want %v", name, got, p.Rank(), want)
		}
		for _, alias := range want {
			if c := p.Coef(alias.Column); c.Bounded() || c.Loc != 0 {
				t.Errorf("%s: aliased weight is %v", name, c)
			}
		}
	}
}

func TestCopyOfAColumn(t *testing.T) {
	d, plain := fivePoints(func(x float64) []float64 { return []float64{1, x, x} }), fivePoints(withIntercept).posterior(t, nil)
	p := d.posterior(t, nil)
	sameDist(t, "Coef", p.Coef(1), plain.Coef(1), 1e-15)
	for _, linear := range []func([]float64) Dist{p.Linear, d.model(t, nil).Linear} {
		sameDist(t, "where they agree", linear([]float64{1, 3, 3}), Dist{Loc: 4, Scale: 0.4, DF: 3}, 1e-14)
		sameDist(t, "the sum of their weights", linear([]float64{0, 1, 1}), plain.Coef(1), 1e-14)
		for _, x := range [][]float64{{1, 3, 4}, {1, 3, 3 + 1e-9}, {0, 1, 0}, {1e-30, 3e-30, 4e-30}} {
			if got := linear(x); got.Bounded() || !finite(got.Loc) {
				t.Errorf("at %v: %v, want unbounded", x, got)
			}
		}
	}
}

func TestUnseenLevel(t *testing.T) {
	d := fivePoints(func(x float64) []float64 { return []float64{indicator(x < 3), indicator(x >= 3), 0} })
	unseen := []float64{0, 0, 1}
	if got := d.posterior(t, Flat{}).Linear(unseen); got.Bounded() {
		t.Errorf("under the flat prior: %v", got)
	}
	sameDist(t, "under a proper prior", d.posterior(t, Normal{SD: []float64{2}, NoiseSD: 1}).Linear(unseen), Dist{Loc: 0, Scale: 2, DF: math.Inf(1)}, 1e-15)
}

func TestChangeOfUnits(t *testing.T) {
	d := gaussianRows(seeded(1), 30, 4)
	want := d.posterior(t, nil)
	for _, unit := range []float64{1e-100, 1e-6, 1e6, 1e100} {
		scaled := dataset{}
		for r, y := range d.ys {
			x := d.row(r)
			scaled.append(y*unit, x[0], x[1]*unit, x[2]*1e-20, x[3]*1e20)
		}
		p := scaled.posterior(t, nil)
		for j, factor := range []float64{unit, 1, unit * 1e20, unit * 1e-20} {
			c := want.Coef(j)
			sameDist(t, fmt.Sprint("weight ", j), p.Coef(j), Dist{Loc: c.Loc * factor, Scale: c.Scale * factor, DF: c.DF}, 1e-13)
		}
		c := want.Predict(d.row(0))
		sameDist(t, "online", scaled.model(t, nil).Predict(scaled.row(0)), Dist{Loc: c.Loc * unit, Scale: c.Scale * unit, DF: c.DF}, 1e-12)
	}
}

func TestResponseTooSmallToSquare(t *testing.T) {
	d := fivePoints(withIntercept)
	for r := range d.ys {
		d.ys[r] *= 1e-170
	}
	if _, err := d.stats(t).Posterior(nil); err == nil || !strings.Contains(err.Error(), "smaller units") {
		t.Errorf("error %v", err)
	}
	if got := d.model(t, nil).Predict(d.row(0)); got.Bounded() {
		t.Errorf("online: %v", got)
	}
	within(t, "with the noise given", d.posterior(t, Flat{NoiseSD: 1}).Coef(1).Loc, 0.6e-170, 1e-14)

	clear(d.ys)
	for _, got := range []Dist{d.posterior(t, nil).Predict(d.row(0)), d.model(t, nil).Predict(d.row(0))} {
		sameDist(t, "a y that is truly zero", got, Dist{Loc: 0, Scale: 0, DF: 3}, 0)
	}
}

var tiltedCov = []float64{2, 0.8, -0.3, 0.8, 1, 0.2, -0.3, 0.2, 0.5}

var properPriors = []Prior{
	Normal{Mean: []float64{1, 0, -1}, SD: []float64{1, 2, 0.3}, NoiseSD: 0.8},
	Normal{Mean: []float64{1, 0, -1}, Cov: tiltedCov, NoiseSD: 1.5},
	NormalInverseGamma{Mean: []float64{0.5}, SD: []float64{3}, Shape: 2, Scale: 1.5},
	NormalInverseGamma{Cov: tiltedCov, Shape: 0.7, Scale: 4},
}

func TestEvidenceIsTheSumOfOneStepScores(t *testing.T) {
	rng := seeded(1)
	d := gaussianRows(rng, 200, 3)
	d.ws = uniforms(rng, 200, 0.2, 5)
	for _, prior := range properPriors {
		sum := 0.0
		for r, before := range d.teach(t, ok(New(3, prior))(t)) {
			sum += before.LogProb(d.ys[r])
		}
		within(t, fmt.Sprintf("evidence under %+v", prior), d.posterior(t, prior).LogEvidence(), sum, 1e-12)
	}
}

func TestBayesRule(t *testing.T) {
	rng := seeded(2)
	d := gaussianRows(rng, 25, 3)
	d.ws = uniforms(rng, 25, 0.2, 5)
	for _, prior := range properPriors[:2] {
		before, after, w := ok(NewStats(3).Posterior(prior))(t), d.posterior(t, prior), uniforms(rng, 3, -1, 1)
		likelihood, sd := 0.0, prior.(Normal).NoiseSD
		squares := 0.0
		for r, y := range d.ys {
			x := d.row(r)
			likelihood += Dist{Loc: x[0]*w[0] + x[1]*w[1] + x[2]*w[2], Scale: sd / math.Sqrt(d.ws[r]), DF: math.Inf(1)}.LogProb(y)
			squares += d.ws[r] * math.Pow(y-after.Linear(x).Loc, 2)
		}
		within(t, "LogLikelihood", d.stats(t).LogLikelihood(w, sd), likelihood, 1e-13)
		within(t, "LogProb", after.LogProb(w), before.LogProb(w)+likelihood-after.LogEvidence(), 1e-12)
		within(t, "ResidualSS", after.ResidualSS(), squares, 1e-13)
	}
}

func TestDensityOfOneWeightIsItsMarginal(t *testing.T) {
	for _, rows := range []int{3, 50, 30000} {
		p := gaussianRows(seeded(1), rows, 1).posterior(t, nil)
		w := p.Coef(0).Quantile(0.9)
		within(t, "LogProb", p.LogProb([]float64{w}), p.Coef(0).LogProb(w), 1e-10)
	}
}

func TestPosteriorAsPrior(t *testing.T) {
	d := gaussianRows(seeded(3), 40, 3)
	for _, prior := range append([]Prior{Flat{}, Flat{NoiseSD: 2}}, properPriors...) {
		carried := ok(d.slice(0, 15).posterior(t, prior).Prior())(t)
		got, want := d.slice(15, 40).posterior(t, carried), d.posterior(t, prior)
		for r := range 5 {
			sameDist(t, fmt.Sprintf("prediction under %+v", prior), got.Linear(d.row(r)), want.Linear(d.row(r)), 1e-13)
		}
	}
	for _, rows := range []int{2, 3} {
		if _, err := d.slice(0, rows).posterior(t, Flat{}).Prior(); err == nil {
			t.Errorf("the improper posterior of %d rows became a prior", rows)
		}
	}
}

func TestFaultyPriors(t *testing.T) {
	one := []float64{1}
	for _, test := range []struct {
		prior Prior
		want  string
	}{
		{Flat{NoiseSD: -1}, "noise sd is -1"},
		{Flat{NoiseSD: math.NaN()}, "noise sd is NaN"},
		{Normal{NoiseSD: 1}, "0 sds for 2 weights"},
		{Normal{SD: []float64{1, 0}, NoiseSD: 1}, "sd of weight 1 is 0"},
		{Normal{SD: []float64{1e-200}, NoiseSD: 1}, "too narrow"},
		{Normal{SD: one, Mean: []float64{1, 2, 3}, NoiseSD: 1}, "3 means for 2 weights"},
		{Normal{SD: one, Mean: []float64{math.Inf(1)}, NoiseSD: 1}, "mean of weight 0 is +Inf"},
		{Normal{SD: one, Cov: one, NoiseSD: 1}, "both SD and Cov"},
		{Normal{Cov: one, NoiseSD: 1}, "2 weights need 4"},
		{Normal{Cov: []float64{1, 0.5, 0, 1}, NoiseSD: 1}, "symmetric"},
		{Normal{Cov: []float64{1, 2, 2, 1}, NoiseSD: 1}, "not positive definite"},
		{NormalInverseGamma{SD: one, Shape: -1}, "shape and scale"},
	} {
		_, batchErr := NewStats(2).Posterior(test.prior)
		_, onlineErr := New(2, test.prior)
		for _, err := range []error{batchErr, onlineErr} {
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%+v: error %v, want %q", test.prior, err, test.want)
			}
		}
	}
}

func TestPosteriorIsSafeToShare(t *testing.T) {
	d := awkwardRows("dummy trap", 1, 50)
	want := d.posterior(t, nil).Predict(d.row(0))
	s := d.stats(t)
	p := ok(s.Posterior(nil))(t)
	check(t, s.Add(d.row(1), 1e6))
	clear(p.Mean())
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got := p.Predict(d.row(0)); got != want {
				t.Errorf("Predict = %v, want %v", got, want)
			}
		})
	}
	group.Wait()
}

func TestIntervalsCoverAtEveryScale(t *testing.T) {
	const trials, rows, dim = 4000, 9, 3
	rng := seeded(1)
	for _, noiseSD := range []float64{1e-6, 1e-3, 1, 1e3, 1e6} {
		var covered [3]float64
		for range trials {
			d, weights := gaussianRows(rng, rows+1, dim), uniforms(rng, dim, -2, 2)
			for r := range d.ys {
				x := d.row(r)
				d.ys[r] = weights[0] + weights[1]*x[1] + weights[2]*x[2] + noiseSD*rng.NormFloat64()
			}
			past, x := d.slice(0, rows), d.row(rows)
			p := past.posterior(t, nil)
			covered[0] += covers(p.Coef(1), 0.9, weights[1])
			covered[1] += covers(p.Predict(x), 0.9, d.ys[rows])
			covered[2] += covers(past.model(t, nil).Predict(x), 0.9, d.ys[rows])
		}
		for i, name := range []string{"a weight", "a new row", "a new row, online"} {
			if share := covered[i] / trials; share < 0.88 || share > 0.92 {
				t.Errorf("with noise %g, 90%% intervals cover %s %.1f%% of the time", noiseSD, name, 100*share)
			}
		}
	}
}

func covers(d Dist, level, truth float64) float64 {
	lo, hi := d.Interval(level)
	return indicator(lo <= truth && truth <= hi)
}
