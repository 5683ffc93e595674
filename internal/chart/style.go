// Package chart lays out panels with axes, titles and a legend, and draws in
// the data's own units. It knows nothing of regression.
package chart

import (
	"image/color"
	"sort"
	"strings"

	"github.com/blr-go/blr/internal/canvas"
)

// RGB returns the opaque colour 0xRRGGBB.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// Faded returns a colour with the given opacity.
func Faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// The colours of everything that is not data.
var (
	Ink   = RGB(0x22272E)
	Muted = RGB(0x59636E)
	White = RGB(0xFFFFFF)

	frameColour = RGB(0xB4BCC5)
	gridColour  = RGB(0xEBEEF1)
)

// The styles of text.
var (
	pageTitle  = canvas.Text{Size: 17, Bold: true, Color: Ink}
	caption    = canvas.Text{Size: 12.5, Color: Muted}
	panelTitle = canvas.Text{Size: 14, Bold: true, Color: Ink}
	panelNote  = canvas.Text{Size: 13.5, Color: Ink}
	axisLabel  = canvas.Text{Size: 13, Color: Ink, Anchor: 0.5}
	tickLabel  = canvas.Text{Size: 11.5, Color: Muted}
	rowLabel   = canvas.Text{Size: 12.5, Color: Ink}
	keyLabel   = canvas.Text{Size: 12.5, Color: Ink}
	notice     = canvas.Text{Size: 13, Color: Muted, Anchor: 0.5}
)

func measure(style canvas.Text, s string) float64 {
	style.String = s
	return style.Width()
}

func write(style canvas.Text, s string, x, y float64) canvas.Text {
	style.String, style.At = s, canvas.Point{X: x, Y: y}
	return style
}

// shorten cuts the middle out of a text that is wider than its room, since
// names that are alike often differ at the end.
func shorten(style canvas.Text, s string, room float64) string {
	runes := []rune(s)
	if measure(style, s) <= room {
		return s
	}
	cut := func(keep int) string { return string(runes[:keep-keep/3]) + "…" + string(runes[len(runes)-keep/3:]) }
	return cut(max(0, sort.Search(len(runes), func(keep int) bool { return measure(style, cut(keep)) > room })-1))
}

// wrap breaks a text into at most so many lines.
func wrap(style canvas.Text, s string, room float64, most int) []string {
	var lines []string
	for word := range strings.SplitSeq(s, " ") {
		if n := len(lines); n == most || n > 0 && measure(style, lines[n-1]+" "+word) <= room {
			lines[n-1] += " " + word
		} else if word != "" {
			lines = append(lines, word)
		}
	}
	for i := range lines {
		lines[i] = shorten(style, lines[i], room)
	}
	return lines
}
