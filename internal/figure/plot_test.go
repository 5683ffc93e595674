package figure

import (
	"bytes"
	"image"
	"image/gif"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

func TestTheSeedAloneDecidesTheBytes(t *testing.T) {
	b := mixed(30)
	for _, format := range formats {
		draw := func(seed uint64, batches ...*formula.Batch) []byte {
			return written(t, plotOf(t, Posterior, "y ~ x + kind", known, Options{Format: format, At: []int64{3, 20}, Seed: seed, Size: image.Pt(600, 500)}, batches...))
		}
		whole := draw(1, b)
		if !bytes.Equal(whole, draw(1, b.Slice(0, 3), b.Slice(3, 11), b.Slice(11, 30))) {
			t.Errorf("%s depends on how the rows were cut into batches", format)
		}
		if bytes.Equal(whole, draw(2, b)) {
			t.Errorf("%s does not depend on the seed", format)
		}
	}
}

func TestTraceIsTheFitAtEachCountInBoundedMemory(t *testing.T) {
	b, model := mixed(40_000), formula.Options{HalfLife: "3000", Weights: "w"}
	p := plotOf(t, Trace, "y ~ x + kind", model, Options{}, b)
	check(t, p.finish())
	track := p.tracks[0]
	if n, rows := len(track.moments), len(track.sample.rows); n < 256 || n > 513 || rows < 3000 || rows > 5000 {
		t.Errorf("kept %d moments and %d rows", n, rows)
	}
	early := 0.0
	for _, r := range track.sample.rows {
		if r.n <= 10_000 {
			early++
		}
	}
	wantNear(t, "the sample's share from the first quarter", early/float64(len(track.sample.rows)), 0.25, 0.03)

	for _, m := range []*moment{track.moments[1], track.moments[100], track.moments[200], track.final} {
		direct := must(formula.New("y ~ x + kind", model))
		check(t, direct.Learn(b.Slice(0, int(m.n))))
		check(t, m.solve())
		want := must(direct.Fit().Solve()).Posterior.Coef(1)
		wantNear(t, "the slope", m.Weight("x").Loc, want.Loc, 1e-9)
		wantNear(t, "its standard error", m.Weight("x").Scale, want.Scale, 1e-9)
		// Until the reference level has turned up, no level's distance from it is known.
		if got := m.Weight("kind[b]"); got.Bounded() != (m.n > 20_000) || got.Bounded() && math.Abs(got.Loc-1) > 0.1 {
			t.Errorf("after %d rows kind[b] is %v", m.n, got)
		}
	}
}

func TestDataShowsALoneOutlierInALongTable(t *testing.T) {
	b := mixed(100_000)
	ys := b.Columns[3].Numbers
	ys[123], ys[77_777] = -400, 500
	p := plotOf(t, Data, "y ~ x", formula.Options{}, Options{}, b.Slice(0, 50_000), b.Slice(50_000, b.Len))
	if y := pageOf(p).Panels[0].Y; y.Min > -400 || y.Max < 500 {
		t.Errorf("the axis runs over %v", y.Range)
	}
	if got := p.tracks[0].extremes[1]; got.n != 77_778 || got.cells[scene.Find(p.columns, "x")].Number != b.Columns[0].Numbers[77_777] {
		t.Errorf("the highest row is %v", got)
	}
}

func TestCalibrationTellsHonestFromOverconfident(t *testing.T) {
	for noiseSD, want := range map[float64]float64{0.5: 0.8, 0.25: math.Erf(1.2816 / 2 / math.Sqrt2)} {
		p := plotOf(t, Calibration, "y ~ x + z + kind", formula.Options{NoiseSD: noiseSD}, Options{Level: 0.8}, mixed(5000))
		written(t, p)
		s := &p.tracks[0].score
		wantNear(t, "the curve at 80%", s.share(rankBins/10, 9*rankBins/10), want, 0.02)
		wantNear(t, "the record's coverage", s.Coverage(), s.share(rankBins/10, 9*rankBins/10), 1e-12)
		if warned := len(p.Notes()) > 0; warned != (noiseSD == 0.25) {
			t.Errorf("with noise %v the notes are %q", noiseSD, p.Notes())
		}
	}
}

func TestForecastsComeBeforeTheirRowIsLearned(t *testing.T) {
	b := formula.NewBatch(formula.Numbers("x", 1, 1, math.NaN(), 1), formula.Numbers("y", 10, 10, 10, 10))
	p := plotOf(t, Forecast, "y ~ 0 + x", formula.Options{Priors: known.Priors, NoiseSD: 1}, Options{Xlim: Range{Min: 1, Max: 2}}, b)
	if got := each(p.tracks[0].sample.rows, func(r row) float64 { return r.forecast.Loc }); !slices.Equal(got, []float64{0, 5}) {
		t.Errorf("the forecasts within the limits are %v, want 0 and 5", got)
	}
}

func TestFramesAndSpeed(t *testing.T) {
	for _, c := range []struct {
		kind          Kind
		o             Options
		frames, delay int
	}{
		{Posterior, Options{Frames: 5, FPS: 20}, 5, 5},
		{Posterior, Options{Every: 4}, 4, 13}, // 0, 4, 8 and all 10
		{Predictive, Options{At: []int64{0, 5, All}}, 3, 13},
		{Updates, Options{}, 10, 50},
		{Updates, Options{Every: 4}, 4, 50}, // 1, 5, 9 and the last
	} {
		c.o.Format = GIF
		g := must(gif.DecodeAll(bytes.NewReader(written(t, plotOf(t, c.kind, "y ~ x", formula.Options{}, c.o, line)))))
		if len(g.Image) != c.frames || g.Delay[0] != c.delay || g.LoopCount != 0 {
			t.Errorf("%s with %+v has %d frames of %d/100 s", c.kind, c.o, len(g.Image), g.Delay[0])
		}
	}
}

func BenchmarkGIF(b *testing.B) {
	rows, square := mixed(1000), Range{Min: 0, Max: 9}
	for b.Loop() {
		check(b, plotOf(b, Posterior, "y ~ x", known, Options{Format: GIF, W0lim: square, W1lim: square, Truth: []float64{7, 2}}, rows).Write(io.Discard))
	}
}
