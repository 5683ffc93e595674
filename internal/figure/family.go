package figure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
)

func (p *Plot) family() family.Kind { return (*engine.Model)(p.model).Encoder().Family }

// checkFamily refuses the kinds that could show only a family's stand-ins, or nothing.
func (p *Plot) checkFamily() error {
	switch k := p.family(); {
	case p.kind == Updates && k != family.Normal:
		return fmt.Errorf("updates draws a row's likelihood as a normal ridge, which it is not under the %s family: draw posterior, with Options.At or as a GIF", k)
	case p.kind == Forecast && k == family.Binomial:
		return errors.New("forecast draws outcomes against their bands, and a yes or a no has no band to fall within: draw calibration")
	}
	return nil
}

// fitting runs read, which hands the plot its rows. Tracks take each row once, which under a family
// only comes near the answer of a fit. So a fit goes on beside them, and gives their final moments.
func (p *Plot) fitting(ctx context.Context, read func() error) error {
	if learned, _ := p.model.Rows(); learned > 0 || !p.Learn || p.family() == family.Normal || p.kind.scores() || p.kind == Data {
		return read()
	}
	p.fit = p.model.Clone()
	return (*engine.Model)(p.fit).Fit(ctx, read)
}

// learnForFit gives the fit, if there is one, rows that a track takes.
func (p *Plot) learnForFit(b *formula.Batch) error {
	if p.fit == nil {
		return nil
	}
	(*engine.Model)(p.fit).HearFrom((*engine.Model)(p.model))
	return p.fit.Learn(b)
}

// familyRemark takes the place of the one about noise.
func (p *Plot) familyRemark() string {
	remark := "Family: " + p.family().String()
	switch {
	case !p.kind.showsWeights():
	case p.family() == family.Binomial:
		remark += ", so the weights are of the log odds of " + p.tracks[0].final.Yes()
	case p.family().Counts():
		remark += ", so the weights are of the log of the mean count"
	}
	return remark
}

// noteFamily passes on what a summary would warn of, if the figure shows the fit.
func (p *Plot) noteFamily() {
	for i := 0; i < len(p.tracks) && !p.kind.scores() && p.kind != Data; i++ {
		for _, w := range p.tracks[i].final.FamilyWarnings() {
			p.note("%s", join(": ", "warning", p.tracks[i].title(), w.Text))
		}
	}
}

// setAside moves the values of outliers to a series of their own, and leaves gaps in their place.
func setAside(ys []float64, wild []bool) []float64 {
	aside := slices.Repeat([]float64{math.NaN()}, len(ys))
	for i := range ys {
		if wild[i] {
			ys[i], aside[i] = math.NaN(), ys[i]
		}
	}
	return aside
}

// markOutliers draws those beyond an area at its edge, since no axis makes room for them.
func markOutliers(a *chart.Area, xs, ys []float64) {
	const inset = 0.015
	for i, y := range ys {
		a.Mark(xs[i], min(max(y, a.Y.At(inset)), a.Y.At(1-inset)), chart.Cross, purple)
	}
}

func (p *Plot) outlierKeys() []chart.Key {
	if p.family() != family.Student {
		return nil
	}
	return []chart.Key{chart.MarkKey("outliers, at the edge if beyond it", chart.Cross, purple)}
}

// stepped holds each value of a series from half way to the place before it to half way to the next.
func stepped(xs, ys []float64) (stepXs, stepYs []float64) {
	for i, x := range xs {
		stepXs = append(stepXs, (xs[max(i-1, 0)]+x)/2, (x+xs[min(i+1, len(xs)-1)])/2)
		stepYs = append(stepYs, ys[i], ys[i])
	}
	return stepXs, stepYs
}
