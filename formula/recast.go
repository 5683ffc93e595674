package formula

import "fmt"

// A recasting reads what was learned in one shape as another, all of whose
// columns it has: the same terms in another order, or a sub-model.
type recasting struct {
	to      *shape
	sources [][]source // by term and column of to
}

// A source is a column of a term of the shape that was learned.
type source struct{ term, column int }

func newRecasting(from, to *shape) (*recasting, error) {
	have := map[string]source{}
	for t, f := range from.forms {
		for j := range f.width {
			have[from.identity(t, j)] = source{t, j}
		}
	}
	r := &recasting{to: to, sources: make([][]source, len(to.forms))}
	for t, f := range to.forms {
		for j := range f.width {
			s, ok := have[to.identity(t, j)]
			if !ok {
				return nil, fmt.Errorf("the model has not learned %s; %s", to.label(t), suggest(to.label(t), from.labels()))
			}
			r.sources[t] = append(r.sources[t], s)
		}
	}
	return r, nil
}

// group returns a copy of g in the new shape.
func (r *recasting) group(g *group, from *shape) *group {
	c := &group{rows: g.rows, skipped: g.skipped, clock: g.clock, window: r.rows(g.window, from)}
	if c.clock.waiting = r.rows(g.clock.waiting, from); g.tally != nil {
		c.tally = r.tally(g.tally)
	}
	return c
}

func (r *recasting) tally(old *tally) *tally {
	t := &tally{shape: r.to, width: r.to.dense}
	var columns []int
	add := func(c cell) {
		t.place(c, 0)
		for _, s := range r.sources[c.term] {
			columns = append(columns, int(old.place(cell{s.term, c.key}, s.column)))
		}
	}
	for term, f := range r.to.forms {
		if len(f.factors) == 0 {
			add(cell{term: term})
		}
	}
	for term := range r.to.forms {
		for _, c := range old.cells {
			if c.term == r.sources[term][0].term {
				add(cell{term, c.key})
			}
		}
	}
	t.stats = old.stats.Select(columns)
	return t
}

func (r *recasting) rows(old []keptRow, from *shape) []keptRow {
	if len(old) == 0 {
		return nil
	}
	f := frameOf(from, old)
	blocks := make([]block, len(r.sources))
	for t, sources := range r.sources {
		blocks[t].category = f.blocks[sources[0].term].category
		for _, s := range sources {
			blocks[t].columns = append(blocks[t].columns, f.blocks[s.term].columns[s.column])
		}
	}
	f.blocks = blocks
	rows := make([]keptRow, len(old))
	for i := range rows {
		rows[i] = f.keep(i)
	}
	return rows
}

// Submodel returns the model with only some of its terms, read from the same
// summaries without the data. It has the full model's rows: one that was
// skipped for a column that the sub-model lacks stays skipped. A "." stands
// for the columns that are terms of the full model.
func (m *Model) Submodel(formula string) (*Model, error) {
	options, dot := m.Options(), []string{}
	for _, t := range m.terms {
		if len(t) == 1 && !m.variables[t[0]].factor && m.variables[t[0]].column() != "" {
			dot = append(dot, m.variables[t[0]].column())
		}
	}
	options.Priors = nil
	s, err := newSpec(formula, options, dot)
	if err != nil {
		return nil, err
	}
	if s.outcome() != m.outcome() {
		return nil, fmt.Errorf("a sub-model must explain %s, as the model does, and not %s", m.outcome(), s.outcome())
	}
	sub := newModel(s)
	var priors []string
	for _, text := range m.options.Priors {
		if name, _, _ := parsePrior(text); name == "" || s.findTerm(name) >= 0 {
			priors = append(priors, text)
		}
	}
	if err := sub.SetPrior(priors, options.NoiseSD); err != nil {
		return nil, err
	}

	from, err := m.anyShape()
	if err != nil {
		return nil, err
	}
	to, err := newShape(s.design, from.kinds)
	if err != nil {
		return nil, err
	}
	r, err := newRecasting(from, to)
	if err != nil {
		return nil, err
	}
	if sub.ungrouped = m.ungrouped; m.shape.Load() != nil {
		sub.shape.Store(to)
	}
	for k, g := range m.groups {
		sub.groups[k] = r.group(g, from)
	}
	return sub, sub.measure()
}
