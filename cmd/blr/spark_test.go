package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/refdata"
)

// inPasses fits a CSV file as blr_spark does, and returns the model's path. The rows are sorted
// first, so that no partition is like the whole.
func inPasses(t *testing.T, path string, partitions int, fit ...string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines, dir := slices.Collect(strings.Lines(string(text))), t.TempDir()
	header, rows := lines[0], slices.Sorted(slices.Values(lines[1:]))
	write := func(name, model string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(model), 0o666); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	verdict, model := "again", output(t, header, append([]string{"fit", "--output=-"}, fit...)...)
	for verdict == "again" {
		paths := []string{write("model", model)}
		for part := range slices.Chunk(rows, (len(rows)+partitions-1)/partitions) {
			paths = append(paths, write(fmt.Sprint(len(paths)), output(t, header+strings.Join(part, ""), "spark", "learn", paths[0])))
		}
		if len(paths) > 3 { // as a branch of the tree does
			paths = append(paths[:2:2], write("branch", output(t, "", append([]string{"merge", "--output=-"}, paths[2:]...)...)))
		}
		verdict, model, _ = strings.Cut(output(t, "", append([]string{"spark", "advance"}, paths...)...), "\n")
	}
	return write("model", model)
}

func wantDigits(t *testing.T, what string, got, want formula.Float, digits float64) {
	t.Helper()
	if math.IsNaN(float64(got)) != math.IsNaN(float64(want)) || math.Abs(float64(got/want-1)) > math.Pow(10, -digits) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestSparksPassesEndAtRsAnswer(t *testing.T) {
	var references []struct {
		Kind, File, Formula string
		Estimate            []formula.Float
		StdError            []formula.Float `json:"std_error"`
	}
	readJSON(t, refdata.Path(t, "models/expected.json"), &references)
	for _, want := range references {
		for _, partitions := range []int{1, 7} {
			if !slices.Contains([]string{"binomial", "poisson", "negative-binomial"}, want.Kind) {
				break
			}
			t.Run(fmt.Sprint(want.Kind, " ", want.File, " ", partitions), func(t *testing.T) {
				got := summaryOf(t, "summary", inPasses(t, refdata.Path(t, "models/"+want.File), partitions, want.Formula, "--family", want.Kind))
				for j, estimate := range want.Estimate {
					c := got.Coefficients[j]
					wantDigits(t, c.Term, c.Estimate, estimate, 6)
					wantDigits(t, c.Term+"'s error", c.StdError, want.StdError[j], 4)
				}
			})
		}
	}
}

func TestSparksPassesEndAtFitsAnswer(t *testing.T) {
	text := []byte("g,t,x,y,n,apart\n")
	for i := range 600 {
		x, noise := math.Sin(float64(i)), math.Sin(float64(i*i))
		n := int(math.Exp(x + noise + 0.2*float64(i%5)))
		text = fmt.Appendf(text, "g%d,%d,%v,%v,%d,%d\n", i%5, i, x, 2*x+noise+float64(999*(i%40/39)), n, n*min(1, 4-i%5))
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, fit := range [][]string{
		{"y ~ x", "--family=student"},
		{"y ~ x", "--family=normal"},
		{"n ~ x + (1 | g)", "--family=poisson"},
		{"apart ~ x + g", "--family=poisson"},
		{"n ~ x", "--family=negative-binomial", "--by=g"},
		{"n ~ x", "--family=poisson", "--time=t", "--half-life=100"},
		{"n ~ x", "--family=poisson", "--time=t", "--window=200"},
		{"n ~ x", "--family=poisson", "--cluster=g", "--prior=normal(0,1)"},
	} {
		t.Run(strings.Join(fit, " "), func(t *testing.T) {
			got := strings.Split(output(t, "", "summary", inPasses(t, path, 7, fit...)), "\n")
			for line := range strings.Lines(output(t, "", slices.Concat([]string{"fit"}, fit, []string{path})...)) {
				if line = strings.TrimSuffix(line, "\n"); !slices.Contains(got, line) {
					t.Errorf("fit prints %q, and the passes give\n%s", line, strings.Join(got, "\n"))
					break
				}
			}
		})
	}
}
