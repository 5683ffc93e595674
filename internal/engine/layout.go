package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// A layout picks and orders the columns of a summary that are solved for. Under a
// flat prior it drops reference levels by R's rules. Under any other it keeps
// them all, since the choice of reference would then change the answer.
type layout struct {
	design *encode.Design
	source []int // each column's place in the summary, or -1 for zeros
	whole  bool  // source lists all the summary's columns, in order
	names  []string
	priors []blr.WeightPrior

	columns   map[encode.Combination][]int32 // nil for one that is dropped
	spare     [][][]int32                    // by term: columns of zeros, for combinations not yet seen
	contrast  [][]bool                       // by term and factor: whether its reference is dropped
	levels    map[int][]string               // by variable, in order
	reference map[int]string                 // by variable
}

// maxListed is the largest crossing whose empty combinations are listed as
// undetermined, as R lists them, and not left out.
const maxListed = 256

// newLayout lays out a summary for the terms' priors, with spare(n) spare combinations
// after all other columns for a term that has n combinations.
func newLayout(s *summary, priors []blr.WeightPrior, spare func(n int) int) *layout {
	d := s.design
	l := &layout{design: d, columns: map[encode.Combination][]int32{}, spare: make([][][]int32, len(d.Terms))}
	keys := make([][]encode.Key, len(d.Terms))
	for _, c := range s.listed {
		keys[c.Term] = append(keys[c.Term], c.Key)
	}
	l.levels = levelsOf(d, keys)
	l.chooseReferences(s)
	l.chooseContrasts(priors)

	for term, plan := range d.Plans {
		listed := keys[term]
		if s.apart != nil && s.apart(term) {
			continue
		} else if len(plan.Factors) == 0 {
			listed = []encode.Key{""}
		} else if all := crossing(plan, l.levels); len(plan.Factors) > 1 && priors[term].Kind == blr.FlatWeight && all != nil {
			listed = all
		}
		l.addTerm(s, term, listed, priors[term])
	}
	for term, plan := range d.Plans {
		if s.apart != nil && s.apart(term) {
			continue
		}
		for range min(len(plan.Factors), 1) * spare(len(keys[term])) {
			columns := make([]int32, plan.Width)
			for j := range columns {
				columns[j] = l.add(-1, "", weightPrior(d, term, j, priors[term]))
			}
			l.spare[term] = append(l.spare[term], columns)
		}
	}
	l.whole = !d.HasCategories && slices.IsSorted(l.source)
	return l
}

func noSpare(int) int  { return 0 }
func oneSpare(int) int { return 1 }

// levelsOf returns each category's levels, in order, given each term's combinations.
func levelsOf(d *encode.Design, keys [][]encode.Key) map[int][]string {
	seen := map[int]map[string]bool{}
	for term, plan := range d.Plans {
		for _, k := range keys[term] {
			for i, level := range k.Levels(len(plan.Factors)) {
				if seen[plan.Factors[i]] == nil {
					seen[plan.Factors[i]] = map[string]bool{}
				}
				seen[plan.Factors[i]][level] = true
			}
		}
	}
	levels := map[int][]string{}
	for variable, set := range seen {
		levels[variable] = slices.SortedFunc(maps.Keys(set), d.Variables[variable].CompareLevels)
	}
	return levels
}

// crossing returns every combination of a term's levels, or nil if there are
// too many.
func crossing(plan encode.Plan, levels map[int][]string) []encode.Key {
	all := []encode.Key{""}
	for i, variable := range plan.Factors {
		if len(all)*len(levels[variable])*plan.Width > maxListed {
			return nil
		}
		var longer []encode.Key
		for _, k := range all {
			for _, level := range levels[variable] {
				longer = append(longer, encode.KeyOf(append(k.Levels(i), level)))
			}
		}
		all = longer
	}
	return all
}

// chooseReferences takes each category's stated reference, or else its first
// level that has not been forgotten.
func (l *layout) chooseReferences(s *summary) {
	l.reference = map[int]string{}
	for variable, list := range l.levels {
		at := slices.Index(list, cmp.Or(s.references[variable], l.design.Variables[variable].Reference))
		if at < 0 {
			at = slices.IndexFunc(list, func(level string) bool { return !s.forgot(variable, level) })
		}
		l.reference[variable] = list[max(0, at)]
	}
}

// displaces reports whether a level would take over as a variable's reference.
func (l *layout) displaces(variable int, level string) bool {
	now, ok := l.reference[variable]
	chosen := l.design.Variables[variable].Reference
	return !ok || now != chosen && (level == chosen || l.design.Variables[variable].CompareLevels(level, now) < 0)
}

