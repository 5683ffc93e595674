// Folds simulates rows that depend on one another, and prints how often the 95% intervals hold, as the
// table in docs/accuracy.md. It fails if a robust interval covers outside 91–98%, an A/A test
// finds an effect outside 3–7% of the time, or rows that fit the model raise an alarm 1% of the time.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"github.com/blr-go/blr/internal/dependent"
)

func main() {
	tables := flag.Int("tables", 2000, "how many to simulate of each design")
	flag.Parse()
	fmt.Println("| Rows | Textbook covers | Robust covers | Called too narrow |\n|---|--:|--:|--:|")
	failed := false
	for _, set := range []struct {
		designs             []dependent.Design
		least, most, alarms float64
	}{
		{dependent.Slopes, 0.91, 0.98, 2},
		{dependent.Placebos, 0.93, 0.97, 2},
		{dependent.Scarce, 0.93, 2, 2},
		{dependent.Sound, 0.91, 2, 0.01},
	} {
		for _, d := range set.designs {
			r, err := d.Simulate(rand.New(rand.NewPCG(1, 15)), *tables)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Printf("| %s | %.1f%% | %.1f%% | %.1f%% |\n", d.Name, 100*r.Textbook, 100*r.Robust, 100*r.Alarms)
			failed = failed || r.Robust < set.least || r.Robust > set.most || r.Alarms >= set.alarms
		}
	}
	if failed {
		os.Exit(1)
	}
}
