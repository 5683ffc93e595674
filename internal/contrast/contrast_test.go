package contrast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blr-go/blr"
	"gonum.org/v1/gonum/stat/distuv"
)

// A field has θᵢ = meanᵢ + s·(loadᵢ·z + ownᵢ·zᵢ), for standard normals z, and the s of a Student-t.
type field struct {
	mean, load, own []float64
	df              float64
}

func (f field) Len() int { return len(f.mean) }

func (f field) Value(i int) blr.Dist {
	return blr.Dist{Loc: f.mean[i], Scale: math.Hypot(f.load[i], f.own[i]), DF: f.df}
}

func (f field) Difference(i, j int) blr.Dist {
	if i == j {
		return blr.Dist{DF: f.df}
	}
	return blr.Dist{Loc: f.mean[i] - f.mean[j], Scale: math.Hypot(f.load[i]-f.load[j], math.Hypot(f.own[i], f.own[j])), DF: f.df}
}

func (f field) Distance(i, j int) float64 { return f.Difference(i, j).Scale }

func (f field) draw(θ []float64, rng *rand.Rand) {
	s, z := 1.0, rng.NormFloat64()
	if !math.IsInf(f.df, 1) {
		s = math.Sqrt(f.df / distuv.ChiSquared{K: f.df, Src: rng}.Rand())
	}
	for i := range θ {
		θ[i] = f.mean[i] + s*(f.load[i]*z+f.own[i]*rng.NormFloat64())
	}
}

func randomField(n int, df float64) field {
	rng, f := rand.New(rand.NewPCG(3, uint64(n))), field{df: df}
	for range n {
		f.mean, f.load, f.own = append(f.mean, 0.5*rng.NormFloat64()-1), append(f.load, 0.5+0.4*rng.NormFloat64()), append(f.own, 0.2+0.6*rng.Float64())
	}
	return f
}

var (
	normal   = math.Inf(1)
	logistic = &Curve{
		From: func(θ float64) float64 { return 1 / (1 + math.Exp(-θ)) },
		To:   func(p float64) float64 { return math.Log(max(p, 0) / max(1-p, 0)) },
	}
)

func TestRaceAgreesWithPlainDraws(t *testing.T) {
	for _, c := range []struct {
		n                int
		df               float64
		curve            *Curve
		lowest           bool
		chance, shortage float64 // tolerances
	}{
		{2, 4, nil, false, 0.002, 0.003},
		{3, 3, nil, false, 0.002, 0.008},
		{3, 5000, nil, true, 0.002, 0.002},
		{2, normal, logistic, false, 0.002, 0.001},
		{5, normal, logistic, true, 0.002, 0.001},
		{30, 12, nil, false, 0.004, 0.01},
		{1000, normal, nil, false, 0.015, 0.06},
	} {
		t.Run(fmt.Sprint(c.n, " with ", c.df), func(t *testing.T) {
			f, rng, sign := randomField(c.n, c.df), rand.New(rand.NewPCG(1, 2)), 1.0
			if c.lowest {
				sign = -1
			}
			draws := min(400_000, 5_000_000/c.n)
			θ, wins, losses := make([]float64, c.n), make([]float64, c.n), make([]float64, c.n)
			for range draws {
				f.draw(θ, rng)
				for i := range θ {
					θ[i] = sign * c.curve.At(θ[i])
				}
				best := slices.Max(θ)
				wins[slices.Index(θ, best)]++
				for i := range θ {
					losses[i] += best - θ[i]
				}
			}
			r := NewRace(f, c.curve, c.lowest)
			for i := range c.n {
				if want := wins[i] / float64(draws); !(math.Abs(r.Best[i]-want) <= c.chance) {
					t.Errorf("P(%d is best) = %v, want %v", i, r.Best[i], want)
				}
				if want := losses[i] / float64(draws); !(math.Abs(r.Loss(i)-want) <= c.shortage) {
					t.Fatalf("the loss of %d is %v, want %v", i, r.Loss(i), want)
				}
			}
			if r.Rough != (c.n > 256) {
				t.Errorf("Rough is %v", r.Rough)
			}
		})
	}
}

func TestEqualsAreEquallyLikelyBest(t *testing.T) {
	// The expected greatest of three independent standard normals is 3/(2√π), and a Student-t's scale has a known mean.
	for df, scale := range map[float64]float64{normal: 1, 2: math.Sqrt(math.Pi), 4: math.Sqrt(math.Pi / 2)} {
		r := NewRace(field{make([]float64, 3), make([]float64, 3), []float64{1, 1, 1}, df}, nil, false)
		for i, p := range r.Best {
			if want := scale * 1.5 / math.Sqrt(math.Pi); math.Abs(p-1.0/3) > 1e-3 || math.Abs(r.Loss(i)/want-1) > 5e-3 {
				t.Errorf("with %v degrees of freedom, P(best) = %v and the loss is %v, want %v", df, p, r.Loss(i), want)
			}
		}
	}
}

