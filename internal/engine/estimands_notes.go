package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr"
)

// explain notes what the means are adjusted for. It refuses what cannot stay at its average while the
// level changes, since the summary does not say what that would have been.
func (a *adjustment) explain() error {
	d := a.design
	var others, bars []string
	for t, plan := range d.Plans {
		if g := plan.Grouping; g >= 0 && a.atZero(g) {
			if !slices.Contains(bars, d.Groupings[g].Label) {
				bars = append(bars, d.Groupings[g].Label)
			}
			continue
		}
		for _, place := range d.Terms[t] {
			v := d.Variables[place]
			if slices.Contains(plan.Factors, place) && placeAmong(a.categories, v) >= 0 || slices.Contains(others, v.Label) {
				continue
			}
			others = append(others, v.Label)
			if slices.ContainsFunc(a.categories, v.MovesWith) {
				return fmt.Errorf("%s reads a column that %s does, and the model does not keep what it would be at each level; write it as an interaction with %[2]s, contrast the weights by an expression, or predict the rows at each level", v.Label, a.Category)
			}
		}
	}
	if len(others) > 0 {
		a.Notes = slices.Insert(a.Notes, 0, fmt.Sprintf("each level is given the average of all rows in %s", listOf(others)))
	}
	if len(bars) > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("the bar of %s is taken at zero, as for a typical level of it", listOf(bars)))
	}
	if len(d.Offsets) > 0 {
		a.Notes = append(a.Notes, "the offset is taken at zero, which for log(exposure) is one unit of exposure")
	}
	return nil
}

// listOf names the first few of some things.
func listOf(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// contrastNotes say which categories have a weight for every level, beside one that they all share.
// Such a weight is no difference between levels, and its doubt is mostly about the shared one.
func (s *Solution) contrastNotes() []string {
	d := s.layout.design
	var labels []string
	shared := false
	for t, plan := range d.Plans[:d.Fixed] {
		if len(plan.Numbers) > 0 || len(plan.Factors) > 1 {
			continue
		}
		listed := s.pooling == nil || plan.Grouping != s.pooling.Blocked
		if len(plan.Factors) == 1 && listed && s.settings.priors[t].Kind != blr.FlatWeight && shared {
			labels = append(labels, d.Label(t))
		}
		shared = true
	}
	if labels == nil {
		return nil
	}
	return []string{fmt.Sprintf("under this prior the weights of %s are not differences between levels, so their P(> 0) compares nothing; 'blr contrast MODEL %s' compares the levels", listOf(labels), labels[0])}
}
