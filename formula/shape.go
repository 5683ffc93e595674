package formula

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A shape is a design together with the kinds of its columns, which tell
// categories from numbers. It never changes.
//
// A term has one column for each product of its numeric variables. If it has
// categories too, it has those columns once for every cell of their crossing.
type shape struct {
	*design
	kinds map[string]Kind
	forms []form // by term
	dense int    // the columns of all terms without categories
}

// A form is one term's share of a shape.
type form struct {
	factors []int // variables that are categories, by column name: the order of a cell's key
	numbers []int // the other variables; the first varies fastest along the columns
	width   int   // columns for each cell
	start   int   // the first of them, in a term without categories
}

func newShape(d *design, kinds map[string]Kind) (*shape, error) {
	s := &shape{design: d, kinds: kinds, forms: make([]form, len(d.terms))}
	for t, variables := range d.terms {
		f := form{width: 1, start: s.dense}
		for _, place := range variables {
			if v := d.variables[place]; v.factor || kinds[v.column()] == Text {
				f.factors = append(f.factors, place)
			} else {
				f.numbers, f.width = append(f.numbers, place), min(f.width*len(v.names), MaxWeights+1)
			}
		}
		slices.SortFunc(f.factors, func(a, b int) int { return strings.Compare(d.variables[a].column(), d.variables[b].column()) })
		if len(f.factors) == 0 {
			s.dense += f.width
		}
		if max(s.dense, f.width) > MaxWeights {
			return nil, fmt.Errorf("%s takes the model past %d weights, which is the limit", d.label(t), MaxWeights)
		}
		s.forms[t] = f
	}
	return s, nil
}

// digit returns which of the basis of variable f.numbers[i] is in column j.
func (s *shape) digit(f form, i, j int) int {
	for _, place := range f.numbers[:i] {
		j /= len(s.variables[place].names)
	}
	return j % len(s.variables[f.numbers[i]].names)
}

// columnName names column j of term t in the cell with the given levels.
func (s *shape) columnName(t int, levels []string, j int) string {
	if len(s.terms[t]) == 0 {
		return interceptLabel
	}
	f, parts := s.forms[t], make([]string, len(s.terms[t]))
	for n, place := range s.terms[t] {
		v := s.variables[place]
		if i := slices.Index(f.factors, place); i >= 0 {
			parts[n] = v.label + "[" + levels[i] + "]"
		} else {
			parts[n] = v.names[s.digit(f, slices.Index(f.numbers, place), j)]
		}
	}
	return strings.Join(parts, ":")
}

// identity says what column j of term t computes, however it was written.
func (s *shape) identity(t, j int) string {
	f := s.forms[t]
	var parts []string
	for _, place := range f.factors {
		parts = append(parts, "levels of "+s.variables[place].column())
	}
	for i, place := range f.numbers {
		parts = append(parts, "value of "+s.variables[place].atoms[s.digit(f, i, j)])
	}
	slices.Sort(parts)
	return string(keyOf(parts))
}

// checkKinds returns an error if a column has another kind than it had.
func (s *shape) checkKinds(kinds map[string]Kind) error {
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if was, is := s.kinds[name], kinds[name]; was != Unknown && is != was {
			return &KindError{name, is, was}
		}
	}
	return nil
}
