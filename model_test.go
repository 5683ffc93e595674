package blr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
)

// followsBatch checks every prediction of an online model against a batch fit of the rows before it.
func followsBatch(t *testing.T, d dataset, prior Prior, tolerance float64) {
	t.Helper()
	m, s := ok(New(d.dim, prior))(t), NewStats(d.dim)
	for r := range d.ys {
		row := d.slice(r, r+1)
		w := oneUnless(d.ws, r)
		want := ok(s.Posterior(prior))(t).PredictWeighted(d.row(r), w)
		sameDist(t, fmt.Sprint("Predict before row ", r), m.PredictWeighted(d.row(r), w), want, tolerance)
		sameDist(t, fmt.Sprint("Learn of row ", r), row.teach(t, m)[0], want, tolerance)
		check(t, s.AddColumns(row.columns()))
	}
}

func TestOnlineFollowsBatch(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for _, dim := range []int{1, 2, 3, 4, 5, 8, 9, 17, 24} {
			rng := seeded(uint64(dim))
			plain := gaussianRows(rng, 2*dim+70, dim)
			weighted := plain
			weighted.ws, weighted.discounts = uniforms(rng, len(plain.ys), 0.1, 10), uniforms(rng, len(plain.ys), 0.8, 1)
			for _, prior := range []Prior{
				Flat{},
				Flat{NoiseSD: 2},
				Normal{Mean: []float64{0.5}, SD: uniforms(rng, dim, 0.1, 3), NoiseSD: 0.7},
				NormalInverseGamma{SD: []float64{2}, Shape: 1.5, Scale: 2},
			} {
				t.Run(fmt.Sprintf("%d/%T", dim, prior), func(t *testing.T) {
					followsBatch(t, plain, prior, 1e-9)
					followsBatch(t, weighted, prior, 1e-9)
				})
			}
		}
	})
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// awkwardDesigns make row r of designs whose rank is hard to tell.
var awkwardDesigns = map[string]func(r int, rng *rand.Rand) []float64{
	"dummy trap": func(_ int, rng *rand.Rand) []float64 {
		level := rng.IntN(4)
		return []float64{1, indicator(level == 0), rng.NormFloat64(), indicator(level == 1), indicator(level == 2), indicator(level == 3)}
	},
	"levels that come late": func(r int, rng *rand.Rand) []float64 {
		x := make([]float64, 12)
		x[0], x[1], x[2+rng.IntN(min(r/25+1, 10))] = 1, rng.NormFloat64(), 1
		return x
	},
	"copy": func(_ int, rng *rand.Rand) []float64 {
		x := rng.NormFloat64()
		return []float64{1, x, x, rng.NormFloat64(), 0.1 * x}
	},
	"copy that parts": func(r int, rng *rand.Rand) []float64 {
		x := rng.NormFloat64()
		return []float64{1, x, x + indicator(r > 150)*rng.NormFloat64(), rng.NormFloat64()}
	},
	"rounded sum": func(_ int, rng *rand.Rand) []float64 {
		a, b := rng.NormFloat64()*1e3, rng.Float64()
		return []float64{a, b, a + b, rng.NormFloat64(), a/3 - b/7}
	},
	"duration beside its ends": func(r int, rng *rand.Rand) []float64 {
		start, duration := 1.7e9+60*float64(r)+rng.Float64(), 1000*rng.Float64()
		return []float64{1, start, start + duration, duration}
	},
	"seconds": func(r int, rng *rand.Rand) []float64 {
		return []float64{1, 1.7e9 + float64(r), rng.NormFloat64()}
	},
	"milliseconds": func(r int, rng *rand.Rand) []float64 {
		return []float64{1, rng.NormFloat64(), 1.7e12 + 250*float64(r), rng.NormFloat64()}
	},
	"constant that wakes": func(r int, rng *rand.Rand) []float64 {
		return []float64{1, 3.7 + indicator(r >= 200)*rng.NormFloat64(), rng.NormFloat64()}
	},
	"zeros that wake": func(r int, rng *rand.Rand) []float64 {
		return []float64{indicator(r > 90) * rng.NormFloat64(), 1, indicator(r > 200), 0, rng.NormFloat64()}
	},
	"far-apart units": func(_ int, rng *rand.Rand) []float64 {
		return []float64{1, 1e-60 * rng.NormFloat64(), 1e60 * rng.NormFloat64(), rng.NormFloat64()}
	},
	"tiny first value": func(r int, rng *rand.Rand) []float64 {
		return []float64{rng.NormFloat64() * math.Pow(1e-9, indicator(r == 0)), 1, rng.NormFloat64()}
	},
}

func awkwardRows(name string, seed uint64, rows int) (d dataset) {
	rng := seeded(seed)
	for r := range rows {
		d.append(float64(r%300)/50+rng.NormFloat64(), awkwardDesigns[name](r, rng)...)
	}
	return d
}

func TestOnlineRankFromTheFirstRow(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for name := range awkwardDesigns {
			t.Run(name, func(t *testing.T) {
				for seed := range uint64(3) {
					d := awkwardRows(name, seed, 300)
					followsBatch(t, d, Flat{}, 1e-8)
					followsBatch(t, d, Flat{NoiseSD: 1}, 1e-8)
				}
			})
		}
	})
}

