package canvas

import (
	"image/color"
	"io"
	"time"

	"codeberg.org/go-pdf/fpdf"
)

// pointsPerPixel is that of CSS, so a PDF and an SVG print at the same size.
const pointsPerPixel = 0.75

// WritePDF writes the picture as one page. Glyphs go as outlines, which every
// reader and printer draws alike.
func (s *Picture) WritePDF(w io.Writer) error {
	size := fpdf.SizeType{Wd: float64(s.Width) * pointsPerPixel, Ht: float64(s.Height) * pointsPerPixel}
	out := pdf{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size}), s.Zoom * pointsPerPixel}
	out.SetTitle(s.Title, true)
	// A fixed date lets the same seed give the same bytes.
	out.SetCreationDate(time.Unix(0, 0).UTC())
	out.SetModificationDate(time.Unix(0, 0).UTC())
	out.SetLineJoinStyle("round")
	out.AddPage()
	out.SetFillColor(255, 255, 255)
	out.Rect(0, 0, size.Wd, size.Ht, "F")
	s.drawOn(out)
	return out.Output(w)
}

type pdf struct {
	*fpdf.Fpdf
	scale float64 // points to one unit of the picture
}

func (p pdf) moveTo(a Point) { p.MoveTo(a.X*p.scale, a.Y*p.scale) }
func (p pdf) lineTo(a Point) { p.LineTo(a.X*p.scale, a.Y*p.scale) }
func (p pdf) curveTo(a, b, c Point) {
	p.CurveBezierCubicTo(a.X*p.scale, a.Y*p.scale, b.X*p.scale, b.Y*p.scale, c.X*p.scale, c.Y*p.scale)
}

// use chooses a colour by SetFillColor or SetDrawColor.
func (p pdf) use(set func(r, g, b int), c color.NRGBA) {
	set(int(c.R), int(c.G), int(c.B))
	if now, _ := p.GetAlpha(); now != opacity(c) {
		p.SetAlpha(opacity(c), "Normal")
	}
}

func (p pdf) polygon(shape Polygon) {
	p.use(p.SetFillColor, shape.Color)
	trace(p, shape.Points...)
	p.DrawPath("F")
}

func (p pdf) line(l Line) {
	p.use(p.SetDrawColor, l.Color)
	p.SetLineWidth(l.Width * p.scale)
	trace(p, l.Points...)
	p.DrawPath("D")
}

func (p pdf) dots(d Dots) {
	p.use(p.SetFillColor, d.Color)
	for _, c := range d.Centres {
		p.Circle(c.X*p.scale, c.Y*p.scale, d.Radius*p.scale, "F")
	}
}

func (p pdf) text(t Text) {
	p.use(p.SetFillColor, t.Color)
	t.trace(p)
	p.DrawPath("F")
}
