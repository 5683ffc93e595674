package chart

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/blr-go/blr/internal/canvas"
)

func TestTicksSayWhereTheyAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 3000 {
		span := math.Pow(10, 60*rng.Float64()-30)
		from := span * math.Pow(10, 11*rng.Float64()-2) * rng.NormFloat64()
		a := Axis{Range: Range{from, from + span}}
		ticks := a.ticks(400, false)
		if len(ticks) < 3 || len(ticks) > 10 {
			t.Fatalf("%v has ticks %v", a.Range, ticks)
		}
		for _, tick := range ticks {
			read, err := strconv.ParseFloat(strings.ReplaceAll(tick.label, "−", "-"), 64)
			if err != nil || math.Abs(read-tick.at) > span/1e4 || tick.at < a.Min-span/1e4 || tick.at > a.Max+span/1e4 {
				t.Fatalf("%v has a tick %q at %v", a.Range, tick.label, tick.at)
			}
		}
	}
}

func TestTickLabels(t *testing.T) {
	dates := func(from, to string) Axis {
		a, _ := time.Parse(time.DateTime, from)
		b, _ := time.Parse(time.DateTime, to)
		return Axis{Range: Range{float64(a.Unix()), float64(b.Unix())}, Scale: Dates}
	}
	for _, c := range []struct {
		axis Axis
		want string
	}{
		{Axis{Range: Range{-1, 1}}, "−1.0|−0.5|0.0|0.5|1.0"},
		{Axis{Range: Range{0, 4e9}}, "0|1e9|2e9|3e9|4e9"},
		{Axis{Range: Range{0, 2}, Scale: Counts}, "0|1|2"},
		{Axis{Range: Range{0, 0.2}, Scale: Shares}, "0%|5%|10%|15%|20%"},
		{dates("1958-03-01 00:00:00", "2024-06-01 00:00:00"), "1960|1970|1980|1990|2000|2010|2020"},
		{dates("2011-01-01 00:00:00", "2011-12-20 00:00:00"), "Jan 2011|Apr 2011|Jul 2011|Oct 2011"},
		{dates("2026-03-01 09:00:00", "2026-03-02 07:00:00"), "1 Mar 12:00|18:00|2 Mar|06:00"},
	} {
		var labels []string
		for _, tick := range c.axis.ticks(300, true) {
			labels = append(labels, tick.label)
		}
		if got := strings.Join(labels, "|"); got != c.want {
			t.Errorf("%v has ticks %s, want %s", c.axis.Range, got, c.want)
		}
	}
}

func TestShapesAreCutAtTheFrame(t *testing.T) {
	a := Area{X: Range{0, 10}, Y: Range{0, 10}, Box: canvas.Box{Max: canvas.Point{X: 10, Y: 10}}, picture: new(canvas.Picture)}
	a.Line([]float64{0, 2, 4, math.NaN(), 7, 7}, []float64{0, 20, 0, 0, 5, math.Inf(1)}, Stroke{})
	a.Polygon([]float64{5, 15, 5}, []float64{0, 0, 10}, Ink)
	want := [][]float64{{0, 10, 1, 0}, {3, 0, 4, 10}, {7, 5, 7, 0}, {5, 10, 10, 10, 10, 5, 5, 0}}
	var got [][]float64
	for _, item := range a.picture.Items {
		line, _ := item.(canvas.Line)
		polygon, _ := item.(canvas.Polygon)
		var flat []float64
		for _, p := range append(line.Points, polygon.Points...) {
			flat = append(flat, math.Round(1e6*p.X)/1e6, math.Round(1e6*p.Y)/1e6)
		}
		got = append(got, flat)
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
