package formula

import (
	"cmp"
	"maps"
	"slices"

	"github.com/blr-go/blr"
)

// A view picks and orders the columns of a tally that are solved for. Under a
// flat prior it drops reference levels by R's rules. Under any other it keeps
// them all, since the choice of reference would then change the answer.
type view struct {
	shape   *shape
	source  []int // each column's place in the tally, or -1 for zeros
	names   []string
	weights []blr.WeightPrior

	cells     map[cell][]int32 // the columns of each cell, and nil for one dropped
	spare     [][][]int32      // by term: columns of zeros, for cells not yet seen
	contrast  [][]bool         // by term and factor: whether its reference is dropped
	reference map[int]string   // by variable
}

// maxListedCells is the largest crossing whose empty cells are listed as
// undetermined, as R lists them, and not left out.
const maxListedCells = 256

// newView lays out a tally for the terms' priors, with spare(n) spare cells
// after all other columns for a term that has n cells.
func newView(t *tally, priors []blr.WeightPrior, spare func(n int) int) *view {
	s := t.shape
	v := &view{shape: s, cells: map[cell][]int32{}, spare: make([][][]int32, len(s.terms))}
	keys := make([][]key, len(s.terms))
	for _, c := range t.cells {
		keys[c.term] = append(keys[c.term], c.key)
	}
	levels := s.levels(keys)
	v.chooseReferences(t, levels)
	v.chooseContrasts(priors)

	for term, f := range s.forms {
		listed := keys[term]
		if len(f.factors) == 0 {
			listed = []key{""}
		} else if all := crossing(f, levels); len(f.factors) > 1 && priors[term].Kind == blr.FlatWeight && all != nil {
			listed = all
		}
		v.addTerm(t, term, listed, priors[term])
	}
	for term, f := range s.forms {
		for range min(len(f.factors), 1) * spare(len(keys[term])) {
			columns := make([]int32, f.width)
			for j := range columns {
				columns[j] = v.add(-1, "", s.weightPrior(term, j, priors[term]))
			}
			v.spare[term] = append(v.spare[term], columns)
		}
	}
	return v
}

func noSpare(int) int { return 0 }

// levels returns each category's levels, in order, given each term's cells.
func (s *shape) levels(keys [][]key) map[int][]string {
	seen := map[int]map[string]bool{}
	for term, f := range s.forms {
		for _, k := range keys[term] {
			for i, level := range k.levels(len(f.factors)) {
				if seen[f.factors[i]] == nil {
					seen[f.factors[i]] = map[string]bool{}
				}
				seen[f.factors[i]][level] = true
			}
		}
	}
	levels := map[int][]string{}
	for variable, set := range seen {
		levels[variable] = slices.SortedFunc(maps.Keys(set), compareLevels)
	}
	return levels
}

// crossing returns every combination of a term's levels, or nil if there are
// too many.
func crossing(f form, levels map[int][]string) []key {
	all := []key{""}
	for i, variable := range f.factors {
		if len(all)*len(levels[variable])*f.width > maxListedCells {
			return nil
		}
		var longer []key
		for _, k := range all {
			for _, level := range levels[variable] {
				longer = append(longer, keyOf(append(k.levels(i), level)))
			}
		}
		all = longer
	}
	return all
}

// chooseReferences takes each category's stated reference, or else its first
// level that has not been forgotten.
func (v *view) chooseReferences(t *tally, levels map[int][]string) {
	v.reference = map[int]string{}
	for variable, list := range levels {
		at := slices.Index(list, v.shape.variables[variable].reference)
		if at < 0 {
			at = slices.IndexFunc(list, func(level string) bool { return !t.forgot(variable, level) })
		}
		v.reference[variable] = list[max(0, at)]
	}
}

// displaces reports whether a level would take over as a variable's reference.
func (v *view) displaces(variable int, level string) bool {
	now, ok := v.reference[variable]
	chosen := v.shape.variables[variable].reference
	return !ok || now != chosen && (level == chosen || compareLevels(level, now) < 0)
}

