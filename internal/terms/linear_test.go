package terms

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

var weightNames = []string{"(Intercept)", "x", "x2", "x-1", "2", "arm[B]", "arm[B]:x", "arm[C]", "age[18-24]", "cut(x)[(0,1]]", "poly(x, 2)1", "x | g[a b]", "é"}

func TestParseLinear(t *testing.T) {
	for _, c := range []struct {
		text     string
		constant float64
		times    map[string]float64
	}{
		{"arm[C]-arm[B]", 0, map[string]float64{"arm[C]": 1, "arm[B]": -1}},
		{"(arm[B] + arm[C])/2 - 3*arm[B]:x", 0, map[string]float64{"arm[B]": 0.5, "arm[C]": 0.5, "arm[B]:x": -3}},
		{"-(Intercept) + x2*1e1 - -x - 4/2", -2, map[string]float64{"(Intercept)": -1, "x2": 10, "x": 1}},
		{"age[18-24]-cut(x)[(0,1]]+(poly(x, 2)1)", 0, map[string]float64{"age[18-24]": 1, "cut(x)[(0,1]]": -1, "poly(x, 2)1": 1}},
		{"x | g[a b] - x", 0, map[string]float64{"x | g[a b]": 1, "x": -1}},
		{"x-1", 0, map[string]float64{"x-1": 1}},
		{"x-10", -10, map[string]float64{"x": 1}},
		{"`x`-1 + 2*`2` + é", -1, map[string]float64{"x": 1, "2": 2, "é": 1}},
	} {
		if got, err := ParseLinear(c.text, weightNames); err != nil || got.Constant != c.constant || !maps.Equal(got.Times, c.times) {
			t.Errorf("%s is %v, %v", c.text, got, err)
		}
	}
}

func TestParseLinearPointsAtTheFault(t *testing.T) {
	for _, c := range []struct{ before, after, reason string }{
		{"", "", "ends early"},
		{"é - ", "arm[D]", `no weight "arm[D]"`},
		{"", "arm[B]:z", `no weight "arm[B]:z"`},
		{"", "exp(x)", `no weight "exp(x)"`},
		{"", "`y z`", `no weight "y z"`},
		{"x + ", "`x", "never closed"},
		{"x ", "* x", "only by a number"},
		{"1 ", "/ x", "only by a number"},
		{"x ", "/ (1 - 1)", "divides by zero"},
		{"x ", "* 1e200", "above 1e+100"},
		{"x", "^2", "means nothing"},
		{"x ", "> x2", "write a - b"},
		{"2 ", "x", "expected +, -, *, / or the end"},
		{"(x", "", "closing bracket"},
		{"", "1 + 1", "no weight in it"},
		{strings.Repeat("(", MaxDepth), "(x", "nested"},
	} {
		_, err := ParseLinear(c.before+c.after, weightNames)
		caret := "\n    " + strings.Repeat(" ", len([]rune(c.before))) + "^"
		if text := fmt.Sprint(err); !strings.Contains(text, c.reason) || !strings.HasSuffix(text, caret) {
			t.Errorf("%s%s gives %v", c.before, c.after, err)
		}
	}
}

func FuzzParseLinear(f *testing.F) {
	for _, seed := range []string{"arm[C] - arm[B]", "(x + `x2`)/2 - 1e3*cut(x)[(0,1]]", "x | g[a b](2)", "-+x ** 2", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, err := ParseLinear(text, weightNames)
		if err != nil {
			_, misspelt := errors.AsType[*SyntaxError](err)
			if _, unknown := errors.AsType[*NameError](err); (misspelt || unknown) != strings.HasSuffix(err.Error(), "^") {
				t.Fatal(err)
			}
			return
		}
		// Spelt out again, it means the same.
		again := fmt.Sprintf("%g", l.Constant)
		for name, times := range l.Times {
			if again += fmt.Sprintf(" + %g * `%s`", times, name); !slices.Contains(weightNames, name) || times-times != 0 {
				t.Fatalf("%v times %s", times, name)
			}
		}
		if same, err := ParseLinear(again, weightNames); err != nil || math.Abs(same.Constant) != math.Abs(l.Constant) || !maps.Equal(same.Times, l.Times) {
			t.Fatalf("%s is %v, %v, and not %v", again, same, err, l)
		}
	})
}
