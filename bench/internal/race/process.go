package race

import (
	"bytes"
	"embed"
	"encoding/json"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed scripts/*.py scripts/*.R
var scripts embed.FS

// Where the two sides of a race write, in the work folder.
const (
	OurOutput   = "ours.out"
	TheirOutput = "theirs.out"
)

// patience is how long a race goes on once each side has run twice.
const patience = 2 * time.Second

// A Bench runs jobs in the work folder.
type Bench struct{ turns int }

func newBench(peers, work string, turns int) *Bench {
	peers = must(filepath.Abs(peers))
	check(os.MkdirAll(work, 0o700))
	build := exec.Command("go", "build", "-o", filepath.Join(work, blr), "github.com/blr-go/blr/cmd/blr")
	build.Stderr = os.Stderr
	check(build.Run())
	check(os.Chdir(work))
	_ = os.Remove("peers") // the link of an earlier run; if anything else is there, Symlink says so
	check(os.Symlink(peers, "peers"))
	for _, script := range must(scripts.ReadDir("scripts")) {
		check(os.WriteFile(script.Name(), must(scripts.ReadFile("scripts/"+script.Name())), 0o600))
	}
	// These would hold OpenBLAS to the kernels of an older processor.
	check(os.Unsetenv("OPENBLAS_CORETYPE"))
	check(os.Unsetenv("OPENBLAS_L2_SIZE"))
	return &Bench{turns}
}

// An Input is a table of predictors x1, x2, … and a response y, as scripts/inputs.py describes.
type Input struct {
	Name   string `json:"path"`
	Rows   int    `json:"rows"`
	Width  int    `json:"width"`
	Digits int    `json:"digits"`
	Levels int    `json:"levels"`
	Style  string `json:"style"`
}

// File makes an input if it is not there, and returns its name.
func (b *Bench) File(in Input) string {
	name := in.Name
	if _, err := os.Stat(name); err != nil {
		in.Name = "new-" + name
		b.Run(Python("inputs.py", string(must(json.Marshal(in)))))
		check(os.Rename(in.Name, name))
	}
	return name
}

// Run runs a job once, untimed, and returns the file that holds its output until the next call.
func (b *Bench) Run(j Job) string {
	const output = "untimed.out"
	run(j, output)
	return output
}

// Ask returns the numbers that a command of scripts/peer.py prints.
func (b *Bench) Ask(args ...string) []float64 {
	const output = "answer.out"
	run(Polars(args...), output)
	return Numbers(output)
}

// Race runs our job by turns with the fastest of the others, and keeps the best time and the worst
// memory of each side.
func (b *Bench) Race(our Job, others ...Job) Result {
	r := Result{fastest(others), cost{seconds: math.Inf(1)}, cost{seconds: math.Inf(1)}}
	keep := func(best, c cost) cost { return cost{min(best.seconds, c.seconds), max(best.megabytes, c.megabytes)} }
	for turn, start := 0, time.Now(); turn < b.turns && (turn < 2 || time.Since(start) < patience); turn++ {
		if r.ours = keep(r.ours, run(our, OurOutput)); !r.against.once {
			r.theirs = keep(r.theirs, run(r.against, TheirOutput))
		}
	}
	if r.against.once {
		r.theirs = run(r.against, TheirOutput)
	}
	return r
}

// Match is Race for jobs that print the weights of the same fit, which it compares.
func (b *Bench) Match(our Job, others ...Job) Result {
	r := b.Race(our, others...)
	Agree(Estimates(OurOutput, ""), Numbers(TheirOutput))
	return r
}

func fastest(jobs []Job) Job {
	best, least := jobs[0], math.Inf(1)
	for i := 0; len(jobs) > 1 && i < len(jobs); i++ {
		if c := run(jobs[i], TheirOutput); c.seconds < least {
			best, least = jobs[i], c.seconds
		}
	}
	return best
}

type cost struct{ seconds, megabytes float64 }

func run(j Job, output string) cost {
	// A file system may flush a file that was truncated, but not a new one.
	check(os.RemoveAll(output))
	out := must(os.Create(output))
	defer out.Close()
	var messages bytes.Buffer
	cmd, done := j.command()
	defer done()
	if cmd.Stderr = &messages; !j.discard {
		cmd.Stdout = out
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%v: %v\n%s", cmd, err, &messages)
	}
	return cost{time.Since(start).Seconds(), peakBytes(cmd.ProcessState) / 1e6}
}
