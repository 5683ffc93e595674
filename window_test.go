package blr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// windowStreams are rows that make it hard to take a row out again. Each changes row r of an
// ordinary regression of five columns, and returns its response.
var windowStreams = map[string]func(rng *rand.Rand, r int, x []float64, y float64) float64{
	"ordinary": func(_ *rand.Rand, _ int, _ []float64, y float64) float64 { return y },
	"outlying response": func(_ *rand.Rand, r int, _ []float64, y float64) float64 {
		return y + map[int]float64{20: 1e100, 170: 1e9, 171: 1e7, 172: 1e5, 173: 1e3, 174: 30}[r]
	},
	"outlying column": func(_ *rand.Rand, r int, x []float64, y float64) float64 {
		x[2] += map[int]float64{20: 1e100, 170: 1e5}[r]
		return y
	},
	"column that goes to zero and returns": func(_ *rand.Rand, r int, x []float64, y float64) float64 {
		if r/130%2 == 1 {
			x[2] = 0
		}
		return y
	},
	"column that sticks": func(_ *rand.Rand, r int, x []float64, y float64) float64 {
		if r/130%2 == 1 {
			x[2] = 3.7
		}
		return y
	},
	"column that fades": func(_ *rand.Rand, r int, x []float64, y float64) float64 {
		x[2] *= math.Pow(0.8, float64(r))
		return y
	},
	"timestamp": func(_ *rand.Rand, r int, x []float64, y float64) float64 {
		x[1] = 1.7e9 + float64(r)
		return y
	},
	"rare levels": func(rng *rand.Rand, _ int, x []float64, y float64) float64 {
		clear(x[2:])
		if level := rng.IntN(40); level < 3 {
			x[2+level] = 1
		}
		return y
	},
	"outliers alone in their levels": func(_ *rand.Rand, r int, x []float64, y float64) float64 {
		x[2] = map[int]float64{20: 1, 170: 1}[r]
		x[4] += map[int]float64{170: 1e11}[r]
		return y + map[int]float64{20: 1e11}[r]
	},
	"every level beside the intercept": func(rng *rand.Rand, _ int, x []float64, y float64) float64 {
		clear(x[1:])
		x[1+[]int{0, 1, 1, 1, 1, 1, 1, 1, 2, 3}[rng.IntN(10)]] = 1
		return y
	},
	"no intercept": func(rng *rand.Rand, r int, x []float64, y float64) float64 {
		x[0] = rng.NormFloat64() * float64(r/130%2)
		return y
	},
}

// While an outlier is in the window, the float64 factor owes the other rows fewer digits.
func outlying(v float64) bool { return v > 1e10 }

func TestWindowIsTheFitToItsRows(t *testing.T) {
	priors := []Prior{Flat{}, Flat{NoiseSD: 1}, Normal{SD: []float64{math.Inf(1), 1, 1, 1, math.Inf(1)}, NoiseSD: 1}}
	for name, stream := range windowStreams {
		t.Run(name, func(t *testing.T) {
			for trial, n := range []int{1, 3, 8, 8, 12, 12, 30, 30, 30, 100, 100, 100} {
				rng, prior := seeded(uint64(trial)), priors[trial%3]
				d := gaussianRows(rng, 450, 5)
				for r, y := range d.ys {
					d.ys[r] = stream(rng, r, d.row(r), y)
				}
				if trial%2 == 1 {
					d.ws, d.discounts = uniforms(rng, len(d.ys), 0.2, 5), uniforms(rng, len(d.ys), 0.5, 1)
				}
				w := ok(NewWindow(d.dim, prior, n))(t)
				for r, y := range d.ys {
					what, held := fmt.Sprintf("window %d, %+v, row %d", n, prior, r), d.slice(max(0, r-n), r)
					row := Row{X: d.row(r), Y: y, Weight: oneUnless(d.ws, r), Age: -math.Log2(oneUnless(d.discounts, r))}
					want := held.posterior(t, prior).PredictWeighted(row.X, row.Weight)
					if r%23 == 0 {
						sameDist(t, what+", posterior", ok(w.Posterior())(t).PredictWeighted(row.X, row.Weight), want, 1e-9)
					}
					if r%7 == 3 || r > 300 && r < 330 {
						check(t, w.Add(row))
					} else if got := ok(w.LearnRow(row))(t); !slices.ContainsFunc(slices.Concat(held.xs, held.ys), outlying) {
						sameDist(t, what, got, want, 1e-7)
					}
				}
			}
		})
	}
}

func TestWindowStaysAccurate(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		const n = 40
		d, w := gaussianRows(seeded(1), 20_000, 12), ok(NewWindow(12, nil, n))(t)
		for r, y := range d.ys {
			if got := ok(w.Learn(d.row(r), y))(t); r%501 == 500 {
				sameDist(t, fmt.Sprint("row ", r), got, d.slice(r-n, r).posterior(t, nil).Predict(d.row(r)), 1e-11)
			}
		}
	})
}

