package formula_test

import (
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/formula"
)

func crossed() *formula.Batch {
	return formula.NewBatch(formula.Numbers("y", 1, 2, 3, 4, 5, 6), formula.Numbers("x", 1, 4, 2, 8, 5, 7), formula.Numbers("z", 3, 1, 4, 1, 5, 9),
		formula.Texts("a", "p", "q", "r", "p", "q", "r"), formula.Texts("b", "u", "u", "u", "v", "v", "v"))
}

func names(m *formula.Model) string { return strings.Join(must(m.Fit().Solve()).Names, " ") }

// The columns and their order are those of R's model.matrix.
func TestColumns(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ 1":                        "(Intercept)",
		"y ~ x - 1":                    "x",
		"y ~ -1 + x":                   "x",
		"y ~ 0 + x + 1":                "(Intercept) x",
		"y ~ x:z + z + x":              "(Intercept) z x x:z",
		"y ~ x*z - z:x":                "(Intercept) x z",
		"y ~ . - a - b":                "(Intercept) x z",
		"log(y) ~ . - (a + b + z)":     "(Intercept) x",
		"Y ~ . - A - b - X":            "(Intercept) z",
		"y ~ (x + z + b)^2":            "(Intercept) x z b[v] x:z x:b[v] z:b[v]",
		"y ~ a*b":                      "(Intercept) a[q] a[r] b[v] a[q]:b[v] a[r]:b[v]",
		"y ~ 0 + a + b":                "a[p] a[q] a[r] b[v]",
		"y ~ 0 + x + b + a":            "x b[u] b[v] a[q] a[r]",
		"y ~ b:a":                      "(Intercept) b[u]:a[p] b[v]:a[p] b[u]:a[q] b[v]:a[q] b[u]:a[r] b[v]:a[r]",
		"y ~ b/a":                      "(Intercept) b[v] b[u]:a[q] b[v]:a[q] b[u]:a[r] b[v]:a[r]",
		"y ~ x:b":                      "(Intercept) x:b[u] x:b[v]",
		"y ~ 0 + x:b + a":              "a[p] a[q] a[r] x:b[u] x:b[v]",
		"y ~ a:poly(x, 2, raw = TRUE)": "(Intercept) a[p]:x a[q]:x a[r]:x a[p]:x^2 a[q]:x^2 a[r]:x^2",
		`y ~ C(a, ref = "q")`:          "(Intercept) C(a)[p] C(a)[r]",
		"y ~ factor(z)":                "(Intercept) factor(z)[3] factor(z)[4] factor(z)[5] factor(z)[9]",
		"y ~ I(x**2) + offset(z)":      "(Intercept) I(x^2)",
		"y ~ `x` + I(-(x+1)/z) + x:x":  "(Intercept) x I(-(x + 1)/z)",
	} {
		if got := names(learned(t, text, formula.Options{}, crossed())); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestProperPriorKeepsEveryLevel(t *testing.T) {
	m := learned(t, "y ~ a + b", formula.Options{Priors: []string{"a=normal(0,1)"}, NoiseSD: 1}, crossed())
	if got, want := names(m), "(Intercept) a[p] a[q] a[r] b[v]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDotLeavesOut(t *testing.T) {
	ones := func(name string) formula.Column { return formula.Numbers(name, 1, 1, 1, 1, 1) }
	m := learned(t, "y ~ .", formula.Options{Weights: "W", By: []string{"g"}, Time: "t"}, five(ones(""), ones("Unnamed: 0"), ones("w"), ones("g"), ones("t")))
	if got := strings.Join(must(m.Fit().Solve("1")).Names, " "); got != "(Intercept) x" {
		t.Errorf("got %s", got)
	}
}

func TestLevelOrder(t *testing.T) {
	b := formula.NewBatch(formula.Numbers("y", 1, 2, 3, 4, 5, 6, 7), formula.Texts("g", "b", "10", "A", "9", "9.0", "a", "-1"))
	if got, want := names(learned(t, "y ~ 0 + g", formula.Options{}, b)), "g[-1] g[9] g[10] g[a] g[A] g[b]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"y ~ x + * z":                     "\n    y ~ x + * z\n            ^",
		"é ~ x y":                         "backquotes`\n    é ~ x y\n          ^",
		"y ~ (x":                          "closing bracket",
		"y ~ `x":                          "never closed",
		"~ x":                             "before the ~",
		"y x":                             "expected ~",
		"y ~ x | g":                       "a bar stands in brackets",
		"y ~ x $ g":                       "means nothing",
		"y ~ 0":                           "no terms",
		"y ~ 2*x":                         "inside I()",
		"y ~ x^2":                         "I(x^2)",
		"y ~ y":                           "is the response",
		"3 ~ x":                           "must use a column",
		"y ~ I(3)":                        "uses no column",
		"y ~ scale(x)":                    "reads each row once",
		"y ~ I(x - mean(x))":              "write the number",
		"y ~ bs(x, 5)":                    "first pass",
		"y ~ poly(x, 2, raw = FALSE)":     "raw powers",
		"y ~ poly(x, z)":                  "does not depend on the data",
		"y ~ poly(x, 1e9)":                "whole number from 1 to 30",
		"y ~ poly(x)":                     "needs degree",
		"y ~ fourier(x, 2)":               "needs period",
		"y ~ gauss(x, 3, 1, 0)":           "above from",
		"y ~ gauss(x, knots = c(2, 1))":   "must rise",
		"y ~ bs(x, knots=2, from=0,to=1)": "between from and to",
		"y ~ log(factor(g))":              "by itself",
		"y ~ lg(x)":                       "lg() is not supported",
		"y ~ x > 5":                       "inside I()",
		"y ~ R&D":                         "backquotes",
		"y ~ a %in% b":                    "a:b",
		"y ~ I(1 < x < 2)":                "chained",
		"y ~ I(x > 1 && z > 1)":           "write &",
		"y ~ I(x %*% z)":                  "%*% is not supported",
		`y ~ I(g < "m")`:                  "< of text is not supported",
		`y ~ I(g == "")`:                  "is.na()",
		`y ~ I(weekday(t) == "Sat")`:      "is not text",
		`y ~ I(g %in% c("a", 1))`:         "mixes",
		"y ~ I(x %in% z)":                 "does not depend on the data",
		`y ~ log(ifelse(x, "a", "b"))`:    "gives a category",
		"y ~ ifelse(x > 1, 2)":            "needs no",
		"y ~ cut(x, 5)":                   "first pass",
		"y ~ cut(x, c(1, 1, 2))":          "differ",
		`y ~ cut(x, 1:3, labels = "a")`:   "2 intervals, and 1 labels",
		"y ~ cut(x, seq(0, 1e9))":         "from 1 to 4000 numbers",
		"y ~ ns(x, knots = c(1, 2))":      "Boundary.knots",
		"y ~ relevel(g, 2)":               `ref = "2"`,
		"y ~ log(x, 1)":                   "no base",
		"y ~ pmin(x)":                     "two or more",
		`y ~ hour(t, "Mars/Olympus")`:     "time zone",
		`y ~ hour(t, "Local")`:            "time zone",
		"y ~ hour(t + 1)":                 "column of times",
		"y ~ lag(x, -1)":                  "from 1 to 100000",
		"y ~ lag(x, 0:1)":                 "from 1 to 100000",
		"I(y - lag(y)) ~ x":               "offset(lag(y))",
		"y ~ diff(x)":                     "I(x - lag(x))",
		"y ~ x:offset(z)":                 "by itself",
		"y ~ (a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p)^16": "limit",
		"y ~ " + strings.Repeat("(", 200):          "nested",
		"y ~ x" + strings.Repeat("+x", 40000):      "bytes long",
	} {
		_, err := formula.New(text, formula.Options{})
		wantError(t, err, want)
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]formula.Options{
		"must be flat":              {Priors: []string{"cauchy"}},
		"positive standard":         {Priors: []string{"normal(0,0)"}},
		"nearest names are x":       {Priors: []string{"xx=flat"}},
		"noise sd":                  {NoiseSD: math.NaN()},
		"positive number of rows":   {HalfLife: "-3"},
		"duration such as":          {HalfLife: "3 moons", Time: "t"},
		"Options.Time":              {HalfLife: "7d"},
		"a window or by a half-lif": {HalfLife: "7", Window: 3},
		"once each":                 {By: []string{"g", "g"}},
	} {
		_, err := formula.New("y ~ x", options)
		wantError(t, err, want)
	}
}

