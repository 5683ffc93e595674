package pool

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr"
)

// Each of two crossed categories has an intercept and a slope.
func TestNoAnswerDependsOnWhichCategoryIsBlocked(t *testing.T) {
	for _, fade := range []float64{1, 0.995} {
		rng, s := rand.New(rand.NewPCG(1, 2)), NewSummary(2, []int{2, 2})
		row := s.NewRow(2)
		for range 600 {
			x, y := rng.NormFloat64(), rng.NormFloat64()
			for c, levels := range []int{14, 9} {
				level := rng.IntN(levels)
				row.Levels[c], y = s.Categories[c].Place(fmt.Sprint(level)), y+math.Sin(float64(level*level+c))+x*math.Cos(float64(7*level))
				copy(row.Own[c].Hi, []float64{1, x})
			}
			copy(row.Common.Hi, []float64{1, x, y})
			copy(row.Fixed, row.Common.Hi)
			s.Discount(fade)
			s.Add(row, 1)
		}
		var answers [2][]float64
		for blocked := range answers {
			post, err := Solve(s, Plan{
				Fixed: Places{2, []int32{0, 1}, make([][]int32, 2)}, Prior: blr.PerWeight{Weights: make([]blr.WeightPrior, 2)},
				Bars: []Bar{{0, []int{0, 1}}, {1, []int{0}}, {1, []int{1}}}, Blocked: blocked,
			}, nil)
			if err != nil {
				t.Fatal(err)
			}
			slope, d := post.Coef(1), post.Predict(new(Scratch), row, 1)
			answers[blocked] = []float64{slope.Loc, slope.Scale, slope.DF, d.Loc, d.Scale, d.DF, post.Spread(0, 0, 1), post.Spread(2, 0, 0), post.Fixed.NoiseSD()}
		}
		for i, a := range answers[0] {
			if b := answers[1][i]; !(math.Abs(a-b) < 1e-6*math.Abs(a)) {
				t.Errorf("fading by %v, answer %d is %v or %v", fade, i, a, b)
			}
		}
	}
}
