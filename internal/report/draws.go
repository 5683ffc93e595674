package report

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
)

// Draws writes n joint draws of the weights of each of a model's groups. A
// weight that is aliased or separated, or that a group lacks, is left empty. A whole
// group that cannot be drawn from is left out with a warning; without groups
// that is an error. With eachLevel, the own weights of every level follow.
func Draws(w io.Writer, m *formula.Model, format Format, n int, eachLevel bool, rng *rand.Rand, warn func(string)) error {
	fit, by := m.Fit(), m.Options().By
	groups := fit.Groups()
	solutions, names, place := make([]*engine.Solution, len(groups)), slices.Clone(by), map[string]int{}
	own, drawLevels := make([][]string, len(groups)), make([]func([]float64, *rand.Rand) []float64, len(groups))
	for i, group := range groups {
		var err error
		if solutions[i], err = (*engine.Model)(fit).Solve(group...); err != nil {
			return err
		}
		if eachLevel {
			own[i], drawLevels[i] = solutions[i].LevelSampler()
		}
		for _, name := range slices.Concat(solutions[i].Names, own[i]) {
			if _, ok := place[name]; !ok {
				place[name], names = len(names), append(names, name)
			}
		}
	}
	t := NewTable(w, format, names...)
	for i, s := range solutions {
		cells := append(Cells(groups[i]), slices.Repeat([]any{math.NaN()}, len(names)-len(by))...)
		draw, aliased := make([]float64, len(s.Names)), s.Posterior.Aliased()
		for _, w := range s.FamilyWarnings() {
			if len(by) > 0 {
				w.Text = groupName(by, groups[i]) + ": " + w.Text
			}
			warn(w.Text)
		}
		for k := 0; k < n && t.Err() == nil; k++ {
			if _, err := s.Sample(draw, rng); err != nil && len(by) == 0 {
				return err
			} else if err != nil {
				warn(fmt.Sprintf("%s: %v", groupName(by, groups[i]), err))
				break
			}
			if eachLevel {
				for j, weight := range drawLevels[i](draw, rng) {
					cells[place[own[i][j]]] = weight
				}
			}
			for _, alias := range aliased {
				draw[alias.Column] = math.NaN()
			}
			for j, name := range s.Names {
				cells[place[name]] = draw[j]
			}
			t.Add(cells...)
		}
	}
	return t.Close()
}
