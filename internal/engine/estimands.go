package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
)

// Estimands are what a contrast asks of one group: the adjusted means of a category's levels, or
// one expression. Each is linear in the weights. They are for one goroutine.
type Estimands struct {
	Solution *Solution
	Category string   // "" for an expression
	Names    []string // of the levels, in order; or the expression
	Baseline int      // the place of the level that the formula makes the reference, or else 0
	Notes    []string
	Warnings []Warning

	// An estimand is the constant, plus the shared multiples, plus its own.
	constant float64
	shared   []multiple
	own      [][]multiple

	gaps       map[int]string // by estimand: a combination that it needs, and that no row has had
	needsSpare bool           // for a combination that no row has had, and of which a prior speaks

	// With a pooling, the shared multiples of its levels are added up once.
	none, sharedLevels, levels *pool.Sum

	sum       []multiple
	x, z, cov []float64
}

// A multiple is a weight times a number. With a grouping of -1 the column is the layout's, and
// there is a key only for a combination that no row has had: its column is a spare, or negative.
type multiple struct {
	grouping int
	key      encode.Key
	column   int
	times    float64
}

func compareWeights(a, b multiple) int {
	return cmp.Or(a.grouping-b.grouping, strings.Compare(string(a.key), string(b.key)), a.column-b.column)
}

// A LackError says that a group's rows have not had what a contrast asks about. Another group's may have.
type LackError struct{ error }

func (e LackError) Unwrap() error { return e.error }

// Lacking returns a [LackError].
func Lacking(format string, args ...any) error { return LackError{fmt.Errorf(format, args...)} }

// Estimands returns those that what names: a category, several joined by colons, or an expression.
func (m *Model) Estimands(what string, levels ...string) (*Estimands, error) {
	e, err := m.estimands(what, levels, noSpare)
	if err != nil {
		return nil, err
	}
	warnings, err := e.Solution.Warnings()
	if warnings = e.Solution.forOneKindOfError(warnings); err == nil && e.needsSpare {
		e, err = m.estimands(what, levels, oneSpare)
	}
	if err != nil {
		return nil, err
	}
	e.Notes, e.Warnings = append(e.Notes, e.Solution.errorNotes()...), warnings
	if e.Solution.separated != nil {
		e.Notes = append(e.Notes, "where an outcome never happens it is taken to have happened in a fraction of a row, so that estimate, and a lift over it, mean little")
	}
	return e, nil
}

func (m *Model) estimands(what string, levels []string, spare func(int) int) (*Estimands, error) {
	solution, sums, own, err := m.layOutWithSums(levels, spare)
	if err != nil {
		return nil, err
	}
	e := &Estimands{Solution: solution, x: make([]float64, len(solution.Names)), gaps: map[int]string{}}
	if variables := findCategories(sums.design, what); variables != nil {
		err = e.adjust(sums, own, variables)
	} else {
		err = e.express(sums, what)
	}
	if err == nil {
		_, err = solution.solved()
	}
	if p := solution.pooling; err == nil && p != nil {
		e.none, e.sharedLevels, e.levels = p.posterior.NewSum(), p.posterior.NewSum(), p.posterior.NewSum()
		e.shared = e.addLevels(e.sharedLevels, gathered(e.shared))
	}
	return e, err
}

// layOutWithSums returns a group's solution without its posterior, its whole summary, and any totals.
func (m *Model) layOutWithSums(levels []string, spare func(int) int) (*Solution, *blocks, *totals, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, g, err := m.group(levels)
	if err != nil {
		return nil, nil, nil, err
	}
	s := m.settings.Load()
	if g.rows == 0 || s.Design == nil {
		return nil, nil, nil, Lacking("no rows have been learned, so there is nothing to contrast")
	}
	l, _, err := s.unwrap(g.learner)
	if err != nil {
		return nil, nil, nil, err
	}
	solution, err := s.layOut(g.learner, spare)
	if err != nil {
		return nil, nil, nil, err
	}
	solution.Rows, solution.Skipped, solution.decider = g.rows, g.skipped, g.decider
	if b := l.inBlocks(s.Design); b != nil {
		return solution, b.share(), s.totalsOf(l), nil
	}
	dense, err := l.summarise(s.Design)
	if err != nil {
		return nil, nil, nil, err
	}
	return solution, blocksOf(dense), s.totalsOf(l), nil
}

// add appends a multiple of column j of a combination, unless that is a reference level's.
func (e *Estimands) add(dst []multiple, c encode.Combination, j int, times float64) []multiple {
	s := e.Solution
	d, plan := s.layout.design, &s.layout.design.Plans[c.Term]
	if g := plan.Grouping; g >= 0 && s.pooling != nil && (g == s.pooling.Blocked || d.Groupings[g].Bars) {
		return append(dst, multiple{g, c.Key, plan.Start + j, times})
	}
	switch columns, known, ok := s.layout.find(c); {
	case !ok:
		e.needsSpare = e.needsSpare || s.settings.priors[c.Term].Kind != blr.FlatWeight
		return append(dst, multiple{-1, c.Key, -1 - c.Term*MaxWeights - j, times})
	case columns == nil:
		return dst
	case known:
		return append(dst, multiple{-1, "", int(columns[j]), times})
	default:
		return append(dst, multiple{-1, c.Key, int(columns[j]), times})
	}
}

