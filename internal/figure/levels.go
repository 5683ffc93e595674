package figure

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/scene"
)

// Up to mostNamed levels get a named line each. Of more, so many are drawn, evenly spaced by rank.
const mostNamed, mostIntervals, mostAlone = 60, 200, 2000

var (
	pullLine   = chart.Stroke{Color: chart.Faded(vermilion, 0.6), Width: 1}
	commonLine = chart.Stroke{Color: chart.Ink, Width: 1.2, Dashed: true}
	thinBar    = chart.Stroke{Color: chart.Faded(blue, 0.45), Width: 1}
)

// checkLevels keeps a figure from drawing lines of the common weights alone, which would leave
// out each level's own.
func (p *Plot) checkLevels() error {
	if !slices.ContainsFunc(p.tracks, func(t *track) bool { return t.final.HasLevels() }) {
		return nil
	}
	p.Draws = 0
	switch common := p.kind.showsWeights() && p.kind != Levels; {
	case p.Truth != nil && p.kind != Weights && p.kind != Trace:
		return errors.New("Options.Truth gives only the common weights, which make no true line while levels have weights of their own") //nolint:staticcheck // it starts with a name
	case common && slices.ContainsFunc(p.tracks, func(t *track) bool { return len(t.final.Names) == 0 }):
		return errors.New("the model has no common weights: draw levels for each level's own")
	case common:
		p.note("this leaves out each level's own weights: draw levels for those")
	}
	return nil
}

// populations returns those of a track that were asked for, with their levels in rising order.
// Named levels keep one order in all the panels of their group, so that they can be followed across.
func (t *track) populations() ([]engine.Population, error) {
	all := t.final.Populations()
	if len(all) == 0 {
		return nil, errors.New("levels draws the levels of a bar, such as (1 | g), or of a category of thousands, and this model has none: draw weights")
	}
	named := func(name string, p engine.Population) bool {
		return scene.Find([]string{p.Group, p.Term}, name) >= 0 || scene.Find([]string{p.Term}, "("+name+")") >= 0
	}
	for _, name := range t.plot.Show {
		if !slices.ContainsFunc(all, func(p engine.Population) bool { return named(name, p) }) {
			return nil, fmt.Errorf("Options.Show names %q, which is not among the groups and their terms: %s", name,
				scene.List(each(all, func(p engine.Population) string { return p.Term + " | " + p.Group })))
		}
	}
	all = slices.DeleteFunc(all, func(p engine.Population) bool {
		return t.plot.Show != nil && !slices.ContainsFunc(t.plot.Show, func(name string) bool { return named(name, p) })
	})
	var order []int
	for i, p := range all {
		if i == 0 || p.Group != all[i-1].Group || len(p.Levels) > mostNamed {
			order = make([]int, len(p.Levels))
			for j := range order {
				order[j] = j
			}
			centres := scene.Centres(each(p.Levels, func(w engine.PulledWeight) blr.Dist { return w.Dist }))
			slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(centres[a], centres[b]), b-a) })
		}
		all[i].Levels = each(order, func(j int) engine.PulledWeight { return p.Levels[j] })
	}
	return all, nil
}

func (p *Plot) levels() (*chart.Page, error) {
	var (
		panels         []chart.Panel
		rows           int64
		height         = 330.0
		pulled, spread bool
		thinned        string
	)
	for _, t := range p.tracks {
		populations, err := t.populations()
		if err != nil {
			return nil, err
		}
		rows += t.final.learned()
		for _, of := range populations {
			panels, pulled, spread = append(panels, t.levelsPanel(of)), pulled || of.Pulled, spread || of.Spread > 0
			if n := len(of.Levels); n <= mostNamed {
				height = max(height, 90+float64(n)*max(15, min(400/float64(n), 24)))
			} else if height = max(height, 480); n > mostIntervals {
				thinned = fmt.Sprintf("Up to %d intervals and %d dots are drawn, evenly spaced by rank", mostIntervals, mostAlone)
			}
		}
	}
	page := p.newPage("After "+counted(rows, "row"), thinned)
	page.Panels = panels
	grid(page, 3)
	page.Cell = canvas.Point{X: max(480, 800/float64(page.Columns)), Y: math.Round(height)}
	page.Legend = []chart.Key{chart.DotKey("a level's weight", blue), chart.LineKey(percent(p.Level)+" interval", outerBar)}
	if pulled {
		page.Legend = append(page.Legend, chart.DotKey("from its own rows alone", vermilion), chart.LineKey("common weight", commonLine))
	}
	if spread {
		page.Legend = append(page.Legend, chart.FillKey(percent(p.Level)+" of the population", observationShade))
	}
	return page, nil
}

