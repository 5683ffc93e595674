package terms

import (
	"math"

	"github.com/blr-go/blr/internal/columnar"
)

// constant computes an argument that may not depend on the row: arithmetic on
// numbers and pi, TRUE or FALSE, or a quoted date, which counts days.
func constant(n *Expr) (float64, error) {
	value, err := unbounded(n)
	if err == nil && math.IsInf(value, 0) {
		return 0, errorAt(n.offset, "expected a finite number")
	}
	return value, err
}

// unbounded is constant for a place that takes Inf too.
func unbounded(n *Expr) (float64, error) {
	if n.kind == exprString {
		if t, ok := ParseTime(n.text); ok {
			return t / SecondsPerDay, nil
		}
		return 0, errorAt(n.offset, `expected a number, or a date such as "2024-01-31"`)
	}
	if err := checkArithmetic(n); err != nil {
		return 0, err
	}
	named, known := map[string]float64{"pi": math.Pi, "Inf": math.Inf(1), "T": 1, "F": 0}, true
	s := Scope{Rows: 1, Take: func(n int) []float64 { return make([]float64, n) }, Column: func(name string) *columnar.Column {
		value, ok := named[name]
		known = known && ok
		return new(columnar.Numbers(name, value))
	}}
	value := s.Evaluate(n)[0]
	if !known || math.IsNaN(value) {
		return 0, errorAt(n.offset, "expected a finite number that does not depend on the data")
	}
	return value, nil
}

// items returns the members of a list that is written with c(), or else n alone.
func items(n *Expr) []*Expr {
	if !n.isCall("c") {
		return []*Expr{n}
	}
	var all []*Expr
	for _, arg := range n.args {
		all = append(all, items(arg)...)
	}
	return all
}

// numbers computes a list of constants, in which 1:5 and seq(0, 100, by = 10) may stand.
func numbers(list *Expr) (values []float64, _ error) {
	for _, item := range items(list) {
		a := &arguments{call: item}
		switch {
		case item.isCall("seq"):
			a = matchArguments(item, "seq(from, to, by)", "from", "to", "by")
			a.require("to")
		case item.kind == exprOperator && item.text == ":":
			a.given = map[string]*Expr{"from": item.args[0], "to": item.args[1]}
		default:
			value, err := unbounded(item)
			if values = append(values, value); err != nil {
				return nil, err
			}
			continue
		}
		from, to := a.number("from", 0), a.number("to", 0)
		by := a.number("by", math.Copysign(1, to-from))
		steps := math.Floor((to-from)/by + 1e-10) // R's allowance for rounding
		if !(steps >= 0 && steps+float64(len(values)) < MaxWeights) {
			a.fail(nil, "%s must make from 1 to %d numbers", item, MaxWeights)
		}
		if a.err != nil {
			return nil, a.err
		}
		for k := range int(steps) + 1 {
			values = append(values, min(max(from+float64(float64(k)*by), min(from, to)), max(from, to)))
		}
	}
	return values, nil
}
