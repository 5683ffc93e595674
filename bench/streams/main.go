// Streams prints how well blr's intervals hold on the real series in ../shared/data/streams,
// as the table in docs/accuracy.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"strconv"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/backtest"
)

func main() {
	dir := flag.String("data", "../shared/data/streams", "the folder of series, with their formulas in expected.json")
	flag.Parse()
	all, err := backtest.Load(*dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Series | Rows | `--textbook` | Default | `--adapt` | Its score | Horizon | `--adapt --horizon` | Its score |\n|---|--:|---|---|---|--:|--:|---|--:|")
	var logNext, logAhead float64
	for _, s := range all {
		run := func(options formula.Options) backtest.Result {
			r, err := s.Run(options)
			if err != nil {
				log.Fatal(err)
			}
			return r
		}
		horizon := strconv.Itoa(s.Horizon)
		textbook, adaptive, ahead := run(formula.Options{Textbook: true}), run(formula.Options{Adapt: true}), run(formula.Options{Adapt: true, Horizon: horizon})
		next, later := adaptive.Score/textbook.Score, ahead.Score/run(formula.Options{Textbook: true, Horizon: horizon}).Score
		fmt.Printf("| %s | %d | %s | %s | %s | %.2f | %s | %s | %.2f |\n", s.Name, s.Rows, coverage(textbook), coverage(run(formula.Options{})), coverage(adaptive), next, horizon, coverage(ahead), later)
		logNext, logAhead = logNext+math.Log(next), logAhead+math.Log(later)
	}
	fmt.Printf("| Geometric mean | | | | | **%.3f** | | | **%.3f** |\n", math.Exp(logNext/float64(len(all))), math.Exp(logAhead/float64(len(all))))
}

func coverage(r backtest.Result) string {
	var cells []string
	for _, share := range r.Coverage {
		cells = append(cells, fmt.Sprintf("%.1f", 100*share))
	}
	return strings.Join(cells, " / ")
}
