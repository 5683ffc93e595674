package terms

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// expander works out the algebra of a formula's right side.
type expander struct {
	*Formula
	known     map[string]int // places in Variables
	intercept bool
	bars      []pendingBar
}

// expand fills in the terms from the two parsed sides.
func (f *Formula) expand(response, right *Expr) error {
	if err := f.checkResponse(response); err != nil {
		return err
	}
	if len(response.Columns(nil)) == 0 {
		return errorAt(response.offset, "the left of the ~ must use a column")
	}
	if response.HasLag() {
		return errorAt(response.offset, "lag() is not supported on the left of the ~; to explain a change, write y ~ offset(lag(y)) + x")
	}
	e := &expander{Formula: f, known: map[string]int{}, intercept: true}
	f.Response = response
	set, err := e.sum(right, false)
	if err != nil {
		return err
	}
	if e.intercept {
		e.Terms = []Term{{}}
	}
	e.Terms = append(e.Terms, set.terms...)
	slices.SortStableFunc(e.Terms, func(a, b Term) int { return len(a) - len(b) })
	if err := e.placeBars(); err != nil {
		return err
	}

	for _, t := range e.Terms {
		for _, place := range t {
			v := e.Variables[place]
			if len(t) == 1 && v.Label == response.Label() {
				return errorAt(v.Input.offset, "%s is the response, and cannot also predict itself", v.Label)
			}
			e.Inputs = append(e.Inputs, v.Input.Columns(nil)...)
			e.addLags(v.Input)
		}
	}
	for _, offset := range e.Offsets {
		e.Inputs = append(e.Inputs, offset.Columns(nil)...)
		e.addLags(offset)
	}
	e.Inputs = Distinct(e.Inputs)
	return nil
}

// sum expands n where it is added to, or if negated taken from, the whole
// formula. Only there do 0, 1 and offset() have a meaning.
func (e *expander) sum(n *Expr, negated bool) (*termSet, error) {
	switch {
	case n.kind == exprNumber && (n.value == 0 || n.value == 1):
		e.intercept = (n.value == 1) != negated
		return new(termSet), nil
	case n.kind == exprCall && n.text == "offset" && !negated:
		if len(n.args) != 1 {
			return nil, errorAt(n.offset, "offset() takes one argument")
		}
		if slices.ContainsFunc(e.Offsets, func(other *Expr) bool { return other.String() == n.args[0].String() }) {
			e.RepeatedOffsets = append(e.RepeatedOffsets, n.args[0])
		} else {
			e.Offsets = append(e.Offsets, n.args[0])
		}
		return new(termSet), checkArithmetic(n.args[0])
	case n.kind == exprBrackets && n.args[0].isBar():
		return new(termSet), e.addBar(n.args[0], negated)
	case n.kind == exprBrackets:
		return e.sum(n.args[0], negated)
	case n.kind == exprOperator && (n.text == "+" || n.text == "-"):
		return e.addOrRemove(n, func(n *Expr, minus bool) (*termSet, error) { return e.sum(n, negated != minus) })
	}
	return e.termsOf(n)
}

func (e *expander) addOrRemove(n *Expr, expand func(n *Expr, minus bool) (*termSet, error)) (*termSet, error) {
	left := new(termSet)
	if len(n.args) == 2 {
		var err error
		if left, err = expand(n.args[0], false); err != nil {
			return nil, err
		}
	}
	right, err := expand(n.args[len(n.args)-1], n.text == "-")
	if err != nil {
		return nil, err
	}
	if n.text == "-" {
		left.remove(right)
		return left, nil
	}
	return left, left.add(n, right.terms...)
}

func (e *expander) termsOf(n *Expr) (*termSet, error) {
	set := new(termSet)
	switch n.kind {
	case exprNumber:
		return nil, errorAt(n.offset, "a number is no term: 0 + drops the intercept, and arithmetic goes inside I()")
	case exprBrackets:
		return e.termsOf(n.args[0])
	case exprOperator:
		return e.operate(n)
	case exprDot:
		for _, name := range e.Dot {
			if err := e.addVariable(set, &Expr{kind: exprName, text: name, offset: n.offset}); err != nil {
				return nil, err
			}
		}
		return set, nil
	}
	each, err := eachLag(n)
	for i := 0; i < len(each) && err == nil; i++ {
		err = e.addVariable(set, each[i])
	}
	return set, err
}

