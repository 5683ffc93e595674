package formula

import (
	"math"
	"slices"
	"strings"
	"time"
)

const secondsPerDay = 86400

var functions = map[string]func(float64) float64{
	"I":     func(x float64) float64 { return x },
	"abs":   math.Abs,
	"cos":   math.Cos,
	"exp":   math.Exp,
	"log":   math.Log,
	"log10": math.Log10,
	"log1p": math.Log1p,
	"log2":  math.Log2,
	"sin":   math.Sin,
	"sqrt":  math.Sqrt,
}

var operators = map[string]func(a, b float64) float64{
	"+": func(a, b float64) float64 { return a + b },
	"-": func(a, b float64) float64 { return a - b },
	"*": func(a, b float64) float64 { return a * b },
	"/": func(a, b float64) float64 { return a / b },
	"^": func(a, b float64) float64 {
		if math.IsNaN(a) || math.IsNaN(b) {
			return math.NaN() // Pow makes 1 of NaN⁰, but a missing value must stay missing
		}
		return math.Pow(a, b)
	},
}

// needFirstPass lists functions of R that look at a whole column, each with
// what to write instead.
var needFirstPass = map[string]string{
	"scale":       "write I((x - m)/s) with numbers for m and s; the flat, auto and ard priors give the same answer in any units",
	"center":      "write I(x - m) with a number for m",
	"standardize": "write I((x - m)/s) with numbers for m and s",
	"mean":        "write the number instead",
	"median":      "write the number instead",
	"sd":          "write the number instead",
	"min":         "write the number instead",
	"max":         "write the number instead",
	"ns":          "write bs(x, df, from, to)",
	"s":           "write bs(x, df, from, to)",
	"cut":         "write bs(x, df, from, to, degree = 1), or add the bins to the file as a column",
	"rank":        "add it to the file as a column",
	"lag":         "add it to the file as a column",
	"diff":        "add it to the file as a column",
}

// checkArithmetic returns an error unless n can be computed from one row.
func checkArithmetic(n *node) error {
	switch n.kind {
	case nodeDot:
		return errorAt(n.offset, `"." stands for terms, and cannot be used in arithmetic`)
	case nodeString:
		return errorAt(n.offset, "a column's name goes in `backquotes`")
	case nodeOperator:
		if operators[n.text] == nil {
			return errorAt(n.offset, "%q joins terms; to multiply, write *", n.text)
		}
	case nodeCall:
		if err := checkFunction(n); err != nil {
			return err
		}
	}
	for _, arg := range n.args {
		if err := checkArithmetic(arg); err != nil {
			return err
		}
	}
	return nil
}

func checkFunction(call *node) error {
	name := call.text
	switch {
	case needFirstPass[name] != "":
		return errorAt(call.offset, "%s() needs other rows than its own, and blr reads each row once: %s", name, needFirstPass[name])
	case bases[name] != nil || slices.Contains(factorFunctions, name) || name == "offset":
		return errorAt(call.offset, "%s() makes a term, and belongs by itself on the right of the ~", name)
	case functions[name] == nil:
		return errorAt(call.offset, "there is no function %s(); there are %s. A column name with brackets goes in `backquotes`", name, strings.Join(functionNames(), ", "))
	case len(call.args) != 1:
		return errorAt(call.offset, "%s() takes one argument", name)
	}
	return nil
}

func functionNames() []string {
	names := []string{"factor", "offset"}
	for name := range functions {
		names = append(names, name)
	}
	for name := range bases {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// A scope gives arithmetic its columns and its memory.
type scope struct {
	n      int
	column func(name string) []float64
	memory *arena
}

// evaluate computes checked arithmetic for every row. The result may be a
// column of the batch itself, and must not be changed.
func (s *scope) evaluate(n *node) []float64 {
	switch n.kind {
	case nodeName:
		return s.column(n.text)
	case nodeNumber:
		return s.memory.filled(s.n, n.value)
	case nodeCall:
		return s.apply(functions[n.text], s.evaluate(n.args[0]))
	case nodeOperator:
		if len(n.args) == 1 {
			return s.combine(operators[n.text], s.memory.filled(s.n, 0), s.evaluate(n.args[0]))
		}
		return s.combine(operators[n.text], s.evaluate(n.args[0]), s.evaluate(n.args[1]))
	}
	return s.evaluate(n.args[0])
}

func (s *scope) apply(f func(float64) float64, xs []float64) []float64 {
	out := s.memory.floats.take(s.n)
	for i, x := range xs {
		out[i] = f(x)
	}
	return out
}

func (s *scope) combine(f func(a, b float64) float64, as, bs []float64) []float64 {
	out := s.memory.floats.take(s.n)
	for i, a := range as {
		out[i] = f(a, bs[i])
	}
	return out
}

// constant computes an argument that may not depend on the row: arithmetic on
// numbers and pi, TRUE or FALSE, or a quoted date, which counts days.
func constant(n *node) (float64, error) {
	if n.kind == nodeString {
		for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
			if t, err := time.Parse(layout, n.text); err == nil {
				return float64(t.Unix()) / secondsPerDay, nil
			}
		}
		return 0, errorAt(n.offset, `expected a number, or a date such as "2024-01-31"`)
	}
	if err := checkArithmetic(n); err != nil {
		return 0, err
	}
	named := map[string]float64{"pi": math.Pi, "TRUE": 1, "T": 1, "FALSE": 0, "F": 0}
	s := scope{n: 1, memory: new(arena), column: func(name string) []float64 {
		if value, ok := named[name]; ok {
			return []float64{value}
		}
		return []float64{math.NaN()}
	}}
	value := s.evaluate(n)[0]
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errorAt(n.offset, "expected a finite number that does not depend on the data")
	}
	return value, nil
}
