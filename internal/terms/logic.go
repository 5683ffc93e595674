package terms

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
)

// As in R, a logical value is 1, 0 or missing, any other number counts as true, and a
// missing value makes the result missing only where it could have changed it.

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func not(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return truth(x == 0)
}

func and(a, b float64) float64 {
	if a != 0 && b != 0 && (math.IsNaN(a) || math.IsNaN(b)) {
		return math.NaN()
	}
	return truth(a != 0 && b != 0)
}

// comparisons give each one's result where its left is below, at and above its right.
var comparisons = map[string][]float64{
	"<": {1, 0, 0}, "<=": {1, 1, 0}, "==": {0, 1, 0}, "!=": {1, 0, 1}, ">=": {0, 1, 1}, ">": {0, 0, 1},
}

// date returns the days that n stands for, if it is a quoted date.
func (n *Expr) date() (days float64, ok bool) {
	if n = n.bare(); n.kind != exprString {
		return 0, false
	}
	seconds, ok := ParseTime(n.text)
	return seconds / SecondsPerDay, ok
}

// isWords reports whether n is certainly text, and no date.
func (n *Expr) isWords() bool {
	_, isDate := n.date()
	return n.gives == typeText && !isDate
}

func checkComparison(n *Expr) error {
	a, b, results := n.args[0], n.args[1], comparisons[n.text]
	if err := cmp.Or(check(a), check(b)); err != nil {
		return err
	}
	if b.isWords() {
		a, b = b, a
	}
	equality := results[0] == results[2]
	if a.isWords() && !equality {
		return errorAt(n.offset, `%s of text is not supported, since its order depends on the locale: write ==, != or %%in%%, a number without quotes, or a date as "2024-01-31"`, n.text)
	}
	n.operands, n.gives = n.args, typeLogical
	n.compute = func(s *Scope) []float64 {
		left, right, out := n.args[0], n.args[1], s.Filled(math.NaN())
		if equality && s.byLevels(left, right) {
			as, bs := s.levels(left), s.levels(right)
			for i := range out {
				if x, y := as(i), bs(i); x != "" && y != "" {
					out[i] = results[int(truth(x == y))]
				}
			}
			return out
		}
		ys := s.against(right, left)
		for i, x := range s.against(left, right) {
			if !math.IsNaN(x) && !math.IsNaN(ys[i]) {
				out[i] = results[1+cmp.Compare(x, ys[i])]
			}
		}
		return out
	}
	return n.compares(a, b)
}

// compares notes what a comparison needs of its columns. If either side is words, a is.
func (n *Expr) compares(a, b *Expr) error {
	if n.needs = AsFound; a.isWords() {
		n.needs = AsLevels
	}
	if a.isWords() && (b.gives == typeNumber || b.gives == typeLogical) {
		return errorAt(n.offset, `%s is not text, and cannot be compared with %s; write a number without quotes, or a date as "2024-01-31"`, b, a)
	}
	return nil
}

// byLevels reports whether two values are compared as text.
func (s *Scope) byLevels(a, b *Expr) bool {
	for _, sides := range [][2]*Expr{{a, b}, {b, a}} {
		if x, other := sides[0], sides[1]; other.isWords() && s.kindOf(x) == columnar.Time {
			s.fail(x.Label(), `%s holds dates, and %s is none; write a date as "2024-01-31" or "2024-01-31 18:00:00"`, x, other)
		}
	}
	isText := func(x *Expr) bool { return x.gives != typeLogical && s.kindOf(x) == columnar.Text }
	return a.isWords() || b.isWords() || isText(a) && isText(b)
}

// against computes n as the numbers that are compared with other.
func (s *Scope) against(n, other *Expr) []float64 {
	days, isDate := n.date()
	if !isDate {
		return s.Evaluate(n)
	}
	if other.gives == typeColumn && s.kindOf(other) == columnar.Number {
		s.fail(other.Label(), "%s holds numbers, which cannot be compared with the date %s", other, n)
	}
	return s.Filled(days)
}

