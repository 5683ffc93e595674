package canvas

import (
	"encoding/binary"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"
)

// rgb is an opaque pixel of an [image.RGBA], read as a little-endian number.
type rgb uint32

func pixel(pix []uint8) rgb { return rgb(binary.LittleEndian.Uint32(pix)) }

func (c rgb) colour() color.RGBA { return color.RGBA{uint8(c), uint8(c >> 8), uint8(c >> 16), 255} }

// distance is squared, and weighs the channels roughly as the eye does.
func (c rgb) distance(other rgb) int {
	a, b := c.colour(), other.colour()
	red, green, blue := int(a.R)-int(b.R), int(a.G)-int(b.G), int(a.B)-int(b.B)
	return 3*red*red + 4*green*green + 2*blue*blue
}

// A palette lists colours 1 to 255 of a GIF. Colour 0 is transparent.
type palette []rgb

func (p palette) colours() color.Palette {
	colours := slices.Repeat(color.Palette{color.RGBA{A: 255}}, 256)
	colours[0] = color.RGBA{}
	for i, c := range p {
		colours[i+1] = c.colour()
	}
	return colours
}

func countColours(counts map[rgb]int, m *image.RGBA) {
	for pix := m.Pix; len(pix) > 0; {
		c, run := pixel(pix), 0
		for ; len(pix) > 0 && pixel(pix) == c; pix = pix[4:] {
			run++
		}
		counts[c] += run
	}
}

// choosePalette takes, one by one, the colour that those taken serve worst.
// Flat areas so keep their exact colours, and the rest go to smooth edges.
func choosePalette(counts map[rgb]int) palette {
	colours := slices.Sorted(maps.Keys(counts))
	weights, distances := make([]int, len(colours)), slices.Repeat([]int{1 << 20}, len(colours))
	for i, c := range colours {
		weights[i] = counts[c]
	}
	var p palette
	for len(p) < min(len(colours), math.MaxUint8) {
		worst := 0
		for i, c := range colours {
			if len(p) > 0 {
				distances[i] = min(distances[i], c.distance(p[len(p)-1]))
			}
			if weights[i]*distances[i] > weights[worst]*distances[worst] {
				worst = i
			}
		}
		p = append(p, colours[worst])
	}
	return p
}

// An indexer finds the nearest colours of a palette, and remembers them.
type indexer struct {
	palette palette
	recent  [1 << 16]struct {
		colour rgb // no opaque colour is 0, so an unused entry matches none
		index  uint8
	}
}

func (x *indexer) nearest(c rgb) uint8 {
	const goldenRatio = 0x9E3779B1 // scatters the colours over the table
	entry := &x.recent[c*goldenRatio>>16]
	if entry.colour != c {
		least := math.MaxInt
		for i, candidate := range x.palette {
			if d := c.distance(candidate); d < least {
				least, entry.colour, entry.index = d, c, uint8(i+1)
			}
		}
	}
	return entry.index
}
