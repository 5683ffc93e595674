//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/blr-go/blr/formula"
)

// A liveStream is "blr stream" in a process of its own, with its input open.
type liveStream struct {
	*exec.Cmd
	in  io.WriteCloser
	out io.ReadCloser
	*bufio.Scanner
}

func startStream(t *testing.T, args ...string) *liveStream {
	s := &liveStream{Cmd: exec.CommandContext(t.Context(), "blr", append([]string{"stream", "y ~ x"}, args...)...)}
	s.in, _ = s.StdinPipe()
	s.out, _ = s.StdoutPipe()
	s.Scanner = bufio.NewScanner(s.out)
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	// Were a line not answered at once, the test would hang here.
	fmt.Fprint(s.in, "x,y\n")
	for i, row := range []string{"1,2", "2,4", "3,5"} {
		if fmt.Fprintln(s.in, row); i == 0 {
			s.Scan()
		}
		if !s.Scan() || !strings.HasPrefix(s.Text(), row+",") {
			t.Fatalf("got %q for %q", s.Text(), row)
		}
	}
	return s
}

func rowsIn(path string) int64 {
	m, err := formula.LoadFile(path)
	if err != nil {
		return -1
	}
	rows, _ := m.Rows()
	return rows
}

func TestStreamSavesOnASignal(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		state := filepath.Join(t.TempDir(), "live.blr")
		s := startStream(t, "--state", state, "--save-every", "1h")
		if err := s.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := s.Wait(); err != nil || rowsIn(state) != 3 {
			t.Errorf("after %v: got %v and %d rows", signal, err, rowsIn(state))
		}
	}
}

// killedStream returns the state of a stream that has saved three rows.
func killedStream(t *testing.T, end func(*liveStream)) string {
	state := filepath.Join(t.TempDir(), "live.blr")
	s := startStream(t, "--state", state, "--save-every", "5ms", "--id", "x")
	for rowsIn(state) != 3 {
		time.Sleep(5 * time.Millisecond)
	}
	if end(s); s.Wait() == nil {
		t.Error("the stream ended well")
	}
	return state
}

func TestCutOffStreamResumes(t *testing.T) {
	for name, end := range map[string]func(*liveStream){
		"killed": func(s *liveStream) { _ = s.Process.Kill() },
		"its reader leaves": func(s *liveStream) {
			s.out.Close()
			fmt.Fprintln(s.in, "4,4")
		},
	} {
		state := killedStream(t, end)
		got := output(t, "x,y\n1,2\n2,4\n3,5\n4,4\n5,5\n", "stream", "y ~ x", "--state", state)
		if strings.Count(got, "\n") != 3 || rowsIn(state) != 5 {
			t.Errorf("%s: got %d rows, and\n%s", name, rowsIn(state), got)
		}
	}
}

func TestWritersLoseNoRows(t *testing.T) {
	dir := t.TempDir()
	rows, model := filepath.Join(dir, "d.csv"), filepath.Join(dir, "m.blr")
	if err := writeFive(dir); err != nil {
		t.Fatal(err)
	}
	output(t, "", "fit", "y ~ x", rows, "-o", model)
	var writers sync.WaitGroup
	for range 12 {
		writers.Go(func() {
			if text, err := exec.Command("blr", "update", model, rows, "--all-new").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, text)
			}
		})
	}
	writers.Wait()
	if left, _ := os.ReadDir(dir); rowsIn(model) != 65 || len(left) != 2 {
		t.Errorf("got %d rows, and the files %v", rowsIn(model), left)
	}
}