func TestIntervalsOnACurveHoldTheirShareOfDraws(t *testing.T) {
	for _, f := range []field{
		{[]float64{-2, -3}, []float64{0, 0}, []float64{0.1, 0.12}, normal},
		{[]float64{-7, 0}, []float64{0, 0}, []float64{0.05, 1.5}, normal},
		{[]float64{0, -9}, []float64{0, 0}, []float64{0.1, 4}, normal},
		{[]float64{1, 0.9}, []float64{2, 2}, []float64{0.02, 0.02}, normal},
		{[]float64{-1, -2}, []float64{0.3, -0.2}, []float64{0.3, 0.3}, 3},
	} {
		const draws = 200_000
		p, θ, rng := Pair{f.Value(0), f.Value(1), f.Difference(0, 1)}, make([]float64, 2), rand.New(rand.NewPCG(1, 2))
		gap, lift := p.Difference(logistic, 0.9), p.Lift(logistic, 0.9)
		var outside [4]float64
		for range draws {
			f.draw(θ, rng)
			a, b := logistic.At(θ[0]), logistic.At(θ[1])
			for k, is := range []bool{a-b < gap.Lower, a-b > gap.Upper, a/b-1 < lift.Lower, a/b-1 > lift.Upper} {
				if is {
					outside[k] += 1.0 / draws
				}
			}
		}
		if slices.Min(outside[:]) < 0.048 || slices.Max(outside[:]) > 0.052 {
			t.Errorf("%v: %v and %v leave out %v", f, gap, lift, outside)
		}
	}
}

func TestALiftCoversItsTruthOrIsUnbounded(t *testing.T) {
	for _, base := range []float64{1, 4, -4} { // standard errors from zero
		const trials = 20_000
		f := field{[]float64{base + 2, base}, []float64{0.6, 0.6}, []float64{1.5, 0.8}, normal}
		seen, rng, covered := field{make([]float64, 2), f.load, f.own, normal}, rand.New(rand.NewPCG(1, 2)), 0.0
		for range trials {
			f.draw(seen.mean, rng)
			lift := Pair{seen.Value(0), seen.Value(1), seen.Difference(0, 1)}.Lift(nil, 0.95)
			if truth := 2 / math.Abs(base); lift.Lower <= truth && truth <= lift.Upper {
				covered += 1.0 / trials
			}
		}
		if covered < 0.945 || base != 1 && covered > 0.96 {
			t.Errorf("with a base of %v, %v of the intervals cover", base, covered)
		}
	}
}

var exponential = &Curve{From: math.Exp, To: func(y float64) float64 { return math.Log(max(y, 0)) }}

// A clustered field gives each number its own degrees of freedom, and a difference the fewer of two.
type clustered struct {
	field
	dfs []float64
}

func newClustered(mean, own, dfs []float64) clustered {
	return clustered{field{mean, make([]float64, len(mean)), own, 0}, dfs}
}

func (c clustered) Value(i int) blr.Dist {
	c.df = c.dfs[i]
	return c.field.Value(i)
}

func (c clustered) Difference(i, j int) blr.Dist {
	c.df = min(c.dfs[i], c.dfs[j])
	return c.field.Difference(i, j)
}

func TestALossThatTheFarTailsDecideIsInfinite(t *testing.T) {
	mean, own := []float64{0.9, 1.1, 0.4}, []float64{0.4, 0.1, 0.3}
	for _, c := range []struct {
		dfs      []float64
		curve    *Curve
		infinite bool
	}{
		{[]float64{1 + 1e-7, 1 + 1e-7, 1 + 1e-7}, nil, true},
		{[]float64{50, 50, 1}, nil, true},
		{[]float64{2, 2, 2}, nil, false},
		{[]float64{1, 1, 1}, exponential, true},
		{[]float64{2, 3, 2}, exponential, true},
		{[]float64{9, 20, 9}, exponential, false},
		{[]float64{1, 9, 1}, logistic, false},
	} {
		for _, lowest := range []bool{false, true} {
			r := NewRace(newClustered(mean, own, c.dfs), c.curve, lowest)
			for i := range mean {
				if loss := r.Loss(i); math.IsInf(loss, 1) != c.infinite || !(loss > 0.01) || !c.infinite && loss > 3 {
					t.Errorf("%v, lowest %v: the loss of %d is %v", c, lowest, i, loss)
				}
			}
		}
	}
}

// Margrabe's formula has the loss of each of two lognormals, of which the second has a mean far above its median.
func TestTheLossOfAVagueRateIsNotLostInItsMean(t *testing.T) {
	f := field{[]float64{1, 0}, []float64{0, 0}, []float64{0.1, 4.5}, normal}
	r, σ := NewRace(f, exponential, false), f.Distance(0, 1)
	for i := range 2 {
		own, other := math.Exp(f.mean[i]+square(f.own[i])/2), math.Exp(f.mean[1-i]+square(f.own[1-i])/2)
		d := math.Log(other/own)/σ + σ/2
		if want := other*distuv.UnitNormal.CDF(d) - own*distuv.UnitNormal.CDF(d-σ); math.Abs(r.Loss(i)/want-1) > 5e-3 {
			t.Errorf("the loss of %d is %v, want %v", i, r.Loss(i), want)
		}
	}
}
