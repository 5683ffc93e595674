package formula

import (
	"math"
	"slices"
)

var factorFunctions = []string{"factor", "C", "as.factor"}

// A variable is what terms multiply together: a column, arithmetic on columns,
// a basis, or a declared category.
type variable struct {
	label string
	input *node

	factor    bool   // declared a category
	reference string // its chosen reference level, if any

	basis
	// atoms says what each column of the basis computes, whatever it is
	// called: I(x^2) and the second column of poly(x, 3) have the same atom.
	atoms []string
}

// column returns the name of the column that the variable is or categorises,
// and "" if it is computed.
func (v *variable) column() string {
	if v.factor || v.input.kind == nodeName && v.label == v.input.text {
		return v.input.text
	}
	return ""
}

func newVariable(n *node) (*variable, error) {
	v := &variable{label: n.label(), input: n}
	switch {
	case n.kind == nodeCall && slices.Contains(factorFunctions, n.text):
		return v, v.declareFactor(n)
	case n.kind == nodeCall && bases[n.text] != nil:
		a, b := bases[n.text](n)
		if a.err != nil {
			return nil, a.err
		}
		v.input, v.basis, v.atoms = a.given["x"], b, b.names
	default:
		v.names, v.atoms = []string{v.label}, []string{v.label}
		v.expand = func(_ *scope, x []float64) []series { return []series{{values: x}} }
		if x, k := asPower(n); x != nil {
			v.input, v.atoms = x, []string{powerName(x, k)}
			v.expand = func(s *scope, x []float64) []series { return powers(s, x, k)[k-1:] }
		}
	}
	if len(v.input.names(nil)) == 0 {
		if err := checkArithmetic(n); err != nil {
			return nil, err
		}
		return nil, errorAt(n.offset, "%s uses no column", n)
	}
	return v, checkArithmetic(v.input)
}

// asPower recognises I(x^k) for a small whole k.
func asPower(n *node) (x *node, k int) {
	if n.kind != nodeCall || n.text != "I" || len(n.args) != 1 {
		return nil, 0
	}
	power := n.args[0]
	if power.kind != nodeOperator || power.text != "^" || power.args[1].kind != nodeNumber {
		return nil, 0
	}
	if k := power.args[1].value; k == math.Trunc(k) && 2 <= k && k <= maxPower {
		return power.args[0], int(k)
	}
	return nil, 0
}

func (v *variable) declareFactor(call *node) error {
	a := matchArguments(call, call.text+`(column) or `+call.text+`(column, ref = "level")`, "x", "ref")
	if a.err != nil {
		return a.err
	}
	if v.input = a.given["x"]; v.input.kind != nodeName {
		return errorAt(v.input.offset, "%s() takes a column's name", call.text)
	}
	v.factor, v.label = true, call.text+"("+v.input.String()+")"
	ref := a.given["ref"]
	if ref != nil && ref.kind == nodeCall && ref.text == "Treatment" && len(ref.args) == 1 {
		ref = ref.args[0] // as statsmodels spells it
	}
	switch {
	case ref == nil:
	case ref.kind == nodeString || ref.kind == nodeName:
		v.reference = levelOfText(ref.text)
	default:
		v.reference = levelOfNumber(a.number("ref", 0))
	}
	return a.err
}
