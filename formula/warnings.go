package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
)

// notes say what scales and baselines a solution's numbers are in.
func (m *Model) notes(s *Solution) []string {
	notes, v := []string{}, s.view
	if name, transformed := m.Response(); transformed {
		notes = append(notes, fmt.Sprintf("estimates, noise and predictions are on the scale of %s", name))
	}
	for _, name := range m.inputs {
		if v.shape.kinds[name] == Time {
			notes = append(notes, fmt.Sprintf("%s counts days since 1970-01-01 UTC", name))
		}
	}
	for t, f := range v.shape.forms {
		for i, variable := range f.factors {
			if reference, ok := v.reference[variable]; ok && v.contrast[t][i] {
				notes = appendNew(notes, fmt.Sprintf("the reference level of %s is %q", m.variables[variable].label, reference))
			}
		}
	}
	return notes
}

func (m *Model) warnings(g *group, s *Solution) ([]string, error) {
	warnings := []string{}
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	post := s.Posterior

	if g.rows > 0 {
		warnings = append(warnings, s.aliasWarnings()...)
	}
	flat := !slices.ContainsFunc(m.priors, func(p blr.WeightPrior) bool { return p.Kind != blr.FlatWeight })
	forgetful := m.forgettingWarnings(g, s)
	switch {
	case g.rows == 0:
		warn("no rows have been learned")
	case len(forgetful) > 0:
		warnings = append(warnings, forgetful...)
	case flat && post.DF() <= 0:
		warn("there are too few rows to learn the noise, so intervals are unbounded; add rows, or give --noise-sd")
	case flat && len(s.Names) > 2 && post.DF() < float64(post.Rank()):
		warn("there are few rows for so many weights, so intervals are wide; --prior auto would narrow them")
	}
	for _, variable := range slices.Sorted(maps.Keys(s.view.reference)) {
		if v := m.variables[variable]; v.reference != "" && v.reference != s.view.reference[variable] {
			warn("no row has the reference level %q of %s", v.reference, v.label)
		}
	}
	conflicts, err := s.conflicts(m.options.NoiseSD)
	return append(warnings, conflicts...), err
}

// ForgettingWarnings returns those of a [Summary]'s warnings that concern
// forgetting, for the first group that has any. It solves nothing.
func (m *Model) ForgettingWarnings() []string {
	if m.forget == (forgetting{}) || m.shape.Load() == nil {
		return nil
	}
	for _, k := range m.keys() {
		g := m.groups[k]
		s, err := m.layOut(g, m.shape.Load(), noSpare)
		if err != nil {
			return []string{err.Error()}
		}
		if warnings := m.forgettingWarnings(g, s); len(warnings) > 0 {
			return warnings
		}
	}
	return nil
}

func (m *Model) forgettingWarnings(g *group, s *Solution) []string {
	// Discounted rows are worth twice as many equal ones as their discounts sum to.
	remembered := math.Inf(1)
	switch {
	case m.forget.window > 0:
		remembered = float64(m.forget.window)
	case m.forget.rows > 0:
		remembered = 2 * m.forget.rows / math.Ln2
	case g.clock.started() && len(g.clock.waiting) == 0 && float64(g.rows) > 4*s.Stats.Count():
		remembered = 2 * s.Stats.Count()
	}
	var warnings []string
	if need := 2*len(s.Names) + 2; remembered < float64(need) {
		warnings = append(warnings, fmt.Sprintf("%s is too short for this model: it needs the evidence of at least %d rows, and has that of %.1f", m.describeForgetting(), need, math.Floor(10*remembered)/10))
	}
	if n := len(s.clock.waiting); n > 0 {
		warnings = append(warnings, fmt.Sprintf("a row over %d half-lives later than the rest counts only once later rows confirm its time; rows waiting: %d", jumpHalfLives, n))
	}
	if g.clock.stale >= finalRows {
		warnings = append(warnings, fmt.Sprintf("the last %d rows count for nothing, being over %d half-lives older than the latest time, %s", g.clock.stale, staleHalfLives, m.spellTime(g.clock.now)))
	}
	return warnings
}

func (m *Model) spellTime(t float64) string {
	if m.shape.Load().kinds[m.options.Time] == Time {
		return levelOfTime(t)
	}
	return levelOfNumber(t)
}

func (s *Solution) aliasWarnings() []string {
	const mostWarnings, mostNames = 20, 8
	var warnings []string
	aliased := s.Posterior.Aliased()
	for _, alias := range aliased[:min(len(aliased), mostWarnings)] {
		var names []string
		for _, j := range alias.DependsOn[:min(len(alias.DependsOn), mostNames)] {
			names = append(names, s.Names[j])
		}
		why := "it is a combination of " + strings.Join(names, ", ")
		if more := len(alias.DependsOn) - mostNames; more > 0 {
			why += fmt.Sprintf(" and %d more", more)
		} else if len(names) == 0 {
			why = "it is zero"
		} else if slices.Equal(names, []string{interceptLabel}) {
			why = "it is constant to 12 digits (if it varies beyond them, subtract an origin inside I())"
		}
		warnings = append(warnings, fmt.Sprintf("%s is aliased, and has no estimate: in the rows that count, %s", s.Names[alias.Column], why))
	}
	if more := len(aliased) - mostWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more columns are aliased", more))
	}
	return warnings
}

// conflicts names the weights whose normal prior the data flatly contradict:
// the estimate from the data alone lies far in the tail of what the prior
// expected of it.
func (s *Solution) conflicts(noiseSD float64) ([]string, error) {
	const farTail = 1e-4
	if !slices.ContainsFunc(s.view.weights, func(p blr.WeightPrior) bool { return p.Kind == blr.NormalWeight }) {
		return nil, nil
	}
	alone, err := s.Stats.Posterior(blr.Flat{NoiseSD: noiseSD})
	if err != nil {
		return nil, err
	}
	// A prior on a weight that the data determine only in combination shows
	// its conflict by how far it has been dragged.
	entangled := map[int]bool{}
	for _, alias := range alone.Aliased() {
		for _, j := range append([]int{alias.Column}, alias.DependsOn...) {
			entangled[j] = true
		}
	}
	var warnings []string
	for j, prior := range s.view.weights {
		d := alone.Coef(j)
		if entangled[j] {
			d = blr.Dist{Loc: s.Posterior.Coef(j).Loc}
		}
		if prior.Kind != blr.NormalWeight || !entangled[j] && !d.Bounded() {
			continue
		}
		// Allow the data their own doubt first, then ask the prior.
		doubt := 0.0
		if !entangled[j] {
			doubt = d.Quantile(1-farTail) - d.Loc
		}
		believed := blr.Dist{Scale: prior.SD, DF: math.Inf(1)}.Quantile(1 - farTail)
		if math.Abs(d.Loc-prior.Mean) > math.Hypot(doubt, believed) {
			warnings = append(warnings, fmt.Sprintf("the data contradict the prior normal(%v,%v) on %s, which they put near %.4g", prior.Mean, prior.SD, s.Names[j], d.Loc))
		}
	}
	return warnings, nil
}
