package pool

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr"
)

// Each of two crossed categories has an intercept and a slope. The search allows for the ages of the blocked
// levels alone, so time passes only between rounds in which every level comes as often as its fellows.
func TestNoAnswerDependsOnWhichCategoryIsBlocked(t *testing.T) {
	const round = 14 * 9
	for _, fade := range []float64{1, 0.5} {
		rng, s := rand.New(rand.NewPCG(1, 2)), NewSummary(2, []int{2, 2})
		row := s.NewRow(2)
		for i := range 5 * round {
			x, y := rng.NormFloat64(), rng.NormFloat64()
			for c, levels := range []int{14, 9} {
				level := i % levels
				row.Levels[c], y = s.Categories[c].Place(fmt.Sprint(level)), y+math.Sin(float64(level*level+c))+x*math.Cos(float64(7*level))
				copy(row.Own[c].Hi, []float64{1, x})
			}
			copy(row.Common.Hi, []float64{1, x, y})
			copy(row.Fixed, row.Common.Hi)
			if i%round == 0 {
				s.Discount(fade)
			}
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
			wantDraws(t, post, row)
			answers[blocked] = []float64{slope.Loc, slope.Scale, slope.DF, d.Loc, d.Scale, d.DF, post.Spread(0, 0, 1), post.Spread(2, 0, 0), post.Fixed.NoiseSD()}
		}
		for i, a := range answers[0] {
			if b := answers[1][i]; !(math.Abs(a-b) < 1e-6*math.Abs(a)) {
				t.Errorf("fading by %v, answer %d is %v or %v", fade, i, a, b)
			}
		}
	}
}

// wantDraws checks that a row's mean has, among joint draws, the centre and about the spread that Predict gives it.
func wantDraws(t *testing.T, post *Posterior, row *Row) {
	const draws = 4000
	rng, want := rand.New(rand.NewPCG(3, 4)), post.Predict(new(Scratch), row, math.Inf(1))
	var mean, squares float64
	for range draws {
		fixed, _ := post.Fixed.Sample(nil, rng)
		z := dot(fixed, row.Fixed) - want.Loc
		for c, weights := range post.DrawLevels(fixed, rng) {
			z += dot(weights[2*row.Levels[c]:], row.Own[c].Hi)
		}
		mean, squares = mean+z/want.Scale/draws, squares+z*z/want.Scale/want.Scale/draws
	}
	if math.Abs(mean) > 0.06 || squares < 0.85 || squares > 1.08 {
		t.Errorf("in standard errors, the draws have the mean %v and the variance %v", mean, squares)
	}
}
