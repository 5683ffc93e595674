package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed peer.py
var peerScript []byte

// Where the two sides of a race write, in the work folder.
const ourOutput, theirOutput = "ours.out", "theirs.out"

// A bench runs programs in the work folder. Any failure ends the benchmark.
type bench struct {
	python string
	turns  int
}

func newBench(peers, work string, turns int) *bench {
	b := &bench{must(filepath.Abs(filepath.Join(peers, "bin", "python"))), turns}
	check(os.MkdirAll(work, 0o700))
	build := exec.Command("go", "build", "-o", filepath.Join(work, "blr"), "github.com/blr-go/blr/cmd/blr")
	build.Stderr = os.Stderr
	check(build.Run())
	check(os.Chdir(work))
	check(os.WriteFile("peer.py", peerScript, 0o600))
	// These would hold OpenBLAS to the kernels of an older processor.
	check(os.Unsetenv("OPENBLAS_CORETYPE"))
	check(os.Unsetenv("OPENBLAS_L2_SIZE"))
	return b
}

// A job makes a command afresh for each run.
type job func() *exec.Cmd

func (b *bench) blr(args ...string) job {
	return func() *exec.Cmd { return exec.Command("./blr", args...) }
}

func (b *bench) peer(args ...string) job {
	return func() *exec.Cmd { return exec.Command(b.python, append([]string{"peer.py"}, args...)...) }
}

// ask returns the peer's answer to a command.
func (b *bench) ask(args ...string) []float64 {
	run(b.peer(args...), "answer.out")
	return numbers("answer.out")
}

// file makes an input if it is not there, and returns its name.
func (b *bench) file(in input) string {
	if _, err := os.Stat(in.name); err != nil {
		b.ask("make", "new-"+in.name, fmt.Sprint(in.rows), fmt.Sprint(in.digits), fmt.Sprint(in.levels))
		check(os.Rename("new-"+in.name, in.name))
	}
	return in.name
}

type cost struct{ seconds, megabytes float64 }

// race runs two jobs by turns, and returns the best time and the worst memory of each.
func (b *bench) race(our, their job) (ours, theirs cost) {
	ours.seconds, theirs.seconds = math.Inf(1), math.Inf(1)
	keep := func(best, c cost) cost { return cost{min(best.seconds, c.seconds), max(best.megabytes, c.megabytes)} }
	for range b.turns {
		ours, theirs = keep(ours, run(our, ourOutput)), keep(theirs, run(their, theirOutput))
	}
	return ours, theirs
}

func run(j job, output string) cost {
	// A file system may flush a file that was truncated, but not a new one.
	check(os.RemoveAll(output))
	out := must(os.Create(output))
	defer out.Close()
	var messages bytes.Buffer
	cmd := j()
	cmd.Stdout, cmd.Stderr = out, &messages
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%v: %v\n%s", cmd, err, &messages)
	}
	return cost{time.Since(start).Seconds(), peakBytes(cmd.ProcessState) / 1e6}
}

func numbers(path string) (values []float64) {
	for _, field := range strings.Fields(string(must(os.ReadFile(path)))) {
		values = append(values, must(strconv.ParseFloat(field, 64)))
	}
	return values
}

// estimates returns, from the summaries in our output, those of the terms that have a prefix.
func estimates(prefix string) (values []float64) {
	for line := range bytes.Lines(must(os.ReadFile(ourOutput))) {
		var summary struct {
			Coefficients []struct {
				Term     string
				Estimate float64
			}
		}
		check(json.Unmarshal(line, &summary))
		for _, c := range summary.Coefficients {
			if strings.HasPrefix(c.Term, prefix) {
				values = append(values, c.Estimate)
			}
		}
	}
	return values
}

func agree(ours, theirs []float64) {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-8*math.Abs(b) }
	if len(ours) == 0 || !slices.EqualFunc(ours, theirs, near) {
		log.Fatalf("the answers differ:\nblr:  %v\npeer: %v", ours[:min(len(ours), 20)], theirs[:min(len(theirs), 20)])
	}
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
