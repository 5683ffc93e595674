package blr_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr"
)

// Five rows, each with a 1 for the intercept.
var (
	xs = []float64{1, 1, 1, 2, 1, 3, 1, 4, 1, 5}
	ys = []float64{2, 4, 5, 4, 5}
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func summarize(dim int, xs, ys []float64) *blr.Stats {
	s := blr.NewStats(dim)
	return must(s, s.AddRows(xs, ys))
}

// A model predicts each row before it learns it. Its intervals are unbounded until there are
// enough rows to determine the weights and the noise.
func Example() {
	m, err := blr.New(2, blr.Flat{})
	if err != nil {
		log.Fatal(err)
	}
	for i, y := range []float64{2, 4, 5, 4, 5} {
		before, err := m.Learn([]float64{1, float64(i + 1)}, y)
		if err != nil {
			log.Fatal(err)
		}
		lo, hi := before.Interval(0.9)
		fmt.Printf("expected %.1f (%.1f to %.1f), saw %g\n", before.Loc, lo, hi, y)
	}
	// Output:
	// expected 0.0 (-Inf to +Inf), saw 2
	// expected 2.0 (-Inf to +Inf), saw 4
	// expected 6.0 (-Inf to +Inf), saw 5
	// expected 6.7 (2.0 to 11.4), saw 4
	// expected 5.5 (0.5 to 10.5), saw 5
}

func ExampleStats_Posterior() {
	s := blr.NewStats(2)
	if err := s.AddRows(xs, ys); err != nil {
		log.Fatal(err)
	}
	post, err := s.Posterior(blr.Flat{})
	if err != nil {
		log.Fatal(err)
	}
	slope := post.Coef(1)
	fmt.Printf("slope %.2f ± %.2f, positive with probability %.2f\n", slope.Loc, slope.Scale, slope.Survival(0))

	lo, hi := post.Linear([]float64{1, 3}).Interval(0.95)
	fmt.Printf("the mean at x = 3: %.2f to %.2f\n", lo, hi)
	lo, hi = post.Predict([]float64{1, 3}).Interval(0.95)
	fmt.Printf("a new y at x = 3: %.2f to %.2f\n", lo, hi)
	// Output:
	// slope 0.60 ± 0.28, positive with probability 0.94
	// the mean at x = 3: 2.73 to 5.27
	// a new y at x = 3: 0.88 to 7.12
}

// Shards can be summarized apart, on any goroutine or machine.
func ExampleStats_Merge() {
	saved := must(summarize(2, xs[:4], ys[:2]).MarshalBinary())

	var s blr.Stats
	if err := s.UnmarshalBinary(saved); err != nil {
		log.Fatal(err)
	}
	if err := s.Merge(summarize(2, xs[4:], ys[2:])); err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Count(), must(s.Posterior(blr.Flat{})).Mean())
	// Output: 5 [2.2 0.6]
}

// One summary serves every sub-model.
func ExampleStats_Select() {
	line := summarize(2, xs, ys)
	level := line.Select([]int{0})
	prior := blr.Normal{SD: []float64{3}, NoiseSD: 0.5}
	odds := must(line.Posterior(prior)).LogEvidence() - must(level.Posterior(prior)).LogEvidence()
	fmt.Printf("a slope is favoured %.0f to 1\n", math.Exp(odds))
	// Output: a slope is favoured 127 to 1
}

// A category costs one value a row, however many levels it has.
func ExampleStats_AddColumns() {
	s := blr.NewStats(3) // an intercept, and the second and third of three levels
	err := s.AddColumns(blr.Columns{
		X: []blr.Column{{Index: 0}, {Where: []int32{-1, -1, 1, 1, 2, 2}}},
		Y: []float64{9, 11, 12, 14, 6, 8},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(s.Posterior(blr.Flat{})).Mean())
	// Output: [10 3 -3]
}

// Bishop's precisions α and β are the standard deviations 1/√α and 1/√β.
func ExampleNormal() {
	const alpha, beta = 2, 25
	m := must(blr.New(2, blr.Normal{SD: []float64{1 / math.Sqrt(alpha)}, NoiseSD: 1 / math.Sqrt(beta)}))
	fmt.Printf("before: %.2f ± %.2f\n", m.Linear([]float64{1, 1}).Loc, m.Linear([]float64{1, 1}).Scale)
	must(m.Learn([]float64{1, 1}, 0.26))
	fmt.Printf("after:  %.2f ± %.2f\n", m.Linear([]float64{1, 1}).Loc, m.Linear([]float64{1, 1}).Scale)
	// Output:
	// before: 0.00 ± 1.00
	// after:  0.25 ± 0.20
}

func ExamplePosterior_Aliased() {
	// Column 2 is column 1 in other units.
	s := summarize(3, []float64{1, 1, 100, 1, 2, 200, 1, 3, 300, 1, 4, 400, 1, 5, 500}, ys)
	post := must(s.Posterior(blr.Flat{}))
	fmt.Printf("%+v\n", post.Aliased())
	fmt.Println(post.Predict([]float64{1, 6, 600}).Bounded(), post.Predict([]float64{1, 6, 0}).Bounded())
	// Output:
	// [{Column:2 DependsOn:[1]}]
	// true false
}

// Draws answer questions that are not linear in the weights.
func ExamplePosterior_Sample() {
	post := must(summarize(2, xs, ys).Posterior(blr.Flat{}))
	rng, w, both := rand.New(rand.NewPCG(1, 2)), make([]float64, 2), 0
	for range 10000 {
		must(post.Sample(w, rng))
		if w[0] > 0 && w[1] > 0 {
			both++
		}
	}
	fmt.Printf("both weights are positive with probability %.1f\n", float64(both)/10000)
	// Output: both weights are positive with probability 0.9
}

func ExampleModel_SetHalfLife() {
	m := must(blr.New(1, blr.Flat{}))
	if err := m.SetHalfLife(50); err != nil {
		log.Fatal(err)
	}
	for _, level := range []float64{10, 20} {
		for range 1000 {
			must(m.Learn([]float64{1}, level))
		}
		fmt.Printf("%.2f, from %.0f rows\n", m.Predict([]float64{1}).Loc, m.Count())
	}
	// Output:
	// 10.00, from 73 rows
	// 20.00, from 73 rows
}

// To forget by the clock, discount the past before each row. A late row brings its age.
func ExampleModel_Discount() {
	const halfLife = 24 // hours
	m, now := must(blr.New(1, blr.Flat{})), 0.0
	for _, reading := range []struct{ hour, y float64 }{{0, 7}, {48, 14}, {24, 7}} {
		if reading.hour > now {
			if err := m.Discount(math.Exp2((now - reading.hour) / halfLife)); err != nil {
				log.Fatal(err)
			}
			now = reading.hour
		}
		must(m.LearnRow(blr.Row{X: []float64{1}, Y: reading.y, Age: (now - reading.hour) / halfLife}))
	}
	fmt.Printf("%.2f, from %.2f rows\n", m.Predict([]float64{1}).Loc, m.Count())
	// Output: 11.00, from 1.75 rows
}
