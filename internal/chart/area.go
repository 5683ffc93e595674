package chart

import (
	"image/color"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/canvas"
)

// An Area is the inside of a panel. Its methods take the units of the axes,
// and draw only what falls within them. A NaN leaves a gap.
type Area struct {
	X, Y Range
	Box  canvas.Box

	picture *canvas.Picture
	notice  string
	asked   bool // to draw anything
}

// A Stroke is how a line is drawn.
type Stroke struct {
	Color  color.NRGBA
	Width  float64
	Dashed bool
}

// place returns where a point of the data is in the picture.
func (a *Area) place(x, y float64) canvas.Point {
	const far = 1e9 // keeps infinities out of the clipping
	share := func(v float64, r Range) float64 { return max(-far, min((v-r.Min)/r.Span(), far)) }
	return canvas.Point{
		X: a.Box.Min.X + share(x, a.X)*(a.Box.Max.X-a.Box.Min.X),
		Y: a.Box.Max.Y - share(y, a.Y)*(a.Box.Max.Y-a.Box.Min.Y),
	}
}

// stretches calls visit for each run of places at which no series is NaN.
func stretches(visit func(from, to int), series ...[]float64) {
	from := 0
	for i := 0; i <= len(series[0]); i++ {
		if i == len(series[0]) || slices.ContainsFunc(series, func(s []float64) bool { return math.IsNaN(s[i]) }) {
			if i-from > 1 {
				visit(from, i)
			}
			from = i + 1
		}
	}
}

func (a *Area) places(xs, ys []float64) []canvas.Point {
	a.asked = a.asked || len(xs) > 0
	points := make([]canvas.Point, len(xs))
	for i := range points {
		points[i] = a.place(xs[i], ys[i])
	}
	return points
}

// Line joins points.
func (a *Area) Line(xs, ys []float64, s Stroke) {
	stretches(func(from, to int) {
		for _, part := range clipLine(simplify(a.places(xs[from:to], ys[from:to])), a.Box) {
			stroke(a.picture, part, s)
		}
	}, xs, ys)
}

// Horizontal draws a line across the whole area.
func (a *Area) Horizontal(y float64, s Stroke) {
	a.Line([]float64{a.X.Min, a.X.Max}, []float64{y, y}, s)
}

// Vertical draws a line up the whole area.
func (a *Area) Vertical(x float64, s Stroke) { a.Line([]float64{x, x}, []float64{a.Y.Min, a.Y.Max}, s) }

// Band fills the room between two curves.
func (a *Area) Band(xs, lower, upper []float64, c color.NRGBA) {
	stretches(func(from, to int) {
		back := a.places(xs[from:to], lower[from:to])
		slices.Reverse(back)
		a.fill(append(simplify(a.places(xs[from:to], upper[from:to])), simplify(back)...), c)
	}, xs, lower, upper)
}

// Polygon fills a shape.
func (a *Area) Polygon(xs, ys []float64, c color.NRGBA) { a.fill(a.places(xs, ys), c) }

func (a *Area) fill(points []canvas.Point, c color.NRGBA) {
	if points = clipPolygon(points, a.Box); len(points) > 2 {
		a.picture.Add(canvas.Polygon{Points: points, Color: c})
	}
}

// Dots draws a disc at each point.
func (a *Area) Dots(xs, ys []float64, radius float64, c color.NRGBA) {
	if points := slices.DeleteFunc(a.places(xs, ys), func(p canvas.Point) bool { return !a.Box.Contains(p) }); len(points) > 0 {
		a.picture.Add(canvas.Dots{Centres: points, Color: c, Radius: radius})
	}
}

// Mark draws one point so that it stands out on any ground.
func (a *Area) Mark(x, y float64, m Marker, c color.NRGBA) {
	if p := a.place(x, y); a.Box.Contains(p) {
		m.draw(a.picture, p, c)
	}
}

// Say writes a message over all that is drawn: at the top, out of the way, or in
// the middle of an empty area.
func (a *Area) Say(message string) { a.notice = message }

func (a *Area) writeNotice(empty bool) {
	const lineHeight, padding = 17, 4
	if empty && a.asked && a.notice == "" {
		a.notice = "all outside these limits"
	}
	centre := canvas.Between(a.Box.Min, a.Box.Max, 0.5)
	lines := wrap(notice, a.notice, a.Box.Max.X-a.Box.Min.X-6*padding, max(1, int((a.Box.Max.Y-a.Box.Min.Y)/lineHeight)-1))
	if !empty {
		centre.Y = a.Box.Min.Y + 2*padding + lineHeight*float64(len(lines))/2
	}
	var texts []canvas.Item
	for i, line := range lines {
		t := write(notice, line, centre.X, centre.Y+padding+lineHeight*(float64(i)-float64(len(lines)-1)/2))
		a.picture.Add(canvas.Polygon{Points: canvas.Around(t.Box().Corners(), padding).Corners(), Color: Faded(White, 0.9)})
		texts = append(texts, t)
	}
	a.picture.Add(texts...)
}

// A Marker is the shape of a point that stands out.
type Marker uint8

// The markers.
const (
	Cross Marker = iota // ×
	Plus                // +
	Ring
)

func (m Marker) draw(picture *canvas.Picture, p canvas.Point, c color.NRGBA) {
	if m == Ring {
		at := []canvas.Point{p}
		picture.Add(canvas.Dots{Centres: at, Color: White, Radius: 6.5}, canvas.Dots{Centres: at, Color: Ink, Radius: 5.3}, canvas.Dots{Centres: at, Color: c, Radius: 4.1})
		return
	}
	arm := canvas.Point{X: 3.8, Y: 3.8}
	if m == Plus {
		arm = canvas.Point{X: 6.5}
	}
	for _, layer := range []struct {
		Stroke
		reach float64
	}{{Stroke{Color: White, Width: 3.2}, 1.1}, {Stroke{Color: c, Width: 2}, 1}} {
		dx, dy := arm.X*layer.reach, arm.Y*layer.reach
		stroke(picture, []canvas.Point{{X: p.X - dx, Y: p.Y - dy}, {X: p.X + dx, Y: p.Y + dy}}, layer.Stroke)
		stroke(picture, []canvas.Point{{X: p.X - dy, Y: p.Y + dx}, {X: p.X + dy, Y: p.Y - dx}}, layer.Stroke)
	}
}

func stroke(picture *canvas.Picture, points []canvas.Point, s Stroke) {
	parts := [][]canvas.Point{points}
	if s.Dashed {
		parts = dashes(points)
	}
	for _, part := range parts {
		picture.Add(canvas.Line{Points: part, Color: s.Color, Width: s.Width})
	}
}
