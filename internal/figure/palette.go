package figure

import (
	"image/color"

	"github.com/blr-go/blr/internal/chart"
)

// Okabe and Ito's colours, which colour-blind readers can tell apart.
var (
	blue      = chart.RGB(0x0072B2)
	vermilion = chart.RGB(0xD55E00)
	green     = chart.RGB(0x009E73)
	purple    = chart.RGB(0xCC79A7)
	orange    = chart.RGB(0xE69F00)
	sky       = chart.RGB(0x56B4E9)

	seriesColours = []color.NRGBA{blue, vermilion, green, purple, orange, sky}
	drawColours   = []color.NRGBA{vermilion, green, purple}
)

// The shades of the regions that hold [scene.Masses], which lightness alone
// orders, and of bands.
var (
	densityShades    = each([]uint32{0xE3EEF8, 0xC2DAEF, 0x8DBBE0, 0x4E94CB, 0x1B65A6}, chart.RGB)
	likelihoodShades = each([]uint32{0xFDF1DC, 0xFBDFB0, 0xF6C470, 0xEBA42C, 0xC97F00}, chart.RGB)

	observationShade = chart.RGB(0xD9E8F5)
	meanShade        = densityShades[2]

	forgottenInk = chart.RGB(0xB4BCC5)
)

var (
	meanLine  = chart.Stroke{Color: blue, Width: 2}
	truthLine = chart.Stroke{Color: chart.Ink, Width: 1.6, Dashed: true}
	zeroLine  = chart.Stroke{Color: chart.Muted, Width: 1}
)

// scatter draws rows, smaller and fainter the larger the crowd that they are part of.
func scatter(a *chart.Area, xs, ys []float64, crowd int, c color.NRGBA) {
	radius, opacity := 3.4, 0.8
	switch {
	case crowd > 1500:
		radius, opacity = 1.6, 0.3
	case crowd > 150:
		radius, opacity = 2.3, 0.5
	case crowd > 30:
		radius, opacity = 2.8, 0.65
	}
	a.Dots(xs, ys, radius, chart.Faded(c, opacity))
}
