package blr_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/blr-go/blr"
)

func TestDistAgainstClosedForms(t *testing.T) {
	inf := math.Inf(1)
	// Each row holds the 50% interval, the 0.75 quantile, the CDF, survival and log
	// density at 5, and the standard deviation.
	unbounded := [7]float64{-inf, inf, inf, 0.5, 0.5, -inf, inf}
	z, t2 := 2*0.6744897501960817, 2*math.Sqrt(2.0/3)
	t4 := 4 * math.Sqrt(math.Cos(math.Pi/18)/math.Sqrt(0.75)-1)
	p2, p4 := 0.5/math.Sqrt(3), 0.7/math.Sqrt(5)
	for name, c := range map[string]struct {
		d    blr.Dist
		want [7]float64
	}{
		"Cauchy":         {blr.Dist{Loc: 3, Scale: 2, DF: 1}, [7]float64{1, 5, 5, 0.75, 0.25, -math.Log(4 * math.Pi), inf}},
		"two DF":         {blr.Dist{Loc: 3, Scale: 2, DF: 2}, [7]float64{3 - t2, 3 + t2, 3 + t2, 0.5 + p2, 0.5 - p2, -math.Log(2 * math.Sqrt(27)), inf}},
		"four DF":        {blr.Dist{Loc: 3, Scale: 2, DF: 4}, [7]float64{3 - t4, 3 + t4, 3 + t4, 0.5 + p4, 0.5 - p4, math.Log(3.0/16) - 2.5*math.Log(1.25), math.Sqrt(8)}},
		"normal":         {blr.Dist{Loc: 3, Scale: 2, DF: inf}, [7]float64{3 - z, 3 + z, 3 + z, 0.8413447460685429, 0.15865525393145707, -0.5 - math.Log(8*math.Pi)/2, 2}},
		"certain":        {blr.Dist{Loc: 5, DF: 1}, [7]float64{5, 5, 5, 1, 0, inf, 0}},
		"certain, 6":     {blr.Dist{Loc: 6, DF: inf}, [7]float64{6, 6, 6, 0, 1, -inf, 0}},
		"no scale":       {blr.Dist{Loc: 3, Scale: inf, DF: 4}, unbounded},
		"NaN scale":      {blr.Dist{Loc: 3, Scale: math.NaN(), DF: 4}, unbounded},
		"no centre":      {blr.Dist{Loc: math.NaN(), Scale: 1, DF: 4}, unbounded},
		"zero value":     {blr.Dist{}, unbounded},
		"a sliver of DF": {blr.Dist{Loc: 3, Scale: 1, DF: 0.49}, unbounded},
		"negative DF":    {blr.Dist{Loc: 3, Scale: 1, DF: -1}, unbounded},
	} {
		lo, hi := c.d.Interval(0.5)
		got := [7]float64{lo, hi, c.d.Quantile(0.75), c.d.CDF(5), c.d.Survival(5), c.d.LogProb(5), c.d.StdDev()}
		for i, want := range c.want {
			if got[i] != want && !(math.Abs(got[i]-want) < 1e-13) {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
				break
			}
		}
	}
}

// However long a gap in a stream, the rows after it get intervals that are plausible or unbounded.
func TestNoAbsurdIntervalAfterAGap(t *testing.T) {
	for _, prior := range []blr.Prior{blr.Flat{}, blr.Auto{Flat: []int{0}}, blr.NormalInverseGamma{SD: []float64{3}}} {
		for gap := 0.0; gap < 1000; gap += 0.25 + gap/8 {
			m, _ := blr.New(2, prior)
			for r := range 40 {
				if r == 30 {
					_ = m.Discount(math.Exp2(-gap))
				}
				x := math.Sin(float64(r))
				d, _ := m.Learn([]float64{1, x}, 2*x+math.Cos(float64(r*r)))
				lo, hi := d.Interval(0.95)
				if d.Bounded() && hi-lo > 1e4 || d.Bounded() == math.IsInf(hi, 1) || d.Bounded() == math.IsInf(d.Quantile(0.1), -1) || r == 39 && !d.Bounded() {
					t.Fatalf("%T, %g half-lives, row %d: %+v gives %g to %g", prior, gap, r, d, lo, hi)
				}
			}
		}
	}
}

func TestDistRefusesImpossibleProbabilities(t *testing.T) {
	d := blr.Dist{Scale: 1, DF: 5}
	for _, p := range []float64{-0.1, 95, math.NaN()} {
		if lo, hi := d.Interval(p); !math.IsNaN(lo) || !math.IsNaN(hi) || !math.IsNaN(d.Quantile(p)) {
			t.Errorf("probability %g gives the interval %g to %g and the quantile %g", p, lo, hi, d.Quantile(p))
		}
	}
}

func ExampleDist() {
	slope := blr.Dist{Loc: 0.6, Scale: 0.2828427, DF: 3}
	lo, hi := slope.Interval(0.95)
	fmt.Printf("%.2f to %.2f, positive with probability %.2f\n", lo, hi, slope.Survival(0))
	// Output: -0.30 to 1.50, positive with probability 0.94
}

func BenchmarkDist(b *testing.B) {
	for _, df := range []float64{3.3, 20.5, 200.5, 1e4} {
		d := blr.Dist{Scale: 1, DF: df}
		b.Run(fmt.Sprint("Interval/df=", df), func(b *testing.B) {
			for b.Loop() {
				d.Interval(0.95)
			}
		})
		b.Run(fmt.Sprint("CDF/df=", df), func(b *testing.B) {
			for b.Loop() {
				d.CDF(0.9)
			}
		})
		b.Run(fmt.Sprint("LogProb/df=", df), func(b *testing.B) {
			for b.Loop() {
				d.LogProb(0.9)
			}
		})
	}
}
