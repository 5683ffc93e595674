package blr

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

// cut summarises a dataset in folds that end at the given rows.
func cut(t *testing.T, d dataset, ends ...int) (folds []Fold, rests []dataset) {
	from := 0
	for _, to := range ends {
		var rest dataset
		for r, y := range d.ys {
			if rest.dim = d.dim; r < from || r >= to {
				rest.append(y, d.row(r)...)
			}
		}
		folds, rests, from = append(folds, Fold{Stats: d.slice(from, to).stats(t)}), append(rests, rest), to
	}
	return folds, rests
}

func TestJackknifeIsThatOfRefitting(t *testing.T) {
	const dim = 4
	ends, x := []int{1, 3, 20, 50, 55, 90}, []float64{0, 1, -2, 0.5}
	for name, c := range map[string]struct {
		origin float64
		prior  Prior
	}{
		"flat":                   {0, Flat{}},
		"known noise":            {0, Flat{NoiseSD: 3}},
		"a column of timestamps": {1.7e9, Flat{}},
		"a normal prior":         {0, Normal{Mean: []float64{1}, SD: []float64{0.3}, NoiseSD: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			d := gaussianRows(seeded(1), 90, dim)
			for r := range d.ys {
				d.row(r)[0], d.row(r)[1] = 1, d.row(r)[1]+c.origin
			}
			folds, rests := cut(t, d, ends...)
			p := d.posterior(t, c.prior)
			want, squares, from := make([]float64, dim*dim), 0.0, 0
			for k, rest := range rests {
				without := rest.posterior(t, c.prior)
				for i := range want {
					want[i] += 5.0 / 6 * (without.Mean()[i/dim] - p.Mean()[i/dim]) * (without.Mean()[i%dim] - p.Mean()[i%dim])
				}
				for ; from < ends[k]; from++ {
					squares += math.Pow(d.ys[from]-without.Predict(d.row(from)).Loc, 2)
				}
			}
			if _, proper := c.prior.(Normal); proper { // which leaves open V·V/sd², where V is the posterior's covariance
				for i := range want {
					for l := range dim {
						want[i] += p.Cov()[i/dim*dim+l] * p.Cov()[l*dim+i%dim] / 0.09
					}
				}
			}
			j, variance := p.Jackknife(folds), 0.0
			for i, got := range j.Cov() {
				within(t, "a covariance", got/want[i], 1, 1e-9)
				variance += x[i/dim] * want[i] * x[i%dim]
			}
			for k := range dim {
				within(t, "an error", j.Coef(k).Scale/math.Sqrt(want[k*dim+k]), 1, 1e-9)
			}
			within(t, "the error of a contrast", j.Linear(x).Scale/math.Sqrt(variance), 1, 1e-9)
			within(t, "the error left out", j.RMSE(), math.Sqrt(squares/90), 1e-9)
		})
	}
}

// The jackknife of a mean, over folds of one size, is the t-test of the folds' means.
func TestJackknifeOfAMeanIsTheTTest(t *testing.T) {
	d := dataset{dim: 1}
	for _, y := range []float64{0, 2, 1, 3, 5, 7} { // means of 1, 2 and 6
		d.append(y, 1)
	}
	folds, _ := cut(t, d, 2, 4, 6)
	j := d.posterior(t, nil).Jackknife(folds)
	sameDist(t, "the mean", j.Coef(0), Dist{Loc: 3, Scale: math.Sqrt(7.0 / 3), DF: 2}, 1e-12)

	within(t, "the error, widened", j.Widened(2).Coef(0).Scale, 2*j.Coef(0).Scale, 1e-12)

	rng, below := seeded(2), 0.0
	for range 40000 {
		if ok(j.Sample(nil, rng))(t)[0] < j.Coef(0).Quantile(0.1) {
			below++
		}
	}
	within(t, "the share of draws below the tenth percentile", below/40000, 0.1, 0.05)
}

func TestWhatOneFoldAloneDeterminesIsUnbounded(t *testing.T) {
	// Each fold has an intercept of its own, and one column repeats another.
	rng, d, centred := seeded(3), dataset{dim: 6}, dataset{dim: 1}
	for k := range 4 {
		xs, ys := uniforms(rng, 2, 0, 1), uniforms(rng, 2, 0, 1)
		for r, x := range xs {
			row := make([]float64, 6)
			row[k], row[4], row[5] = 1, x, 2*x
			d.append(ys[r], row...)
			centred.append(ys[r]-(ys[0]+ys[1])/2, x-(xs[0]+xs[1])/2)
		}
	}
	folds, _ := cut(t, d, 2, 4, 6, 8)
	for k := range folds { // a fold need have only its own columns
		folds[k].Columns = []int{4, k, 5}
		folds[k].Stats = folds[k].Stats.Select(folds[k].Columns)
	}
	j := d.posterior(t, nil).Jackknife(folds)
	folds, _ = cut(t, centred, 2, 4, 6, 8)
	sameDist(t, "the slope", j.Coef(4), centred.posterior(t, nil).Jackknife(folds).Coef(0), 1e-9)
	if slices.ContainsFunc([]Dist{j.Coef(0), j.Coef(3), j.Coef(5), j.Linear([]float64{1, -1, 0, 0, 0, 0})}, Dist.Bounded) {
		t.Error("an intercept, a difference of two or the aliased weight is bounded")
	}
	if _, err := j.Sample(nil, rng); err == nil {
		t.Error("unbounded weights were drawn")
	}
	if centred.posterior(t, nil).Jackknife([]Fold{{Stats: centred.stats(t)}}).Coef(0).Bounded() {
		t.Error("a single fold bounds a weight")
	}
}

func TestAJackknifeIsTheSameOnAnyNumberOfCores(t *testing.T) {
	const dim = 40
	rng, whole, folds := rand.New(rand.NewPCG(1, 1)), NewStats(dim), make([]Fold, 30)
	for i := range folds {
		folds[i].Stats = NewStats(dim)
		for range 10 {
			x := make([]float64, dim)
			for j := range x {
				x[j] = rng.NormFloat64()
			}
			check(t, folds[i].Stats.Add(x, rng.NormFloat64()))
		}
		check(t, whole.Merge(folds[i].Stats))
	}
	post, err := whole.Posterior(Flat{})
	check(t, err)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := post.Jackknife(folds).Cov()
	runtime.GOMAXPROCS(4)
	if !slices.Equal(post.Jackknife(folds).Cov(), want) {
		t.Error("four cores give another covariance than one")
	}
}
