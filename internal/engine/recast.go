package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// A recasting reads what was learned in one design as another, all of whose
// columns it has: the same terms in another order, or a sub-model. The nil
// recasting only copies.
type recasting struct {
	from, to *encode.Design
	partial  bool       // the new design is a sub-model's
	sources  [][]source // by term and column of to
}

// A source is a column of a term of the design that was learned.
type source struct{ term, column int }

func newRecasting(from, to *encode.Design) (*recasting, error) {
	have := map[encode.Key][]source{}
	for t, f := range from.Plans {
		for j := range f.Width {
			have[from.Identity(t, j)] = append(have[from.Identity(t, j)], source{t, j})
		}
	}
	r := &recasting{from: from, to: to, sources: make([][]source, len(to.Plans))}
	for t, f := range to.Plans {
		for j := range f.Width {
			found, ok := have[to.Identity(t, j)]
			if !ok {
				return nil, fmt.Errorf("the model has not learned %s; %s", to.Label(t), terms.Suggest(to.Label(t), from.Labels()))
			}
			s := found[len(found)-1] // a column may be both in a bar and not
			if t < to.Fixed && found[0].term < from.Fixed && s.term >= from.Fixed {
				s = found[0]
			}
			r.sources[t] = append(r.sources[t], s)
			if g := f.Grouping; g >= 0 && len(from.Bars) > 0 && from.Plans[s.term].Grouping != from.Plans[r.sources[to.Groupings[g].Terms[0]][0].term].Grouping {
				return nil, fmt.Errorf("the model has learned the terms of %s partly in bars and partly not, and a sub-model cannot join them", to.Groupings[g].Label)
			}
		}
	}
	return r, nil
}

func (r *recasting) summary(old *summary) summary {
	if r == nil {
		return old.clone()
	}
	s, _ := r.selection(old)
	return s
}

// selection returns a summary in the new design, and the old column behind each of its own.
func (r *recasting) selection(old *summary) (s summary, columns []int) {
	s = summary{design: r.to, width: r.to.Dense}
	add := func(c encode.Combination) {
		s.place(c, 0)
		for _, from := range r.sources[c.Term] {
			columns = append(columns, int(old.place(encode.Combination{Term: from.term, Key: c.Key}, from.column)))
		}
	}
	for t, plan := range r.to.Plans {
		if len(plan.Factors) == 0 {
			add(encode.Combination{Term: t})
		}
	}
	for t := range r.to.Plans {
		for _, c := range old.listed {
			if c.Term == r.sources[t][0].term {
				add(encode.Combination{Term: t, Key: c.Key})
			}
		}
	}
	s.stats, s.tallies = old.stats.Select(columns), old.tallies.selected(columns)
	return s, columns
}

func (r *recasting) rows(old []encode.Kept) []encode.Kept {
	if r == nil || len(old) == 0 {
		return slices.Clone(old)
	}
	rows := encode.FromKept(r.from, old)
	values := make([]encode.Values, len(r.sources))
	for t, sources := range r.sources {
		values[t].Category = rows.Terms[sources[0].term].Category
		for _, from := range sources {
			values[t].Columns = append(values[t].Columns, rows.Terms[from.term].Columns[from.column])
		}
	}
	rows.Terms = values
	kept := make([]encode.Kept, len(old))
	for i := range kept {
		kept[i] = rows.Keep(i)
	}
	return kept
}

// Submodel returns the model with only some of its terms, read from the same summaries.
// A "." stands for the columns that are terms of the full model.
func (m *Model) Submodel(formula string) (*Model, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	full, err := m.settings.Load().orNumbers()
	if err = cmp.Or(err, full.needsNormal("sub-model", "fit that from the rows")); err != nil {
		return nil, err
	}
	s, err := full.part(formula)
	if err != nil {
		return nil, err
	}
	r, err := newRecasting(full.Design, s.Design)
	if err != nil {
		return nil, err
	}
	if r.partial = true; !m.Settled() {
		s = s.with(nil)
	}
	sub := newModel(s)
	for k, g := range m.state.groups {
		sub.state.groups[k] = g.recast(r)
	}
	sub.state.ungrouped, sub.state.reading, sub.state.ledger = m.state.ungrouped, m.state.reading, m.state.ledger
	sub.state.spellings, sub.state.history = m.state.spellings, m.state.history.Recast(full.Formula, s.Formula)
	sub.state.measure()
	return sub, nil
}

// part returns the settings of a sub-model, with those of the priors that concern it.
func (s *settings) part(formula string) (*settings, error) {
	dot := []string{}
	for _, t := range s.Terms {
		if len(t) == 1 && !s.Variables[t[0]].Factor && s.Variables[t[0]].Input.IsColumn() && s.Variables[t[0]].Column() != "" {
			dot = append(dot, s.Variables[t[0]].Column())
		}
	}
	f, err := terms.Parse(formula, dot)
	if err != nil {
		return nil, err
	}
	if f.Outcome() != s.Outcome() {
		return nil, fmt.Errorf("a sub-model must explain %s, as the model does, and not %s", s.Outcome(), f.Outcome())
	}
	d, err := encode.NewDesign(f, s.Design.Kinds)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(f.Misleading, d.CheckCentring()); err != nil {
		return nil, err
	}
	options := s.options.clone()
	options.Priors = slices.DeleteFunc(options.Priors, func(text string) bool {
		name, _, _ := parsePrior(text)
		return name != "" && f.FindTerm(name) < 0
	})
	return newSettings(f, options, d)
}