// chooseContrasts applies R's rule: a category loses its reference level in a
// term if the rest of that term is within an earlier one. Without an intercept
// the first category keeps all its levels, and stands in for it.
func (l *layout) chooseContrasts(priors []blr.WeightPrior) {
	d := l.design
	l.contrast = make([][]bool, len(d.Terms))
	constant := d.HasIntercept()
	for t, plan := range d.Plans {
		l.contrast[t] = make([]bool, len(plan.Factors))
		for _, variable := range d.Terms[t] {
			i := slices.Index(plan.Factors, variable)
			if i < 0 {
				continue
			}
			holdsRest := func(earlier terms.Term) bool {
				return !slices.ContainsFunc(d.Terms[t], func(other int) bool { return other != variable && !slices.Contains(earlier, other) })
			}
			l.contrast[t][i] = constant && t < d.Fixed && priors[t].Kind == blr.FlatWeight && slices.ContainsFunc(d.Terms[:t], holdsRest)
			constant = true
		}
	}
}

// drops reports whether a combination has a reference level that its term drops.
func (l *layout) drops(term int, levels []string) bool {
	for i, variable := range l.design.Plans[term].Factors {
		if reference, ok := l.reference[variable]; ok && l.contrast[term][i] && levels[i] == reference {
			return true
		}
	}
	return false
}

// addTerm adds the columns of a term's combinations in R's order, in which the first
// variable varies fastest.
func (l *layout) addTerm(s *summary, term int, keys []encode.Key, prior blr.WeightPrior) {
	d, plan := l.design, l.design.Plans[term]
	type column struct {
		of     encode.Combination
		levels []string
		j      int
	}
	var columns []column
	for _, k := range keys {
		c, levels := encode.Combination{Term: term, Key: k}, k.Levels(len(plan.Factors))
		if l.columns[c] = nil; !l.drops(term, levels) {
			l.columns[c] = make([]int32, plan.Width)
			for j := range plan.Width {
				columns = append(columns, column{c, levels, j})
			}
		}
	}
	slices.SortFunc(columns, func(a, b column) (order int) {
		for _, variable := range d.Terms[term] {
			if i := slices.Index(plan.Factors, variable); i >= 0 {
				order = cmp.Or(d.Variables[variable].CompareLevels(a.levels[i], b.levels[i]), order)
			} else {
				i = slices.Index(plan.Numbers, variable)
				order = cmp.Or(d.Digit(term, i, a.j)-d.Digit(term, i, b.j), order)
			}
		}
		return order
	})
	for _, c := range columns {
		source := -1
		if _, seen := s.start[c.of]; seen || len(plan.Factors) == 0 {
			source = int(s.place(c.of, c.j))
		}
		l.columns[c.of][c.j] = l.add(source, d.ColumnName(term, c.levels, c.j), weightPrior(d, term, c.j, prior))
	}
}

func (l *layout) add(source int, name string, prior blr.WeightPrior) int32 {
	l.source, l.names, l.priors = append(l.source, source), append(l.names, name), append(l.priors, prior)
	return int32(len(l.source) - 1)
}

// weightPrior is a term's prior for its column j. Columns that are in one unit
// shrink as a block: the combinations of a term and, under auto, the curves of a basis.
// The powers of a polynomial shrink about the centre of their variable.
func weightPrior(d *encode.Design, term, j int, prior blr.WeightPrior) blr.WeightPrior {
	plan, id := d.Plans[term], 1+term*MaxWeights
	powers := slices.ContainsFunc(plan.Numbers, func(variable int) bool { return d.Variables[variable].Powers })
	switch {
	case !shrinks(prior):
	case powers && len(d.Terms[term]) == 1:
		prior.Polynomial = id
	case prior.Kind == blr.AutoWeight && plan.Width > 1 && !powers:
		prior.Block = id
	case len(plan.Factors) > 0:
		prior.Block = id + j
	}
	return prior
}

// find returns the columns of a combination: none if it is dropped, and the term's
// next spare ones if it is new. ok is false if those have run out.
func (l *layout) find(c encode.Combination) (columns []int32, known, ok bool) {
	if columns, known := l.columns[c]; known {
		return columns, true, true
	}
	if l.drops(c.Term, l.design.Levels(c)) {
		return nil, false, true
	}
	if len(l.spare[c.Term]) == 0 {
		return nil, false, false
	}
	return l.spare[c.Term][0], false, true
}

// place is a [encode.Placer] that leaves out a new combination for which there is no spare.
func (l *layout) place(c encode.Combination, j int) int32 {
	if columns, _, _ := l.find(c); columns != nil {
		return columns[j]
	}
	return -1
}
