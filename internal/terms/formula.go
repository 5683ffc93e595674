// Package terms is the formula language: it parses "response ~ terms", works out
// R's algebra of terms, and computes arithmetic and bases on columns of numbers.
package terms

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on a formula.
const (
	MaxBytes = 64 << 10
	MaxDepth = 100

	// MaxWeights bounds a model's width, with one weight for each level of a
	// category. A summary this wide takes 128 MB.
	MaxWeights = 4000
)

// InterceptLabel is R's name for the constant term.
const InterceptLabel = "(Intercept)"

// A Term is a product of variables, as their rising places in
// [Formula.Variables]. The intercept is the empty product.
type Term []int

// A Formula is a formula with its algebra worked out. It never changes.
type Formula struct {
	Text      string
	Response  *Expr
	Outcomes  []*Expr // the successes and the failures, if the Response is their cbind()
	Offsets   []*Expr
	Variables []*Variable // in order of first mention
	Terms     []Term      // in R's order: the intercept, then by degree; then those of the bars
	Fixed     int         // how many of the terms are in no bar
	Bars      []Bar
	Inputs    []string // the columns that terms and offsets read, with each lag as a column
	Lagged    []Lagged // each after those that it reads

	Dot  []string // the columns that "." stands for
	Open bool     // "." still waits for a header

	// RepeatedOffsets are the mentions of an offset after its first, which add nothing.
	RepeatedOffsets []*Expr
	// Misleading is set if R would read the formula otherwise. A new model is
	// refused with it, while a saved one keeps the meaning that it learned under.
	Misleading error
}

// Parse reads a formula in which "." stands for the columns dot. With a nil dot,
// a formula that has a "." is left open.
func Parse(text string, dot []string) (*Formula, error) {
	response, right, err := parse(text)
	if err != nil {
		return nil, err
	}
	f := &Formula{Text: text}
	if right.hasDot() {
		f.Dot, f.Open = dot, dot == nil
	}
	if err := f.expand(response, right); err != nil {
		return nil, inFormula(text, err)
	}
	if f.Misleading = inFormula(text, f.Misleading); len(f.Terms) == 0 && !f.Open {
		return nil, errors.New("the formula has no terms, so there is nothing to learn")
	}
	return f, nil
}

// DotOver returns what "." stands for in a table: the header's named columns, less
// the response's and those that are taken for another purpose.
func (f *Formula) DotOver(header, taken []string) ([]string, error) {
	if len(header) > 4*MaxWeights {
		return nil, fmt.Errorf(`"." would stand for nearly %d columns, and a model is limited to %d weights`, len(header), MaxWeights)
	}
	var mentioned []string // these keep the formula's spelling
	for _, v := range f.Variables {
		v.Input.Reads(AsFound, func(column string, _ Need) {
			if !slices.Contains(mentioned, column) && !v.Input.has(func(n *Expr) bool { return n.lag.Name == column }) {
				mentioned = append(mentioned, column)
			}
		})
	}
	spelling := append([]string{}, header...)
	for i, name := range slices.Concat(mentioned, f.Response.Columns(taken)) {
		at, err := FindColumn(name, header)
		if err != nil {
			return nil, err
		}
		if spelling[at] = name; i >= len(mentioned) {
			spelling[at] = ""
		}
	}
	return slices.DeleteFunc(spelling, unnamed.MatchString), nil
}

// Counts reports whether the formula takes a column for a number somewhere, and does not
// only compare it or take its hour.
func (f *Formula) Counts(column string) (counts bool) {
	for _, root := range f.roots() {
		root.Reads(AsNumbers, func(name string, need Need) { counts = counts || name == column && need == AsNumbers })
	}
	return counts
}

// roots lists the expressions that the model computes.
func (f *Formula) roots() []*Expr {
	roots, used := append([]*Expr{f.Response}, f.Offsets...), make([]bool, len(f.Variables))
	for _, place := range slices.Concat(f.Terms...) {
		if !used[place] {
			roots, used[place] = append(roots, f.Variables[place].Input), true
		}
	}
	return roots
}

// Label names term t as R does.
func (f *Formula) Label(t int) string {
	var labels []string
	for _, place := range f.Terms[t] {
		if v := f.Variables[place]; !v.Group {
			labels = append(labels, v.Label)
		}
	}
	label := cmp.Or(strings.Join(labels, ":"), InterceptLabel)
	if bar := f.BarOf(t); bar != nil {
		label += " | " + bar.Group
	}
	return label
}

// Labels names every term.
func (f *Formula) Labels() []string {
	labels := make([]string, len(f.Terms))
	for t := range labels {
		labels[t] = f.Label(t)
	}
	return labels
}

// HasIntercept reports whether the first term is the intercept.
func (f *Formula) HasIntercept() bool { return len(f.Terms) > 0 && len(f.Terms[0]) == 0 }

// Outcome spells what the terms explain: the response less any offsets.
func (f *Formula) Outcome() string {
	parts := make([]string, len(f.Offsets))
	for i, offset := range f.Offsets {
		parts[i] = " - offset(" + offset.String() + ")"
	}
	slices.Sort(parts)
	return f.Response.Label() + strings.Join(parts, "")
}

// String returns the formula in quotes, with what its "." stands for.
func (f *Formula) String() string {
	if f.Dot == nil {
		return "'" + f.Text + "'"
	}
	return fmt.Sprintf("'%s' over %s", f.Text, strings.Join(f.Dot, ", "))
}

// FindTerm returns the term that a user means by name, or -1. Blanks,
// backquotes and the order of an interaction do not matter, and letter case
// matters only where it tells two terms apart.
func (f *Formula) FindTerm(name string) int {
	bare := strings.NewReplacer(" ", "", "`", "")
	normal := func(label string) string {
		parts := strings.Split(bare.Replace(label), ":")
		slices.Sort(parts)
		return strings.Join(parts, ":")
	}
	labels := f.Labels()[:f.Fixed]
	for t := range labels {
		labels[t] = normal(labels[t])
	}
	for _, spelling := range []string{name, "factor(" + name + ")", "C(" + name + ")", "(" + name + ")"} {
		if found := matches(normal(spelling), labels); len(found) == 1 {
			return found[0]
		}
	}
	if name == "1" && f.HasIntercept() {
		return 0
	}
	return -1
}
