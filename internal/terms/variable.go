package terms

import (
	"math"
	"slices"
)

var factorFunctions = []string{"factor", "C", "as.Factor"}

// A Variable is what terms multiply together: a column, arithmetic on columns,
// a basis, or a declared category.
type Variable struct {
	Label string
	Input *Expr

	Factor    bool   // declared a category
	Group     bool   // stands on the right of a bar
	Reference string // its chosen reference level, if any

	basis
	// Atoms says what each column of the basis computes, whatever it is
	// called: I(x^2) and the second column of poly(x, 3) have the same atom.
	Atoms []string
}

// Append computes the variable's columns, and appends them to dst.
func (v *Variable) Append(dst []Series, s *Scope) []Series {
	x := s.Evaluate(v.Input)
	if v.expand == nil {
		return append(dst, Series{Values: x})
	}
	return append(dst, v.expand(s, x)...)
}

// Column returns the name of the column that the variable is or categorises,
// and "" if it is computed.
func (v *Variable) Column() string {
	if v.Factor || v.Input.kind == exprName && v.Label == v.Input.text {
		return v.Input.text
	}
	return ""
}

func newVariable(n *Expr) (*Variable, error) {
	v := &Variable{Label: n.Label(), Input: n}
	switch {
	case n.kind == exprCall && slices.Contains(factorFunctions, n.text):
		return v, v.declareFactor(n)
	case n.kind == exprCall && bases[n.text] != nil:
		a, b := bases[n.text](n)
		if a.err != nil {
			return nil, a.err
		}
		v.Input, v.basis, v.Atoms = a.given["x"], b, b.Names
	default:
		v.Names, v.Atoms = []string{v.Label}, []string{v.Label}
		if x, k := asPower(n); x != nil {
			v.Input, v.Atoms = x, []string{powerName(x, k)}
			v.expand = func(s *Scope, x []float64) []Series { return powers(s, x, k)[k-1:] }
		}
	}
	if len(v.Input.Columns(nil)) == 0 {
		if err := checkArithmetic(n); err != nil {
			return nil, err
		}
		return nil, errorAt(n.offset, "%s uses no column", n)
	}
	return v, checkArithmetic(v.Input)
}

// asPower recognises I(x^k) for a small whole k.
func asPower(n *Expr) (x *Expr, k int) {
	if n.kind != exprCall || n.text != "I" || len(n.args) != 1 {
		return nil, 0
	}
	power := n.args[0]
	if power.kind != exprOperator || power.text != "^" || power.args[1].kind != exprNumber {
		return nil, 0
	}
	if k := power.args[1].value; k == math.Trunc(k) && 2 <= k && k <= maxPower {
		return power.args[0], int(k)
	}
	return nil, 0
}

func (v *Variable) declareFactor(call *Expr) error {
	a := matchArguments(call, call.text+`(column) or `+call.text+`(column, ref = "level")`, "x", "ref")
	if a.err != nil {
		return a.err
	}
	if v.Input = a.given["x"]; v.Input.kind != exprName {
		return errorAt(v.Input.offset, "%s() takes a column's name", call.text)
	}
	v.Factor, v.Label = true, call.text+"("+v.Input.String()+")"
	ref := a.given["ref"]
	if ref != nil && ref.kind == exprCall && ref.text == "Treatment" && len(ref.args) == 1 {
		ref = ref.args[0] // as statsmodels spells it
	}
	switch {
	case ref == nil:
	case ref.kind == exprString || ref.kind == exprName:
		v.Reference = LevelOfText(ref.text)
	default:
		v.Reference = LevelOfNumber(a.number("ref", 0))
	}
	return a.err
}

// checkContrasts refuses C(g, sum), whose second argument is in R a way to code
// the levels, and here would be taken for the reference level.
func checkContrasts(n *Expr) error {
	if n.kind == exprCall && n.text == "C" && len(n.args) == 2 && n.args[1].kind == exprName && n.args[1].keyword == "" {
		return errorAt(n.args[1].offset, `blr has only treatment contrasts: write C(%[1]s), or C(%[1]s, ref = "level") to choose the reference level`, n.args[0])
	}
	return nil
}
