// Command files times blr on large files, as a whole process, against polars
// and numpy or against itself. It checks the answers and prints a Markdown table.
//
//	go run ./bench/files -peers DIR -work DIR
//
// The peers are a conda-forge prefix with polars, numpy and scipy. The work
// folder needs 3 GB; the inputs stay there for the next run.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	var names []string
	for _, c := range contests {
		names = append(names, c.name)
	}
	peers := flag.String("peers", "", "the `prefix` in which polars, numpy and scipy are installed")
	work := flag.String("work", "", "a `folder` for inputs and outputs")
	rows := flag.String("rows", strings.Join(names, ","), "the `names` of the rows to measure")
	turns := flag.Int("turns", 5, "how often each side runs; it keeps its best time")
	flag.Parse()
	chosen := strings.Split(*rows, ",")
	if *peers == "" || *work == "" || *turns < 1 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}

	b := newBench(*peers, *work, *turns)
	fmt.Println("| Work | Against | blr | The other | Ratio | Peak memory, blr / the other |\n|---|---|---|---|---|---|")
	for _, c := range contests {
		if !slices.Contains(chosen, c.name) {
			continue
		}
		ours, theirs := c.play(b)
		ratio := fmt.Sprintf("**%.1f×** as long", ours.seconds/theirs.seconds)
		if c.against == polars {
			ratio = fmt.Sprintf("**%.1f×** as fast", theirs.seconds/ours.seconds)
		}
		fmt.Printf("| %s | %s | %.3f s | %.3f s | %s | %.0f / %.0f MB |\n",
			c.work, c.against, ours.seconds, theirs.seconds, ratio, ours.megabytes, theirs.megabytes)
	}
	fmt.Println("\nAll answers agree with those of polars and numpy to 8 digits.")
}
