package scene

import (
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
)

// ResponseAxis returns a vertical axis for a moment's responses and predictions, with room for some limits.
func (m *Moment) ResponseAxis(limits chart.Range, padding float64) chart.Axis {
	a := chart.Axis{Label: m.model.Formula().Response.Label(), Range: limits.Padded(padding)}
	switch k := m.Family(); {
	case k == family.Binomial && m.model.Formula().Outcomes != nil:
		a.Label, a.Scale = "share of "+m.Yes(), chart.Shares
	case k == family.Binomial:
		a.Label, a.Scale = "chance that "+a.Label+" is "+m.Yes(), chart.Shares
	case k.Counts():
		a.Scale = chart.Counts
	}
	return a
}

// Outliers reports, for each row, whether the final moment takes it for one. Only a Student model has any.
func (s *Section) Outliers(rows Rows) ([]bool, error) {
	wild := make([]bool, rows.Len)
	if rows.Len == 0 || s.Final.Family() != family.Student {
		return wild, nil
	}
	beliefs, err := s.Final.predict(rows.Batch, engine.Observation)
	for i, d := range beliefs {
		wild[i] = family.IsOutlier(family.Belief(d), rows.Ys[i])
	}
	return wild, err
}
