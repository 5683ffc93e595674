package figure

import (
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

const intercept = "(Intercept)"

// DefaultPair returns the places of the first two weights that are determined,
// without the intercept if there are enough. There must be two weights.
func DefaultPair(s *formula.Solution) [2]int {
	var ranks [3][]int
	for j, name := range s.Names {
		rank := 0
		if !s.Posterior.Coef(j).Bounded() {
			rank = 2
		} else if name == intercept {
			rank = 1
		}
		ranks[rank] = append(ranks[rank], j)
	}
	best := slices.Concat(ranks[:]...)
	return [2]int{min(best[0], best[1]), max(best[0], best[1])}
}

// margin returns the belief about weight j on the way to the last posterior.
// Where columns are aliased for good it is R's, but a weight that later rows
// will tell apart is unbounded.
func margin(post, last *blr.Posterior, j int) blr.Dist {
	if post.Rank() >= last.Rank() {
		return post.Coef(j)
	}
	unit := make([]float64, post.Dim())
	unit[j] = 1
	return post.Linear(unit)
}

// Joint returns the beliefs about one or two weights on the way to the last
// posterior, with the others integrated out. They are nil while any is undetermined.
func Joint(post, last *blr.Posterior, places []int) (margins []blr.Dist, correlation float64) {
	margins = each(places, func(j int) blr.Dist { return margin(post, last, j) })
	if slices.ContainsFunc(margins, func(w blr.Dist) bool { return !w.Bounded() }) {
		return nil, 0
	}
	if len(places) == 2 && margins[0].Scale > 0 && margins[1].Scale > 0 {
		correlation = post.Cov()[places[0]*post.Dim()+places[1]] / margins[0].Scale / margins[1].Scale
	}
	return margins, max(-1, min(correlation, 1))
}
