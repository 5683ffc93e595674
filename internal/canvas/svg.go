package canvas

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// WriteSVG writes the picture with its text as text, to be searched and edited.
func (s *Picture) WriteSVG(w io.Writer) error {
	out := svg{new(bytes.Buffer)}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %s %s" role="img" font-family="%s" stroke-linejoin="round" style="font-kerning:none">`+"\n",
		s.Width, s.Height, short(float64(s.Width)/s.Zoom), short(float64(s.Height)/s.Zoom), fontFamilies)
	fmt.Fprintf(out, "<title>%s</title>\n", escape(Text{String: s.Title}))
	fmt.Fprintf(out, `<rect width="100%%" height="100%%" fill="#ffffff"/>`+"\n")
	s.drawOn(out)
	fmt.Fprint(out, "</svg>\n")
	_, err := out.WriteTo(w)
	return err
}

type svg struct{ *bytes.Buffer }

func escape(t Text) string { return html.EscapeString(t.printable()) }

// short spells a length to a hundredth.
func short(x float64) string { return strconv.FormatFloat(math.Round(100*x)/100, 'f', -1, 64) }

func paint(property string, c color.NRGBA) string {
	attributes := fmt.Sprintf(`%s="#%02x%02x%02x"`, property, c.R, c.G, c.B)
	if c.A < math.MaxUint8 {
		attributes += fmt.Sprintf(` %s-opacity="%s"`, property, short(opacity(c)))
	}
	return attributes
}

func opacity(c color.NRGBA) float64 { return float64(c.A) / math.MaxUint8 }

func (s svg) endWithPoints(points []Point) {
	separator := ` points="`
	for _, p := range points {
		fmt.Fprint(s, separator+short(p.X)+","+short(p.Y))
		separator = " "
	}
	fmt.Fprint(s, "\"/>\n")
}

func (s svg) polygon(p Polygon) {
	fmt.Fprint(s, "<polygon "+paint("fill", p.Color))
	s.endWithPoints(p.Points)
}

func (s svg) line(l Line) {
	fmt.Fprintf(s, `<polyline fill="none" %s stroke-width="%s"`, paint("stroke", l.Color), short(l.Width))
	s.endWithPoints(l.Points)
}

func (s svg) dots(d Dots) {
	fmt.Fprintf(s, "<g %s>", paint("fill", d.Color))
	for _, c := range d.Centres {
		fmt.Fprintf(s, `<circle cx="%s" cy="%s" r="%s"/>`, short(c.X), short(c.Y), short(d.Radius))
	}
	fmt.Fprint(s, "</g>\n")
}

func (s svg) text(t Text) {
	x, y := short(t.At.X), short(t.At.Y)
	fmt.Fprintf(s, `<text x="%s" y="%s" font-size="%s" %s`, x, y, short(t.Size), paint("fill", t.Color))
	fmt.Fprint(s, map[float64]string{0.5: ` text-anchor="middle"`, 1: ` text-anchor="end"`}[t.Anchor])
	if t.Bold {
		fmt.Fprint(s, ` font-weight="bold"`)
	}
	if t.Upwards {
		fmt.Fprintf(s, ` transform="rotate(-90 %s %s)"`, x, y)
	}
	fmt.Fprintf(s, ">%s</text>\n", subscripts.ReplaceAllStringFunc(escape(t), func(digits string) string {
		return fmt.Sprintf(`<tspan font-size="%s" baseline-shift="%s">%s</tspan>`, short(subscriptSize*t.Size), short(-subscriptDrop*t.Size), strings.Map(plainDigit, digits))
	}))
}

var subscripts = regexp.MustCompile("[₀-₉]+")
