package terms

import (
	"fmt"
	"math"

	"github.com/blr-go/blr/internal/columnar"
)

// A Scope computes checked expressions for the rows of a batch. What it returns may be
// the batch's own memory, and must not be changed.
type Scope struct {
	Rows   int
	Column func(name string) *columnar.Column
	Take   func(n int) []float64 // returns room for n values

	// Err is the first case of a column that holds the wrong kind of value.
	Err error
}

func (s *Scope) fail(column, format string, args ...any) {
	if s.Err == nil {
		s.Err = &ColumnError{Column: column, Err: fmt.Errorf(format, args...)}
	}
}

// Evaluate computes n as numbers, with a time in days and NaN where it is missing.
func (s *Scope) Evaluate(n *Expr) []float64 {
	switch {
	case n.compute != nil:
		return n.compute(s)
	case n.passes:
		return s.Evaluate(n.operands[0])
	case n.name() == "":
		return s.Filled(n.value)
	}
	if c := s.Column(n.name()); c.Kind == columnar.Time {
		return s.Apply(func(seconds float64) float64 { return seconds / SecondsPerDay }, c.Numbers)
	} else if c.Kind == columnar.Number {
		return c.Numbers
	}
	return s.Raw(n.name())
}

// Raw returns a column's numbers, with a time in seconds, and TRUE and FALSE as 1 and 0.
func (s *Scope) Raw(name string) []float64 {
	c := s.Column(name)
	if c.Kind == columnar.Number || c.Kind == columnar.Time {
		return c.Numbers
	}
	out := s.Filled(math.NaN())
	for i := range out {
		switch {
		case c.Missing(i):
		case c.Levels[c.Codes[i]] == "TRUE":
			out[i] = 1
		case c.Levels[c.Codes[i]] == "FALSE":
			out[i] = 0
		case s.Err == nil:
			s.fail(name, "column %q holds text such as %q, where the model needs numbers", name, c.Levels[c.Codes[i]])
		}
	}
	return out
}

// Cells computes n as a column of its own kind. Every category comes from here, whether
// it is read, compared, cut or chosen.
func (s *Scope) Cells(n *Expr) columnar.Column {
	switch n = n.bare(); {
	case n.name() != "":
		return *s.Column(n.name())
	case n.kind == exprString:
		return columnar.Column{Kind: columnar.Text, Codes: make([]int32, s.Rows), Levels: []string{n.text}}
	case n.gives == typeLogical:
		return coded(s.Evaluate(n), []string{"FALSE", "TRUE"})
	case n.isCall("cut"):
		return coded(s.Evaluate(n), n.order)
	}
	switch kind := s.kindOf(n); kind {
	case columnar.Text:
		return s.chooseLevels(n)
	case columnar.Unknown:
		return columnar.Column{}
	case columnar.Time:
		return columnar.Column{Kind: kind, Numbers: s.choose(n, func(x *Expr) []float64 {
			if c := s.Cells(x); c.Kind == kind {
				return c.Numbers
			}
			return s.Filled(math.NaN())
		})}
	}
	return columnar.Column{Kind: columnar.Number, Numbers: s.Evaluate(n)}
}

func (s *Scope) kindOf(n *Expr) columnar.Kind {
	return n.KindIn(func(name string) columnar.Kind { return s.Column(name).Kind })
}

// coded returns the column whose values are the given places in levels.
func coded(places []float64, levels []string) columnar.Column {
	c := columnar.Column{Kind: columnar.Text, Codes: make([]int32, len(places)), Levels: levels}
	for i, place := range places {
		if c.Codes[i] = -1; !math.IsNaN(place) {
			c.Codes[i] = int32(place)
		}
	}
	return c
}

// levels computes n, and returns what gives its level in a row, or "" where it is missing.
func (s *Scope) levels(n *Expr) func(row int) string {
	c := s.Cells(n)
	spelt := make([]string, len(c.Levels))
	for code, text := range c.Levels {
		spelt[code] = LevelOfText(text)
	}
	return func(i int) string {
		switch {
		case c.Missing(i):
			return ""
		case c.Kind == columnar.Text:
			return spelt[c.Codes[i]]
		case c.Kind == columnar.Time:
			return LevelOfTime(c.Numbers[i])
		}
		return LevelOfNumber(c.Numbers[i])
	}
}

// Filled returns a column that has one value in every row.
func (s *Scope) Filled(value float64) []float64 {
	out := s.Take(s.Rows)
	for i := range out {
		out[i] = value
	}
	return out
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
