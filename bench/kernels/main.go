// Command kernels times Model.Learn and Stats.AddRows against Eigen and OpenBLAS, on one thread
// and the same rows, checks that the answers agree, and prints a Markdown table for each
// set of vector instructions that the processor has. AVX2 comes first, since most have no more.
//
//	go run ./bench/kernels -peers DIR [-dims 3,17,50,300]
//
// DIR is a conda-forge prefix that holds OpenBLAS. Eigen is looked for there and in /usr/include.
package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/kernel"
)

// A contest is some work of ours against the fastest variant of a peer.
type contest struct {
	work, peer string
	ours       func(*input, int) (result, error)
	variants   []variant
	onlyDims   []int
}

var contests = []contest{
	{"`Model.Learn`", "Eigen `LLT` solve and `rankUpdate`", learn, []variant{{"eigen", "cholesky"}}, nil},
	{"`Model.Learn`", "covariance RLS (unstable), the faster of Eigen and OpenBLAS", learn,
		[]variant{{"eigen", "half"}, {"eigen", "full"}, {"openblas", "half"}, {"openblas", "full"}}, nil},
	{"`Model.Learn`", "covariance RLS in Eigen, compiled for one d", learn, []variant{{"eigen", "fixed"}}, []int{2, 8, 32}},
	{"`Stats.AddRows`", "LAPACK QR (`dtpqrt`)", addRows, grid("dtpqrt", []string{"128", "512", "2048"}, []string{"2", "4", "8", "16", "32"}), nil},
	{"`Stats.AddRows`", "float64 `dsyrk` (half the digits)", addRows, grid("dsyrk", []string{"128", "512", "2048"}), nil},
}

// result is the time of a run and its answer, as peers/peer.h describes them.
type result struct {
	seconds float64
	answer  []float64
}

func main() {
	log.SetFlags(0)
	prefix := flag.String("peers", "", "the `prefix` in which OpenBLAS is installed")
	verbose := flag.Bool("v", false, "name the fastest variant of each peer")
	dims := []int{2, 8, 32, 128, 400, 512}
	flag.Func("dims", "the numbers of weights, as a comma-separated `list`", func(list string) error {
		dims = nil
		return json.Unmarshal([]byte("["+list+"]"), &dims)
	})
	flag.Parse()
	if *prefix == "" || len(dims) == 0 || slices.Min(dims) < 1 {
		flag.Usage()
		os.Exit(2)
	}
	runtime.GOMAXPROCS(1)
	paths := kernel.Paths()
	for _, path := range slices.Backward(paths[:max(1, len(paths)-1)]) { // the last is the portable one
		kernel.Use(path)
		if err := run(*prefix, dims, path, *verbose); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("Each cell is the peer's time over blr's, then both in ns a row. All answers agree to 8 digits.")
}

func run(prefix string, dims []int, path kernel.Path, verbose bool) error {
	dir, err := os.MkdirTemp("", "blr-kernels")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if prefix, err = filepath.Abs(prefix); err != nil {
		return err
	}
	if err := buildPeers(dir, prefix, path); err != nil {
		return err
	}

	header, lines := fmt.Sprintf("| Work (%v) | Peer |", path), make([]string, len(contests))
	for _, dim := range dims {
		header += fmt.Sprintf(" d = %d |", dim)
		in, err := newInput(dir, dim)
		if err != nil {
			return err
		}
		for i, c := range contests {
			cell := ""
			if c.onlyDims == nil || slices.Contains(c.onlyDims, dim) {
				if cell, err = c.play(in, verbose); err != nil {
					return err
				}
			}
			lines[i] += " " + cell + " |"
		}
	}
	fmt.Printf("%s\n|---|---|%s\n", header, strings.Repeat("---|", len(dims)))
	for i, c := range contests {
		fmt.Printf("| %s | %s |%s\n", c.work, c.peer, lines[i])
	}
	fmt.Println()
	return nil
}

// play returns a cell of the table. The sides take turns, and each keeps its best time.
func (c contest) play(in *input, verbose bool) (string, error) {
	v, err := fastest(c.variants, in)
	if err != nil {
		return "", err
	}
	// There are enough rows that the time includes a Model's share of rebuilds.
	passes := max(2, (max(16384, 64*in.dim)+in.rows-1)/in.rows)
	ours, theirs := math.Inf(1), math.Inf(1)
	for turn, start := 0, time.Now(); turn < 7 && time.Since(start) < time.Second; turn++ {
		// A peer starts with its rows in the cache, having just read them. So do we.
		kernel.Dot(in.xs, in.xs)
		kernel.Dot(in.ys, in.ys)
		our, err := c.ours(in, passes)
		if err != nil {
			return "", err
		}
		their, err := v.run(in, in.rows, passes)
		if err != nil {
			return "", err
		}
		if !slices.EqualFunc(our.answer, their.answer, func(a, b float64) bool { return math.Abs(a-b) <= 1e-8*math.Abs(b) }) {
			return "", fmt.Errorf("at d = %d, blr answers %v but %v answers %v", in.dim, our.answer, v, their.answer)
		}
		ours, theirs = min(ours, our.seconds), min(theirs, their.seconds)
	}
	if verbose {
		log.Printf("d = %d: %v", in.dim, v)
	}
	perRow := func(seconds float64) string {
		ns := seconds * 1e9 / float64(in.rows*passes)
		if ns < 100 {
			return fmt.Sprintf("%.1f", ns)
		}
		return fmt.Sprintf("%.0f", ns)
	}
	return fmt.Sprintf("**%.1f×** %s / %s", theirs/ours, perRow(theirs), perRow(ours)), nil
}

// input is rows with an intercept, in memory for us and in a file for the peers.
type input struct {
	dim, rows int
	xs, ys    []float64
	file      string
}

func newInput(dir string, dim int) (*input, error) {
	in := &input{dim: dim, rows: 4096 * max(1, 128/dim), file: filepath.Join(dir, "rows")}
	rng := rand.New(rand.NewPCG(1, uint64(dim)))
	var file []byte
	for range in.rows {
		row := make([]float64, dim+1)
		row[0], row[dim] = 1, 1+rng.NormFloat64()
		for j := 1; j < dim; j++ {
			row[j] = rng.NormFloat64()
			row[dim] += row[j]
		}
		in.xs, in.ys = append(in.xs, row[:dim]...), append(in.ys, row[dim])
		for _, v := range row {
			file = binary.NativeEndian.AppendUint64(file, math.Float64bits(v))
		}
	}
	return in, os.WriteFile(in.file, file, 0o600)
}

func learn(in *input, passes int) (result, error) {
	m, err := blr.New(in.dim, blr.Normal{SD: []float64{1}, NoiseSD: 1})
	if err != nil {
		return result{}, err
	}
	squares, variances, start := 0.0, 0.0, time.Now()
	for range passes {
		for r, y := range in.ys {
			before, err := m.Learn(in.xs[r*in.dim:][:in.dim], y)
			if err != nil {
				return result{}, err
			}
			squares += before.Loc * before.Loc
			variances += before.Scale * before.Scale
		}
	}
	return result{time.Since(start).Seconds(), []float64{squares, variances}}, nil
}

func addRows(in *input, passes int) (result, error) {
	s, start := blr.NewStats(in.dim), time.Now()
	for range passes {
		if err := s.AddRows(in.xs, in.ys); err != nil {
			return result{}, err
		}
	}
	seconds := time.Since(start).Seconds()
	post, err := s.Posterior(blr.Flat{})
	if err != nil {
		return result{}, err
	}
	return result{seconds, post.Mean()}, nil
}
