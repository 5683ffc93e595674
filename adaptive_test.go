package blr

import (
	"encoding"
	"math"
	"math/rand/v2"
	"testing"
)

// A forecaster is a Calibrated or an Adaptive.
type forecaster interface {
	Learn(x []float64, y float64) (Dist, error)
	Predict(x []float64) Dist
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func forecasters(t testing.TB) map[string][2]forecaster {
	fresh := func() *Model {
		m, err := New(2, Flat{})
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	return map[string][2]forecaster{"calibrated": {Calibrate(fresh()), new(Calibrated)}, "adaptive": {Adapt(fresh()), new(Adaptive)}}
}

// wandering returns rows whose errors follow each other, have heavy tails, and grow with x.
func wandering(seed uint64) func() ([]float64, float64) {
	rng, x, drift := rand.New(rand.NewPCG(seed, 0)), []float64{1, 0}, 0.0
	return func() ([]float64, float64) {
		x[1], drift = rng.Float64(), 0.95*drift+0.3*rng.NormFloat64()
		return x, 2*x[1] + drift + 0.1*math.Exp(x[1])*rng.NormFloat64()*math.Exp(rng.NormFloat64())
	}
}

func TestForecastersHoldAndResume(t *testing.T) {
	for name, pair := range forecasters(t) {
		next, f, resumed := wandering(1), pair[0], pair[1]
		levels, covered := []float64{0.3, 0.5, 0.7, 0.95, 0.99}, make([]float64, 5)
		const rows, stop = 20000, 19000
		for i := range rows {
			x, y := next()
			want := f.Predict(x)
			got, err := f.Learn(x, y)
			if err != nil {
				t.Fatal(err)
			}
			if i > 10 {
				sameDist(t, name+" Learn against Predict", got, want, 1e-9)
			}
			if i == stop {
				if data, err := f.MarshalBinary(); err != nil || resumed.UnmarshalBinary(data) != nil || resumed.UnmarshalBinary(data[1:]) == nil {
					t.Fatal(name, "does not load as it was saved", err)
				}
			} else if i > stop {
				again, _ := resumed.Learn(x, y)
				sameDist(t, name+" resumed", again, got, 1e-9)
			}
			for k, level := range levels {
				if lower, upper := got.Interval(level); lower <= y && y <= upper {
					covered[k] += 1.0 / rows
				}
			}
		}
		for k, level := range levels {
			if math.Abs(covered[k]-level) > 0.03*math.Sqrt(level*(1-level)) {
				t.Errorf("%s: the intervals of %v covered %v", name, level, covered[k])
			}
		}
		if allocations := testing.AllocsPerRun(1, func() {
			for range 1000 {
				_, _ = f.Learn(next())
			}
		}); allocations > 0 && !underRace() {
			t.Errorf("%s: 1000 rows allocate %v times", name, allocations)
		}
	}
}

func TestARightModelKeepsItsIntervalsToTheBit(t *testing.T) {
	const runs, rows = 300, 3000
	overruled := 0
	for seed := range uint64(runs) {
		rng := rand.New(rand.NewPCG(seed, 1))
		plain, _ := New(2, Flat{})
		c := forecasters(t)["calibrated"][0].(*Calibrated)
		for range rows {
			x := []float64{1, rng.NormFloat64()}
			y, follows := 1+x[1]+rng.NormFloat64(), c.FollowsRecord()
			want, _ := plain.Learn(x, y)
			if got, _ := c.Learn(x, y); got != want && !follows {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
		if c.FollowsRecord() {
			overruled++
		}
	}
	if overruled > runs/100 {
		t.Errorf("the record overruled a right model in %d of %d runs", overruled, runs)
	}
}

func TestAChangeIsNoticedAfterALongCalm(t *testing.T) {
	rng, c := rand.New(rand.NewPCG(1, 2)), forecasters(t)["calibrated"][0].(*Calibrated)
	for i := range 200_080 {
		noise := rng.NormFloat64()
		if i >= 200_000 {
			noise *= 4
		} else if c.FollowsRecord() {
			t.Fatal("the record overruled a right model at row", i)
		}
		_, _ = c.Learn([]float64{1, rng.Float64()}, noise)
	}
	if !c.FollowsRecord() {
		t.Error("80 rows of fourfold noise went unnoticed")
	}
}

func TestAShapedDistIsOneDistribution(t *testing.T) {
	next, c := wandering(2), forecasters(t)["adaptive"][0]
	var d Dist
	for range 3000 {
		d, _ = c.Learn(next())
	}
	if d.Shape == 0 {
		t.Fatal("the belief has no shape")
	}
	const steps = 20000
	squares := 0.0
	for i := range steps {
		p := (float64(i) + 0.5) / steps
		x, step := d.Quantile(p), 1e-7*d.Scale
		squares += (x - d.Loc) * (x - d.Loc) / steps
		slope := (d.CDF(x+step) - d.CDF(x)) / step
		if _, upper := d.Interval(math.Abs(2*p - 1)); math.Abs(d.CDF(x)-p) > 1e-12 || math.Abs(d.Survival(x)+p-1) > 1e-12 ||
			math.Abs(upper-d.Loc-math.Abs(x-d.Loc)) > 1e-9 || math.Abs(math.Log(slope)-d.LogProb(x+step/2)) > 1e-3 {
			t.Fatalf("at p = %v: x = %v, CDF %v, density %v against %v", p, x, d.CDF(x), math.Exp(d.LogProb(x)), slope)
		}
	}
	if ratio := d.StdDev() / math.Sqrt(squares); ratio < 1 || ratio > 1.1 { // the sum leaves out the far tails
		t.Errorf("StdDev is %v, and the quantiles' is %v", d.StdDev(), math.Sqrt(squares))
	}
}

func BenchmarkForecasters(b *testing.B) {
	for name, pair := range forecasters(b) {
		next, xs, ys := wandering(3), make([][]float64, 4096), make([]float64, 4096)
		for i := range ys {
			x, y := next()
			xs[i], ys[i] = []float64{1, x[1]}, y
		}
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				_, _ = pair[0].Learn(xs[i%4096], ys[i%4096])
			}
		})
	}
}