// design reads a row of the design back from the summary of one row with y = 1.
func design(t *testing.T, text string, x formula.Column) []float64 {
	stats := must(learned(t, "y ~ 0 + "+text, formula.Options{}, formula.NewBatch(x, formula.Numbers("y", 1))).Fit().Solve()).Stats
	row := make([]float64, stats.Dim())
	for j := range row {
		row[j] = stats.Select([]int{j}).Sums().High[1]
	}
	return row
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		text string
		x    float64
		want []float64
	}{
		{"I(-x^2 + 2^3^2/x - 1)", 2, []float64{251}},
		{"log1p(x) + sqrt(abs(-x)) + exp(x)", 4, []float64{math.Log(5), 2, math.Exp(4)}},
		{"cos(2*pi*x/6)", 1, []float64{0.5}},
		{"poly(x - 1, 3, raw = TRUE)", 3, []float64{2, 4, 8}},
		{"gauss(x, 3, 0, 4)", 2, []float64{math.Exp(-0.5), 1, math.Exp(-0.5)}},
		{"sigmoid(x, knots = c(0, 1), width = 0.5)", 1, []float64{1 / (1 + math.Exp(-2)), 0.5}},
		{"fourier(x, 2, period = 12)", 12e9 + 1, []float64{0.5, math.Sqrt(0.75), math.Sqrt(0.75), 0.5}},
		{"fourier(x, 2, 4)", -3, []float64{1, 0, 0, -1}},
		// With no inner knots the splines are Bernstein's polynomials, outside the range too.
		{"bs(x, 3, 0, 1)", 0.5, []float64{0.375, 0.375, 0.125}},
		{"bs(x, 3, 0, 1)", 2, []float64{6, -12, 8}},
		// On evenly spaced knots, a cubic's heights at a knot are 1/6, 2/3, 1/6.
		{"bs(x, 9, 0, 6, intercept = TRUE)", 3, []float64{0, 0, 0, 1. / 6, 2. / 3, 1. / 6, 0, 0, 0}},
		{"bs(x, knots = c(1, 3), Boundary.knots = c(0, 4), degree = 1)", 1.5, []float64{0.75, 0.25, 0}},
	} {
		got := design(t, c.text, formula.Numbers("x", c.x))
		if len(got) != len(c.want) {
			t.Fatalf("%s = %v, want %v", c.text, got, c.want)
		}
		for j, want := range c.want {
			if wantNear(t, c.text, got[j], want, 1e-14); want == 0 && got[j] != 0 {
				t.Errorf("%s has %v for an exact zero", c.text, got[j])
			}
		}
	}
	wantNear(t, "a column named pi", design(t, "I(pi + sin(`pi`) + cos(pi))", formula.Numbers("pi", 0))[0], -1, 0)
	noon := formula.Times("x", time.Date(1970, 1, 11, 12, 0, 0, 0, time.UTC))
	wantNear(t, "a time in days", design(t, "x", noon)[0], 10.5, 0)
	wantNear(t, "a bump on a date", design(t, `gauss(x, knots = "1970-01-11 12:00:00", width = 1)`, noon)[0], 1, 0)
}

