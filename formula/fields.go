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
	for _, g := range m.groups {
		if g.tally == nil {
			continue
		}
		for _, c := range g.tally.cells {
			factors := g.tally.shape.forms[c.term].factors
			for i, level := range c.key.levels(len(factors)) {
				if m.variables[factors[i]].column() == column && finite(levelValue(level)) {
					return false
				}
			}
		}
	}
	return true
}
