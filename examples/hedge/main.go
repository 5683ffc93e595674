// Command hedge tracks a hedge ratio that drifts.
//
// A stock's daily return follows the market's, times a ratio that wanders and once jumps. Each
// day the position is hedged with the ratio learned up to the day before. A model that forgets
// leaves less risk than one that does not, and its intervals stay honest.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr"
)

const (
	days    = 2500
	warmUp  = 20
	ownRisk = 0.004 // the sd of what no hedge can remove
)

type outcome struct {
	risk     float64  // the root mean square of the hedged daily return
	coverage float64  // how often the 95% interval held the stock's return
	ratio    blr.Dist // the belief on the last day
	truth    float64
}

func track(halfLife float64) (outcome, error) {
	m, err := blr.New(1, blr.Flat{})
	if err != nil {
		return outcome{}, err
	}
	if err := m.SetHalfLife(halfLife); err != nil {
		return outcome{}, err
	}

	rng := rand.New(rand.NewPCG(1, 2))
	o := outcome{truth: 0.8}
	for day := -warmUp; day < days; day++ {
		if o.truth += 0.005 * rng.NormFloat64(); day == days/2 {
			o.truth += 0.7
		}
		market := 0.01 * rng.NormFloat64()
		stock := o.truth*market + ownRisk*rng.NormFloat64()

		// Learn returns the prediction from before the row: what the hedge would have paid.
		hedge, err := m.Learn([]float64{market}, stock)
		if err != nil {
			return outcome{}, err
		}
		if day < 0 {
			continue
		}
		o.risk += (stock - hedge.Loc) * (stock - hedge.Loc) / days
		if lo, hi := hedge.Interval(0.95); lo <= stock && stock <= hi {
			o.coverage += 1.0 / days
		}
	}
	o.risk, o.ratio = math.Sqrt(o.risk), m.Linear([]float64{1})
	return o, nil
}

func main() {
	for _, halfLife := range []float64{40, math.Inf(1)} {
		o, err := track(halfLife)
		if err != nil {
			log.Fatal(err)
		}
		lo, hi := o.ratio.Interval(0.95)
		fmt.Printf("half-life %4g: daily risk %.2f%%, 95%% intervals held %.0f%%, ratio %.2f to %.2f (truly %.2f)\n",
			halfLife, 100*o.risk, 100*o.coverage, lo, hi, o.truth)
	}
}
