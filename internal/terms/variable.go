package terms

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
)

var factorFunctions = []string{"factor", "C", "as.factor"}

// A Variable is what terms multiply together: a column, arithmetic on columns,
// a basis, or a declared category.
type Variable struct {
	Label string
	Input *Expr

	Factor    bool   // a category, whatever its columns hold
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

// IsPlain reports whether a variable is one column as it stands.
func (v *Variable) IsPlain() bool { return v.expand == nil && v.Input.IsColumn() }

// Column returns the name of the column that the variable is or categorises, or spells what
// it computes if that can be a category. Otherwise it returns "".
func (v *Variable) Column() string {
	if v.Factor || v.expand == nil && v.Input.gives == typeColumn {
		return v.Input.Label()
	}
	return ""
}

// IsCategory reports whether the variable has levels, if its columns have the given kinds.
func (v *Variable) IsCategory(kindOf func(column string) columnar.Kind) bool {
	return v.Factor || v.expand == nil && v.Input.KindIn(kindOf) == columnar.Text
}

// MovesWith reports whether a row cannot be given another value of v and keep that of other. The hour,
// the weekday and the month of a time are apart from one another, and from a straight trend in it.
func (v *Variable) MovesWith(other *Variable) bool {
	a, b := v.Input, other.Input
	if a.isCalendar() && (other.IsPlain() || b.isCalendar() && a.text != b.text) || b.isCalendar() && v.IsPlain() {
		return false
	}
	columns := a.Columns(nil)
	return slices.ContainsFunc(b.Columns(nil), func(name string) bool { return slices.Contains(columns, name) })
}

// RankOf returns the rank of one of the variable's levels. Those of a cut() are as its intervals.
func (v *Variable) RankOf(level string) Rank {
	if order := v.Input.order; order != nil {
		return Rank{value: float64(slices.Index(order, level))}
	}
	return RankOf(level)
}

// CompareLevels orders two of the variable's levels.
func (v *Variable) CompareLevels(a, b string) int { return v.RankOf(a).Compare(v.RankOf(b)) }

func newVariable(n *Expr) (v *Variable, err error) {
	v = &Variable{Label: n.Label(), Input: n}
	switch x, k := asPower(n); {
	case n.declaresFactor():
		err = v.declareFactor(n)
	case n.kind == exprCall && bases[n.text] != nil:
		a, b := bases[n.text](n)
		if a.err != nil {
			return nil, a.err
		}
		v.Input, v.basis, v.Atoms = a.given["x"], b, b.Names
		err = checkArithmetic(v.Input)
	case x != nil:
		v.Input, v.Names, v.Atoms = x, []string{v.Label}, []string{powerName(x, k)}
		v.expand = func(s *Scope, x []float64) []Series { return powers(s, x, k)[k-1:] }
		err = checkArithmetic(x)
	case n.kind == exprString:
		err = checkArithmetic(n)
	default:
		v.Names, v.Atoms = []string{v.Label}, []string{v.Label}
		err = check(n)
		// A straight line through the hours of a day is hardly ever what is meant.
		v.Factor = err == nil && (n.gives == typeLogical || n.gives == typeText || n.isCalendar())
	}
	if err == nil && len(v.Input.Columns(nil)) == 0 {
		err = errorAt(n.offset, "%s uses no column", n)
	}
	return v, err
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

func (n *Expr) declaresFactor() bool {
	return n.isCall("relevel") || n.kind == exprCall && slices.Contains(factorFunctions, n.text)
}

// declareFactor reads factor() or relevel(), which may stand around one another.
func (v *Variable) declareFactor(call *Expr) error {
	a := matchArguments(call, call.text+`(x, ref = "level")`, "x", "ref")
	if call.text == "relevel" {
		a.require("ref")
	}
	if a.err != nil {
		return a.err
	}
	x, ref := a.given["x"], a.given["ref"]
	if v.Input = x; x.declaresFactor() {
		a.keep(v.declareFactor(x))
	} else if a.keep(check(x)); x.kind == exprString {
		a.fail(x, "a column's name goes in `backquotes`")
	}
	if v.Factor, v.Label = true, call.text+"("+x.String()+")"; call.text == "relevel" {
		v.Label = call.String()
	}
	if ref != nil && ref.kind == exprCall && ref.text == "Treatment" && len(ref.args) == 1 {
		ref = ref.args[0] // as statsmodels spells it
	}
	switch {
	case ref == nil:
	case ref.kind == exprString || ref.kind == exprName || ref.kind == exprLiteral:
		v.Reference = LevelOfText(ref.text)
	case call.text == "relevel":
		a.fail(ref, `in R a number here is a level's place among all levels, which one pass cannot know; name the level in quotes, as in ref = "%s"`, ref)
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
