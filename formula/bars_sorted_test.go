package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr/formula"
)

// sorted returns rows whose levels, of sd 3 beside a noise of 0.3, come in a given order. Z is 0 before row from.
func sorted(rows, from int, level func(row int) int) []purchase {
	rng, list, effects := rand.New(rand.NewPCG(5, 13)), make([]purchase, rows), map[int][2]float64{}
	for i := range list {
		g := level(i)
		if _, ok := effects[g]; !ok {
			effects[g] = [2]float64{3 * rng.NormFloat64(), 3 * rng.NormFloat64()}
		}
		s := purchase{X: rng.NormFloat64(), G: fmt.Sprint("g", g)}
		if i >= from {
			s.Z = float64(rng.IntN(2))
		}
		s.Y = s.X + effects[g][0] + effects[g][1]*s.Z + 0.3*rng.NormFloat64()
		list[i] = s
	}
	return list
}

func TestStreamsWithBarsKeepUpWithSortedTables(t *testing.T) {
	const n = 12_000
	growing := sorted(n, 6000, func(i int) int { return i % 20 })
	for i := range 6000 {
		growing[i].Z = 1e-4 * float64(i/20%2)
	}
	for _, c := range []struct {
		name, text string
		rows       []purchase
		from, to   int
		most       float64 // the root mean squared error, were the spreads known, and a little more
	}{
		{"by date", "y ~ x + (1 | g)", sorted(n, n, func(i int) int { return i % 6000 }), 6100, 7000, 0.47},
		{"by level", "y ~ x + (1 | g)", sorted(n, n, func(i int) int { return i / 6000 }), 6010, 7000, 0.33},
		{"a late term", "y ~ x + z + (1 + z | g)", sorted(n, 6000, func(i int) int { return i % 20 }), 6200, 7000, 0.34},
		{"a term that grows late", "y ~ x + z + (1 + z | g)", growing, 6200, 7000, 0.34},
	} {
		m, err := formula.New(c.text, formula.Options{})
		check(t, err)
		squares := 0.0
		for i, row := range c.rows[:c.to] {
			d, err := m.Step(row, formula.Observation)
			if check(t, err); i >= c.from {
				squares += (row.Y - d[0].Loc) * (row.Y - d[0].Loc)
			}
		}
		if got := math.Sqrt(squares / float64(c.to-c.from)); !(got < c.most) {
			t.Errorf("%s: the error is %.3f, want under %v", c.name, got, c.most)
		}
	}
}

func TestAZeroTermLeavesItsBarToBeLearned(t *testing.T) {
	rows := sorted(400, 400, func(i int) int { return i % 20 })
	got, want := summaryOf(t, taught(t, "y ~ x + (1 + z | g)", formula.Options{}, rows)), summaryOf(t, taught(t, "y ~ x + (1 | g)", formula.Options{}, rows))
	for j, c := range want.Coefficients {
		if width := float64(c.Upper - c.Lower); !(math.Abs(float64(got.Coefficients[j].Upper-c.Upper)) < 1e-3*width) {
			t.Errorf("got %+v, want %+v", got.Coefficients[j], c)
		}
	}
}

func TestOneLevelDoesNotBoundAnother(t *testing.T) {
	for name, m := range map[string]*formula.Model{
		"one level":           taught(t, "y ~ x + (1 | g)", formula.Options{}, sorted(5000, 5000, func(int) int { return 2 })),
		"the rest have faded": taught(t, "y ~ x + (1 | g)", formula.Options{HalfLife: "20"}, sorted(900, 900, func(i int) int { return i / 300 })),
	} {
		for level, want := range map[string]bool{"g2": true, "new": false} {
			d, err := m.Predict(purchase{G: level})
			if check(t, err); d.Bounded() != want {
				t.Errorf("%s: level %s gets %+v", name, level, d)
			}
		}
	}
}
