// Package race times blr, as a whole process, against other programs or against itself. It makes
// the inputs, compares the answers, and prints a Markdown table. Any failure ends the program.
package race

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

// A Contest measures one row of a table, and checks the answers.
type Contest func(*Bench) Result

// A Table is a list of contests.
type Table struct {
	names, work []string
	contests    []Contest
}

// Add adds a row, with a name for the -rows flag and a description of blr's work.
func (t *Table) Add(name, work string, c Contest) {
	t.names, t.work, t.contests = append(t.names, name), append(t.work, work), append(t.contests, c)
}

// Main is a command that prints the rows that its flags choose.
func (t *Table) Main() {
	log.SetFlags(0)
	peers := flag.String("peers", "", "the conda-forge `prefix` that bench/run installs")
	work := flag.String("work", "", "a `folder` for inputs, which stay there for the next run")
	rows := flag.String("rows", strings.Join(t.names, ","), "the `names` of the rows to measure")
	turns := flag.Int("turns", 5, "how often each side runs at most; it keeps its best time")
	flag.Parse()
	chosen := strings.Split(*rows, ",")
	if *peers == "" || *work == "" || *turns < 1 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(t.names, name) }) {
		flag.Usage()
		os.Exit(2)
	}

	b := newBench(*peers, *work, *turns)
	fmt.Println("| Work | Against | blr | The other | Ratio | Peak memory, blr / the other |\n|---|---|--:|--:|--:|--:|")
	for i, play := range t.contests {
		if slices.Contains(chosen, t.names[i]) {
			fmt.Printf("| %s | %v |\n", t.work[i], play(b))
		}
	}
	fmt.Println("\nEach time is the best of several runs of the whole process. All answers agree with a peer's to 8 digits, unless the row says otherwise.")
}

// A Result is what a job of blr's cost, and the job that it raced.
type Result struct {
	against      Job
	ours, theirs cost
}

// String returns the cells of a row, from the second on.
func (r Result) String() string {
	ratio := fmt.Sprintf("**%.1f×** as fast", r.theirs.seconds/r.ours.seconds)
	if r.against.program == blr {
		ratio = fmt.Sprintf("**%.1f×** as long", r.ours.seconds/r.theirs.seconds)
	}
	return fmt.Sprintf("%s | %.3f s | %.3f s | %s | %.0f / %.0f MB",
		r.against.name, r.ours.seconds, r.theirs.seconds, ratio, r.ours.megabytes, r.theirs.megabytes)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
