package terms

import (
	"slices"
	"strings"
)

// A Bar is lme4's (terms | group): each level of the group has weights of its own for the
// terms, drawn from one normal distribution.
type Bar struct {
	Group   string   // as lme4 names it, such as "cask:batch"
	Columns []string // of the group, in that order
	Terms   []int    // places in [Formula.Terms], where each is multiplied by the group
}

// A pendingBar waits until the other terms have their places.
type pendingBar struct {
	at    *Expr
	group []*Expr
	terms []Term
}

func (n *Expr) isBar() bool {
	return n.kind == exprOperator && (n.text == "|" || n.text == "||")
}

func misplacedBar(offset int) error {
	return errorAt(offset, "a bar stands in brackets and is added to the other terms, as in y ~ x + (1 + x | g); for fixed effects, write y ~ x + g")
}

// addBar expands a bar that is added to the formula. As in lme4, a/b stands for b:a and
// a, and || for a bar of each term by itself.
func (e *expander) addBar(n *Expr, negated bool) error {
	if negated {
		return errorAt(n.offset, "a bar cannot be taken away; leave it out")
	}
	inner, offsets := &expander{Formula: e.Formula, known: e.known, intercept: true}, len(e.Offsets)
	set, err := inner.sum(n.args[0], false)
	if err != nil {
		return err
	}
	own := set.terms
	if slices.SortStableFunc(own, func(a, b Term) int { return len(a) - len(b) }); inner.intercept {
		own = slices.Insert(own, 0, Term{})
	}
	switch {
	case len(inner.bars) > 0 || len(e.Offsets) > offsets || n.args[0].hasDot():
		return errorAt(n.offset, `the left of a bar names terms, and can hold no ".", offset or other bar`)
	case len(own) == 0:
		return errorAt(n.offset, "this bar gives its levels no weights; write (1 | %s) for an intercept each", n.args[1])
	}
	groups, err := groupsOf(n.args[1])
	for _, group := range groups {
		size := len(own)
		if n.text == "||" {
			size = 1
		}
		for terms := range slices.Chunk(own, size) {
			e.bars = append(e.bars, pendingBar{n, group, terms})
		}
	}
	return err
}

// groupsOf returns the groups that the right of a bar stands for, the finest first. Each is some columns.
func groupsOf(n *Expr) ([][]*Expr, error) {
	switch {
	case n.kind == exprName:
		return [][]*Expr{{n}}, nil
	case n.kind == exprBrackets, n.kind == exprCall && slices.Contains(factorFunctions, n.text) && len(n.args) == 1:
		return groupsOf(n.args[0])
	case n.kind != exprOperator || n.text != ":" && n.text != "/":
		return nil, errorAt(n.offset, "the right of a bar is a column, a:b for each pair of levels, or a/b for b within a; crossed groups get a bar each, as in (1 | a) + (1 | b)")
	}
	outer, err := groupsOf(n.args[0])
	if err != nil {
		return nil, err
	}
	inner, err := groupsOf(n.args[1])
	switch {
	case err != nil:
		return nil, err
	case n.text == ":" && len(outer)+len(inner) > 2:
		return nil, errorAt(n.offset, "a nested group cannot be crossed; write a bar for each group")
	case n.text == ":":
		return [][]*Expr{slices.Concat(outer[0], inner[0])}, nil
	}
	for i := range inner {
		inner[i] = slices.Concat(inner[i], outer[0])
	}
	return append(inner, outer...), nil
}

// placeBars puts the bars' terms after all the others.
func (e *expander) placeBars() error {
	e.Fixed = len(e.Terms)
	for _, pending := range e.bars {
		var group Term
		var names []string
		for _, column := range pending.group {
			place, ok := e.known["|"+column.text]
			if !ok {
				place, e.known["|"+column.text] = len(e.Variables), len(e.Variables)
				e.Variables = append(e.Variables, &Variable{Label: column.text, Input: column, Factor: true, Group: true})
			}
			if column.text == e.Response.Label() {
				return errorAt(column.offset, "%s is the response, and cannot also predict itself", column.text)
			}
			group, names = append(group, place), append(names, column.text)
		}
		e.Bars = append(e.Bars, Bar{Group: strings.Join(names, ":"), Columns: names})
		bar := &e.Bars[len(e.Bars)-1]
		for _, own := range pending.terms {
			term := product(own, group)
			earlier := slices.IndexFunc(e.Terms, func(t Term) bool { return slices.Equal(t, term) })
			if bar.Terms, e.Terms = append(bar.Terms, len(e.Terms)), append(e.Terms, term); earlier >= 0 {
				return errorAt(pending.at.offset, "%s is in two bars, whose spreads could not be told apart; a bar has an intercept unless it starts with 0 +", e.Label(earlier))
			} else if len(own) == 1 && e.Variables[own[0]].Label == e.Response.Label() {
				return errorAt(pending.at.offset, "%s is the response, and cannot also predict itself", e.Response.Label())
			} else if len(e.Terms)-e.Fixed > MaxBarWeights {
				return errorAt(pending.at.offset, "the bars have more than %d terms, which is the limit", MaxBarWeights)
			}
		}
	}
	return nil
}

// MaxBarWeights bounds the columns of all bars together. Their spreads and correlations
// are about half its square, and the search for them costs the cube of that.
const MaxBarWeights = 32

// BarOf returns the bar that term t is in, or nil.
func (f *Formula) BarOf(t int) *Bar {
	for i := range f.Bars {
		if slices.Contains(f.Bars[i].Terms, t) {
			return &f.Bars[i]
		}
	}
	return nil
}
