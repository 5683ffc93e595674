package canvas

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"slices"

	"golang.org/x/image/vector"
)

// WritePNG writes the scene's pixels.
func (s *Scene) WritePNG(w io.Writer) error { return png.Encode(w, new(raster).render(s)) }

// A raster turns scenes into pixels, and keeps its memory from one to the next.
type raster struct {
	image *image.RGBA
	zoom  float64

	outline vector.Rasterizer
	area    image.Rectangle // of the image, that the outline covers
	mask    []uint8
}

// render returns an image that lasts until the next call.
func (r *raster) render(s *Scene) *image.RGBA {
	if bounds := image.Rect(0, 0, s.Width, s.Height); r.image == nil || r.image.Rect != bounds {
		r.image = image.NewRGBA(bounds)
	}
	r.zoom = s.Zoom
	draw.Draw(r.image, r.image.Rect, image.White, image.Point{}, draw.Src)
	s.drawOn(r)
	return r.image
}

// fill colours the inside of the outlines that trace draws within a box.
func (r *raster) fill(within Box, c color.NRGBA, trace func()) {
	r.area = image.Rect(int(within.Min.X*r.zoom), int(within.Min.Y*r.zoom), int(within.Max.X*r.zoom)+1, int(within.Max.Y*r.zoom)+1).Intersect(r.image.Rect)
	if r.area.Empty() {
		return
	}
	width, height := r.area.Dx(), r.area.Dy()
	r.outline.Reset(width, height)
	trace()
	r.outline.ClosePath()
	r.mask = slices.Grow(r.mask[:0], width*height)[:width*height]
	mask := &image.Alpha{Pix: r.mask, Stride: width, Rect: r.outline.Bounds()}
	r.outline.DrawOp = draw.Src
	r.outline.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	draw.DrawMask(r.image, r.area, image.NewUniform(c), image.Point{}, mask, image.Point{}, draw.Over)
}

func (r *raster) local(p Point) (x, y float32) {
	return float32(p.X*r.zoom - float64(r.area.Min.X)), float32(p.Y*r.zoom - float64(r.area.Min.Y))
}

func (r *raster) moveTo(p Point) {
	r.outline.ClosePath()
	r.outline.MoveTo(r.local(p))
}

func (r *raster) lineTo(p Point) { r.outline.LineTo(r.local(p)) }

func (r *raster) curveTo(a, b, c Point) {
	ax, ay := r.local(a)
	bx, by := r.local(b)
	cx, cy := r.local(c)
	r.outline.CubeTo(ax, ay, bx, by, cx, cy)
}

func (r *raster) polygon(p Polygon) {
	r.fill(Around(p.Points, 0), p.Color, func() { trace(r, p.Points...) })
}

func (r *raster) text(t Text) {
	r.fill(Around(t.Box().Corners(), t.Size/2), t.Color, func() { t.trace(r) })
}

func (r *raster) dots(d Dots) {
	for _, c := range d.Centres {
		r.fill(Around([]Point{c}, d.Radius), d.Color, func() { r.disc(c, d.Radius) })
	}
}

// line fills a rectangle for each stroke and a disc for each corner. All run
// the same way round, so that where they overlap they do not cancel.
func (r *raster) line(l Line) {
	r.fill(Around(l.Points, l.Width), l.Color, func() {
		var before Point
		for i, b := range l.Points[1:] {
			a := l.Points[i]
			length := math.Hypot(b.X-a.X, b.Y-a.Y)
			if length == 0 {
				continue
			}
			side := Point{(b.Y - a.Y) / length * l.Width / 2, (a.X - b.X) / length * l.Width / 2}
			trace(r, Point{a.X + side.X, a.Y + side.Y}, Point{b.X + side.X, b.Y + side.Y}, Point{b.X - side.X, b.Y - side.Y}, Point{a.X - side.X, a.Y - side.Y})
			const visibleGap = 0.25 // pixels
			if i > 0 && math.Hypot(side.X-before.X, side.Y-before.Y)*r.zoom > visibleGap {
				r.disc(a, l.Width/2)
			}
			before = side
		}
	})
}

// disc traces a circle clockwise. The rasteriser would cut so small a curve
// into too few strokes.
func (r *raster) disc(centre Point, radius float64) {
	const corners = 20
	r.moveTo(Point{centre.X + radius, centre.Y})
	for i := 1; i < corners; i++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / corners)
		r.lineTo(Point{centre.X + radius*cos, centre.Y + radius*sin})
	}
}
