// Command gif times the 100-frame animation of a posterior, as a whole process,
// against matplotlib and Pillow. It checks the files and prints a Markdown table.
//
//	go run ./bench/gif -peers DIR
//
// DIR is a conda-forge prefix with matplotlib, which brings numpy and Pillow.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"image/gif"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed peer.py
var peerScript string

const frames, width, height = 100, 800, 400

var model = []string{"y ~ x", "--prior", "normal(0,0.7071067811865476)", "--noise-sd", "0.2"}

func main() {
	log.SetFlags(0)
	peers := flag.String("peers", "", "the `prefix` in which matplotlib is installed")
	turns := flag.Int("turns", 2, "how often each side runs; it keeps its best time")
	flag.Parse()
	if *peers == "" || *turns < 1 {
		flag.Usage()
		os.Exit(2)
	}
	dir, err := os.MkdirTemp("", "blr-gif")
	if err == nil {
		err = errors.Join(race(dir, filepath.Join(*peers, "bin", "python"), *turns), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func race(dir, python string, turns int) error {
	blr, rows, out := filepath.Join(dir, "blr"), filepath.Join(dir, "bishop.csv"), filepath.Join(dir, "out.gif")
	if _, err := run("", "go", "build", "-o", blr, "github.com/blr-go/blr/cmd/blr"); err != nil {
		return err
	}
	if _, err := run("", blr, "demo", "-o", dir); err != nil {
		return err
	}
	ours, err := measure(turns, out, append(append([]string{blr, "plot", "posterior"}, model...), rows, "-o", out,
		"--truth=-0.3,0.5", "--xlim=-1,1", "--ylim=-1,1", "--w0lim=-1,1", "--w1lim=-1,1", "--seed=1"))
	if err != nil {
		return err
	}
	fmt.Printf("| %d frames of %d×%d | Time | Size | blr is |\n|---|---|---|---|\n", frames, width, height)
	fmt.Printf("| `blr plot posterior` | %.2f s | %.2f MB | |\n", ours.seconds, ours.megabytes)
	for _, peer := range []struct{ mode, name string }{
		{"plain", "matplotlib's `PillowWriter`, one figure reused"},
		{"tuned", "matplotlib with blitting, and Pillow with one palette"},
	} {
		theirs, err := measure(turns, out, []string{python, "-c", peerScript, rows, out, strconv.Itoa(frames), peer.mode})
		if err != nil {
			return err
		}
		if err := checkMean(blr, rows, theirs.printed); err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f s | %.2f MB | **%.1f×** as fast |\n", peer.name, theirs.seconds, theirs.megabytes, theirs.seconds/ours.seconds)
	}
	fmt.Println("\nThe posterior means of the last frame agree to 9 digits.")
	return nil
}

func run(stdin string, command ...string) ([]byte, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command[0], err)
	}
	return printed, nil
}

type result struct {
	seconds, megabytes float64
	printed            []byte
}

// measure runs a command that writes a GIF to path, and checks its frames.
func measure(turns int, path string, command []string) (r result, err error) {
	r.seconds = math.Inf(1)
	for range turns {
		start := time.Now()
		if r.printed, err = run("", command...); err != nil {
			return r, err
		}
		r.seconds = min(r.seconds, time.Since(start).Seconds())
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	r.megabytes = float64(len(content)) / 1e6
	g, err := gif.DecodeAll(bytes.NewReader(content))
	if err == nil && (len(g.Image) != frames || g.Config.Width != width || g.Config.Height != height) {
		err = fmt.Errorf("%s wrote %d frames of %dx%d", command[0], len(g.Image), g.Config.Width, g.Config.Height)
	}
	return r, errors.Join(err, os.Remove(path))
}

// checkMean compares the mean that the peer printed with blr's for the rows of
// the last frame. The first frame shows the prior.
func checkMean(blr, rows string, printed []byte) error {
	content, err := os.ReadFile(rows)
	if err != nil {
		return err
	}
	head := strings.Join(strings.SplitAfter(string(content), "\n")[:frames], "")
	answer, err := run(head, append([]string{blr, "fit", "--format=json"}, model...)...)
	if err != nil {
		return err
	}
	var summary struct{ Coefficients [2]struct{ Estimate float64 } }
	var theirs [2]float64
	if _, err := fmt.Sscan(string(printed), &theirs[0], &theirs[1]); err != nil {
		return err
	}
	if err := json.Unmarshal(answer, &summary); err != nil {
		return err
	}
	for j, c := range summary.Coefficients {
		if !(math.Abs(c.Estimate/theirs[j]-1) < 1e-9) {
			return fmt.Errorf("weight %d is %v for blr and %v for the peer", j, c.Estimate, theirs[j])
		}
	}
	return nil
}
