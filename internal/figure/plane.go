package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/figure/chart"
)

// A plane is the space of two weights, or of a model's only one, through the
// moments that are shown.
type plane struct {
	track     *track
	names     []string
	moments   []*moment
	densities []density
	limits    []window
}

// A window is the limits of both axes.
type window [2]Range

func newPlane(t *track, ready func(density) bool) (*plane, error) {
	names, err := t.choosePair()
	if err != nil {
		return nil, err
	}
	pl := &plane{track: t, names: names}
	if pl.moments, err = t.shown(func(m *moment) bool { return ready(m.density(names)) }); err != nil {
		return nil, err
	}
	pl.densities = each(pl.moments, func(m *moment) density { return m.density(names) })
	const mostShrinkage = 14
	pl.limits = follow(each(pl.densities, pl.room), mostShrinkage)
	return pl, nil
}

// chosenWeights returns the weights that --show names, or else all. The name
// of a term stands for all of its weights.
func (t *track) chosenWeights() ([]string, error) {
	all := t.final.Names
	if t.plot.Show == nil {
		return all, nil
	}
	var chosen []string
	for _, name := range t.plot.Show {
		before := len(chosen)
		if i := max(find(all, name), find(all, "("+name+")")); i >= 0 {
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
			return nil, fmt.Errorf("--show names %q, which is not among the weights%s: %s", name, t.ofGroup(), list(all))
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
		return nil, fmt.Errorf("--show must name one or two weights, and names %s", list(names))
	case len(names) <= 2:
		return names, nil
	}
	pair := DefaultPair(t.final.Solution)
	return pick(names, pair[:]), nil
}

// truth returns the true weights and the places of the plane's among them.
func (pl *plane) truth() (weights []float64, places []int) {
	return pl.track.plot.Truth, each(pl.names, func(name string) int { return slices.Index(pl.track.final.Names, name) })
}

// room returns the window that a density needs, or zero if it is undetermined.
func (pl *plane) room(d density) (w window) {
	const fewest = 10 // degrees of freedom: longer tails may leave the window
	truth, places := pl.truth()
	for k, m := range d.margins {
		half := m.Scale * Radius(Masses[0], max(m.DF, fewest))
		if w[k] = chart.Empty().With(m.Loc-half, m.Loc+half); truth != nil {
			w[k] = w[k].With(truth[places[k]])
		}
		w[k] = w[k].Padded(axisPadding)
	}
	return w
}

// follow gives successive windows the same limits for as long as each stays
// large enough to read, so that the narrowing shows. A zero window takes the
// limits of its neighbours.
func follow(needs []window, mostShrinkage float64) []window {
	limits := make([]window, len(needs))
	var shared window
	var least [2]float64
	from := 0
	for i, need := range needs {
		if need != (window{}) {
			wider, fits := need, shared != window{}
			for k := range need {
				wider[k] = need[k].With(shared[k].Min, shared[k].Max)
				least[k] = min(least[k], need[k].Span())
				fits = fits && wider[k].Span() <= mostShrinkage*least[k]
			}
			if !fits && shared != (window{}) {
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
	if name == intercept {
		return "intercept"
	}
	return "weight of " + name
}

func (pl *plane) markTruth(a *chart.Area) {
	if truth, places := pl.truth(); truth != nil {
		mark(a, truth, places, chart.Plus, chart.Ink)
	}
}

// weightLimits returns those that the user chose, with zero for the others.
func (p *Plot) weightLimits() window { return window{p.W0Lim, p.W1Lim} }

// zooms reports whether the limits change from one moment to another.
func (pl *plane) zooms() bool {
	for k := range pl.names {
		if pl.track.plot.weightLimits()[k] == (Range{}) && slices.ContainsFunc(pl.limits, func(w window) bool { return w[k] != pl.limits[0][k] }) {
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
