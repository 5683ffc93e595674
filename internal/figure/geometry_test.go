package figure

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

var (
	lineX = []float64{0.9, 0.1, 0.6, 1.0, 0.4, 0.8, 0.3, 0.7, 0.95, 0.5}
	lineY = []float64{1.2, -0.3, 0.1, 0.4, 0.7, 0.9, -0.2, 0.3, 1.1, 0.5}
	line  = formula.NewBatch(formula.Numbers("x", lineX...), formula.Numbers("y", lineY...))
)

// textbook returns the posterior of the line's first n rows by the closed form.
func textbook(n int, priorPrecision, noiseSD float64) (mean *mat.VecDense, cov *mat.Dense) {
	x := mat.NewDense(n, 2, nil)
	for i := range n {
		x.SetRow(i, []float64{1, lineX[i]})
	}
	y, precision := mat.NewVecDense(n, lineY[:n]), mat.NewDense(2, 2, nil)
	precision.Mul(x.T(), x)
	precision.Add(precision, mat.NewDiagDense(2, []float64{priorPrecision * noiseSD * noiseSD, priorPrecision * noiseSD * noiseSD}))
	mean, cov = new(mat.VecDense), new(mat.Dense)
	if err := cov.Inverse(precision); err != nil {
		panic(err)
	}
	mean.MulVec(x.T(), y)
	mean.MulVec(cov, mean)
	if noiseSD == 0 {
		var residuals mat.VecDense
		residuals.MulVec(x, mean)
		residuals.SubVec(y, &residuals)
		noiseSD = residuals.Norm(2) / math.Sqrt(float64(n-2))
	}
	cov.Scale(noiseSD*noiseSD, cov)
	return mean, cov
}

// A layout places the data's units in a file's pixels.
type layout struct {
	picture
	areas []canvas.Box
}

var limits = Range{Min: -2.5, Max: 3}

func drawnAs(t *testing.T, format Format, kind Kind, model formula.Options, n int64, draws int) layout {
	o := Options{Format: SVG, Size: image.Pt(1200, 600), At: []int64{n}, Seed: 203, Draws: draws, Xlim: limits, Ylim: limits, W0lim: limits, W1lim: limits}
	if kind == Updates {
		o.Size = image.Pt(2240, 728)
	}
	areas := readSVG(written(t, plotOf(t, kind, "y ~ x", model, o, line))).areas()
	if o.Format = format; format == GIF {
		o.At = []int64{1, n - 1, n}
	}
	return layout{readPicture(format, written(t, plotOf(t, kind, "y ~ x", model, o, line))), areas}
}

func (l layout) place(panel int, x, y float64) canvas.Point {
	b := l.areas[panel]
	return canvas.Point{X: b.Min.X + (x-limits.Min)/limits.Span()*(b.Max.X-b.Min.X), Y: b.Max.Y - (y-limits.Min)/limits.Span()*(b.Max.Y-b.Min.Y)}
}

// wantEllipse measures a panel's shaded region. The points of a filled ellipse
// of radius r about a covariance C have covariance r²C/4.
func (l layout) wantEllipse(t *testing.T, panel int, mean *mat.VecDense, cov *mat.Dense, r float64) {
	t.Helper()
	const steps = 160
	var n, sx, sy, sxx, sxy, syy float64
	for i := 2; i < steps-2; i++ {
		for j := 2; j < steps-2; j++ {
			if x, y := limits.At(float64(i)/steps), limits.At(float64(j)/steps); l.inside(l.place(panel, x, y)) {
				n, sx, sy, sxx, sxy, syy = n+1, sx+x, sy+y, sxx+x*x, sxy+x*y, syy+y*y
			}
		}
	}
	shape := func(xx, xy, yy float64) (major, minor, tilt float64) {
		half := math.Hypot((xx-yy)/2, xy)
		return math.Sqrt((xx+yy)/2 + half), math.Sqrt((xx+yy)/2 - half), math.Atan2(2*xy, xx-yy) / 2 * 180 / math.Pi
	}
	x, y := sx/n, sy/n
	major, minor, tilt := shape(sxx/n-x*x, sxy/n-x*y, syy/n-y*y)
	wantMajor, wantMinor, wantTilt := shape(cov.At(0, 0), cov.At(0, 1), cov.At(1, 1))
	const pixel = 0.02 // about, in the units of the axes
	wantNear(t, "the centre's intercept", x, mean.AtVec(0), pixel)
	wantNear(t, "the centre's slope", y, mean.AtVec(1), pixel)
	wantNear(t, "the long half-axis", 2*major, r*wantMajor, 2*pixel)
	wantNear(t, "the short half-axis", 2*minor, r*wantMinor, pixel)
	wantNear(t, "the tilt in degrees", tilt, wantTilt, 0.5)
}