// checkMembership is for %in%, which as in R is false for a missing value.
func checkMembership(n *Expr) error {
	x, list := n.args[0], items(n.args[1])
	if len(list) == 0 {
		return errorAt(n.offset, "%%in%% needs some values, as in g %%in%% c(\"a\", \"b\")")
	}
	// The first that is words, or else the first of all, says how to compare.
	model, levels := list[0], map[string]bool{}
	for _, item := range list {
		if (item.kind == exprString) != (list[0].kind == exprString) {
			return errorAt(item.offset, "this list mixes quoted values with others")
		} else if item.kind != exprString {
			continue
		} else if err := check(item); err != nil {
			return err
		}
		if levels[LevelOfText(item.text)] = true; item.isWords() && !model.isWords() {
			model = item
		}
	}
	err := check(x)
	var values []float64
	if err == nil && !model.isWords() {
		values, err = numbers(n.args[1])
		slices.Sort(values)
	}
	n.operands, n.gives, n.lenient = []*Expr{x}, typeLogical, true
	n.compute = func(s *Scope) []float64 {
		if model.kind == exprString && s.byLevels(x, model) {
			level, out := s.levels(x), s.Take(s.Rows)
			for i := range out {
				out[i] = truth(levels[level(i)])
			}
			return out
		}
		if model.kind == exprString {
			s.against(model, x) // which refuses a date against numbers
		}
		return s.Apply(func(v float64) float64 {
			_, found := slices.BinarySearch(values, v)
			return truth(found)
		}, s.Evaluate(x))
	}
	if err == nil && model.kind != exprString && x.gives == typeText {
		err = errorAt(n.offset, "%s gives text, so the values go in quotes", x)
	}
	return cmp.Or(err, n.compares(model, x))
}

func checkIsNA(call *Expr) error {
	if len(call.args) != 1 {
		return errorAt(call.offset, "is.na() takes one argument")
	}
	call.operands, call.gives, call.needs, call.lenient = call.args, typeLogical, AsFound, true
	call.compute = func(s *Scope) []float64 {
		c, out := s.Cells(call.args[0]), s.Take(s.Rows)
		for i := range out {
			out[i] = truth(c.Missing(i))
		}
		return out
	}
	return check(call.args[0])
}

// checkIfElse gives the call the wider of its two branches' types, as R does. NA fits any.
func checkIfElse(call *Expr) error {
	a := matchArguments(call, "ifelse(test, yes, no)", "test", "yes", "no")
	a.require("yes")
	if a.require("no"); a.err != nil {
		return a.err
	}
	test, yes, no := a.given["test"], a.given["yes"], a.given["no"]
	call.operands, call.lenient = []*Expr{test, yes, no}, true
	call.compute = func(s *Scope) []float64 { return s.choose(call, s.Evaluate) }
	err := cmp.Or(checkArithmetic(test), check(yes), check(no))
	switch either := []valueType{yes.gives, no.gives}; {
	case slices.Contains(either, typeText):
		call.gives = typeText
	case slices.Contains(either, typeNumber):
		call.gives = typeNumber
	case !slices.Contains(either, typeColumn):
		call.gives = typeLogical
	default:
		call.gives = typeColumn
	}
	return err
}

// choose computes an ifelse() whose branches are numbers.
func (s *Scope) choose(call *Expr, compute func(*Expr) []float64) []float64 {
	yes, no, out := compute(call.operands[1]), compute(call.operands[2]), s.Take(s.Rows)
	for i, test := range s.Evaluate(call.operands[0]) {
		out[i] = pick(test, yes[i], no[i], math.NaN())
	}
	return out
}

// chooseLevels computes an ifelse() that gives text.
func (s *Scope) chooseLevels(call *Expr) columnar.Column {
	yes, no, out := s.levels(call.operands[1]), s.levels(call.operands[2]), make([]string, s.Rows)
	for i, test := range s.Evaluate(call.operands[0]) {
		out[i] = pick(test, yes(i), no(i), "")
	}
	return columnar.Texts("", out...)
}

func pick[T any](test float64, yes, no, missing T) T {
	switch {
	case math.IsNaN(test):
		return missing
	case test != 0:
		return yes
	}
	return no
}

// Mentions lists the levels with which the formula compares a column.
func (f *Formula) Mentions(column string) (levels []string) {
	for _, root := range f.roots() {
		root.has(func(n *Expr) bool {
			if n.needs != AsLevels || !slices.ContainsFunc(n.operands, func(x *Expr) bool { return x.bare().name() == column }) {
				return false
			}
			for _, item := range slices.Concat(items(n.args[0]), items(n.args[1])) {
				if item.kind == exprString {
					levels = append(levels, LevelOfText(item.text))
				}
			}
			return false
		})
	}
	return levels
}
