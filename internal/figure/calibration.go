package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
)

const rankBins = 200

// A score is the record of a track's forecasts, with a histogram of where each
// outcome fell in its own: flat, if the forecasts are honest.
type score struct {
	formula.Record
	ranks [rankBins]int64
}

func (s *score) add(forecast blr.Dist, y float64) {
	if s.Add(forecast, y); !forecast.Bounded() {
		return
	}
	rank := forecast.CDF(y)
	if forecast.Shape.Linked() { // a count stands for a range of percentiles, and only a random one of them is uniform
		rank -= (rank - forecast.CDF(y-1)) * float64(lot(s.Scored)) / math.MaxUint64
	}
	s.ranks[min(int(rank*rankBins), rankBins-1)]++
}

// share returns that of the outcomes in the bins from up to to.
func (s *score) share(from, to int) float64 {
	var n int64
	for _, count := range s.ranks[from:to] {
		n += count
	}
	return float64(n) / float64(s.Scored)
}

// chance returns the range in which honest forecasts leave, about 19 times in
// 20, the share of outcomes that do something of probability p.
func (s *score) chance(p float64) (lower, upper float64) {
	return blr.Dist{Loc: p, Scale: math.Sqrt(p * (1 - p) / float64(s.Scored)), DF: math.Inf(1)}.Interval(0.95)
}

func (s *score) describe(coverage float64) string {
	if s.Scored == 0 {
		return ""
	}
	return fmt.Sprintf("%s bands covered %.1f%% of %s", percent(s.Level), 100*coverage, counted(s.Scored, "outcome"))
}

var chanceShade = chart.Faded(chart.Muted, 0.2)

func (p *Plot) calibration() *chart.Page {
	var panels []chart.Panel
	for _, t := range p.tracks {
		panels = append(panels, t.score.coveragePanel(cmp.Or(t.title(), "Coverage")), t.score.rankPanel())
		if warning := t.score.Warning(); warning != "" {
			p.note("%s", join(": ", t.title(), warning))
		}
	}
	var counts string
	if p.family().Counts() {
		counts = "A count takes a random one of the percentiles that it spans"
	}
	page := p.newPage(p.forecastRemark(), counts)
	page.Panels, page.Columns, page.Cell = panels, 2, canvas.Point{X: 520, Y: 380}
	page.Legend = []chart.Key{
		chart.LineKey("these forecasts", meanLine), chart.LineKey("perfect calibration", truthLine),
		chart.FillKey("95% range by chance", chanceShade),
	}
	return page
}

var shareAxis = chart.Axis{Range: Range{Min: 0, Max: 1}, Scale: chart.Shares}

func (s *score) coveragePanel(title string) chart.Panel {
	panel := chart.Panel{Title: title, Note: s.describe(s.FairCoverage()), X: shareAxis, Y: shareAxis}
	panel.X.Label, panel.Y.Label = "level of the interval", "outcomes covered"
	panel.Draw = func(a *chart.Area) {
		if s.Scored == 0 {
			a.Say(undetermined)
			return
		}
		var levels, covered, lowers, uppers []float64
		for half := 0; half <= rankBins/2; half++ {
			level := float64(2*half) / rankBins
			lower, upper := s.chance(level)
			levels, covered = append(levels, level), append(covered, s.share(rankBins/2-half, rankBins/2+half))
			lowers, uppers = append(lowers, lower), append(uppers, upper)
		}
		a.Band(levels, lowers, uppers, chanceShade)
		a.Line(levels, levels, truthLine)
		a.Line(levels, covered, meanLine)
		a.Dots([]float64{s.Level}, []float64{s.FairCoverage()}, 4, blue)
	}
	return panel
}

func (s *score) rankPanel() chart.Panel {
	const rowsForFineBars = 400
	bars := 10
	if s.Scored >= rowsForFineBars {
		bars = 20
	}
	even, heights := 1/float64(bars), make([]float64, bars)
	for i := range heights {
		heights[i] = s.share(i*rankBins/bars, (i+1)*rankBins/bars)
	}
	panel := chart.Panel{Title: "Where the outcomes fell", Note: "a U means overconfident", X: shareAxis, Y: shareAxis}
	panel.X.Label, panel.Y.Label = "outcome's percentile in its forecast", "share of outcomes"
	if s.Scored == 0 {
		panel.Draw = func(a *chart.Area) { a.Say(undetermined) }
		return panel
	}
	lower, upper := s.chance(even)
	panel.Y.Max = 1.15 * max(slices.Max(heights), upper, 1.5*even)
	panel.Draw = func(a *chart.Area) {
		for i, height := range heights {
			a.Band([]float64{(float64(i) + 0.05) * even, (float64(i) + 0.95) * even}, []float64{0, 0}, []float64{height, height}, densityShades[3])
		}
		a.Band([]float64{0, 1}, []float64{lower, lower}, []float64{upper, upper}, chanceShade)
		a.Horizontal(even, truthLine)
	}
	return panel
}
