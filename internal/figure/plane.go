package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

// A plane is the space of two weights, or of a model's only one, through the
// moments that are shown, with the section in which their lines are drawn.
type plane struct {
	track   *track
	section *section
	names   []string
	moments []*moment
	beliefs []scene.Belief // by moment
	limits  []scene.Box    // by moment
}

// planes returns one for each track. Where no moments were asked for, it favours
// those whose belief is ready to be drawn.
func (p *Plot) planes(ready func(scene.Belief) bool) ([]*plane, error) {
	const places = 301       // about one for each pixel of a panel
	const mostShrinkage = 14 // of a belief within its limits, beyond which its contours merge
	sections, err := p.sections(places, false)
	if err != nil {
		return nil, err
	}
	var planes []*plane
	for _, s := range sections {
		pl := &plane{track: s.track, section: s}
		if pl.names, err = s.track.choosePair(); err != nil {
			return nil, err
		}
		if pl.moments, err = s.track.shown(func(m *moment) bool { return ready(m.Belief(pl.names)) }); err != nil {
			return nil, err
		}
		pl.beliefs = each(pl.moments, func(m *moment) scene.Belief { return m.Belief(pl.names) })
		pl.limits = follow(each(pl.beliefs, pl.room), mostShrinkage)
		planes = append(planes, pl)
	}
	return planes, nil
}

// chosenWeights returns the weights that were named, or else all. The name
// of a term stands for all of its weights.
func (t *track) chosenWeights() ([]string, error) {
	all := t.final.Names
	if t.plot.Show == nil {
		return all, nil
	}
	var chosen []string
	for _, name := range t.plot.Show {
		before := len(chosen)
		if i := max(scene.Find(all, name), scene.Find(all, "("+name+")")); i >= 0 {
			chosen = append(chosen, all[i])
			continue
		}
		for _, weight := range all {
			for _, term := range []string{name, "factor(" + name + ")"} {
				if strings.HasPrefix(strings.ToLower(weight), strings.ToLower(term)+"[") && !strings.Contains(weight, "]:") {
					chosen = append(chosen, weight)
				}
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("Options.Show names %q, which is not among the weights%s: %s", name, t.ofGroup(), scene.List(all))
		}
	}
	var distinct []string
	for _, name := range chosen {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct, nil
}

// choosePair takes the weights that were named, or else the default.
func (t *track) choosePair() ([]string, error) {
	names, err := t.chosenWeights()
	switch {
	case err != nil:
		return nil, err
	case t.plot.Show != nil && len(names) > 2:
		return nil, fmt.Errorf("Options.Show must name one or two weights, and names %s", scene.List(names))
	case len(names) <= 2:
		return names, nil
	}
	return scene.DefaultPair(t.final.Moment), nil
}

// truth returns the true values of the plane's weights, or nil.
func (pl *plane) truth() []float64 {
	if pl.track.plot.Truth == nil {
		return nil
	}
	return each(pl.names, pl.track.trueWeight)
}

func (pl *plane) room(b scene.Belief) scene.Box { return b.Room(pl.truth()) }

// follow turns the room that successive moments need into their limits. Moments
// share limits until one would be mostShrinkage times smaller than those, so that
// the narrowing shows. A moment that needs none takes those of its neighbours.
func follow(needs []scene.Box, mostShrinkage float64) []scene.Box {
	limits := make([]scene.Box, len(needs))
	var shared scene.Box
	var least [2]float64
	from := 0
	for i, need := range needs {
		if need != (scene.Box{}) {
			wider, fits := need, shared != scene.Box{}
			for k := range need {
				wider[k] = need[k].With(shared[k].Min, shared[k].Max)
				least[k] = min(least[k], need[k].Span())
				fits = fits && wider[k].Span() <= mostShrinkage*least[k]
			}
			if !fits && shared != (scene.Box{}) {
				from = i
			}
			if shared = wider; !fits {
				shared, least = need, [2]float64{need[0].Span(), need[1].Span()}
			}
		}
		for j := from; j <= i; j++ {
			limits[j] = shared
		}
	}
	return limits
}

// panel returns an empty panel with the limits of moment i.
func (pl *plane) panel(i int, title, note string) chart.Panel {
	var axes [2]chart.Axis
	for k, chosen := range pl.track.plot.weightLimits() {
		axes[k] = chart.Axis{Range: Range{Min: 0, Max: 1.15}, Scale: chart.Bare}
		if k >= len(pl.names) {
			continue
		}
		axes[k].Label = weightLabel(pl.names[k])
		if limits := cmp.Or(chosen, pl.limits[i][k]); limits != (Range{}) {
			axes[k].Range, axes[k].Scale = limits, chart.Numbers
		}
	}
	return chart.Panel{Title: title, Note: note, X: axes[0], Y: axes[1]}
}

// weightLabel keeps the axis of a weight from being taken for its column's.
func weightLabel(name string) string {
	if name == scene.Intercept {
		return "intercept"
	}
	return "weight of " + name
}

func (pl *plane) markTruth(a *chart.Area) {
	if truth := pl.truth(); truth != nil {
		mark(a, truth, chart.Plus, chart.Ink)
	}
}

// weightLimits returns those that the user chose, with zero for the others.
func (p *Plot) weightLimits() scene.Box { return scene.Box{p.W0lim, p.W1lim} }

// zooms reports whether the limits change from one moment to another.
func (pl *plane) zooms() bool {
	for k := range pl.names {
		if pl.track.plot.weightLimits()[k] == (Range{}) && slices.ContainsFunc(pl.limits, func(w scene.Box) bool { return w[k] != pl.limits[0][k] }) {
			return true
		}
	}
	return false
}

func densityKey() chart.Key {
	return chart.FillKey("99, 95, 80, 50, 20% of the probability", densityShades...)
}

func (p *Plot) truthKeys(withWeights bool) []chart.Key {
	switch {
	case p.Truth == nil:
		return nil
	case withWeights:
		return []chart.Key{chart.MarkKey("true weights", chart.Plus, chart.Ink), chart.LineKey("true line", truthLine)}
	}
	return []chart.Key{chart.LineKey("true line", truthLine)}
}
