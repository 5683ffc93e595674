package figure

import (
	"cmp"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/scene"
)

// A section is a track's panel in the space of the rows.
type section struct {
	*scene.Section
	track *track
	truth []scene.Line // the true line, if it is known
}

// sections returns each track's, on a shared horizontal axis, with curves of so
// many places. If byLevel, a lone track with a small category gets one for each
// level, and those share both axes.
func (p *Plot) sections(places int, byLevel bool) ([]*section, error) {
	var sections []*section
	var xLimits []*Range
	for _, t := range p.tracks {
		whole, err := t.newSection()
		if err != nil {
			return nil, err
		}
		parts := []*scene.Section{whole}
		if byLevel && len(p.tracks) == 1 {
			parts = whole.ByLevel(len(seriesColours))
		}
		for _, part := range parts {
			if sections = append(sections, &section{Section: part, track: t}); part.XAxis.Names == nil {
				xLimits = append(xLimits, &part.XAxis.Range)
			}
		}
	}
	p.share(xLimits)
	yLimits := chart.Empty()
	for _, s := range sections {
		if err := s.layOut(places); err != nil {
			return nil, err
		}
		yLimits = yLimits.With(s.YAxis.Min, s.YAxis.Max)
	}
	for i := 0; len(p.tracks) == 1 && i < len(sections); i++ {
		sections[i].YAxis.Range = yLimits
	}
	return sections, nil
}

func (t *track) newSection() (*scene.Section, error) {
	p := t.plot
	if p.Section != nil {
		return new(*p.Section), nil
	}
	return scene.NewSection(t.final.Moment, &t.extents, t.batch(t.final.rows).Batch, scene.Choices{X: p.X, Hold: p.Hold, Xlim: p.Xlim, Ylim: p.Ylim})
}

func (s *section) layOut(places int) (err error) {
	t := s.track
	if t.plot.Section == nil {
		err = s.LayOut(places, s.own(t.final.rows), t.plot.Level)
	}
	if err == nil && t.plot.Truth != nil {
		s.truth, err = s.Lines(t.final.Moment, t.plot.Truth)
	}
	return err
}

// own returns those of the rows that the section draws.
func (s *section) own(rows []row) scene.Rows {
	if s.Only != nil {
		column := scene.Find(s.track.plot.columns, s.Only.Name)
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.cells[column].Level != s.Only.Held.Level })
	}
	return s.track.batch(rows)
}

func (s *section) title() string {
	if s.Only != nil {
		return s.Only.String()
	}
	return s.track.title()
}

func (s *section) heldAt() string { return s.HeldAt(len(s.track.plot.tracks) > 1) }

// describe says where the other predictors are held, and what that does to the rows.
func (s *section) describe() string {
	switch {
	case len(s.Held()) == 0:
		return ""
	case s.track.seen == 0:
		return "At " + s.heldAt()
	case s.Final.Family().Linked():
		return "The curves are at " + s.heldAt() + ", and the rows are as they were"
	}
	return "At " + s.heldAt() + ", with the rows adjusted to match"
}

// panel returns an untitled panel of the ith of some moments: its bands if they
// are wanted, its rows, and its draws in the given strokes.
func (s *section) panel(moments []*moment, i int, bands bool, strokeOf func(draw int) chart.Stroke) (chart.Panel, *scene.Scene, error) {
	p, m := s.track.plot, moments[i]
	rows := s.own(m.rows)
	xs, ys, pointsErr := s.Points(rows)
	wild, wildErr := s.Outliers(rows)
	sc, err := scene.New(s.Section, m.Moment, p.Draws, p.Seed)
	forgotten, _ := slices.BinarySearch(rows.Numbers, p.forgotten(m.n)+1)
	crowd, outliers := len(m.rows), setAside(ys, wild)
	if p.Format == GIF { // the dots keep one size, which suits the last frame
		crowd = len(moments[len(moments)-1].rows)
	}
	return chart.Panel{X: s.XAxis, Y: s.YAxis, Draw: func(a *chart.Area) {
		if bands {
			_, lower, upper := scene.Band(sc.Observation, p.Level)
			if p.family() != family.Binomial { // whose new outcome has only the probability's interval
				a.Band(s.Xs, lower, upper, observationShade)
			}
			_, lower, upper = scene.Band(sc.Mean, p.Level)
			a.Band(s.Xs, lower, upper, meanShade)
		}
		scatter(a, xs[:forgotten], ys[:forgotten], crowd, forgottenInk)
		scatter(a, xs[forgotten:], ys[forgotten:], crowd, chart.Ink)
		for k, line := range sc.Draws {
			a.Line(s.Xs, line.Ys, strokeOf(k))
		}
		markOutliers(a, xs, outliers)
		s.drawTruth(a)
		if !slices.ContainsFunc(sc.Mean, blr.Dist.Bounded) {
			a.Say(undetermined)
		} else if !bands && m.HasLevels() {
			a.Say("no lines: each level has its own")
		}
	}}, sc, cmp.Or(pointsErr, wildErr, err)
}

func (s *section) drawTruth(a *chart.Area) {
	for _, line := range s.truth {
		a.Line(s.Xs, line.Ys, truthLine)
	}
}

// overlay adds to what a panel draws.
func overlay(panel *chart.Panel, draw func(*chart.Area)) {
	under := panel.Draw
	panel.Draw = func(a *chart.Area) {
		under(a)
		draw(a)
	}
}
