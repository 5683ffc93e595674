package figure

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"gonum.org/v1/gonum/stat"
)

// plainKinds are those that draw a model without bars.
var plainKinds = slices.DeleteFunc(slices.Clone(Kinds), func(k Kind) bool { return k == Levels })

// shops returns rows in which each shop has its own line, and each of five towns its own intercept.
// The last shop has one row.
func shops(levels, rows int) *formula.Batch {
	rng := rand.New(rand.NewPCG(3, 0))
	var x, z, w, y []float64
	var shop, town []string
	for i := range rows {
		s, t := i%(levels-1), rng.IntN(5)
		if i == rows-1 {
			s = levels - 1
		}
		x, z, w = append(x, rng.NormFloat64()), append(z, rng.NormFloat64()), append(w, 0.5+rng.Float64())
		shop, town = append(shop, fmt.Sprint("s", s)), append(town, fmt.Sprint("t", t))
		y = append(y, 3+math.Sin(float64(s))+(2+math.Cos(float64(3*s)))*x[i]-z[i]+float64(t)+rng.NormFloat64())
	}
	return formula.NewBatch(formula.Numbers("x", x...), formula.Numbers("z", z...), formula.Numbers("w", w...), formula.Numbers("y", y...),
		formula.Texts("shop", shop...), formula.Texts("town", town...))
}

// A level's estimate alone is its pooled one, plus the regression of its rows' residuals.
func TestALevelAloneIsLeastSquaresOnItsRows(t *testing.T) {
	b := shops(20, 200)
	for _, text := range []string{
		"y ~ x + z + (1 + x | shop)", "y ~ z + (1 + x || shop)", "y ~ x + z + town + (1 + x | shop)", "y ~ x + z + (1 + x | shop) + (1 | town)",
	} {
		p := plotOf(t, Levels, text, formula.Options{Weights: "w"}, Options{}, b)
		check(t, p.finish())
		means := must(p.tracks[0].model.Fit().Predict(b, formula.Mean))
		for _, of := range must(p.tracks[0].populations()) {
			group := b.Columns[slices.Index(b.Names(), of.Group)]
			for _, level := range of.Levels {
				var x, w, left []float64
				for i, code := range group.Codes {
					if group.Levels[code] == level.Level {
						x, w, left = append(x, b.Columns[0].Numbers[i]), append(w, b.Columns[2].Numbers[i]), append(left, b.Columns[3].Numbers[i]-means[i].Loc)
					}
				}
				intercept, slope := stat.LinearRegression(x, left, w, false)
				want := map[string]float64{"shop (Intercept)": intercept, "shop x": slope, "town (Intercept)": stat.Mean(left, w)}[of.Group+" "+of.Term]
				if len(x) > 1 {
					wantNear(t, fmt.Sprint(text, ": ", of.Term, " of ", level.Level), level.Alone, level.Loc+want, 1e-7)
				} else if !math.IsNaN(level.Alone) {
					t.Errorf("%s: one row gives a line, with %v for %s", text, level.Alone, of.Term)
				}
			}
		}
	}
}

func TestLevelsAreLegibleAndInOrder(t *testing.T) {
	for _, c := range []struct {
		text         string
		levels, rows int
	}{
		{"y ~ x + (1 + x | shop)", 18, 180},
		{"y ~ x + (1 + x | shop)", 18, 1},
		{"y ~ x + (1 | town/shop)", 12, 300},
		{"z ~ (1 | town)", 12, 300},
		{"y ~ x + (1 + x | shop)", 2500, 10_000},
		{"y ~ x + shop", 4200, 10_000},
	} {
		p := plotOf(t, Levels, c.text, formula.Options{}, Options{}, shops(c.levels, c.rows))
		legible(t, p)
		if !slices.IsSortedFunc(must(p.tracks[0].populations())[0].Levels, func(a, b engine.PulledWeight) int { return cmp.Compare(a.Loc, b.Loc) }) {
			t.Errorf("%s: the first panel's levels do not rise", c.text)
		}
	}
}

func TestOtherKindsDrawBarsOrSayWhyNot(t *testing.T) {
	const bars = "y ~ x + (1 | shop)"
	for _, c := range []struct {
		kind          Kind
		text, refusal string
		o             Options
	}{
		{kind: Data, text: bars},
		{kind: Predictive, text: bars},
		{kind: Weights, text: bars, o: Options{Truth: []float64{3, 2}}},
		{kind: Trace, text: bars},
		{kind: Forecast, text: bars},
		{kind: Calibration, text: bars},
		{kind: Levels, text: bars, o: Options{Show: []string{"intercept"}}},
		{kind: Updates, text: bars, refusal: "likelihood cannot be drawn"},
		{kind: Posterior, text: bars},
		{kind: Data, text: bars, o: Options{Truth: []float64{3, 2}}, refusal: "no true line"},
		{kind: Weights, text: "y ~ 0 + (1 | shop)", refusal: "no common weights"},
		{kind: Levels, text: "y ~ x + shop", refusal: "this model has none"},
		{kind: Levels, text: bars, o: Options{Show: []string{"x"}}, refusal: "(Intercept) | shop"},
	} {
		p := plotOf(t, c.kind, c.text, formula.Options{}, c.o, shops(8, 40))
		if err := p.Write(io.Discard); (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s of %s gives %v, want %q", c.kind, c.text, err, c.refusal)
		} else if c.kind == Predictive && p.Draws > 0 {
			t.Error("curves are sampled from the common weights alone")
		}
	}
}
