package family

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

func wantNear(t *testing.T, got, want, tolerance float64, what ...any) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) && got != want {
		t.Errorf("%v: got %v, want %v", what, got, want)
	}
}

func TestCountsAgreeWithGonum(t *testing.T) {
	for _, μ := range []float64{1e-6, 0.3, 7, 150, 4e4} {
		for _, α := range []float64{0, 1e-4, 0.05, 1, 30} {
			c, sd := newCounts(μ, α), math.Sqrt(μ+α*μ*μ)
			atMost := func(k float64) float64 {
				if k < 0 {
					return 0
				} else if α == 0 {
					return distuv.Poisson{Lambda: μ}.CDF(k)
				}
				return mathext.RegIncBeta(1/α, k+1, 1/(1+α*μ))
			}
			for _, z := range []float64{-3, -1, -0.1, 0, 0.1, 1, 3} {
				k := math.Floor(max(0, μ+z*sd))
				below, above := c.tails(k)
				wantNear(t, below, atMost(k), 1e-5, "at most", k, μ, α)
				wantNear(t, 1-above, atMost(k), 1e-5, "above", k, μ, α)
				want := distuv.Poisson{Lambda: μ}.Prob(k)
				if α > 0 {
					want = math.Exp(k*math.Log(α*μ/(1+α*μ))-math.Log1p(α*μ)/α-mathext.Lbeta(1/α, k+1)) / (1/α + k)
				}
				wantNear(t, math.Exp(c.logProb(k)), want, 1e-5, "at", k, μ, α)
			}
			for _, p := range []float64{0.0005, 0.025, 0.5, 0.975, 0.9995} {
				if k := c.quantile(p); atMost(k) < p-1e-8 || atMost(k-1) >= p+1e-8 {
					t.Errorf("the quantile %v of %v, %v is not %v", p, μ, α, k)
				}
			}
		}
	}
}

func TestFarTailsKeepTheirDigits(t *testing.T) {
	_, above := newCounts(2, 0).tails(40)
	wantNear(t, above, mathext.GammaIncReg(41, 2), 1e-4)
	wantNear(t, atMostOf(3, 200, 0.2), distuv.Binomial{N: 200, P: 0.2}.CDF(3), 1e-8)
}

func TestExcessScoreIsTheSlopeOfTheLogProbability(t *testing.T) {
	for _, y := range []float64{0, 1, 9, 4000} {
		for _, μ := range []float64{0.1, 5, 3000} {
			for _, α := range []float64{1e-4, 0.1, 2, 50} {
				const h = 1e-4
				slope := (newCounts(μ, α*(1+h)).logProb(y) - newCounts(μ, α*(1-h)).logProb(y)) / (2 * h * α)
				wantNear(t, excessScore(y, μ, α), slope, 1e-4, y, μ, α)
			}
			wantNear(t, excessScore(y, μ, leastα), ((y-μ)*(y-μ)-y)/2, 1e-3, y, μ)
		}
	}
}

// The oracle sums the belief after the row over a fine grid.
func TestAStandInLeavesTheSameMoments(t *testing.T) {
	for _, l := range []likelihood{
		{Row{Y: 1, Weight: 1}, Binomial, 0}, {Row{Y: 0, Weight: 1}, Binomial, 0}, {Row{Y: 0.25, Weight: 400}, Binomial, 0},
		{Row{Y: 0, Weight: 1}, Poisson, 0}, {Row{Y: 3, Weight: 1}, Poisson, 0}, {Row{Y: 5000, Weight: 1}, Poisson, 0}, {Row{Y: 40, Weight: 2}, NegativeBinomial, 0.5},
	} {
		for _, η := range []float64{-5, 0, 3} {
			for _, v := range []float64{1e-4, 1.5, 25} {
				var at, logs []float64
				top := math.Inf(-1)
				for x := -45.0; x < 45; x += 0.002 {
					log := l.Weight * newCounts(math.Exp(x), l.α).logProb(l.Y)
					switch l.kind {
					case Binomial:
						log = l.Weight * (l.Y*x - math.Log1p(math.Exp(x)))
					case Poisson:
						log = l.Y*x - math.Exp(x)
					}
					at, logs = append(at, x), append(logs, log-(x-η)*(x-η)/(2*v))
					top = max(top, logs[len(logs)-1])
				}
				var mass, sum, squares float64
				for i, x := range at {
					p := math.Exp(logs[i] - top)
					mass, sum, squares = mass+p, sum+p*x, squares+p*x*x
				}
				mean := sum / mass
				variance := squares/mass - mean*mean
				y, weight := l.standIn(η, v)
				wantNear(t, 1/(1/v+weight), variance, 0.01, "variance", l, η, v)
				if got := (η/v + weight*y) / (1/v + weight); math.Abs(got-mean) > 0.02*math.Sqrt(variance) {
					t.Errorf("%v at %v, %v: the mean is %v, want %v", l, η, v, got, mean)
				}
			}
		}
	}
}
