package canvas

import (
	"image/color"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Text is one line of writing.
type Text struct {
	String  string
	At      Point   // on the baseline
	Anchor  float64 // the share of the text that comes before At: 0, ½ or 1
	Size    float64
	Bold    bool
	Upwards bool // reads from bottom to top
	Color   color.NRGBA
}

// printable returns the string with a blank for each control character.
func (t Text) printable() string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, t.String)
}

// Width returns the length of the text along its baseline.
func (t Text) Width() float64 {
	width := 0.0
	for _, r := range t.printable() {
		width += glyphOf(r, t.Bold).advance
	}
	return width * t.Size
}

// Box returns the room that the text takes.
func (t Text) Box() Box {
	const ascent, descent = 0.76, 0.22
	width := t.Width()
	return Around([]Point{t.place(-t.Anchor*width, -ascent*t.Size), t.place((1-t.Anchor)*width, descent*t.Size)}, 0)
}

// place returns the point that lies so far along and below the baseline from At.
func (t Text) place(along, below float64) Point {
	if t.Upwards {
		return Point{t.At.X + below, t.At.Y - along}
	}
	return Point{t.At.X + along, t.At.Y + below}
}

// trace draws the outlines of the glyphs.
func (t Text) trace(p pen) {
	along := -t.Anchor * t.Width()
	at := func(q fixed.Point26_6) Point {
		return t.place(along+inEms(q.X)*t.Size, inEms(q.Y)*t.Size)
	}
	for _, r := range t.printable() {
		g := glyphOf(r, t.Bold)
		var last Point
		for _, s := range g.outline {
			a := at(s.Args[0])
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				last = a
				p.moveTo(a)
			case sfnt.SegmentOpLineTo:
				last = a
				p.lineTo(a)
			case sfnt.SegmentOpQuadTo:
				end := at(s.Args[1])
				p.curveTo(Between(last, a, 2.0/3), Between(end, a, 2.0/3), end)
				last = end
			case sfnt.SegmentOpCubeTo:
				last = at(s.Args[2])
				p.curveTo(a, at(s.Args[1]), last)
			}
		}
		along += g.advance * t.Size
	}
}

// Between returns the point that lies the share t of the way from a to b.
func Between(a, b Point, t float64) Point { return Point{a.X + t*(b.X-a.X), a.Y + t*(b.Y-a.Y)} }

// Missing returns the picture's characters that no readable font on this machine has.
// They are drawn as boxes, except in SVG, which leaves fonts to its viewer.
func (s *Picture) Missing() string {
	var missing []rune
	for _, item := range s.Items {
		t, _ := item.(Text)
		for _, r := range t.printable() {
			if !glyphOf(r, t.Bold).found && !slices.Contains(missing, r) {
				missing = append(missing, r)
			}
		}
	}
	return string(missing)
}

// NeedsShaping reports whether the picture has text in a script that runs from
// right to left or joins its letters, which only an SVG's viewer sets rightly.
func (s *Picture) NeedsShaping() bool {
	const hebrew, sinhala = 0x590, 0xDFF // the first and last of a run of such scripts
	return slices.ContainsFunc(s.Items, func(item Item) bool {
		t, _ := item.(Text)
		return strings.ContainsFunc(t.String, func(r rune) bool { return hebrew <= r && r <= sinhala })
	})
}
