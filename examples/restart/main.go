// Command restart is a bandit that survives a restart.
//
// Each run serves some visitors, choosing an offer by their age, and saves what it has learned.
// Run it twice with the same file: the second run chooses well from its first visitor.
//
//	go run ./examples/restart offers.json
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"

	"github.com/blr-go/blr/bandit"
)

const visitors = 300

var offers = []string{"free delivery", "discount", "gift"}

// meanSpend is what the bandit has to find out.
func meanSpend(offer string, age float64) float64 {
	return map[string]float64{"free delivery": 40, "discount": 70 - age, "gift": age - 10}[offer]
}

// serve returns how much less the average visitor spent than with the best offer.
func serve(path string, rng *rand.Rand) (lost float64, err error) {
	b, err := bandit.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		b, err = bandit.New(1, offers...)
	}
	if err != nil {
		return 0, err
	}
	for range visitors {
		age := 18 + 55*rng.Float64()
		offer, err := b.Choose([]float64{age}, rng)
		if err != nil {
			return 0, err
		}
		if err := b.Reward(offer, []float64{age}, meanSpend(offer, age)+5*rng.NormFloat64()); err != nil {
			return 0, err
		}
		best := 0.0
		for _, other := range offers {
			best = max(best, meanSpend(other, age))
		}
		lost += (best - meanSpend(offer, age)) / visitors
	}
	return lost, b.Save(path)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: restart FILE")
	}
	lost, err := serve(os.Args[1], rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("served %d visitors, and lost %.2f a visitor to exploring\n", visitors, lost)
}
