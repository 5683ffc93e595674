package formula

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blr-go/blr"
)

// Merge adds all that other has learned, as if m had learned its rows too.
// Levels and groups are matched by name. After an error m is unchanged.
func (m *Model) Merge(other *Model) error {
	if m == other {
		return errors.New("merging a model with itself would count its rows twice")
	}
	if err := m.Same(other); err != nil {
		return err
	}
	if m.forget.rows > 0 || m.forget.window > 0 {
		return errors.New("models that forget by rows or keep a window cannot merge, since nothing says how their rows interleave; forget by the clock instead")
	}
	s, to, from := m.spec, m.shape.Load(), other.shape.Load()
	if s.open {
		s = other.spec
	}
	convert := (*group).clone
	if from != nil {
		var err error
		if to == nil {
			to, err = newShape(s.design, from.kinds)
		} else {
			err = to.checkKinds(from.kinds)
		}
		if err != nil {
			return err
		}
		r, err := newRecasting(from, to)
		if err != nil {
			return err
		}
		convert = func(g *group) *group { return r.group(g, from) }
	}

	merged := &Model{spec: s, groups: maps.Clone(m.groups)}
	for k, theirs := range other.groups {
		g := newGroup()
		if ours := m.groups[k]; ours != nil {
			g = ours.clone()
		}
		if err := g.merge(convert(theirs), s.forget); err != nil {
			return err
		}
		merged.groups[k] = g
	}
	if err := merged.measure(); err != nil {
		return err
	}
	if m.open {
		m.spec = s
	}
	m.shape.Store(to)
	m.groups, m.bytes, m.ungrouped = merged.groups, merged.bytes, m.ungrouped+other.ungrouped
	m.Bookmarks = slices.Concat(m.Bookmarks, other.Bookmarks)
	return nil
}

// SameFormula returns nil if two models have the same formula, however it was
// spelt, and otherwise an error that shows both.
func (m *Model) SameFormula(other *Model) error {
	_, _, err := alike(m.spec, other.spec)
	return err
}

// alike checks that two formulas are the same, and returns them with a "." that
// only one had expanded now expanded in both.
func alike(a, b *spec) (_, _ *spec, err error) {
	if a.open && b.dot != nil {
		a, err = newSpec(a.text, a.options, b.dot)
	} else if b.open && a.dot != nil {
		b, err = newSpec(b.text, b.options, a.dot)
	}
	if err != nil {
		return nil, nil, err
	}
	terms := func(s *spec) []key { return slices.Sorted(maps.Keys(s.priorsByTerm())) }
	if a.open != b.open || a.outcome() != b.outcome() || !slices.Equal(terms(a), terms(b)) {
		return nil, nil, fmt.Errorf("the formulas differ: %s, and %s", a.spelt(), b.spelt())
	}
	return a, b, nil
}

// Same is SameFormula for the options too.
func (m *Model) Same(other *Model) error {
	a, b, err := alike(m.spec, other.spec)
	if err != nil {
		return err
	}
	if !maps.Equal(a.priorsByTerm(), b.priorsByTerm()) {
		return fmt.Errorf("the priors differ: %s, and %s", a.describePrior(a.priors), b.describePrior(b.priors))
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
func (s *spec) sameRows(other *spec) error {
	a, b := s.options, other.options
	switch {
	case a.Weights != b.Weights:
		return fmt.Errorf("the weights differ: %q, and %q", a.Weights, b.Weights)
	case !slices.Equal(a.By, b.By):
		return fmt.Errorf("the groups differ: by %q, and by %q", a.By, b.By)
	case s.forget != other.forget || s.forget.span > 0 && a.Time != b.Time:
		return fmt.Errorf("the forgetting differs: %s, and %s", s.describeForgetting(), other.describeForgetting())
	}
	return nil
}

// priorsByTerm keys each term by what defines it, whatever its place.
func (s *spec) priorsByTerm() map[key]blr.WeightPrior {
	priors := map[key]blr.WeightPrior{}
	for t, variables := range s.terms {
		var parts []string
		for _, place := range variables {
			v := s.variables[place]
			parts = append(parts, v.label+"="+v.reference)
		}
		slices.Sort(parts)
		priors[keyOf(parts)] = s.priors[t]
	}
	return priors
}

// spelt returns the formula, with what its "." stands for.
func (s *spec) spelt() string {
	if s.dot == nil {
		return "'" + s.text + "'"
	}
	return fmt.Sprintf("'%s' over %s", s.text, strings.Join(s.dot, ", "))
}
