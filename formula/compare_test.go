package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

func TestSubmodelEqualsItsOwnFit(t *testing.T) {
	b := mixed(4, 200)
	for _, options := range []formula.Options{{By: []string{"g"}}, {Window: 90, Priors: []string{"b=normal(0,1)"}, NoiseSD: 1}} {
		full := learned(t, "y ~ poly(x, 4) + a*b + z:a", options, b)
		for _, text := range []string{"y ~ b*a + x", "y ~ I(x^3) + b + factor(a)", "y ~ poly(x, 2) + b + a:z"} {
			wantSameFit(t, reloaded(must(full.Submodel(text))), learned(t, text, options, b), 1e-11)
		}
		_, err := full.Submodel("y ~ z")
		wantError(t, err, "has not learned z")
		_, err = full.Submodel("log(y) ~ x")
		wantError(t, err, "must explain y")
	}
}

func TestCompareFindsTheDegree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var x, y []float64
	for i := range 60 {
		x = append(x, rng.Float64())
		y = append(y, math.Sin(2*math.Pi*x[i])+0.25*rng.NormFloat64())
	}
	full := learned(t, "y ~ poly(x, 9)", formula.Options{Priors: []string{"auto"}}, formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("y", y...)))
	fits := []*formula.Fit{must(full.Submodel("y ~ 1")).Fit()}
	for k := 1; k <= 9; k++ {
		fits = append(fits, must(full.Submodel(fmt.Sprintf("y ~ poly(x, %d)", k))).Fit())
	}
	ranks := must(formula.Compare(fits))
	if best, worst := ranks[0].Model, ranks[9].Model; best < 3 || best > 5 || worst != 0 {
		t.Errorf("the best degree is %d and the worst %d", best, worst)
	}
	wantNear(t, "odds", ranks[1].Probability/ranks[0].Probability, math.Exp(ranks[1].LogEvidence-ranks[0].LogEvidence), 1e-12)
}

func TestCompareRefuses(t *testing.T) {
	auto := formula.Options{Priors: []string{"auto"}}
	first := learned(t, "y ~ x", auto, five().Slice(0, 4)).Fit()
	for want, other := range map[string]*formula.Model{
		"responses differ": learned(t, "log(y) ~ x", auto, five().Slice(0, 4)),
		"4, and 5":         learned(t, "y ~ x", auto, five()),
		"equally many":     learned(t, "y ~ x", auto, five().Slice(1, 5)),
		"rows differ":      learned(t, "y ~ x", auto, formula.NewBatch(formula.Numbers("x", 1, 2, 3, 4), formula.Numbers("y", 4, 2, 5, 4))),
		"flat prior":       learned(t, "y ~ 0 + x", auto, five().Slice(0, 4)),
	} {
		_, err := formula.Compare([]*formula.Fit{first, other.Fit()})
		wantError(t, err, want)
	}
}

func TestRecord(t *testing.T) {
	normal := blr.Dist{Scale: 1, DF: math.Inf(1)}
	r := formula.Record{Level: 0.95}
	r.Add(normal, 1)
	r.Add(normal, -7)
	r.Add(normal, math.NaN())
	r.Add(blr.Dist{Scale: math.Inf(1)}, 0)
	wantNear(t, "RMSE", r.RMSE(), 5, 1e-15)
	wantNear(t, "log score", r.LogScore(), -12.5-math.Log(2*math.Pi)/2, 1e-15)
	if r.Coverage() != 0.5 || r.Scored != 2 || r.Unbounded != 1 || r.Warning() != "" {
		t.Errorf("got %+v with warning %q", r, r.Warning())
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for sd, want := range map[float64]string{1: "", 1.02: "", 1.5: "too narrow", 0.5: "wider"} {
		r := formula.Record{Level: 0.95}
		for range 100_000 {
			r.Add(normal, sd*rng.NormFloat64())
		}
		if got := r.Warning(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("with sd %v, got warning %q", sd, got)
		}
	}
}
