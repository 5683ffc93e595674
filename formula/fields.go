package formula

import "slices"

// Fields finds in a table's header the columns that the model reads for a
// use, and says how to read them. The first header decides what "." stands for.
func (m *Model) Fields(header []string, use Use) ([]Field, error) {
	s := m.spec
	if s.open {
		var err error
		if s, err = s.close(header); err != nil {
			return nil, err
		}
	}
	fields, err := s.locate(header, use)
	if err != nil {
		return nil, err
	}
	if m.open {
		m.spec = s
	}
	known, numeric := m.shape.Load(), s.response.names([]string{s.options.Weights})
	for i, field := range fields {
		switch {
		case slices.Contains(numeric, field.Name):
			fields[i].Kind = Number
		case !slices.Contains(s.typed, field.Name):
			fields[i].Kind = Text
		case known != nil:
			fields[i].Kind = known.kinds[field.Name]
			fields[i].Words = use == Learning && fields[i].Kind == Text && m.heldOnlyWords(field.Name)
		}
	}
	return fields, nil
}

// heldOnlyWords reports whether no level of a column spells a number.
func (m *Model) heldOnlyWords(column string) bool {
	s := m.shape.Load()
	isNumber := func(c cell) bool {
		factors := s.forms[c.term].factors
		for i, level := range c.key.levels(len(factors)) {
			if m.variables[factors[i]].column() == column && finite(levelValue(level)) {
				return true
			}
		}
		return false
	}
	keepsNumber := func(row keptRow) bool {
		cells := row.Cells
		for term, f := range s.forms {
			if len(f.factors) == 0 {
				continue
			}
			if isNumber(cell{term, cells[0]}) {
				return true
			}
			cells = cells[1:]
		}
		return false
	}
	for _, g := range m.groups {
		if g.tally != nil && slices.ContainsFunc(g.tally.cells, isNumber) ||
			slices.ContainsFunc(g.window, keepsNumber) || slices.ContainsFunc(g.clock.waiting, keepsNumber) {
			return false
		}
	}
	return true
}
