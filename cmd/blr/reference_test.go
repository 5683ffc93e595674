package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/refdata"
)

func TestAgreesWithR(t *testing.T) {
	var fits []struct {
		File string
		formula.Summary
		Coefficients []struct {
			Name string `json:"r_name"`
			formula.Coefficient
		} `json:"coefficients"`
	}
	readJSON(t, refdata.Path(t, "real/expected.json"), &fits)
	bare := strings.NewReplacer("`", "", "[", "", "]", "")
	for _, want := range fits {
		t.Run(want.Formula, func(t *testing.T) {
			agree := func(what string, got, want formula.Float) {
				if math.IsNaN(float64(got)) != math.IsNaN(float64(want)) || math.Abs(float64(got/want-1)) > 1e-9 {
					t.Errorf("%s is %v, and R has %v", what, got, want)
				}
			}
			got := summaryOf(t, "fit", want.Formula, refdata.Path(t, "real/"+want.File))
			if got.Rows != want.Rows || len(got.Coefficients) != len(want.Coefficients) {
				t.Fatalf("got %d rows and %d weights, and R has %d and %d", got.Rows, len(got.Coefficients), want.Rows, len(want.Coefficients))
			}
			agree("df", got.DF, want.DF)
			agree("the noise", got.NoiseSD, want.NoiseSD)
			for j, c := range want.Coefficients {
				if term := got.Coefficients[j].Term; bare.Replace(term) != bare.Replace(c.Name) {
					t.Errorf("weight %d is %s, and R has %s", j, term, c.Name)
				}
				agree(c.Name, got.Coefficients[j].Estimate, c.Estimate)
				agree(c.Name+"'s error", got.Coefficients[j].StdError, c.StdError)
			}
		})
	}
}

// digits is how many of x agree with a certified decimal, up to its 15.
func digits(x formula.Float, certified string) float64 {
	want, _ := new(big.Rat).SetString(certified)
	miss := new(big.Rat).SetFloat64(float64(x))
	relative, _ := miss.Quo(miss.Sub(miss, want), want).Float64()
	return min(15, -math.Log10(math.Abs(relative)))
}

func TestNIST(t *testing.T) {
	var certified map[string]struct{ Estimate, SD []string }
	readJSON(t, refdata.Path(t, "nist/certified.json"), &certified)
	for _, set := range []struct {
		name, formula string
		digits        float64
	}{
		{"norris", "y ~ x", 13.8}, {"pontius", "y ~ poly(x, 2)", 13.2},
		{"noint1", "y ~ 0 + x", 14.4}, {"noint2", "y ~ 0 + x", 14.4}, {"longley", "y ~ .", 14.3},
		{"wampler1", "y ~ poly(x, 5)", 14.5}, {"wampler2", "y ~ poly(x, 5)", 12.9}, {"wampler3", "y ~ poly(x, 5)", 14.5},
		{"wampler4", "y ~ poly(x, 5)", 14.5}, {"wampler5", "y ~ poly(x, 5)", 14.5}, {"filip", "y ~ poly(x, 10)", 12.5},
	} {
		path, state := refdata.Path(t, "nist/"+set.name+".csv"), t.TempDir()+"/state.blr"
		output(t, "", "stream", set.formula, path, "--state", state)
		for verb, got := range map[string]formula.Summary{"fit": summaryOf(t, "fit", set.formula, path), "stream": summaryOf(t, "summary", state)} {
			weights, errors := 15.0, 15.0
			for j, want := range certified[set.name].Estimate {
				c, sd := got.Coefficients[j], certified[set.name].SD[j]
				weights = min(weights, digits(c.Estimate, want))
				if exact := strings.Trim(sd, "0.") == ""; !exact {
					errors = min(errors, digits(c.StdError, sd))
				} else if !(c.StdError < 1e-8) {
					t.Errorf("%s fits exactly, but %s has the error %v", set.name, c.Term, c.StdError)
				}
			}
			t.Logf("%-8s %-6s weights %.1f, errors %.1f", set.name, verb, weights, errors)
			if len(certified[set.name].Estimate) != len(got.Coefficients) || weights < set.digits || errors < 12 {
				t.Errorf("%s by %s has %.1f digits, and %.1f in its errors; want %v and 12", set.name, verb, weights, errors, set.digits)
			}
		}
	}
}

func TestSameBitsOnAnyCores(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := []byte("x,z,g,y\n")
	for range 60_000 {
		rows = fmt.Appendf(rows, "%v,%v,g%d,%v\n", rng.NormFloat64(), rng.Float64(), rng.IntN(9), rng.ExpFloat64())
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, args := range [][]string{{"y ~ x*z"}, {"y ~ x*g"}, {"y ~ x", "--by", "g", "--half-life", "900"}} {
		var first string
		for _, cores := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(cores)
			model := output(t, string(rows), append([]string{"fit", "-o", "-"}, args...)...)
			if cores == 1 {
				first = model
			}
			if model != first || !json.Valid([]byte(model)) {
				t.Errorf("%q on %d cores differs from one core", args, cores)
			}
		}
	}
}
