package terms

import (
	"math"
	"slices"
	"strings"
	"time"
)

// SecondsPerDay converts a time, which a column holds in seconds, to the days that
// arithmetic sees.
const SecondsPerDay = 86400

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
func checkArithmetic(n *Expr) error {
	switch n.kind {
	case exprDot:
		return errorAt(n.offset, `"." stands for terms, and cannot be used in arithmetic`)
	case exprString:
		return errorAt(n.offset, "a column's name goes in `backquotes`")
	case exprOperator:
		if operators[n.text] == nil {
			return errorAt(n.offset, "%q joins terms; to multiply, write *", n.text)
		}
	case exprCall:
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

func checkFunction(call *Expr) error {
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

// A Scope gives arithmetic its columns and its memory.
type Scope struct {
	Rows   int
	Column func(name string) []float64
	Take   func(n int) []float64 // returns room for n values
}

// Filled returns a column that has one value in every row.
func (s *Scope) Filled(value float64) []float64 {
	out := s.Take(s.Rows)
	for i := range out {
		out[i] = value
	}
	return out
}

// Evaluate computes checked arithmetic for every row. The result may be a
// column of the batch itself, and must not be changed.
func (s *Scope) Evaluate(n *Expr) []float64 {
	switch n.kind {
	case exprName:
		return s.Column(n.text)
	case exprNumber:
		return s.Filled(n.value)
	case exprCall:
		return s.Apply(functions[n.text], s.Evaluate(n.args[0]))
	case exprOperator:
		if len(n.args) == 1 {
			return s.Combine(n.text, s.Filled(0), s.Evaluate(n.args[0]))
		}
		return s.Combine(n.text, s.Evaluate(n.args[0]), s.Evaluate(n.args[1]))
	}
	return s.Evaluate(n.args[0])
}

// Apply returns f of each row.
func (s *Scope) Apply(f func(float64) float64, xs []float64) []float64 {
	out := s.Take(s.Rows)
	for i, x := range xs {
		out[i] = f(x)
	}
	return out
}

// Combine applies an operator, such as "*", to each row of two columns.
func (s *Scope) Combine(operator string, as, bs []float64) []float64 {
	out, f := s.Take(s.Rows), operators[operator]
	for i, a := range as {
		out[i] = f(a, bs[i])
	}
	return out
}

// constant computes an argument that may not depend on the row: arithmetic on
// numbers and pi, TRUE or FALSE, or a quoted date, which counts days.
func constant(n *Expr) (float64, error) {
	if n.kind == exprString {
		if t, ok := ParseTime(n.text); ok {
			return t / SecondsPerDay, nil
		}
		return 0, errorAt(n.offset, `expected a number, or a date such as "2024-01-31"`)
	}
	if err := checkArithmetic(n); err != nil {
		return 0, err
	}
	named := map[string]float64{"pi": math.Pi, "TRUE": 1, "T": 1, "FALSE": 0, "F": 0}
	s := Scope{Rows: 1, Take: func(n int) []float64 { return make([]float64, n) }, Column: func(name string) []float64 {
		if value, ok := named[name]; ok {
			return []float64{value}
		}
		return []float64{math.NaN()}
	}}
	value := s.Evaluate(n)[0]
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errorAt(n.offset, "expected a finite number that does not depend on the data")
	}
	return value, nil
}

// ParseTime reads a date as a formula or an option states one, in seconds since 1970.
func ParseTime(text string) (seconds float64, ok bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return float64(t.Unix()), true
		}
	}
	return 0, false
}
