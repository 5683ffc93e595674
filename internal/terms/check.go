package terms

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
)

// A valueType is what an expression gives, as far as the formula alone tells.
type valueType uint8

const (
	typeNumber  valueType = iota
	typeLogical           // 1 and 0 in arithmetic, and otherwise the levels FALSE and TRUE
	typeText
	typeColumn // whatever the data hold
)

// A Need is what a formula needs a column to hold.
type Need uint8

// The needs.
const (
	AsNumbers Need = iota
	AsFound        // numbers, dates or text, as the data have it
	AsLevels       // a category, whatever its values look like
)

// needFirstPass lists functions of R that look at a whole column, each with
// what to write instead.
var needFirstPass = map[string]string{
	"scale":       "write I((x - m)/s) with numbers for m and s; the flat, auto and ard priors give the same answer in any units",
	"center":      "write I(x - m) with a number for m",
	"standardize": "write I((x - m)/s) with numbers for m and s",
	"mean":        "write the number instead",
	"median":      "write the number instead",
	"quantile":    "write the numbers instead",
	"sd":          "write the number instead",
	"min":         "write the number instead, or pmin() for the least of some values in one row",
	"max":         "write the number instead, or pmax() for the greatest of some values in one row",
	"s":           "write bs(x, df, from, to)",
	"rank":        "add it to the file as a column",
	"cumsum":      "add it to the file as a column",
	"lead":        "add it to the file as a column",
	"diff":        "write I(x - lag(x))",
}

// check returns an error unless n can be computed, and otherwise readies it for a [Scope].
func check(n *Expr) error {
	switch n.kind {
	case exprDot:
		return errorAt(n.offset, `"." stands for terms, and cannot be used in arithmetic`)
	case exprName:
		n.gives = typeColumn
	case exprString:
		if n.gives = typeText; n.text == "" {
			return errorAt(n.offset, "an empty cell is a missing value: ask for one with is.na(), and give one as NA")
		}
	case exprLiteral:
		n.gives = typeLogical
	case exprBrackets:
		return n.passOn(n.args[0])
	case exprOperator:
		return checkOperator(n)
	case exprCall:
		return checkCall(n)
	}
	return nil
}

// checkArithmetic is check for a place that needs a number.
func checkArithmetic(n *Expr) error {
	if err := check(n); err != nil || n.gives != typeText {
		return err
	}
	if n.kind == exprString {
		return errorAt(n.offset, "a column's name goes in `backquotes`")
	}
	return errorAt(n.offset, "%s gives a category, where a number is needed", n)
}

// checkResponse is check for the left side. As a number, cbind(successes, failures) is the share of successes.
func (f *Formula) checkResponse(n *Expr) error {
	if !n.isCall("cbind") {
		return checkArithmetic(n)
	} else if len(n.args) != 2 {
		return errorAt(n.offset, "cbind() takes the successes and the failures")
	}
	f.Outcomes, n.compute = n.args, func(s *Scope) []float64 {
		successes := s.Evaluate(n.args[0])
		return s.Combine("/", successes, s.Combine("+", successes, s.Evaluate(n.args[1])))
	}
	return n.takeNumbers(n.args...)
}

// passOn makes n stand for its one operand.
func (n *Expr) passOn(x *Expr) error {
	err := check(x)
	n.operands, n.gives, n.order, n.passes = []*Expr{x}, x.gives, x.order, true
	return err
}

// takeNumbers checks the operands of arithmetic.
func (n *Expr) takeNumbers(operands ...*Expr) error {
	n.operands = operands
	for _, x := range operands {
		if err := checkArithmetic(x); err != nil {
			return err
		}
	}
	return nil
}

func checkOperator(n *Expr) error {
	switch op := n.text; {
	case op == "%in%":
		return checkMembership(n)
	case comparisons[op] != nil:
		return checkComparison(n)
	case op == "&&" || op == "||":
		return errorAt(n.offset, "%s is for a single value; for columns write %s", op, op[:1])
	case op == ":":
		return errorAt(n.offset, "%q joins terms; to multiply, write *", op)
	case op == "!":
		n.gives, n.compute = typeLogical, func(s *Scope) []float64 { return s.Apply(not, s.Evaluate(n.args[0])) }
	case operators[op] == nil:
		return errorAt(n.offset, "the operator %s is not supported", op)
	case len(n.args) == 1:
		n.compute = func(s *Scope) []float64 { return s.Combine(op, s.Filled(0), s.Evaluate(n.args[0])) }
	default:
		if op == "&" || op == "|" {
			n.gives, n.lenient = typeLogical, true
		}
		n.compute = func(s *Scope) []float64 { return s.Combine(op, s.Evaluate(n.args[0]), s.Evaluate(n.args[1])) }
	}
	return n.takeNumbers(n.args...)
}

