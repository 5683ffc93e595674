// Package scene works out what a picture of a model shows. Package figure draws
// that to a file and package explore on a page, so the two cannot disagree.
//
// A [Moment] is a model after some rows. Among the weights it gives a [Belief],
// and a row gives a [Likelihood]. Among the rows, a [Section] runs along one
// predictor and holds the others, and a [Scene] is a moment's bands and lines there.
package scene

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/engine"
	"gonum.org/v1/gonum/floats"
)

// A Scene is what a moment expects at each of a section's Xs.
type Scene struct {
	Mean, Observation []blr.Dist
	Draws             []Line // none while the noise is undetermined
}

// A Line is a value for every weight, and the curve that they give along a
// section. The curve is NaN where it has a gap.
type Line struct{ Weights, Ys []float64 }

// New returns a moment's scene, with so many draws from its posterior. A draw has
// the same random numbers at every moment, so it moves only as the posterior does.
func New(s *Section, m *Moment, draws int, seed uint64) (*Scene, error) {
	var drawn [][]float64
	for k := range uint64(draws) {
		if weights, err := m.draw(rand.New(rand.NewPCG(seed, k))); err == nil {
			drawn = append(drawn, weights)
		}
	}
	var sc Scene
	var errs [3]error
	sc.Mean, errs[0] = m.means(s.grid)
	sc.Observation, errs[1] = m.predict(s.grid, engine.Observation)
	sc.Draws, errs[2] = s.Lines(m, drawn...)
	whole := !m.HasLevels()
	for _, line := range sc.Draws {
		for i, mean := range sc.Mean {
			if !whole || !mean.Bounded() { // a draw has zero for a weight that it lacks or that is undetermined, which would pass for knowledge
				line.Ys[i] = math.NaN()
			}
		}
	}
	return &sc, cmp.Or(errs[:]...)
}

// Lines returns the line of each vector of a moment's weights.
func (s *Section) Lines(m *Moment, weights ...[]float64) ([]Line, error) {
	xs, offsets, err := m.Design(s.grid)
	lines := make([]Line, len(weights))
	for k, w := range weights {
		lines[k] = Line{w, gaps(len(s.Xs))}
		for i, x := range xs {
			if x != nil {
				lines[k].Ys[i] = m.Family().Mean(floats.Dot(x, w) + offsets[i])
			}
		}
	}
	return lines, err
}

// Slopes returns how fast the most probable line rises, at each of the Xs, with
// each of the named weights. The other weights follow those as they are correlated.
func (s *Section) Slopes(m *Moment, names []string) ([][]float64, error) {
	xs, _, err := m.Design(s.grid)
	slopes, given := make([][]float64, len(xs)), m.conditioner(m.places(names))
	for i, x := range xs {
		if slopes[i] = make([]float64, len(names)); x != nil {
			slopes[i], _ = given(x)
		}
	}
	return slopes, err
}

// Centres returns those of beliefs, with NaN for the unbounded.
func Centres(beliefs []blr.Dist) []float64 {
	centres := gaps(len(beliefs))
	for i, d := range beliefs {
		if d.Bounded() {
			centres[i] = d.Loc
		}
	}
	return centres
}

// Band returns the centres and intervals of beliefs, with NaN for the unbounded.
func Band(beliefs []blr.Dist, level float64) (centre, lower, upper []float64) {
	lower, upper = gaps(len(beliefs)), gaps(len(beliefs))
	for i, d := range beliefs {
		if d.Bounded() {
			lower[i], upper[i] = d.Interval(level)
		}
	}
	return Centres(beliefs), lower, upper
}

// Reach is the interval that an axis makes room for: without the long tails
// that few degrees of freedom bring. It is NaN for an unbounded belief.
func Reach(d blr.Dist, level float64) (lower, upper float64) {
	const fewest = 4 // at which a 95% interval is 1.4 times the normal's; at 1 it is 6.5 times
	if !d.Bounded() {
		return math.NaN(), math.NaN()
	}
	if !d.Shape.Linked() {
		d.DF = max(d.DF, fewest)
	}
	return d.Interval(level)
}

func gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