func TestWindowRecoversUnderALearnedPrior(t *testing.T) {
	const n = 200
	d, w := gaussianRows(seeded(2), 400, 4), ok(NewWindow(4, autoPrior, n))(t)
	d.ys[50] = 1e100
	for r, y := range d.ys {
		if got := ok(w.Learn(d.row(r), y))(t); r > 50+n {
			sameDist(t, fmt.Sprint("row ", r), got, d.slice(r-n, r).posterior(t, autoPrior).Predict(d.row(r)), 0.05)
		}
	}
}

// A rebuild costs O(dim³), so it must stay rare on the rows that real tables have.
func TestWindowSeldomRebuilds(t *testing.T) {
	const dim, rows = 30, 5000
	for name, fill := range map[string]func(rng *rand.Rand, x []float64) float64{
		"levels that come and go": func(rng *rand.Rand, x []float64) float64 {
			clear(x[2:])
			if level := rng.IntN(3 * dim); level >= 2 && level < dim {
				x[level] = 1
			}
			return rng.NormFloat64()
		},
		"an exact fit": func(_ *rand.Rand, x []float64) float64 { return 0.1*x[1] + x[2] },
		"all zero":     func(*rand.Rand, []float64) float64 { return 0 },
	} {
		rng := seeded(3)
		d, w, rebuilds := gaussianRows(rng, rows, dim), ok(NewWindow(dim, nil, 2*dim))(t), 0
		for r := range rows {
			if ok(w.Learn(d.row(r), fill(rng, d.row(r))))(t); w.rolling.stale {
				rebuilds++
			}
		}
		if rebuilds > rows/(2*dim) {
			t.Errorf("%s: %d rebuilds in %d rows", name, rebuilds, rows)
		}
	}
}

func TestWindowRowsRestoreIt(t *testing.T) {
	w := ok(NewWindow(2, nil, 4))(t)
	var want []Row
	for r := range 7 {
		row := Row{X: []float64{1, float64(r * r)}, Low: []float64{0, 0}, Y: float64(r % 3), Weight: float64(1 + r), Age: float64(r) / 3}
		if want = append(want, row); r == 5 {
			row.Low[1] = 1e-16
		} else {
			row.Low = nil
		}
		check(t, w.Add(row))
	}
	if got := w.Rows(); !reflect.DeepEqual(got, want[3:]) {
		t.Fatalf("the rows are %v, want %v", got, want[3:])
	}
	restored := ok(NewWindow(2, nil, math.MaxInt))(t)
	for _, row := range w.Rows() {
		check(t, restored.Add(row))
		row.X[1] = math.NaN() // neither window may share it
	}
	sameDist(t, "prediction", restored.Linear([]float64{1, 2}), w.Linear([]float64{1, 2}), 1e-14)
	if a, b := ok(w.Sample(nil, seeded(1)))(t), ok(restored.Sample(nil, seeded(1)))(t); math.Abs(a[1]-b[1]) > 1e-12 {
		t.Errorf("the draws are %v and %v", a, b)
	}
}

func TestWindowRefusesBadInput(t *testing.T) {
	if _, err := NewWindow(2, nil, 0); err == nil {
		t.Error("a window of no rows was accepted")
	}
	w, x := ok(NewWindow(2, nil, 1))(t), []float64{1, 2}
	ok(w.Learn(x, 3))(t)
	want := w.Rows()
	for _, row := range []Row{{X: x, Y: math.NaN()}, {X: []float64{1, 1e200}}, {X: x, Weight: -1}, {X: x, Age: -1}, {X: x, Low: []float64{0, math.Inf(1)}}} {
		if _, err := w.LearnRow(row); err == nil || w.Add(row) == nil {
			t.Errorf("%+v was accepted", row)
		}
	}
	ok(w.LearnWeighted(x, 9, 0))(t)
	if got := w.Rows(); !reflect.DeepEqual(got, want) {
		t.Errorf("the rows are %v, want %v", got, want)
	}
}

func ExampleWindow() {
	w, _ := NewWindow(1, Flat{}, 3)
	for _, y := range []float64{1e100, 4, 5, 6} {
		_, _ = w.Learn([]float64{1}, y)
	}
	fmt.Println(w.Predict([]float64{1}).Loc)
	// Output: 5
}

func BenchmarkWindow(b *testing.B) {
	for _, dim := range []int{2, 8, 32, 128} {
		d := gaussianRows(seeded(1), 1<<12, dim)
		b.Run(fmt.Sprint("d=", dim), func(b *testing.B) {
			w := ok(NewWindow(dim, nil, 1000))(b)
			b.ReportAllocs()
			for r := 0; b.Loop(); r = (r + 1) % len(d.ys) {
				_, _ = w.Learn(d.row(r), d.ys[r])
			}
		})
	}
}