func drawsOf(t *testing.T, model formula.Options, n, count int) [][]float64 {
	m := must(formula.New("y ~ x", model))
	check(t, m.Learn(line.Slice(0, n)))
	draws := make([][]float64, count)
	for k := range draws {
		draws[k] = must(must(m.Fit().Solve()).Posterior.Sample(nil, rand.New(rand.NewPCG(203, uint64(k)))))
	}
	return draws
}

var formats = []Format{SVG, PDF, PNG, GIF}

func TestEllipsesAreThePosteriorInEveryFormat(t *testing.T) {
	for _, format := range formats {
		t.Run("normal"+string(format), func(t *testing.T) {
			t.Parallel()
			mean, cov := textbook(4, 1, known.NoiseSD)
			drawnAs(t, format, Posterior, known, 4, -1).wantEllipse(t, 0, mean, cov, math.Sqrt(distuv.ChiSquared{K: 2}.Quantile(0.99)))
		})
		t.Run("Student"+string(format), func(t *testing.T) {
			t.Parallel()
			mean, cov := textbook(10, 0, 0)
			drawnAs(t, format, Posterior, formula.Options{}, 10, -1).wantEllipse(t, 0, mean, cov, math.Sqrt(2*distuv.F{D1: 2, D2: 8}.Quantile(0.99)))
		})
	}
}

func TestUpdatesShowPriorLikelihoodDrawsAndTheirLines(t *testing.T) {
	const n = 5
	for _, format := range formats {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			l := drawnAs(t, format, Updates, known, n, 3)
			mean, cov := textbook(n-1, 1, known.NoiseSD)
			l.wantEllipse(t, 0, mean, cov, math.Sqrt(distuv.ChiSquared{K: 2}.Quantile(0.99)))
			for _, slope := range []float64{-2, 0, 2} {
				if !l.crossed(l.place(1, lineY[n-1]-slope*lineX[n-1], slope), likelihoodShades[len(scene.Masses)-1]) {
					t.Errorf("the likelihood's ridge misses the line of slope %v through the new row", slope)
				}
			}
			for k, w := range drawsOf(t, known, n, 3) {
				if !l.crossed(l.place(2, w[0], w[1]), drawColours[k]) {
					t.Errorf("there is no cross at draw %d, %v", k, w)
				}
				for _, x := range []float64{-1.3, 1.8} {
					if !l.crossed(l.place(3, x, w[0]+w[1]*x), drawColours[k]) {
						t.Errorf("the line of draw %d, %v, is missing at x = %v", k, w, x)
					}
					if l.crossed(l.place(3, x, w[0]+w[1]*x+0.08), drawColours[k]) {
						t.Errorf("the line of draw %d is also where it should not be", k)
					}
				}
			}
		})
	}
}

func TestPredictiveBandsAreTheIntervals(t *testing.T) {
	l := drawnAs(t, SVG, Predictive, formula.Options{}, 10, -1)
	mean, cov := textbook(10, 0, 0)
	_, unit := textbook(10, 0, 1)
	noise, quantile := cov.At(0, 0)/unit.At(0, 0), distuv.StudentsT{Sigma: 1, Nu: 8}.Quantile(0.975)
	v := l.picture.(paths)
	for _, x := range []float64{-0.2, 0.6, 1.3} {
		row := mat.NewVecDense(2, []float64{1, x})
		centre, variance := mat.Dot(row, mean), mat.Inner(row, cov, row)
		if !l.crossed(l.place(0, x, centre), blue) {
			t.Errorf("the mean misses %v at x = %v", centre, x)
		}
		for shade, half := range map[string]float64{hex(meanShade): quantile * math.Sqrt(variance), hex(observationShade): quantile * math.Sqrt(variance+noise)} {
			outline := paths{"stroke " + hex(blue): v["fill "+shade]}
			if !outline.crossed(l.place(0, x, centre-half), blue) || !outline.crossed(l.place(0, x, centre+half), blue) {
				t.Errorf("the band %s is not %v ± %v at x = %v", shade, centre, half, x)
			}
		}
	}
}