// Len returns the number of estimands.
func (e *Estimands) Len() int { return len(e.own) }

// Value returns the belief about estimand i. Its Loc is NaN if the rows do not determine it.
func (e *Estimands) Value(i int) blr.Dist {
	e.sum = append(append(e.sum[:0], e.shared...), e.own[i]...)
	d := e.belief(e.sharedLevels)
	d.Loc += e.constant
	return d
}

// Difference is Value for estimand i less estimand j, which may be determined though neither is.
func (e *Estimands) Difference(i, j int) blr.Dist {
	e.subtract(i, j)
	return e.belief(e.none)
}

func (e *Estimands) subtract(i, j int) {
	e.sum = append(e.sum[:0], e.own[i]...)
	for _, m := range e.own[j] {
		m.times = -m.times
		e.sum = append(e.sum, m)
	}
}

// Distance returns the Scale of a Difference. Under robust errors it spares the degrees of
// freedom, which are nearly all of the work.
func (e *Estimands) Distance(i, j int) float64 {
	const mostCancelled = 1e6
	if !e.Solution.Robust() || e.Solution.separated != nil || e.gaps[i]+e.gaps[j] != "" {
		return e.Difference(i, j).Scale
	}
	if e.cov == nil {
		e.cov = e.Solution.Cov()
	}
	e.subtract(i, j)
	list, variance, diagonal := gathered(e.sum), 0.0, 0.0
	for _, a := range list {
		row := e.cov[a.column*len(e.x):]
		for _, b := range list {
			variance += a.times * row[b.column] * b.times
		}
		diagonal += a.times * row[a.column] * a.times
	}
	if !finite(diagonal) || diagonal > mostCancelled*variance {
		return e.Difference(i, j).Scale
	}
	return math.Sqrt(variance)
}

// gathered sorts multiples, adds up those of one weight, and drops those that come to zero.
func gathered(list []multiple) []multiple {
	slices.SortStableFunc(list, compareWeights)
	out := list[:0]
	for _, m := range list {
		if last := len(out) - 1; last >= 0 && compareWeights(out[last], m) == 0 {
			out[last].times += m.times
		} else {
			out = append(out, m)
		}
	}
	return slices.DeleteFunc(out, func(m multiple) bool { return m.times == 0 })
}

// addLevels adds to a sum those of some gathered multiples that are the pooling's, and returns the others.
func (e *Estimands) addLevels(sum *pool.Sum, list []multiple) []multiple {
	for len(list) > 0 && list[len(list)-1].grouping >= 0 {
		level := list[len(list)-1]
		e.z = append(e.z[:0], make([]float64, e.Solution.layout.design.Groupings[level.grouping].Width)...)
		for n := len(list); n > 0 && list[n-1].grouping == level.grouping && list[n-1].key == level.key; n-- {
			e.z[list[n-1].column], list = list[n-1].times, list[:n-1]
		}
		sum.Add(level.grouping, string(level.key), e.z)
	}
	return list
}

// belief returns that about the multiples in e.sum, plus some levels if there is a pooling.
func (e *Estimands) belief(levels *pool.Sum) blr.Dist {
	s, undetermined := e.Solution, blr.Dist{Loc: math.NaN(), Scale: math.Inf(1), DF: e.Solution.Posterior.DF()}
	if s.pooling != nil {
		e.levels.Set(levels)
	}
	clear(e.x)
	shift := 0.0
	for _, m := range e.addLevels(e.levels, gathered(e.sum)) {
		switch {
		case m.column < 0:
			return undetermined
		case m.key == "":
			e.x[m.column] = m.times
		default:
			// The weights that a spare stands for are independent and alike, so their multiples add as
			// squares in the variance, and plainly in the mean.
			together := math.Hypot(e.x[m.column], m.times)
			shift += (e.x[m.column] + m.times - together) * s.layout.priors[m.column].Mean
			e.x[m.column] = together
		}
	}
	var d blr.Dist
	if s.pooling != nil {
		d = e.levels.Plus(e.x)
	} else {
		d = s.Linear(e.x)
	}
	if s.separated != nil && s.Robust() { // folds that all lack an event agree, and yet prove little
		d.Scale = max(d.Scale, s.Posterior.Linear(e.x).Scale)
	}
	// Robust errors may leave no bounds to an estimate that the rows do determine.
	if d.Loc += shift; math.IsInf(d.Scale, 1) && (s.pooling != nil || math.IsInf(s.Posterior.Linear(e.x).Scale, 1)) {
		return undetermined
	}
	return d
}

// WhyUndetermined continues the sentence that the rows do not determine estimand i.
func (e *Estimands) WhyUndetermined(i int) string {
	if !(e.Solution.Posterior.DF() > 0) {
		return "since they are too few to learn the noise"
	}
	if gap, ok := e.gaps[i]; ok {
		return fmt.Sprintf("since none has had %s; contrast the combinations themselves, leave their term out, or give it a prior with Options.Priors", gap)
	}
	return fmt.Sprintf("since they do not tell the effect of %s from that of another term, as when one is nested in the other; leave that term out, or put it in a bar", e.Category)
}
