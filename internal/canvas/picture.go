// Package canvas holds a picture as a list of shapes, and writes that one list
// as PNG, SVG, PDF or a frame of a GIF, so that all formats show the same thing.
package canvas

import "image/color"

// A Point is a place in a picture, measured from its top left corner.
type Point struct{ X, Y float64 }

// A Picture is shapes on white. Later items cover earlier ones.
type Picture struct {
	Width, Height int     // in pixels
	Zoom          float64 // pixels to one unit of the items
	Title         string  // for those who cannot see it
	Items         []Item
}

// An Item is a [Polygon], a [Line], [Dots] or [Text].
type Item interface{ drawOn(surface) }

// A surface is one format's way of drawing.
type surface interface {
	polygon(Polygon)
	line(Line)
	dots(Dots)
	text(Text)
}

// A Polygon is a filled shape.
type Polygon struct {
	Points []Point
	Color  color.NRGBA
}

// A Line joins points with straight strokes, rounded where they meet.
type Line struct {
	Points []Point
	Color  color.NRGBA
	Width  float64
}

// Dots are discs of one size. Where translucent ones overlap, they darken.
type Dots struct {
	Centres []Point
	Color   color.NRGBA
	Radius  float64
}

func (p Polygon) drawOn(s surface) { s.polygon(p) }
func (l Line) drawOn(s surface)    { s.line(l) }
func (d Dots) drawOn(s surface)    { s.dots(d) }
func (t Text) drawOn(s surface)    { s.text(t) }

// Add puts items on top.
func (s *Picture) Add(items ...Item) { s.Items = append(s.Items, items...) }

func (s *Picture) drawOn(dst surface) {
	for _, item := range s.Items {
		item.drawOn(dst)
	}
}

// A Box is an upright rectangle.
type Box struct{ Min, Max Point }

// Corners returns the corners in order around the box.
func (b Box) Corners() []Point {
	return []Point{b.Min, {b.Max.X, b.Min.Y}, b.Max, {b.Min.X, b.Max.Y}}
}

// Contains reports whether p is in the box or on its edge.
func (b Box) Contains(p Point) bool {
	return b.Min.X <= p.X && p.X <= b.Max.X && b.Min.Y <= p.Y && p.Y <= b.Max.Y
}

// Around returns the box that reaches margin beyond one or more points.
func Around(points []Point, margin float64) Box {
	b := Box{points[0], points[0]}
	for _, p := range points {
		b = Box{Point{min(b.Min.X, p.X), min(b.Min.Y, p.Y)}, Point{max(b.Max.X, p.X), max(b.Max.Y, p.Y)}}
	}
	return Box{Point{b.Min.X - margin, b.Min.Y - margin}, Point{b.Max.X + margin, b.Max.Y + margin}}
}

// A pen traces outlines, each of which closes where the next begins.
type pen interface {
	moveTo(Point)
	lineTo(Point)
	curveTo(control1, control2, end Point)
}

func trace(p pen, points ...Point) {
	p.moveTo(points[0])
	for _, point := range points[1:] {
		p.lineTo(point)
	}
}