// levelLimits leaves room for the intervals, and for the estimates alone unless they are wild,
// as a slope through two close rows is.
func levelLimits(of engine.Population, level float64) Range {
	limits := chart.Empty()
	for _, i := range evenly(len(of.Levels), mostIntervals) {
		limits = limits.With(scene.Reach(of.Levels[i].Dist, level))
	}
	if of.Pulled {
		limits = limits.With(of.Common)
	}
	near := limits.Padded(0.5)
	for _, i := range evenly(len(of.Levels), mostAlone) {
		// With no spread every weight is the common one, and the estimates alone are all there is to see.
		if x := of.Levels[i].Alone; of.Spread == 0 || near.Min <= x && x <= near.Max {
			limits = limits.With(x)
		}
	}
	return limits.Padded(scene.Padding)
}

// evenly returns up to most of n places, with the first and the last.
func evenly(n, most int) []int {
	places := make([]int, min(n, most))
	for i := range places {
		places[i] = i * (n - 1) / max(1, len(places)-1)
	}
	return places
}

func (t *track) levelsPanel(of engine.Population) chart.Panel {
	p, n := t.plot, len(of.Levels)
	panel := chart.Panel{Title: join(", ", t.title(), of.Term+" by "+of.Group), X: chart.Axis{Label: "weight", Range: cmp.Or(p.Xlim, levelLimits(of, p.Level))}}
	outside := 0
	for _, w := range of.Levels {
		if w.Alone < panel.X.Min || w.Alone > panel.X.Max {
			outside++
		}
	}
	if panel.Note = counted(int64(n), "level"); outside > 0 {
		panel.Note += fmt.Sprintf("; %d alone off the axis", outside)
	}
	draw := drawNamed
	if n > mostNamed {
		draw, panel.Y = drawRanked, chart.Axis{Label: "percentile among the levels", Range: Range{Min: 0, Max: 100}.Padded(0.02)}
	} else {
		panel.Y.Range = Range{Min: -0.6, Max: float64(n) - 0.4}
		for _, w := range of.Levels {
			panel.Y.Names, panel.Asides = append(panel.Y.Names, w.Level), append(panel.Asides, counted(int64(math.Round(w.Rows)), "row"))
		}
	}
	panel.Draw = func(a *chart.Area) {
		if of.Spread > 0 {
			lower, upper := blr.Dist{Loc: of.Common, Scale: of.Spread, DF: math.Inf(1)}.Interval(p.Level)
			a.Polygon([]float64{lower, upper, upper, lower}, []float64{a.Y.Min, a.Y.Min, a.Y.Max, a.Y.Max}, observationShade)
		}
		if of.Pulled {
			a.Vertical(of.Common, commonLine)
		}
		if draw(a, of.Levels, p.Level); !slices.ContainsFunc(of.Levels, func(w engine.PulledWeight) bool { return w.Bounded() }) {
			a.Say(undetermined)
		}
	}
	return panel
}

// drawNamed sets each estimate alone a little above its line, so that the pull shows as a slant.
func drawNamed(a *chart.Area, levels []engine.PulledWeight, level float64) {
	const raised = 0.38
	for i, w := range levels {
		y := float64(i)
		if w.Bounded() {
			lower, upper := w.Interval(level)
			a.Line([]float64{w.Alone, w.Loc}, []float64{y + raised, y}, pullLine)
			a.Line([]float64{lower, upper}, []float64{y, y}, outerBar)
			a.Dots([]float64{w.Loc}, []float64{y}, 3.4, blue)
		}
		a.Dots([]float64{w.Alone}, []float64{y + raised}, 2.5, vermilion)
	}
}

func drawRanked(a *chart.Area, levels []engine.PulledWeight, level float64) {
	percentile := func(i int) float64 { return 100 * (float64(i) + 0.5) / float64(len(levels)) }
	for _, i := range evenly(len(levels), mostIntervals) {
		if lower, upper := levels[i].Interval(level); levels[i].Bounded() {
			a.Line([]float64{lower, upper}, []float64{percentile(i), percentile(i)}, thinBar)
		}
	}
	places := evenly(len(levels), mostAlone)
	some, ys := pick(levels, places), each(places, percentile)
	scatter(a, each(some, func(w engine.PulledWeight) float64 { return w.Alone }), ys, len(some), vermilion)
	a.Dots(scene.Centres(each(some, func(w engine.PulledWeight) blr.Dist { return w.Dist })), ys, 1.8, blue)
}
