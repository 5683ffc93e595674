// Coverage simulates models with bars, and prints how often their 95% intervals hold, as the
// table in docs/groups.md. It fails if any share is outside 92–98%.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/blr-go/blr/formula"
)

// Z is the same in all rows of a level, as a treatment is.
type row struct {
	Y, X, Z float64
	G       string
}

// A design has levels of 1 to 2·rows − 1 rows, and noise of sd 1.
type design struct {
	levels, rows     int
	intercept, slope float64 // the spreads, whose correlation is 0.3
}

func (d design) formula() string {
	if d.slope > 0 {
		return "y ~ x + z + (1 + x | g)"
	}
	return "y ~ x + z + (1 | g)"
}

// A share counts the intervals that hold.
type share struct{ held, all float64 }

func (s *share) add(lower, truth, upper float64) {
	if s.all++; lower <= truth && truth <= upper {
		s.held++
	}
}

// The shares are of the three common weights, the levels' own, and the rows of new levels.
type shares [5]share

func (d design) simulate(rng *rand.Rand, s *shares) error {
	common := []float64{2, -1, 0.5}
	var rows, fresh []row
	truth := map[[2]string]float64{}
	for level := range d.levels + 20 {
		u, name := rng.NormFloat64(), strconv.Itoa(level)
		a, b := common[0]+d.intercept*u, common[1]+d.slope*(0.3*u+math.Sqrt(1-0.3*0.3)*rng.NormFloat64())
		truth[[2]string{name, "(Intercept)"}], truth[[2]string{name, "x"}] = a, b
		for range 1 + rng.IntN(2*d.rows-1) {
			r := row{X: rng.NormFloat64(), Z: float64(level % 2), G: name}
			if r.Y = a + b*r.X + common[2]*r.Z + rng.NormFloat64(); level >= d.levels {
				fresh = append(fresh, r)
				break
			}
			rows = append(rows, r)
		}
	}
	m, err := formula.New(d.formula(), formula.Options{})
	if err != nil {
		return err
	} else if err := m.Learn(rows); err != nil {
		return err
	}
	summary, err := m.Fit().Summary(0.95)
	if err != nil {
		return err
	}
	for j, c := range summary.Coefficients {
		s[j].add(float64(c.Lower), common[j], float64(c.Upper))
	}
	levels, err := m.Fit().Levels(0.95)
	if err != nil {
		return err
	}
	for _, w := range levels {
		s[3].add(float64(w.Lower), truth[[2]string{w.Level, w.Term}], float64(w.Upper))
	}
	predictions, err := m.Fit().Predict(fresh, formula.Observation)
	for i, p := range predictions {
		lower, upper := p.Interval(0.95)
		s[4].add(lower, fresh[i].Y, upper)
	}
	return err
}

func main() {
	runs := flag.Int("runs", 1000, "simulations of each design; those of over 1,000 levels get half")
	most := flag.Int("levels", 10_000, "leave out the designs of more levels")
	flag.Parse()
	fmt.Println("| Levels | Rows in each | Spreads over the noise | Intercept | Slope | Treatment | A level's own | A new level's rows |\n|--:|--:|---|--:|--:|--:|--:|--:|")
	failed := false
	for _, d := range []design{
		{8, 10, 1, 0}, {8, 5, 0.3, 0}, {8, 5, 0.6, 0}, {8, 10, 1, 0.5}, {8, 20, 0.3, 0.2}, {30, 5, 0.3, 0}, {30, 5, 1, 0.5}, {100, 5, 0.2, 0}, {300, 3, 1, 0.5}, {10_000, 3, 1, 0.5},
	} {
		if d.levels > *most {
			continue
		}
		var s shares
		rng := rand.New(rand.NewPCG(uint64(d.levels), uint64(d.rows)))
		for range *runs / min(2, 1+d.levels/1001) {
			if err := d.simulate(rng, &s); err != nil {
				log.Fatal(err)
			}
		}
		fmt.Printf("| %d | %d | %v, %v |", d.levels, d.rows, d.intercept, d.slope)
		for _, s := range s {
			fmt.Printf(" %.1f%% |", 100*s.held/s.all)
			failed = failed || s.held < 0.92*s.all || s.held > 0.98*s.all
		}
		fmt.Println()
	}
	if failed {
		os.Exit(1)
	}
}
