package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// Merge adds all that other has learned, as if m had learned its rows too.
// Levels and groups are matched by name. The two may share no id and no source. After an
// error m is unchanged.
func (m *Model) Merge(other *Model) error { return m.merge(other, false, true) }

// MergeAllNew is Merge for models whose sources hold different rows, even where they look the same.
func (m *Model) MergeAllNew(other *Model) error { return m.merge(other, true, true) }

// Absorb is Merge, or MergeAllNew, without the copies of their sums, for models that nothing else
// holds. It uses up other, and after an error m too.
func (m *Model) Absorb(other *Model, allNew bool) error { return m.merge(other, allNew, false) }

func (m *Model) merge(other *Model, allNew, spare bool) error {
	if m == other {
		return errors.New("merging a model with itself would count its rows twice")
	}
	if m.Formula().Lagged != nil {
		return errMergeLags
	}
	if spare {
		other = other.Clone() // merging changes it, and must hold no lock of it meanwhile
	}
	m.writer.Lock()
	defer m.writer.Unlock()
	if err := m.Same(other); err != nil {
		return err
	}
	s, r, err := joint(m.settings.Load(), other.settings.Load())
	if err != nil {
		return err
	}
	merged := m.state
	if merged.ledger, err = merged.ledger.Merge(other.state.ledger, allNew); err != nil {
		return err
	}
	merged.groups = maps.Clone(merged.groups)
	merging := s
	if s.crowded(max(len(merged.groups), len(other.state.groups))) {
		merging = s.unfolded()
	}
	for k, theirs := range other.state.groups {
		g := &group{learner: s.newLearner()}
		if ours := merged.groups[k]; ours != nil && spare {
			g = ours.recast(nil)
		} else if ours != nil {
			g = ours
		}
		if r != nil {
			theirs = theirs.recast(r)
		}
		if g.learner, err = mergeLearners(g.learner, theirs.learner, merging); err != nil {
			return err
		}
		g.decider = cmp.Or(g.decider, theirs.decider)
		g.rows, g.skipped, merged.groups[k] = g.rows+theirs.rows, g.skipped+theirs.skipped, g
	}
	merged.measure()
	growth := &reservation{groups: len(merged.groups) - len(m.state.groups), bytes: merged.bytes - m.state.bytes, idBytes: merged.ledger.Size() - m.state.ledger.Size()}
	if err := m.checkGrowth(s, growth, growth.size()); err != nil {
		return err
	}
	merged.ungrouped += other.state.ungrouped
	for column, spelt := range other.state.spellings {
		merged.noteSpelling(column, spelt)
	}
	merged.reading = merged.reading.Over(other.state.reading)
	m.replace(s, merged)
	return nil
}

// joint returns the settings of a merged model, and what brings the other's learners
// into its design, which is nil if they need nothing.
func joint(s, other *settings) (*settings, *recasting, error) {
	if s.Open {
		s = other
	} else if s.Words == nil && other.Words != nil {
		s = s.withWords(other.Words)
	}
	switch {
	case other.Design == nil:
		return s, nil, nil
	case s.Design == nil:
		d, err := encode.NewDesign(s.Formula, other.Design.Kinds)
		if err != nil {
			return nil, nil, err
		}
		s = s.with(d)
	}
	if err := s.Design.CheckKinds(other.Design.Kinds); err != nil || s.Text == other.Text && slices.Equal(s.Dot, other.Dot) {
		return s, nil, err
	}
	r, err := newRecasting(other.Design, s.Design)
	return s, r, err
}

// SameFormula returns nil if text is the model's formula, however it is spelt, and
// otherwise an error that shows both.
func (m *Model) SameFormula(text string) error {
	f, err := terms.Parse(text, nil)
	if err != nil {
		return err
	}
	other, err := newSettings(f, Options{Family: m.Options().Family}, nil)
	if err == nil {
		_, _, err = alike(m.settings.Load(), other)
	}
	return err
}

// alike checks that two formulas are the same, and returns them with a "." that
// only one had expanded now expanded in both.
func alike(a, b *settings) (_, _ *settings, err error) {
	if a.Open && b.Dot != nil {
		a, err = a.over(b.Dot)
	} else if b.Open && a.Dot != nil {
		b, err = b.over(a.Dot)
	}
	if err != nil {
		return nil, nil, err
	}
	keys := func(s *settings) []encode.Key { return slices.Sorted(maps.Keys(s.priorsByTerm())) }
	if a.Open != b.Open || a.Outcome() != b.Outcome() || !slices.Equal(keys(a), keys(b)) {
		return nil, nil, fmt.Errorf("the formulas differ: %s, and %s", a.Formula, b.Formula)
	}
	return a, b, nil
}

// Same returns an error unless two models have the same formula and options.
func (m *Model) Same(other *Model) error {
	a, b, err := alike(m.settings.Load(), other.settings.Load())
	if err != nil {
		return err
	}
	if !maps.Equal(a.priorsByTerm(), b.priorsByTerm()) {
		return fmt.Errorf("the priors differ: %s, and %s", a.describePrior(), b.describePrior())
	}
	if a.options.NoiseSD != b.options.NoiseSD {
		return fmt.Errorf("the noise differs: %s, and %s", describeNoise(a.options.NoiseSD), describeNoise(b.options.NoiseSD))
	}
	return a.sameRows(b)
}

func describeNoise(sd float64) string {
	if sd == 0 {
		return "learned"
	}
	return fmt.Sprintf("sd %v", sd)
}

// sameRows returns an error unless two models group, weigh and age rows alike.
func (s *settings) sameRows(other *settings) error {
	a, b := s.options, other.options
	switch err := s.sameFamily(other); {
	case err != nil:
		return err
	case a.Weights != b.Weights:
		return fmt.Errorf("the weights differ: %q, and %q", a.Weights, b.Weights)
	case a.ID != b.ID:
		return fmt.Errorf("the ids differ: %q, and %q; a model knows its rows by id only if it has from the first", a.ID, b.ID)
	case a.Cluster != b.Cluster:
		return fmt.Errorf("the clusters differ: %q, and %q; a model has Options.Cluster from its first row or never", a.Cluster, b.Cluster)
	case !slices.Equal(a.By, b.By):
		return fmt.Errorf("the groups differ: by %q, and by %q", a.By, b.By)
	case a.Adapt != b.Adapt:
		return errors.New("one adapts and the other does not; a model has Options.Adapt from its first row or never")
	case s.forget.horizon != other.forget.horizon:
		return fmt.Errorf("the horizons differ: %s, and %s", s.describeHorizon(), other.describeHorizon())
	case s.forget != other.forget || (s.Clock || other.Clock) && a.Time != b.Time:
		return fmt.Errorf("the forgetting differs: %s, and %s", s.describeForgetting(), other.describeForgetting())
	}
	return nil
}

// priorsByTerm keys each term by what defines it, whatever its place.
func (s *settings) priorsByTerm() map[encode.Key]blr.WeightPrior {
	priors := map[encode.Key]blr.WeightPrior{}
	for t, variables := range s.Terms {
		var parts []string
		for _, place := range variables {
			v := s.Variables[place]
			parts = append(parts, v.Label+"="+v.Reference)
		}
		if bar := s.BarOf(t); bar != nil { // which terms are correlated matters too
			for _, fellow := range bar.Terms {
				term, _, _ := strings.Cut(s.Label(fellow), " | ")
				parts = append(parts, "|"+term)
			}
		}
		slices.Sort(parts)
		priors[encode.KeyOf(parts)] = s.priors[t]
	}
	return priors
}
