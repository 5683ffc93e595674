package engine

import (
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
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
	s := m.settings.Load()
	fields, err := s.Fields(header, use)
	for i, f := range fields {
		fields[i].Words = use == encode.Learning && f.Kind == columnar.Text && s.Design != nil && s.Design.Kinds[f.Name] == columnar.Text && m.heldOnlyWords(f.Name)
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

// heldOnlyWords reports whether no level of a column spells a number. Finding out
// takes a look at every group, so the answer is kept.
func (m *Model) heldOnlyWords(column string) bool {
	if words, ok := m.words.Load(column); ok {
		return words.(bool)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	d, words := m.settings.Load().Design, true
	for _, g := range m.state.groups {
		for c := range g.learner.combinations(d) {
			i := slices.IndexFunc(d.Plans[c.Term].Factors, func(v int) bool { return d.Variables[v].Column() == column })
			words = words && (i < 0 || !terms.RankOf(d.Levels(c)[i]).IsNumber())
		}
	}
	m.words.Store(column, words)
	return words
}
