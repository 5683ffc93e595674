package formula

import (
	"slices"
	"strings"
)

// A term is a product of variables, as their rising places in
// design.variables. The intercept is the empty product.
type term []int

// A design is a formula with its algebra worked out. It never changes.
type design struct {
	response  *node
	offsets   []*node
	variables []*variable // in order of first mention
	terms     []term      // in R's order: the intercept, then by degree
	inputs    []string    // the columns that terms and offsets read
}

// label names term t as R does.
func (d *design) label(t int) string {
	if len(d.terms[t]) == 0 {
		return interceptLabel
	}
	labels := make([]string, len(d.terms[t]))
	for i, v := range d.terms[t] {
		labels[i] = d.variables[v].label
	}
	return strings.Join(labels, ":")
}

func (d *design) labels() []string {
	labels := make([]string, len(d.terms))
	for t := range labels {
		labels[t] = d.label(t)
	}
	return labels
}

func (d *design) hasIntercept() bool { return len(d.terms) > 0 && len(d.terms[0]) == 0 }

// outcome spells what the terms explain: the response less any offsets.
func (d *design) outcome() string {
	parts := make([]string, len(d.offsets))
	for i, offset := range d.offsets {
		parts[i] = " - offset(" + offset.String() + ")"
	}
	slices.Sort(parts)
	return d.response.label() + strings.Join(parts, "")
}
