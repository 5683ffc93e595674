package bandit_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/bandit"
)

func Example() {
	b, err := bandit.New(1, "soup", "salad")
	if err != nil {
		log.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		celsius := []float64{30 * rng.Float64()}
		special, err := b.Choose(celsius, rng)
		if err != nil {
			log.Fatal(err)
		}
		sales := map[string]float64{"soup": 900 - 20*celsius[0], "salad": 400 + 15*celsius[0]}[special]
		if err := b.Reward(special, celsius, sales+50*rng.NormFloat64()); err != nil {
			log.Fatal(err)
		}
	}
	cold, _ := b.Choose([]float64{2}, rng)
	hot, _ := b.Choose([]float64{28}, rng)
	fmt.Println(cold, hot)
	// Output: soup salad
}

func ExampleBandit_AddArmWithPrior() {
	b, _ := bandit.New(0)
	// The old page earns 4.0 ± 0.1 a visit, and visits differ by about 2.
	prior := blr.Normal{Mean: []float64{4}, SD: []float64{0.1}, NoiseSD: 2}
	if err := b.AddArmWithPrior("old page", prior); err != nil {
		log.Fatal(err)
	}
	belief, _ := b.Expect("old page", nil)
	lo, hi := belief.Interval(0.95)
	fmt.Printf("%.1f to %.1f\n", lo, hi)
	// Output: 3.8 to 4.2
}
