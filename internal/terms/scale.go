package terms

import (
	"fmt"
	"math"
	"slices"
)

// A Scale relates the left side of a formula to the one column in it. Both directions are
// monotone for all numbers: one beyond a function's range goes to the end of that range.
type Scale struct {
	Column string
	Falls  bool   // the left side falls as the column rises
	steps  []step // from the column outwards
}

// A step is one function within a left side.
type step struct {
	to, from func(float64) float64
	slope    func(x float64) float64 // of to, without its sign
	falls    bool
}

// To returns the left side for a value of the column.
func (s *Scale) To(y float64) float64 {
	for _, step := range s.steps {
		y = step.to(y)
	}
	return y
}

// From returns the value of the column for one of the left side.
func (s *Scale) From(z float64) float64 {
	for _, step := range slices.Backward(s.steps) {
		z = step.from(z)
	}
	return z
}

// Slope returns the size of the derivative of To.
func (s *Scale) Slope(y float64) float64 {
	slope := 1.0
	for _, step := range s.steps {
		slope, y = slope*step.slope(y), step.to(y)
	}
	return slope
}

// Scale returns that of the left side, or why it cannot be undone.
func (f *Formula) Scale() (*Scale, error) {
	s, n := new(Scale), f.Response.bare()
	for n.kind != exprName {
		inner, steps := undo(n)
		if inner == nil {
			why := "is not a rising or falling function of one value"
			if len(f.Response.Columns(nil)) > 1 {
				why = "has more than one column (a rate such as log(y/n) can be written log(y) ~ offset(log(n)) + x)"
			}
			return nil, fmt.Errorf("predictions of %s cannot be put in the response's own units, since %s %s", f.Response, n, why)
		}
		for _, step := range steps {
			s.steps, s.Falls = slices.Insert(s.steps, 0, step), s.Falls != step.falls
		}
		n = inner.bare()
	}
	s.Column = n.text
	return s, nil
}

// undo returns the part of n that holds the column, and the steps from n inwards to that.
// The part is nil unless they are all monotone.
func undo(n *Expr) (*Expr, []step) {
	if n.kind == exprCall {
		return undoCall(n)
	}
	if n.kind != exprOperator || n.gives != typeNumber {
		return nil, nil
	}
	x, c, first := n.args[0], 0.0, len(n.args) == 1 // -x is 0 - x
	if !first {
		other := n.args[1]
		if first = len(x.Columns(nil)) == 0; first {
			x, other = other, x
		}
		var err error
		if c, err = constant(other); err != nil || len(other.Columns(nil)) > 0 {
			return nil, nil
		}
	}
	switch op := n.text; {
	case op == "+":
		return x, []step{line(1, c)}
	case op == "-" && first:
		return x, []step{line(-1, c)}
	case op == "-":
		return x, []step{line(1, -c)}
	case op == "*" && c != 0:
		return x, []step{line(c, 0)}
	case op == "/" && c != 0 && !first:
		return x, []step{line(1/c, 0)}
	case op == "^" && first && c > 0 && c != 1:
		return x, []step{exponential, line(math.Log(c), 0)}
	case op == "^" && !first && (c != math.Trunc(c) || math.Mod(c, 2) == 1):
		return x, []step{power(c)}
	}
	return nil, nil
}

func undoCall(n *Expr) (*Expr, []step) {
	x, base := n.operands[0], map[string]float64{"log": n.value, "log2": 2, "log10": 10}[n.text]
	switch {
	case base != 0:
		steps := []step{line(1/math.Log(base), 0), natural}
		if share, whole := asOdds(x.bare()); share != nil {
			return share, append(steps, odds(whole))
		}
		return x, steps
	case n.text == "log1p":
		return x, []step{{to: func(x float64) float64 { return math.Log1p(max(x, -1)) }, from: math.Expm1, slope: func(x float64) float64 { return 1 / (1 + x) }}}
	case n.text == "sqrt":
		return x, []step{power(0.5)}
	case n.text == "exp":
		return x, []step{exponential}
	case n.text == "I" || n.text == "as.numeric":
		return x, nil
	}
	return nil, nil
}

// asOdds recognises share/(whole - share) for a positive constant whole.
func asOdds(n *Expr) (share *Expr, whole float64) {
	if n.kind != exprOperator || n.text != "/" {
		return nil, 0
	}
	share, rest := n.args[0].bare(), n.args[1].bare()
	if rest.kind != exprOperator || rest.text != "-" || len(rest.args) != 2 || rest.args[0].kind != exprNumber || rest.args[0].value == 0 || rest.args[1].bare().String() != share.String() {
		return nil, 0
	}
	return share, rest.args[0].value
}

func clampedLog(x float64) float64 { return math.Log(max(x, 0)) }

var (
	natural     = step{to: clampedLog, from: math.Exp, slope: func(x float64) float64 { return 1 / x }}
	exponential = step{to: math.Exp, from: clampedLog, slope: math.Exp}
)

func line(slope, intercept float64) step {
	return step{
		to: func(x float64) float64 { return slope*x + intercept }, from: func(z float64) float64 { return (z - intercept) / slope },
		slope: func(float64) float64 { return math.Abs(slope) }, falls: slope < 0,
	}
}

// power is for an odd one, or for a fraction, which takes no number below zero.
func power(p float64) step {
	s := step{slope: func(x float64) float64 { return math.Abs(p) * math.Pow(math.Abs(x), p-1) }, falls: p < 0}
	s.to = func(x float64) float64 {
		if x < 0 && p != math.Trunc(p) {
			return math.Inf(-int(math.Copysign(1, p)))
		}
		return math.Pow(x, p)
	}
	s.from = func(z float64) float64 {
		if p != math.Trunc(p) {
			z = max(z, 0)
		}
		return math.Copysign(math.Pow(math.Abs(z), 1/p), z)
	}
	return s
}

func odds(whole float64) step {
	return step{
		to: func(x float64) float64 { return max(x, 0) / max(whole-x, 0) }, from: func(z float64) float64 { return whole / (1 + 1/z) },
		slope: func(x float64) float64 { return whole / ((whole - x) * (whole - x)) },
	}
}
