package race

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
)

// The programs, as they are found from the work folder.
const blr, python, rscript = "./blr", "peers/bin/python", "peers/bin/Rscript"

// A Job is a command that can be run many times.
type Job struct {
	name, program string
	args, env     []string
	piped         string // a CSV file for standard input
	times         int    // how often its rows are sent
	discard       bool   // its output
	once          bool
}

// Blr is a run of blr.
func Blr(args ...string) Job { return Job{program: blr, args: args} }

// Fit is a run of blr fit whose output [Estimates] reads.
func Fit(formula string, args ...string) Job {
	return Blr(append([]string{"fit", formula, "--format", "json"}, args...)...)
}

// Polars is a command of scripts/peer.py.
func Polars(args ...string) Job { return Python("peer.py", args...).Named("polars and numpy") }

// Python is a run of one of the Python scripts.
func Python(script string, args ...string) Job {
	return Job{program: python, args: append([]string{script}, args...)}
}

// R is a command of scripts/tools.R.
func R(args ...string) Job {
	return Job{program: rscript, args: append([]string{"--vanilla", "tools.R"}, args...)}
}

// Named says what the table calls the job.
func (j Job) Named(name string) Job {
	j.name = name
	return j
}

// With adds NAME=value to the job's environment.
func (j Job) With(setting string) Job {
	j.env = append(slices.Clip(j.env), setting)
	return j
}

// Discarding sends the job's output to the null device, which leaves out the file system's work.
func (j Job) Discarding() Job {
	j.discard = true
	return j
}

// Once marks a peer as too slow to be worth a second turn in a race.
func (j Job) Once() Job {
	j.once = true
	return j
}

// Piped sends a file's header down a pipe to the job, and then its rows some number of times.
func (j Job) Piped(file string, times int) Job {
	j.piped, j.times = file, times
	return j
}

// command returns the job's command, and a function to call once that has run.
func (j Job) command() (cmd *exec.Cmd, done func()) {
	cmd = exec.Command(j.program, j.args...)
	cmd.Env = append(os.Environ(), j.env...)
	if j.piped == "" {
		return cmd, func() {}
	}
	file := must(os.Open(j.piped))
	header := int64(len(must(bufio.NewReader(file).ReadString('\n'))))
	parts := []io.Reader{io.NewSectionReader(file, 0, header)}
	for range j.times {
		parts = append(parts, io.NewSectionReader(file, header, must(file.Stat()).Size()-header))
	}
	cmd.Stdin = io.MultiReader(parts...)
	return cmd, func() { check(file.Close()) }
}
