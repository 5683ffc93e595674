package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// A Warning says what is amiss with a solution. Its kind is the same in every group
// that has the same trouble.
type Warning struct{ Kind, Text string }

func warning(kind, format string, args ...any) Warning {
	return Warning{kind, fmt.Sprintf(format, args...)}
}

// Describe puts the prior and the forgetting in words.
func (s *Solution) Describe() (prior, forgetting string) {
	words := s.settings.described.Load()
	if words == nil {
		words = &[2]string{s.settings.describePrior(), s.settings.describeForgetting()}
		s.settings.described.Store(words)
	}
	return words[0], words[1]
}

// Notes say what scales and baselines the numbers are in.
func (s *Solution) Notes() []string {
	notes, d, l := []string{}, s.settings.Design, s.layout
	if !d.Response.IsColumn() && !s.Family().Linked() {
		notes = append(notes, fmt.Sprintf("estimates, noise and predictions are on the scale of %s", d.Response.Label()))
	}
	for _, name := range d.Inputs {
		if d.Kinds[name] == columnar.Time && d.Counts(name) {
			notes = append(notes, fmt.Sprintf("%s counts days since 1970-01-01 UTC", name))
		}
	}
	for t, plan := range d.Plans {
		for i, variable := range plan.Factors {
			reference, ok := l.reference[variable]
			if note := fmt.Sprintf("the reference level of %s is %q", d.Variables[variable].Label, reference); ok && l.contrast[t][i] && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if s.outlook != nil {
		notes = append(notes, s.outlook.notes(s.settings)...)
	}
	return append(append(notes, s.contrastNotes()...), append(s.levelNotes(), s.foldNotes()...)...)
}

// Warnings say what is amiss.
func (s *Solution) Warnings() ([]Warning, error) {
	if s.Rows == 0 {
		return []Warning{warning("no rows", "no rows have been learned")}, nil
	}
	warnings, post, flat := slices.Concat(s.FamilyWarnings(), s.aliasWarnings(), s.barWarnings()), s.Posterior, s.settings.flat()
	switch forgetful := s.forgettingWarnings(); {
	case len(forgetful) > 0:
		warnings = append(warnings, forgetful...)
	case flat && post.DF() <= 0:
		warnings = append(warnings, warning("too few rows", "there are too few rows to learn the noise, so intervals are unbounded; %s", s.settings.remedy("add rows, or give Options.NoiseSD")))
	case flat && len(s.Names) > 2 && post.DF() < min(float64(post.Rank()), s.charges.left(len(s.Names))):
		warnings = append(warnings, warning("few rows", "there are few rows for so many weights, so intervals are wide; %s", s.settings.remedy("Options.Priors auto would narrow them")))
	}
	levels := s.layout.levels
	for variable, v := range s.settings.Variables {
		if _, ok := levels[variable]; !ok {
			continue
		}
		if v.Reference != "" && v.Reference != s.layout.reference[variable] {
			rows := "no row"
			if s.settings.forget.byHalfLife() {
				rows = "no row that is still remembered"
			}
			warnings = append(warnings, warning("reference of "+v.Label, "%s has the reference level %q of %s", rows, v.Reference, v.Label))
		}
		if len(levels[variable]) == 1 && !v.Input.IsColumn() {
			warnings = append(warnings, warning("one level of "+v.Label, "%s is %s in every row, so it explains nothing", v.Label, levels[variable][0]))
		}
		warnings = append(warnings, LookAlikes(v.Label, levels[variable])...)
	}
	conflicts, err := s.conflicts()
	return slices.Concat(warnings, conflicts, s.deciderWarnings(), s.foldWarnings()), err
}

// remedy is the advice for too few rows. For a group it is to pool, since shrinking each
// towards zero takes it away from the others.
func (s *settings) remedy(otherwise string) string {
	if len(s.By) == 0 || len(s.Bars) > 0 {
		return otherwise
	}
	own := []string{"0"}
	for t, plan := range s.Design.Plans {
		if len(s.Terms[t]) == 0 {
			own[0] = "1"
		} else if len(plan.Factors) == 0 {
			own = append(own, s.Label(t))
		}
	}
	return fmt.Sprintf("to let the groups share strength, drop Options.By and add (%s | %s) to the formula", strings.Join(own, " + "), strings.Join(s.By, ":"))
}

// LookAlikes warns if some of a category's levels may be one, typed in several ways.
func LookAlikes(category string, levels []string) []Warning {
	const most = 3
	sets := terms.LookAlikes(levels)
	if len(sets) == 0 {
		return nil
	}
	list := fmt.Sprintf("%q", sets[:min(len(sets), most)])
	if list = list[1 : len(list)-1]; len(sets) > most {
		list += fmt.Sprintf(" and %d more sets", len(sets)-most)
	}
	return []Warning{warning("look-alikes of "+category, "%s has levels that look alike and count as different: %s; if they are one, spell them alike", category, list)}
}

// ForgettingWarnings returns the warnings that concern forgetting, for the first group
// that has any. It solves nothing.
func (m *Model) ForgettingWarnings() []Warning {
	if s := m.settings.Load(); s.Additive || s.Design == nil {
		return nil
	}
	for _, levels := range m.Groups() {
		// A group that cannot be laid out says so to whoever solves it.
		if s, err := m.layOutGroup(nil, levels); err == nil && s.Rows > 0 && len(s.forgettingWarnings()) > 0 {
			return s.forgettingWarnings()
		}
	}
	return nil
}

func (s *Solution) forgettingWarnings() (warnings []Warning) {
	// Discounted rows are worth twice as many equal ones as their discounts sum to.
	remembered, forget, count, when := math.Inf(1), s.settings.forget, s.Plain.Count(), ""
	switch {
	case forget.window > 0:
		remembered = float64(forget.window)
	case forget.rows > 0:
		remembered = 2 * forget.rows / math.Ln2
	case forget.hasSpan() && !forget.adapt && float64(s.Rows) > 4*count: // else it is the rows that are few
		if remembered = count; forget.span > 0 {
			remembered *= 2
		}
		when = fmt.Sprintf(" at the latest time, %s", encode.SpellTime(s.clock, s.settings.Design.Kinds[s.settings.Time]))
	}
	if need := 2*int(math.Ceil(s.charges.left(len(s.Names)))) + 2; remembered < float64(need) {
		warnings = append(warnings, warning("short memory", "%s is too short for this model: it needs the evidence of at least %d rows, and has that of %.1f%s",
			s.settings.describeForgetting(), need, math.Floor(10*remembered)/10, when))
	}
	return warnings
}

func (s *Solution) aliasWarnings() []Warning {
	const mostWarnings, mostNames = 20, 8
	var warnings []Warning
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
		} else if slices.Equal(names, []string{terms.InterceptLabel}) {
			why = "it is constant to 12 digits (if it varies beyond them, subtract an origin inside I())"
		}
		if p := s.pooling; p != nil && p.Drops != nil {
			why += ", once each level of " + s.layout.design.Groupings[p.Blocked].Label + " has its own weights"
		}
		warnings = append(warnings, warning("aliased", "%s is aliased, and has no estimate: in the rows that count, %s", s.Names[alias.Column], why))
	}
	if more := len(aliased) - mostWarnings; more > 0 {
		warnings = append(warnings, warning("aliased", "%d more columns are aliased", more))
	}
	return warnings
}

// conflicts names the weights whose normal prior the data flatly contradict:
// the estimate from the data alone lies far in the tail of what the prior
// expected of it.
func (s *Solution) conflicts() ([]Warning, error) {
	const farTail = 1e-4 // so that a right prior is hardly ever accused, even with many weights
	if !slices.ContainsFunc(s.layout.priors, func(p blr.WeightPrior) bool { return p.Kind == blr.NormalWeight }) {
		return nil, nil
	}
	alone, err := s.Stats.Posterior(blr.Flat{NoiseSD: s.settings.noiseSD()})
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
	var warnings []Warning
	for j, prior := range s.layout.priors {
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
			warnings = append(warnings, warning("conflict", "the data contradict the prior normal(%v,%v) on %s, which they put near %.4g", prior.Mean, prior.SD, s.Names[j], d.Loc))
		}
	}
	return warnings, nil
}
