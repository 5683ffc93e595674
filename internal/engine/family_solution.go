package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/family"
)

// noteFamily gives a solution what a generalized learner knows beside its summary.
func (s *Solution) noteFamily(l learner) {
	if f, ok := l.(*forecaster); ok {
		l = f.learner
	}
	g, ok := l.(*generalized)
	if !ok {
		return
	}
	s.State, s.separated, s.order = g.state, g.separated, g.sides.order
	for j, name := range s.Names {
		if s.layout.priors[j].Kind != blr.FlatWeight && slices.Contains(g.separated, name) { // a prior has since bounded them
			s.separated = nil
		}
	}
	if s.separated == nil && s.Family().Linked() {
		s.separated = g.sides.unbounded(s.layout, s.Family(), &g.state)
	}
}

// Family returns that of the model.
func (s *Solution) Family() family.Kind { return s.settings.Family }

// Yes returns what counts as yes under the binomial family.
func (s *Solution) Yes() string {
	switch f := s.settings; {
	case f.Family != family.Binomial:
		return ""
	case f.Outcomes != nil:
		return f.Outcomes[0].Label()
	case len(f.Words) == 2:
		return f.Words[1]
	case f.Response.KindIn(func(string) columnar.Kind { return columnar.Number }) == columnar.Text: // a comparison
		return "TRUE"
	}
	return "1"
}

// Outcome turns a belief about a linear predictor, with any offset, into one about the mean response.
func (s *Solution) Outcome(d blr.Dist) blr.Dist {
	if !s.Family().Linked() {
		return d
	}
	return blr.Dist(s.State.Predict(s.Family(), family.Belief(d), family.Row{Weight: 1}, true))
}

func (s *Solution) isSeparated(j int) bool {
	return s.separated != nil && slices.Contains(s.separated, s.Names[j])
}

// FamilyWarnings returns those of the Warnings that only a family has.
func (s *Solution) FamilyWarnings() (warnings []Warning) {
	const mostNames = 8
	if names := s.separated; names != nil {
		list, what := strings.Join(names[:min(len(names), mostNames)], ", "), "some outcomes are predicted perfectly, as when a level has only yes or only no"
		if len(names) > mostNames {
			list += fmt.Sprintf(" and %d more weights", len(names)-mostNames)
		} else if len(names) == 0 {
			list = "the weights of some levels"
		}
		if s.Family().Counts() {
			what = "some counts are predicted perfectly, as when a level has only zeros"
		}
		warnings = append(warnings, warning("separated", "%s, so the rows put no bound on %s; join rare levels, or learn the rows again under a prior such as Options.Priors 'normal(0,2.5)'", what, list))
	}
	if s.order.sorted() && s.order.Stepped {
		warnings = append(warnings, warning("sorted", "the rows came sorted by %s, and one pass over such rows ends far from the right weights; shuffle them, or fit them all at once", s.settings.Response.Label()))
	} else if s.Family().Linked() && s.State.Strained(s.Family()) {
		instead := "give them one by one"
		if s.Family() == family.Binomial {
			instead = "give the yes and the no of each case in one row, as cbind(successes, failures)"
		}
		warnings = append(warnings, warning("heavy-rows", "some rows each stand for many with the same response, and one pass over such rows ends far from the right weights; %s, or fit them all at once", instead))
	}
	if s.State.Collapsed() {
		warnings = append(warnings, warning("no-scale", "most rows lie exactly on the fit, so the scale is next to zero and every other row counts as an outlier; if the readings are only rounded, leave out Options.Family"))
	}
	// The squares of Poisson's stand-ins are Pearson's statistic, whose mean is its degrees of freedom times the mean weight.
	if free := s.Plain.Count() - float64(s.Posterior.Rank()); s.Family() == family.Poisson && s.pooling == nil && free >= 1 {
		if ratio := s.Posterior.ResidualSS() / free * s.Plain.Count() / s.State.Rows; ratio > 2+5*math.Sqrt(2/free) {
			warnings = append(warnings, warning("overdispersed", "the counts vary %.1f times as much as Poisson's do, so these intervals are too narrow; use Options.Family negative-binomial", ratio))
		}
	}
	return warnings
}
