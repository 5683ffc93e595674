package engine

import (
	"maps"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
)

// Encoder returns what turns batches into the model's rows, as the model is now.
func (m *Model) Encoder() *encode.Encoder { return m.settings.Load().Encoder }

// Fields finds in a table's header the columns that the model reads for a use, and
// says how to read them. The first header with a response decides what "." stands for.
func (m *Model) Fields(header []string, use encode.Use) ([]columnar.Field, error) {
	if m.Formula().Open && use != encode.Predicting {
		if err := m.closeDot(header, use); err != nil {
			return nil, err
		}
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	s := m.settings.Load()
	fields, err := s.Fields(header, use)
	for i, f := range fields {
		spelt, wasText := m.state.spellings[f.Name], s.Design != nil && s.Design.Kinds[f.Name] == columnar.Text
		fields[i].Words = use == encode.Learning && f.Kind == columnar.Text && wasText && spelt&columnar.Numerals == 0
		fields[i].Verbatim = f.Verbatim || spelt&columnar.Padded != 0
	}
	return fields, err
}

func (m *Model) closeDot(header []string, use encode.Use) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	s := m.settings.Load()
	if !s.Open {
		return nil
	}
	dot, err := s.DotOver(header, s.options.columns())
	if err != nil {
		return err
	}
	if s, err = s.over(dot); err != nil {
		return err
	}
	if _, err = s.Fields(header, use); err == nil {
		m.replace(s, m.state)
	}
	return err
}

// noteSpelling adds to what is known of how a column's levels are spelt.
func (s *state) noteSpelling(column string, more columnar.Spellings) {
	if more&^s.spellings[column] != 0 {
		changed := map[string]columnar.Spellings{} // since copies of the state share the old one
		maps.Copy(changed, s.spellings)
		changed[column] |= more
		s.spellings = changed
	}
}

// findSpellings notes those of every level and group.
func (s *state) findSpellings(e *encode.Encoder) {
	note := func(column, level string) { s.noteSpelling(column, s.spellings[column].With(level)) }
	for k, g := range s.groups {
		for i, level := range k.Levels(len(e.By)) {
			note(e.By[i], level)
		}
		if g.rows == 0 {
			continue
		}
		for c := range g.learner.combinations(e.Design) {
			for i, level := range e.Design.Levels(c) {
				note(e.Variables[e.Design.Plans[c.Term].Factors[i]].Column(), level)
			}
		}
	}
}
