// Command sensor calibrates a cheap thermometer inside the loop that it controls.
//
// An oven is steered by a thermometer that reads every tick, but whose gain is wrong and whose
// offset drifts. A reference probe can be read too, at a cost. The loop predicts the probe from
// the thermometer, and pays for a reading only when that prediction is too unsure.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr"
)

const (
	ticks     = 20_000
	halfLife  = 1500 // ticks
	probeSD   = 0.3  // °C: the probe's noise and the thermometer's together
	tolerance = 0.25 // °C: the standard error above which the probe is read
)

type outcome struct {
	raw, calibrated float64 // the root mean square error of the thermometer, in °C
	probes          int
}

func control() (outcome, error) {
	// From the data sheet: an offset within about 10 °C, and a gain within about 10% of 1.
	m, err := blr.New(2, blr.Normal{Mean: []float64{0, 1}, SD: []float64{10, 0.1}, NoiseSD: probeSD})
	if err != nil {
		return outcome{}, err
	}

	var o outcome
	rng := rand.New(rand.NewPCG(1, 2))
	oven, x := 20.0, []float64{1, 0}
	for tick := range ticks {
		x[1] = 1.06*oven - 4 + 1.5*float64(tick)/ticks + 0.1*rng.NormFloat64()

		// Time passes whether or not there is a row to learn.
		if err := m.Discount(math.Exp2(-1.0 / halfLife)); err != nil {
			return outcome{}, err
		}
		if m.Linear(x).Scale > tolerance {
			o.probes++
			if _, err := m.Learn(x, oven+0.28*rng.NormFloat64()); err != nil {
				return outcome{}, err
			}
		}
		estimate := m.Linear(x).Loc
		o.raw += (x[1] - oven) * (x[1] - oven) / ticks
		o.calibrated += (estimate - oven) * (estimate - oven) / ticks

		target := []float64{120, 180, 220}[tick/2000%3]
		oven += 0.05 * (target - estimate)
	}
	o.raw, o.calibrated = math.Sqrt(o.raw), math.Sqrt(o.calibrated)
	return o, nil
}

func main() {
	o, err := control()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the thermometer is off by %.1f °C raw and %.2f °C calibrated, from %d probe readings in %d ticks\n",
		o.raw, o.calibrated, o.probes, ticks)
}