// large matches a number that could make a basis too wide to fit quickly.
var large = regexp.MustCompile(`\d[eE]|\d{3}|\d *(\^|\*)`)

func FuzzFormula(f *testing.F) {
	for _, text := range []string{"y ~ .", "log(y) ~ (x + z + a)^2 - x:z", `y ~ C(a, ref = "q")/poly(x, 2) + offset(z)`, "y ~ bs(x, 4, 0, 9) + fourier(z, 2, 2*pi)", "`y` ~ 0 + gauss(x, knots = c(1, 2))",
		`y ~ I(x > 2 & !a %in% c("p", "q") | z %% 2 == 1) * cut(x, c(-Inf, 3, Inf), right = FALSE)`, `log(y, 2) ~ lag(y, 1:2) + lag(a) + hour(x, "UTC")`,
		`sqrt(y/2 - 1) ~ ifelse(is.na(x), a, "r") + relevel(factor(b), "v") + ns(pmin(x, round(z, 1)), 2, 0, 9)`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := formula.New(text, formula.Options{})
		if err != nil {
			if err.Error() == "" {
				t.Fatal("an error has no message")
			}
			return
		}
		_, _ = m.ResponseScale()
		if len(text) < 120 && !large.MatchString(text) && m.Learn(crossed()) == nil && len(saved(m)) < 1<<16 {
			wantSameFit(t, reloaded(m), m, 0)
		}
	})
}
