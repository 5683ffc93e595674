package main

import (
	"errors"
	"math"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"blr": main})
}

// TestScripts runs the user stories in testdata/script. Each starts with d.csv,
// whose line is y = 2.2 + 0.6x.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: func(env *testscript.Env) error { return writeFive(env.WorkDir) },
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"status": status, "near": nearFiles},
	})
}

// status N COMMAND... runs a command that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

var number = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)

// near GOT WANT compares two files, and their numbers to six digits.
func nearFiles(ts *testscript.TestScript, _ bool, args []string) {
	if got, want := ts.ReadFile(args[0]), ts.ReadFile(args[1]); !near(got, want) {
		ts.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func near(got, want string) bool {
	same := number.ReplaceAllString(got, "0") == number.ReplaceAllString(want, "0")
	gots := number.FindAllString(got, -1)
	for i, text := range number.FindAllString(want, -1) {
		if same {
			a, _ := strconv.ParseFloat(gots[i], 64)
			b, _ := strconv.ParseFloat(text, 64)
			same = math.Abs(a-b) <= 1e-6*math.Abs(b)+1e-12
		}
	}
	return same
}
