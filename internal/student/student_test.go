package student

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestAgainstSixtyDigits(t *testing.T) {
	table, err := os.ReadFile("testdata/tails.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		var df, x, p, logDensity float64
		if _, err := fmt.Sscan(line, &df, &x, &p, &logDensity); err != nil {
			t.Fatal(err)
		}
		check := func(name string, got, want, tolerance float64) {
			if !(math.Abs(got-want) <= tolerance) {
				t.Errorf("df %g, t %g: %s = %.17g, want %.17g", df, x, name, got, want)
			}
		}
		check("Tail", Tail(x, df), p, 2e-13*p)
		check("lower Tail", Tail(-x, df), 1-p, 1e-15)
		check("LogDensity", LogDensity(x, df), logDensity, -1e-14*logDensity)
		// Rounding p alone moves t by this much.
		slack := 2e-15 * math.Exp(math.Log(p)-logDensity)
		check("InverseTail", InverseTail(p, df), x, 2e-13*x+slack)
		if p > 1e-4 {
			check("Central", Central(1-2*p, df), x, 2e-13*x+slack/p)
		}
	}
}

func TestInverseTailInvertsTail(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		df := math.Pow(10, 9*rng.Float64()-3)
		p := math.Exp(-math.Pow(10, 10.8*rng.Float64()-8)) / 2
		x := InverseTail(p, df)
		if math.IsInf(x, 1) && Tail(1e308, df) > p {
			continue
		}
		if got := Tail(x, df); !(math.Abs(got-p) <= p*(1e-13-2e-14*math.Log(p))) {
			t.Fatalf("df %g: InverseTail(%g) = %g, whose tail is %g", df, p, x, got)
		}
	}
}

func TestCentralAtUsualLevels(t *testing.T) {
	for _, level := range []float64{0.5, 0.8, 0.9, 0.95, 0.99, 0.999} {
		for df := 0.5; df < 1e30; df *= 1.1 {
			if got := 2 * Tail(Central(level, df), df); !(math.Abs(got/(1-level)-1) < 2e-13) {
				t.Errorf("df %g: level %g leaves out %.17g", df, level, got)
			}
		}
	}
}

func TestExtremesStayInOrder(t *testing.T) {
	for _, df := range []float64{1e-300, 1e-9, 0.5, 1, 30, 1e4, 1e300, math.Inf(1)} {
		last := math.Inf(1)
		for _, p := range []float64{0, 5e-324, 1e-310, 1e-20, 0.1, 0.5 - 1e-16, 0.5, 0.9, 1} {
			x := InverseTail(p, df)
			if !(x <= last) || p == 0.5 && x != 0 {
				t.Errorf("df %g: InverseTail(%g) = %g after %g", df, p, x, last)
			}
			last = x
		}
		if lo, hi := Tail(math.Inf(1), df), Tail(math.Inf(-1), df); lo != 0 || hi != 1 {
			t.Errorf("df %g: the tails at infinity are %g and %g", df, lo, hi)
		}
	}
}
