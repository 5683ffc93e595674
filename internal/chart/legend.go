package chart

import (
	"image/color"

	"github.com/blr-go/blr/internal/canvas"
)

// A Key is one entry of a legend.
type Key struct {
	label string
	width float64
	draw  func(picture *canvas.Picture, within canvas.Box)
}

// FillKey explains areas of one or more colours.
func FillKey(label string, colours ...color.NRGBA) Key {
	return Key{label, max(20, 9*float64(len(colours))), func(picture *canvas.Picture, b canvas.Box) {
		along := Range{b.Min.X, b.Max.X}
		for i, c := range colours {
			b.Min.X = along.At(float64(i) / float64(len(colours)))
			picture.Add(canvas.Polygon{Points: b.Corners(), Color: c})
		}
	}}
}

// LineKey explains lines.
func LineKey(label string, s Stroke) Key {
	return Key{label, 18, func(picture *canvas.Picture, b canvas.Box) {
		y := (b.Min.Y + b.Max.Y) / 2
		stroke(picture, []canvas.Point{{X: b.Min.X, Y: y}, {X: b.Max.X, Y: y}}, s)
	}}
}

// DotKey explains dots.
func DotKey(label string, c color.NRGBA) Key {
	return Key{label, 8, func(picture *canvas.Picture, b canvas.Box) {
		picture.Add(canvas.Dots{Centres: []canvas.Point{canvas.Between(b.Min, b.Max, 0.5)}, Color: c, Radius: 3.5})
	}}
}

// MarkKey explains a marker in one or more colours.
func MarkKey(label string, m Marker, colours ...color.NRGBA) Key {
	const each = 14
	return Key{label, each * float64(len(colours)), func(picture *canvas.Picture, b canvas.Box) {
		for i, c := range colours {
			m.draw(picture, canvas.Point{X: b.Min.X + each*(float64(i)+0.5), Y: (b.Min.Y + b.Max.Y) / 2}, c)
		}
	}}
}

// drawLegend sets keys in lines along the bottom of a box, and returns its top.
func drawLegend(picture *canvas.Picture, keys []Key, within canvas.Box) float64 {
	const lineHeight, swatchHeight, inner, outer = 20, 12, 6, 20
	type placed struct {
		Key
		x    float64
		line int
	}
	var all []placed
	x, lines := within.Max.X, 0
	for _, key := range keys {
		key.label = shorten(keyLabel, key.label, within.Max.X-within.Min.X-key.width-inner)
		width := key.width + inner + measure(keyLabel, key.label)
		if x+width > within.Max.X {
			x, lines = within.Min.X, lines+1
		}
		all = append(all, placed{key, x, lines})
		x += width + outer
	}
	top := within.Max.Y - lineHeight*float64(lines)
	for _, key := range all {
		bottom := top + lineHeight*float64(key.line)
		key.draw(picture, canvas.Box{Min: canvas.Point{X: key.x, Y: bottom - swatchHeight}, Max: canvas.Point{X: key.x + key.width, Y: bottom}})
		picture.Add(write(keyLabel, key.label, key.x+key.width+inner, bottom-1.5))
	}
	return top
}
