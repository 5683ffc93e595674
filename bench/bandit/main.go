// Command bandit prints the regret of both kinds of arm on simulated clicks, as in docs/bandit.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"

	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/internal/backtest/clicks"
)

func main() {
	runs, rounds := flag.Int("runs", 100, "worlds of each kind"), flag.Int("rounds", 20_000, "choices in each")
	flag.Parse()
	fmt.Println("| World | Random play | `New` | `NewBinomial` | Difference |\n|---|--:|--:|--:|--:|")
	for _, w := range clicks.Worlds {
		var random, linear, logistic, squares float64
		for seed := range uint64(*runs) {
			a, blind, err := w.Play(bandit.New, seed, *rounds)
			if err != nil {
				log.Fatal(err)
			}
			b, _, err := w.Play(bandit.NewBinomial, seed, *rounds)
			if err != nil {
				log.Fatal(err)
			}
			random, linear, logistic, squares = random+blind, linear+a, logistic+b, squares+(b-a)*(b-a)
		}
		n := float64(*runs)
		mean := (logistic - linear) / n
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %+.0f ± %.0f |\n", w.Name, random/n, linear/n, logistic/n, mean, math.Sqrt((squares/n-mean*mean)/(n-1)))
	}
}
