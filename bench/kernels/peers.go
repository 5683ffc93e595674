package main

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/internal/kernel"
)

//go:embed peers
var sources embed.FS

// peerEnvironment suits the peers that were last built.
var peerEnvironment []string

// buildPeers compiles the peer programs into dir, for the same instructions as path uses.
func buildPeers(dir, prefix string, path kernel.Path) error {
	common := []string{"-std=c++17", "-O3", "-march=native", "-DNDEBUG"}
	// OpenBLAS gets one thread, and is left to detect the processor for itself.
	peerEnvironment = append(
		slices.DeleteFunc(os.Environ(), func(s string) bool { return strings.HasPrefix(s, "OPENBLAS_") }),
		"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1")
	if path != kernel.Paths()[0] {
		common = append(common, "-mno-avx512f")
		// OpenBLAS's AVX2 kernels crash on some newer processors unless they are also told a cache size.
		peerEnvironment = append(peerEnvironment, "OPENBLAS_CORETYPE=Haswell", "OPENBLAS_L2_SIZE=512")
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return err
	}
	lib := filepath.Join(prefix, "lib")
	programs := map[string][]string{
		"eigen":    {"-isystem", filepath.Join(prefix, "include", "eigen3"), "-isystem", "/usr/include/eigen3"},
		"openblas": {"-L", lib, "-Wl,-rpath," + lib, "-l:libopenblas.so.0"},
	}
	done := make(chan error)
	for name, flags := range programs {
		go func() {
			args := []string{"-o", filepath.Join(dir, name), filepath.Join(dir, "peers", name+".cpp")}
			output, err := exec.Command("c++", slices.Concat(common, args, flags)...).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("building the %s peer: %w\n%s", name, err, output)
			}
			done <- err
		}()
	}
	var errs []error
	for range programs {
		errs = append(errs, <-done)
	}
	return errors.Join(errs...)
}

// A variant is one way to run a peer: its program, its method, and any tuning.
type variant []string

func (v variant) String() string { return strings.Join(v, " ") }

func (v variant) run(in *input, rows, passes int) (result, error) {
	args := []string{v[1], in.file, strconv.Itoa(in.dim), strconv.Itoa(rows), strconv.Itoa(passes)}
	cmd := exec.Command(filepath.Join(filepath.Dir(in.file), v[0]), append(args, v[2:]...)...)
	cmd.Env, cmd.Stderr = peerEnvironment, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return result{}, fmt.Errorf("running %v: %w", v, err)
	}
	var numbers []float64
	for _, field := range strings.Fields(string(output)) {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return result{}, fmt.Errorf("output of %v: %w", v, err)
		}
		numbers = append(numbers, number)
	}
	if len(numbers) < 2 {
		return result{}, fmt.Errorf("%v printed no answer", v)
	}
	return result{numbers[0], numbers[1:]}, nil
}

// fastest returns the variant that does best in a short trial.
func fastest(variants []variant, in *input) (best variant, err error) {
	if len(variants) == 1 {
		return variants[0], nil
	}
	least := 0.0
	for _, v := range variants {
		r, err := v.run(in, in.rows/2, 1)
		if err != nil {
			return nil, err
		}
		if best == nil || r.seconds < least {
			best, least = v, r.seconds
		}
	}
	return best, nil
}

// grid returns a variant of an OpenBLAS method for every combination of the tunings.
func grid(method string, tunings ...[]string) []variant {
	variants := []variant{{"openblas", method}}
	for _, values := range tunings {
		var longer []variant
		for _, v := range variants {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(v), value))
			}
		}
		variants = longer
	}
	return variants
}
