package figure

import (
	"bytes"
	"compress/zlib"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/internal/canvas"
)

// A picture is a figure as read back from its file, in pixels.
type picture interface {
	// inside reports whether a point is within the outermost shade of a density.
	inside(p canvas.Point) bool
	// crossed reports whether a line of a colour passes through a point.
	crossed(p canvas.Point, c color.NRGBA) bool
}

func readPicture(format Format, file []byte) picture {
	switch format {
	case SVG:
		return readSVG(file)
	case PDF:
		return readPDF(file)
	case PNG:
		return pixels{must(png.Decode(bytes.NewReader(file)))}
	}
	g := must(gif.DecodeAll(bytes.NewReader(file)))
	last := image.NewRGBA(g.Image[0].Rect)
	for _, frame := range g.Image {
		draw.Draw(last, frame.Rect, frame, frame.Rect.Min, draw.Over)
	}
	return pixels{last}
}

type pixels struct{ image.Image }

func (m pixels) at(p canvas.Point) color.NRGBA {
	return color.NRGBAModel.Convert(m.At(int(p.X), int(p.Y))).(color.NRGBA)
}

func (m pixels) inside(p canvas.Point) bool {
	c, palest := m.at(p), densityShades[0]
	return int(c.B)-int(c.R) >= int(palest.B-palest.R)-2
}

func (m pixels) crossed(p canvas.Point, want color.NRGBA) bool {
	const tolerance = 75 // for translucence and smoothed edges
	c := m.at(p)
	return max(math.Abs(float64(c.R)-float64(want.R)), math.Abs(float64(c.G)-float64(want.G)), math.Abs(float64(c.B)-float64(want.B))) < tolerance
}

// paths are the shapes of a vector format, by "fill #rrggbb" or "stroke #rrggbb".
type paths map[string][][]canvas.Point

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func (v paths) inside(p canvas.Point) bool {
	in := false
	for _, shape := range v["fill "+hex(densityShades[0])] {
		for i, a := range shape {
			if b := shape[(i+1)%len(shape)]; (a.Y > p.Y) != (b.Y > p.Y) && p.X < a.X+(p.Y-a.Y)/(b.Y-a.Y)*(b.X-a.X) {
				in = !in
			}
		}
	}
	return in
}

func (v paths) crossed(p canvas.Point, c color.NRGBA) bool {
	for _, line := range v["stroke "+hex(c)] {
		for i, b := range line[1:] {
			a := line[i]
			t := ((p.X-a.X)*(b.X-a.X) + (p.Y-a.Y)*(b.Y-a.Y)) / ((b.X-a.X)*(b.X-a.X) + (b.Y-a.Y)*(b.Y-a.Y))
			if q := canvas.Between(a, b, max(0, min(t, 1))); math.Hypot(q.X-p.X, q.Y-p.Y) < 0.1 {
				return true
			}
		}
	}
	return false
}

// areas returns the frames of the panels, each of which is four strokes.
func (v paths) areas() (boxes []canvas.Box) {
	for sides := range slices.Chunk(v["stroke #b4bcc5"], 4) {
		boxes = append(boxes, canvas.Around(slices.Concat(sides...), 0))
	}
	return boxes
}

func readSVG(file []byte) paths {
	var svg struct {
		Width   float64 `xml:"width,attr"`
		ViewBox string  `xml:"viewBox,attr"`
		Shapes  []struct {
			Fill   string `xml:"fill,attr"`
			Stroke string `xml:"stroke,attr"`
			Points string `xml:"points,attr"`
		} `xml:",any"`
	}
	if err := xml.Unmarshal(file, &svg); err != nil {
		panic(err)
	}
	v, zoom := paths{}, svg.Width/must(strconv.ParseFloat(strings.Fields(svg.ViewBox)[2], 64))
	for _, shape := range svg.Shapes {
		key := "stroke " + shape.Stroke
		if shape.Stroke == "" {
			key = "fill " + shape.Fill
		}
		v[key] = append(v[key], each(strings.Fields(shape.Points), func(pair string) (p canvas.Point) {
			must(fmt.Sscanf(pair, "%g,%g", &p.X, &p.Y))
			return canvas.Point{X: zoom * p.X, Y: zoom * p.Y}
		}))
	}
	return v
}

// readPDF follows the operators of the page's content that set colours and draw straight paths.
func readPDF(file []byte) paths {
	const pixelsPerPoint = 96.0 / 72
	height := must(strconv.ParseFloat(string(regexp.MustCompile(`/MediaBox \[0 0 \S+ (\S+)\]`).FindSubmatch(file)[1]), 64))
	_, stream, _ := bytes.Cut(file, []byte("stream\n"))
	content := must(io.ReadAll(must(zlib.NewReader(bytes.NewReader(stream)))))

	v, colours := paths{}, map[string]string{}
	var operands []float64
	var path []canvas.Point
	for word := range strings.FieldsSeq(string(content)) {
		if x, err := strconv.ParseFloat(word, 64); err == nil {
			operands = append(operands, x)
			continue
		}
		switch word {
		case "rg", "RG":
			level := func(i int) uint8 { return uint8(math.Round(255 * operands[i])) }
			colours[word] = hex(color.NRGBA{R: level(0), G: level(1), B: level(2)})
		case "m", "l":
			path = append(path, canvas.Point{X: operands[0] * pixelsPerPoint, Y: (height - operands[1]) * pixelsPerPoint})
		case "f":
			v["fill "+colours["rg"]], path = append(v["fill "+colours["rg"]], path), nil
		case "S":
			v["stroke "+colours["RG"]], path = append(v["stroke "+colours["RG"]], path), nil
		}
		operands = nil
	}
	return v
}
