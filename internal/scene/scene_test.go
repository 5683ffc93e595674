package scene

import (
	"math"
	"slices"
	"testing"

	"github.com/blr-go/blr/formula"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Without the level's own weight, a line would lie far from the level's band.
func TestNothingIsDrawnFromOnlySomeOfTheWeights(t *testing.T) {
	ys := []float64{1, 2.2, 2.9, 21, 22.1, 22.8, 41.2, 42, 43}
	rows := Rows{Ys: ys, Batch: formula.NewBatch(formula.Numbers("y", ys...), formula.Numbers("x", 1, 2, 3, 1, 2, 3, 1, 2, 3),
		formula.Texts("g", "a", "a", "a", "b", "b", "b", "c", "c", "c"))}
	var all Extents
	all.Add(rows.Batch)
	for text, whole := range map[string]bool{"y ~ x + g": true, "y ~ x + (1 | g)": false} {
		model := must(formula.New(text, formula.Options{}))
		if err := model.Learn(rows.Batch); err != nil {
			t.Fatal(err)
		}
		m := must(NewMoment(model, nil))
		section := must(NewSection(m, &all, rows.Batch, Choices{}))
		if err := section.LayOut(5, rows, 0.95); err != nil {
			t.Fatal(err)
		}
		sc := must(New(section, m, 1, 1))
		if drawn := !slices.ContainsFunc(sc.Draws[0].Ys, math.IsNaN); drawn != whole || !sc.Mean[0].Bounded() {
			t.Errorf("%s: the line is %v, and the mean %v", text, sc.Draws[0].Ys, sc.Mean)
		}
		if _, err := NewLikelihood(m, m, []string{"x"}, rows); (err == nil) != whole {
			t.Errorf("%s: the likelihood's error is %v", text, err)
		}
	}
}