// Sparse rows of small numbers make ranks rise in every order, and relations come and go.
func TestOnlineRankOnRandomSparseRows(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		rng := seeded(1)
		for range 600 {
			var d dataset
			x, density, intercept := make([]float64, 1+rng.IntN(11)), rng.Float64(), rng.IntN(2) == 0
			for range 3 * len(x) {
				for j := range x {
					x[j] = indicator(rng.Float64() < density) * []float64{1, 1, -1, 0.1, rng.NormFloat64()}[rng.IntN(5)]
				}
				if intercept {
					x[0] = 1
				}
				d.append(rng.NormFloat64(), x...)
			}
			followsBatch(t, d, Flat{}, 1e-7)
		}
	})
}

func TestModelRecoversFromOverflow(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		d := gaussianRows(seeded(1), 60, 5)
		for r := range 30 {
			d.row(r)[3] *= 1e-135
		}
		d.row(30)[3] = 1e135
		sameDist(t, "prediction", d.model(t, nil).Predict(d.row(59)), d.posterior(t, nil).Predict(d.row(59)), 1e-10)
	})
}

// Between rebuilds the factor is on its own, and must neither drift nor change its mind on rank.
func TestOnlineOverManyRows(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		for name := range awkwardDesigns {
			d := awkwardRows(name, 1, 20000)
			m := ok(New(d.dim, nil))(t)
			for from := 0; from < len(d.ys); from += 4000 {
				predictions := d.slice(from, from+4000).teach(t, m)
				if from > 0 && slices.ContainsFunc(predictions, func(d Dist) bool { return !d.Bounded() }) {
					t.Fatalf("%s: a row after %d is unbounded", name, from)
				}
				sameDist(t, name, m.Predict(d.row(from)), d.slice(0, from+4000).posterior(t, nil).Predict(d.row(from)), 1e-9)
			}
		}
	})
}

func TestPredictionComesBeforeLearning(t *testing.T) {
	m := ok(New(1, Normal{SD: []float64{1}, NoiseSD: 1}))(t)
	for _, want := range []float64{0, 5} {
		within(t, "prediction", ok(m.Learn([]float64{1}, 10))(t).Loc, want, 1e-15)
	}
}

// Timestamps a millisecond apart look constant at first. Once they do not, all their rows count.
func TestColumnThatCreepsOutOfAliasing(t *testing.T) {
	var d dataset
	rng := seeded(1)
	for r := range 200 {
		d.append(0.1*float64(r)+rng.NormFloat64(), 1, 1.7e12+float64(r))
	}
	m := d.slice(0, 40).model(t, nil)
	for r := 40; r < 200; r++ {
		sameDist(t, fmt.Sprint("row ", r), ok(m.Learn(d.row(r), d.ys[r]))(t), d.slice(0, r).posterior(t, nil).Predict(d.row(r)), 1e-6)
	}
}

func TestExtremeRows(t *testing.T) {
	for _, w := range []float64{1e-300, 1e-30, 1e30, 1e200} {
		d := gaussianRows(seeded(1), 30, 4)
		d.ws = slices.Repeat([]float64{w}, 30)
		want := gaussianRows(seeded(1), 30, 4).posterior(t, nil).Linear(d.row(0))
		if w > leastSquares {
			sameDist(t, fmt.Sprint("with every weight ", w), d.model(t, nil).Linear(d.row(0)), want, 1e-10)
		} else if got := d.model(t, nil).Linear(d.row(0)); math.IsNaN(got.Loc + got.Scale) {
			t.Errorf("with every weight %g: %v", w, got)
		}
	}
	var d dataset
	for r, x := range []float64{1e-139, 2e-139, 1e139, 3e139, 2e139} {
		d.append(float64(r*r), 1, x)
	}
	sameDist(t, "from tiny to huge", d.model(t, nil).Predict(d.row(4)), d.posterior(t, nil).Predict(d.row(4)), 1e-10)
}

func TestNoAllocationPerRow(t *testing.T) {
	if underRace() {
		t.Skip("the race detector makes pools drop what they are given")
	}
	for _, name := range []string{"seconds", "levels that come late"} {
		d, rng := awkwardRows(name, 1, 100), seeded(1)
		m, s := d.model(t, nil), d.stats(t)
		check(t, m.SetHalfLife(100))
		p, draw := d.posterior(t, nil), make([]float64, d.dim)
		allocations := testing.AllocsPerRun(3000, func() {
			var onStack [12]float64
			x := onStack[:copy(onStack[:], d.row(rng.IntN(100)))]
			_, _ = m.Learn(x, rng.NormFloat64())
			_, _ = m.Sample(draw, rng)
			_, _ = p.Sample(draw, rng)
			_ = s.Add(x, m.Predict(x).Loc+p.Predict(x).Loc)
		})
		if allocations > 0 {
			t.Errorf("%s: %g allocations a row", name, allocations)
		}
	}
}

func underRace() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestFollowingASummaryIsKeepingOne(t *testing.T) {
	for _, prior := range []Prior{nil, autoPrior} {
		d, s := gaussianRows(seeded(1), 300, 4), NewStats(4)
		own, follower := ok(New(4, prior))(t), ok(Follow(s.Clone, prior))(t)
		for r, y := range d.ys {
			w := 1.0
			if r == 200 {
				w = 1e-200 // which the online factor cannot take
			}
			check(t, s.AddWeighted(d.row(r), y, w))
			got, want := ok(follower.LearnWeighted(d.row(r), y, w))(t), ok(own.LearnWeighted(d.row(r), y, w))(t)
			if r > 10 {
				sameDist(t, fmt.Sprint("row ", r), got, want, 1e-10)
			}
		}
		samePosterior(t, ok(follower.Posterior())(t), ok(own.Posterior())(t), 1e-10)
	}
}