func checkCall(call *Expr) error {
	switch name := call.text; {
	case calls[name] != nil:
		return calls[name](call)
	case needFirstPass[name] != "":
		return errorAt(call.offset, "%s() needs other rows than its own, and blr reads each row once: %s", name, needFirstPass[name])
	case bases[name] != nil || slices.Contains(factorFunctions, name) || name == "offset" || name == "relevel":
		return errorAt(call.offset, "%s() makes a term, and belongs by itself on the right of the ~", name)
	case functions[name] == nil:
		names := slices.Concat([]string{"factor", "offset", "relevel"}, slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(calls)), slices.Collect(maps.Keys(bases)))
		slices.Sort(names)
		return errorAt(call.offset, "%s() is not supported; the functions are %s. A column name with brackets goes in `backquotes`", name, strings.Join(names, ", "))
	case len(call.args) != 1:
		return errorAt(call.offset, "%s() takes one argument", name)
	}
	call.compute = func(s *Scope) []float64 { return s.Apply(functions[call.text], s.Evaluate(call.args[0])) }
	return call.takeNumbers(call.args...)
}

// name returns that of the column which n is, and "" if n is computed. A lag is a column
// too, which the rows get before they are encoded.
func (n *Expr) name() string {
	if n.kind == exprName {
		return n.text
	}
	return n.lag.Name
}

// Columns appends to dst the columns that n reads in its own row and that dst does not
// hold yet.
func (n *Expr) Columns(dst []string) []string {
	return n.columns(dst, true)
}

// Required is Columns for only those without which n is certainly missing.
func (n *Expr) Required(dst []string) []string { return n.columns(dst, false) }

func (n *Expr) columns(dst []string, all bool) []string {
	if name := n.name(); name != "" && !slices.Contains(dst, name) {
		return append(dst, name)
	} else if name != "" || n.lenient && !all {
		return dst
	}
	for _, x := range n.operands {
		dst = x.columns(dst, all)
	}
	return dst
}

// Reads visits every column under n, within lags too, given what is needed of n itself.
func (n *Expr) Reads(need Need, visit func(column string, need Need)) {
	if name := n.name(); name != "" {
		visit(name, need)
	}
	for i, x := range n.operands {
		switch {
		case n.passes || n.isCall("lag"):
			x.Reads(need, visit)
		case n.isCall("ifelse") && i > 0 && n.gives == typeColumn:
			x.Reads(min(need, AsFound), visit)
		case n.isCall("ifelse") && i > 0 && n.gives == typeText:
			x.Reads(AsLevels, visit)
		default:
			x.Reads(n.needs, visit)
		}
	}
}

// KindIn returns the kind of column that n gives, if its columns have the given kinds.
func (n *Expr) KindIn(kindOf func(column string) columnar.Kind) columnar.Kind {
	switch {
	case n.gives == typeNumber:
		return columnar.Number
	case n.gives != typeColumn:
		return columnar.Text
	case n.name() != "":
		return kindOf(n.name())
	case n.passes:
		return n.operands[0].KindIn(kindOf)
	}
	yes, no := n.operands[1].KindIn(kindOf), n.operands[2].KindIn(kindOf) // of an ifelse
	if yes == columnar.Unknown || no == columnar.Unknown || yes == no {
		return max(yes, no)
	}
	return columnar.Number
}

// has reports whether n or anything under it passes a test.
func (n *Expr) has(test func(*Expr) bool) bool {
	return test(n) || slices.ContainsFunc(n.args, func(arg *Expr) bool { return arg.has(test) })
}

// HasNA reports whether n may be missing where no column is: it says NA, or has a cut().
func (n *Expr) HasNA() bool {
	return n.has(func(x *Expr) bool { return x.kind == exprLiteral && math.IsNaN(x.value) || x.isCall("cut") })
}

func (n *Expr) isCall(name string) bool { return n.kind == exprCall && n.text == name }

// bare returns n without what only passes it on, such as brackets.
func (n *Expr) bare() *Expr {
	for n.passes {
		n = n.operands[0]
	}
	return n
}
