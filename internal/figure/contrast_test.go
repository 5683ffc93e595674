package figure

import (
	"math"
	"testing"

	"github.com/blr-go/blr/formula"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestAHillIsTheDensityOfItsLevel(t *testing.T) {
	m := must(formula.New("log(y) ~ arm", formula.Options{NoiseSD: 0.6}))
	var rows formula.Rows
	batch := formula.NewBatch(formula.Texts("arm", "a", "a", "a", "a", "b"), formula.Numbers("y", 1, 2, 4, 2, 9))
	check(t, m.Encode(&rows, batch, formula.Learning))
	check(t, m.Commit(&rows))
	hills := hillsOf(must(m.Fit().Contrast("arm", formula.ContrastOptions{Scale: must(m.ResponseScale())})))
	for i, want := range []distuv.LogNormal{{Mu: math.Ln2, Sigma: 0.3}, {Mu: math.Log(9), Sigma: 0.6}} {
		xs, densities := hills[i].outline(0.025)
		wantNear(t, "the upper end", xs[len(xs)-1], want.Quantile(0.975), 1e-9)
		for k, x := range xs {
			wantNear(t, "the density", densities[k], want.Prob(x), 1e-5)
		}
	}
	if hills[0].colour == hills[1].colour {
		t.Error("the likeliest best has no colour of its own")
	}
}
