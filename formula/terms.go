package formula

import (
	"fmt"
	"math"
	"slices"
)

const interceptLabel = "(Intercept)"

// expander works out the algebra of a formula's right side.
type expander struct {
	design
	dot       []string
	known     map[string]int // places in variables
	intercept bool
}

// newDesign expands a parsed formula, in which "." stands for the columns dot.
func newDesign(response, right *node, dot []string) (*design, error) {
	if err := checkArithmetic(response); err != nil {
		return nil, err
	}
	if len(response.names(nil)) == 0 {
		return nil, errorAt(response.offset, "the left of the ~ must use a column")
	}
	e := &expander{design: design{response: response}, dot: dot, known: map[string]int{}, intercept: true}
	set, err := e.sum(right, false)
	if err != nil {
		return nil, err
	}
	if e.intercept {
		e.terms = []term{{}}
	}
	e.terms = append(e.terms, set.terms...)
	slices.SortStableFunc(e.terms, func(a, b term) int { return len(a) - len(b) })

	for _, t := range e.terms {
		for _, place := range t {
			v := e.variables[place]
			if len(t) == 1 && v.label == response.label() {
				return nil, errorAt(v.input.offset, "%s is the response, and cannot also predict itself", v.label)
			}
			e.inputs = v.input.names(e.inputs)
		}
	}
	for _, offset := range e.offsets {
		e.inputs = offset.names(e.inputs)
	}
	return &e.design, nil
}

// sum expands n where it is added to, or if negated taken from, the whole
// formula. Only there do 0, 1 and offset() have a meaning.
func (e *expander) sum(n *node, negated bool) (*termSet, error) {
	switch {
	case n.kind == nodeNumber && (n.value == 0 || n.value == 1):
		e.intercept = (n.value == 1) != negated
		return new(termSet), nil
	case n.kind == nodeCall && n.text == "offset" && !negated:
		if len(n.args) != 1 {
			return nil, errorAt(n.offset, "offset() takes one argument")
		}
		e.offsets = append(e.offsets, n.args[0])
		return new(termSet), checkArithmetic(n.args[0])
	case n.kind == nodeBrackets:
		return e.sum(n.args[0], negated)
	case n.kind == nodeOperator && (n.text == "+" || n.text == "-"):
		return e.addOrRemove(n, func(n *node, minus bool) (*termSet, error) { return e.sum(n, negated != minus) })
	}
	return e.expand(n)
}

func (e *expander) addOrRemove(n *node, expand func(n *node, minus bool) (*termSet, error)) (*termSet, error) {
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

func (e *expander) expand(n *node) (*termSet, error) {
	set := new(termSet)
	switch n.kind {
	case nodeNumber:
		return nil, errorAt(n.offset, "a number is no term: 0 + drops the intercept, and arithmetic goes inside I()")
	case nodeBrackets:
		return e.expand(n.args[0])
	case nodeOperator:
		return e.operate(n)
	case nodeDot:
		for _, name := range e.dot {
			if err := e.addVariable(set, &node{kind: nodeName, text: name, offset: n.offset}); err != nil {
				return nil, err
			}
		}
		return set, nil
	}
	return set, e.addVariable(set, n)
}

func (e *expander) addVariable(set *termSet, n *node) error {
	spelling := n.String()
	place, ok := e.known[spelling]
	if !ok {
		v, err := newVariable(n)
		if err != nil {
			return err
		}
		place = len(e.variables)
		e.known[spelling], e.variables = place, append(e.variables, v)
	}
	return set.add(n, term{place})
}

func (e *expander) operate(n *node) (*termSet, error) {
	if n.text == "+" || n.text == "-" {
		return e.addOrRemove(n, func(n *node, _ bool) (*termSet, error) { return e.expand(n) })
	}
	left, err := e.expand(n.args[0])
	if err != nil {
		return nil, err
	}
	if n.text == "^" {
		return raise(n, left)
	}
	right, err := e.expand(n.args[1])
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
		factors = []term{product(left.terms...)}
	}
	if err != nil {
		return nil, err
	}
	return left, left.addProducts(n, factors, right.terms)
}

// raise expands (a + b + c)^k to all products of up to k of its terms.
func raise(n *node, base *termSet) (*termSet, error) {
	k := n.args[1]
	if k.kind != nodeNumber || k.value < 1 || k.value != math.Trunc(k.value) {
		return nil, errorAt(k.offset, "terms are crossed to a whole power; arithmetic goes inside I()")
	}
	if x := n.args[0]; x.kind == nodeName || x.kind == nodeCall {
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

func product(terms ...term) term {
	p := slices.Concat(terms...)
	slices.Sort(p)
	return slices.Compact(p)
}

// A termSet holds distinct terms in the order they were added.
type termSet struct {
	terms []term
	has   map[string]bool
}

func (t term) key() string { return fmt.Sprint([]int(t)) }

// add blames n if the set grows past the limit.
func (s *termSet) add(n *node, terms ...term) error {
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

func (s *termSet) addProducts(n *node, as, bs []term) error {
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
	s.terms = slices.DeleteFunc(s.terms, func(t term) bool { return other.has[t.key()] })
	for key := range other.has {
		delete(s.has, key)
	}
}