func (e *expander) addVariable(set *termSet, n *Expr) error {
	spelling := n.String()
	place, ok := e.known[spelling]
	if !ok {
		v, err := newVariable(n)
		if err != nil {
			return err
		}
		e.Misleading = cmp.Or(e.Misleading, checkContrasts(n))
		place = len(e.Variables)
		e.known[spelling], e.Variables = place, append(e.Variables, v)
	}
	return set.add(n, Term{place})
}

func (e *expander) operate(n *Expr) (*termSet, error) {
	if n.isBar() {
		return nil, misplacedBar(n.offset)
	}
	if n.text == "+" || n.text == "-" {
		return e.addOrRemove(n, func(n *Expr, _ bool) (*termSet, error) { return e.termsOf(n) })
	}
	if n.text == "%in%" {
		return nil, errorAt(n.offset, "%%in%% is not supported between terms: for a test write I(%s), and for nesting a:b", n)
	} else if !slices.Contains([]string{"*", "/", ":", "^"}, n.text) {
		return nil, errorAt(n.offset, "%s does not join terms: put it inside I(), as in I(x > 5), or a column name that has it in `backquotes`", n.text)
	}
	left, err := e.termsOf(n.args[0])
	if err != nil {
		return nil, err
	}
	if n.text == "^" {
		return raise(n, left)
	}
	right, err := e.termsOf(n.args[1])
	if err != nil {
		return nil, err
	}
	factors := left.terms
	switch n.text {
	case ":":
		left = new(termSet)
	case "*":
		err = left.add(n, right.terms...)
	case "/": // a/b nests b within all of a
		factors = []Term{product(left.terms...)}
	}
	if err != nil {
		return nil, err
	}
	return left, left.addProducts(n, factors, right.terms)
}

// raise expands (a + b + c)^k to all products of up to k of its terms.
func raise(n *Expr, base *termSet) (*termSet, error) {
	k := n.args[1]
	if k.kind != exprNumber || k.value < 1 || k.value != math.Trunc(k.value) {
		return nil, errorAt(k.offset, "terms are crossed to a whole power; arithmetic goes inside I()")
	}
	if x := n.args[0]; x.kind == exprName || x.kind == exprCall {
		// R quietly reads x^2 as x, which nobody who writes it means.
		return nil, errorAt(n.offset, "^ crosses terms, so %[1]s^%[2]s is only %[1]s; for a power write I(%[1]s^%[2]s) or poly(%[1]s, %[2]s)", x, k)
	}
	set := base
	for power := 1.0; power < k.value; power++ {
		next := new(termSet)
		if err := next.addProducts(n, base.terms, set.terms); err != nil {
			return nil, err
		}
		if len(next.terms) == len(set.terms) {
			break
		}
		set = next
	}
	return set, nil
}

func product(terms ...Term) Term {
	p := slices.Concat(terms...)
	slices.Sort(p)
	return slices.Compact(p)
}

// A termSet holds distinct terms in the order they were added.
type termSet struct {
	terms []Term
	has   map[string]bool
}

func (t Term) key() string { return fmt.Sprint([]int(t)) }

// add blames n if the set grows past the limit.
func (s *termSet) add(n *Expr, terms ...Term) error {
	if s.has == nil {
		s.has = map[string]bool{}
	}
	for _, t := range terms {
		if key := t.key(); !s.has[key] {
			s.has[key], s.terms = true, append(s.terms, t)
		}
	}
	if len(s.terms) > MaxWeights {
		return errorAt(n.offset, "this makes more than %d terms, which is the limit", MaxWeights)
	}
	return nil
}

func (s *termSet) addProducts(n *Expr, as, bs []Term) error {
	if len(as)*len(bs) > 64*MaxWeights {
		return errorAt(n.offset, "this crosses %d terms with %d, and a model is limited to %d", len(as), len(bs), MaxWeights)
	}
	for _, a := range as {
		for _, b := range bs {
			if err := s.add(n, product(a, b)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *termSet) remove(other *termSet) {
	s.terms = slices.DeleteFunc(s.terms, func(t Term) bool { return other.has[t.key()] })
	for key := range other.has {
		delete(s.has, key)
	}
}