// chooseContrasts applies R's rule: a category loses its reference level in a
// term if the rest of that term is within an earlier one. Without an intercept
// the first category keeps all its levels, and stands in for it.
func (v *view) chooseContrasts(priors []blr.WeightPrior) {
	s := v.shape
	v.contrast = make([][]bool, len(s.terms))
	constant := s.hasIntercept()
	for t, f := range s.forms {
		v.contrast[t] = make([]bool, len(f.factors))
		for _, variable := range s.terms[t] {
			i := slices.Index(f.factors, variable)
			if i < 0 {
				continue
			}
			holdsRest := func(earlier term) bool {
				return !slices.ContainsFunc(s.terms[t], func(other int) bool { return other != variable && !slices.Contains(earlier, other) })
			}
			v.contrast[t][i] = constant && priors[t].Kind == blr.FlatWeight && slices.ContainsFunc(s.terms[:t], holdsRest)
			constant = true
		}
	}
}

// drops reports whether a cell has a reference level that its term drops.
func (v *view) drops(term int, levels []string) bool {
	for i, variable := range v.shape.forms[term].factors {
		if reference, ok := v.reference[variable]; ok && v.contrast[term][i] && levels[i] == reference {
			return true
		}
	}
	return false
}

// addTerm adds the columns of a term's cells in R's order, in which the first
// variable varies fastest.
func (v *view) addTerm(t *tally, term int, keys []key, prior blr.WeightPrior) {
	s, f := v.shape, v.shape.forms[term]
	type column struct {
		cell   cell
		levels []string
		j      int
	}
	var columns []column
	for _, k := range keys {
		c, levels := cell{term, k}, k.levels(len(f.factors))
		if v.cells[c] = nil; !v.drops(term, levels) {
			v.cells[c] = make([]int32, f.width)
			for j := range f.width {
				columns = append(columns, column{c, levels, j})
			}
		}
	}
	slices.SortFunc(columns, func(a, b column) (order int) {
		for _, variable := range s.terms[term] {
			if i := slices.Index(f.factors, variable); i >= 0 {
				order = cmp.Or(compareLevels(a.levels[i], b.levels[i]), order)
			} else {
				i = slices.Index(f.numbers, variable)
				order = cmp.Or(s.digit(f, i, a.j)-s.digit(f, i, b.j), order)
			}
		}
		return order
	})
	for _, c := range columns {
		source := -1
		if _, seen := t.start[c.cell]; seen || len(f.factors) == 0 {
			source = int(t.place(c.cell, c.j))
		}
		v.cells[c.cell][c.j] = v.add(source, s.columnName(term, c.levels, c.j), s.weightPrior(term, c.j, prior))
	}
}

func (v *view) add(source int, name string, prior blr.WeightPrior) int32 {
	v.source, v.names, v.weights = append(v.source, source), append(v.names, name), append(v.weights, prior)
	return int32(len(v.source) - 1)
}

// weightPrior is a term's prior for its column j. Columns that are in one unit
// shrink as a block: the cells of a term and, under auto, the curves of a basis.
// The powers of a polynomial shrink about the centre of their variable.
func (s *shape) weightPrior(term, j int, prior blr.WeightPrior) blr.WeightPrior {
	f, id := s.forms[term], 1+term*MaxWeights
	powers := slices.ContainsFunc(f.numbers, func(variable int) bool { return s.variables[variable].powers })
	switch {
	case !shrinks(prior):
	case powers && len(s.terms[term]) == 1:
		prior.Polynomial = id
	case prior.Kind == blr.AutoWeight && f.width > 1 && !powers:
		prior.Block = id
	case len(f.factors) > 0:
		prior.Block = id + j
	}
	return prior
}

// find returns the columns of a cell: none if it is dropped, and the term's
// next spare ones if it is new. ok is false if those have run out.
func (v *view) find(c cell) (columns []int32, known, ok bool) {
	if columns, known := v.cells[c]; known {
		return columns, true, true
	}
	if v.drops(c.term, c.key.levels(len(v.shape.forms[c.term].factors))) {
		return nil, false, true
	}
	if len(v.spare[c.term]) == 0 {
		return nil, false, false
	}
	return v.spare[c.term][0], false, true
}

// place is a [placer] that leaves out a new cell for which there is no spare.
func (v *view) place(c cell, j int) int32 {
	if columns, _, _ := v.find(c); columns != nil {
		return columns[j]
	}
	return -1
}

func (v *view) prior(noiseSD float64) blr.Prior {
	return blr.PerWeight{Weights: v.weights, NoiseSD: noiseSD}
}