// With the other weights integrated out, Bayes's rule must still hold between the panels.
func TestPriorTimesLikelihoodIsThePosterior(t *testing.T) {
	b, model := mixed(40), known
	model.Weights = "w"
	logDensity := func(d scene.Belief, at [2]float64) float64 {
		u, v := (at[0]-d.Margins[0].Loc)/d.Margins[0].Scale, (at[1]-d.Margins[1].Loc)/d.Margins[1].Scale
		return -(u*u - 2*d.Correlation*u*v + v*v) / (1 - d.Correlation*d.Correlation) / 2
	}
	for _, pair := range [][]string{{"x", "z"}, {"kind[a]", "intercept"}} {
		p := plotOf(t, Updates, "y ~ x + z + kind + offset(z/2)", model, Options{At: []int64{1, 2, 9, 30, All}, Show: pair}, b.Slice(0, 9), b.Slice(9, 10), b.Slice(10, 40))
		check(t, p.finish())
		planes, err := p.planes(nil)
		check(t, err)
		u := must(newUpdate(planes[0]))
		for i, after := range u.beliefs {
			l, before := must(scene.NewLikelihood(u.before[i].Moment, u.moments[i].Moment, u.names, u.track.batch([]row{u.moments[i].newest}))), u.before[i].Belief(u.names)
			gap := func(at [2]float64) float64 {
				return logDensity(before, at) + l.LogProb(l.Slopes[0]*at[0]+l.Slopes[1]*at[1]) - logDensity(after, at)
			}
			for _, at := range [][2]float64{{1, 0}, {0, 1}, {-2, 3}, {4, 1}} {
				wantNear(t, fmt.Sprint(pair, " at ", at, " in row ", u.moments[i].n), gap(at), gap([2]float64{}), 1e-8)
			}
		}
	}
}

func TestAdjustedRowsKeepTheirResiduals(t *testing.T) {
	b := mixed(60)
	p := plotOf(t, Predictive, "y ~ poly(x, 2) + z * kind", formula.Options{}, Options{Hold: []string{"z=1.5", "kind=B"}}, b)
	check(t, p.finish())
	final := p.tracks[0].final
	xs, ys, err := must(p.tracks[0].newSection()).Points(p.tracks[0].batch(final.rows))
	check(t, err)
	asRead := must(final.model.Fit().Predict(b, formula.Mean))
	for i, x := range xs {
		held := must(final.model.Fit().Predict(formula.NewBatch(formula.Numbers("x", x), formula.Numbers("z", 1.5), formula.Texts("kind", "b")), formula.Mean))
		wantNear(t, "a row's distance from the curve", ys[i]-held[0].Loc, b.Columns[3].Numbers[i]-asRead[i].Loc, 1e-10)
	}
}

func TestLimitsFollowThePosterior(t *testing.T) {
	square := func(half float64) scene.Box { return scene.Box{{Min: -half, Max: half}, {Min: -half, Max: half}} }
	got := follow([]scene.Box{{}, square(100), square(20), {}, square(1), square(2)}, 14)
	for i, half := range []float64{100, 100, 100, 100, 2, 2} {
		if got[i] != square(half) {
			t.Errorf("moment %d has limits %v, want ±%v", i, got[i], half)
		}
	}
}

func TestDrawsSettleFromFrameToFrame(t *testing.T) {
	p := plotOf(t, Posterior, "y ~ x", formula.Options{}, Options{At: []int64{398, 399}, Seed: 5}, mixed(400))
	check(t, p.finish())
	moments := must(p.tracks[0].shown(nil))
	spread, scale := chart.Empty(), moments[1].Weight("x").Scale
	section := must(p.sections(2, false))[0].Section
	drawsAt := func(i int) []scene.Line { return must(scene.New(section, moments[i].Moment, p.Draws, p.Seed)).Draws }
	for k, draw := range drawsAt(1) {
		wantNear(t, "a draw's slope", draw.Weights[1], drawsAt(0)[k].Weights[1], scale/4)
		spread = spread.With(draw.Weights[1])
	}
	if spread.Span() < scale {
		t.Errorf("the draws' slopes span only %v, with a standard error of %v", spread.Span(), scale)
	}
}
