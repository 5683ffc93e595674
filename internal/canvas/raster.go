package canvas

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"slices"
	"sync"

	"golang.org/x/image/vector"
)

// WritePNG writes the picture's pixels.
func (s *Picture) WritePNG(w io.Writer) error { return png.Encode(w, new(raster).render(s)) }

// A raster turns pictures into pixels, and keeps its memory from one to the next.
type raster struct {
	image *image.RGBA
	zoom  float64

	outline vector.Rasterizer
	area    image.Rectangle // of the image, that the outline covers
	memory  []uint8
	labels  map[Text]*image.Alpha // most are the same in every frame
}

// render returns an image that lasts until the next call. All of a raster's
// pictures must have one size and zoom.
func (r *raster) render(s *Picture) *image.RGBA {
	if r.image == nil {
		r.image = image.NewRGBA(image.Rect(0, 0, s.Width, s.Height))
	}
	const mostLabels = 2000
	if r.zoom = s.Zoom; r.labels == nil || len(r.labels) > mostLabels {
		r.labels = map[Text]*image.Alpha{}
	}
	draw.Draw(r.image, r.image.Rect, image.White, image.Point{}, draw.Src)
	s.drawOn(r)
	return r.image
}

// cover returns how much of each pixel is inside the outlines that trace draws
// within a box. The mask lasts until the next call.
func (r *raster) cover(within Box, trace func()) *image.Alpha {
	r.area = image.Rect(int(within.Min.X*r.zoom), int(within.Min.Y*r.zoom), int(within.Max.X*r.zoom)+1, int(within.Max.Y*r.zoom)+1).Intersect(r.image.Rect)
	width, height := r.area.Dx(), r.area.Dy()
	r.memory = slices.Grow(r.memory[:0], width*height)[:width*height]
	mask := &image.Alpha{Pix: r.memory, Stride: width, Rect: image.Rect(0, 0, width, height)}
	if !r.area.Empty() {
		r.outline.Reset(width, height)
		trace()
		r.outline.ClosePath()
		r.outline.DrawOp = draw.Src
		r.outline.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	}
	mask.Rect = r.area
	return mask
}

// paint lays a colour on the image through a mask. The mask of a slanting line
// is nearly all empty, so each row is first trimmed.
func (r *raster) paint(mask *image.Alpha, c color.NRGBA) {
	const word = 8
	for y := range mask.Rect.Dy() {
		row, x := mask.Pix[y*mask.Stride:][:mask.Stride], 0
		for ; len(row) >= word && binary.LittleEndian.Uint64(row) == 0; x += word {
			row = row[word:]
		}
		for len(row) >= word && binary.LittleEndian.Uint64(row[len(row)-word:]) == 0 {
			row = row[:len(row)-word]
		}
		pix := r.image.Pix[r.image.PixOffset(mask.Rect.Min.X+x, mask.Rect.Min.Y+y):]
		for i, coverage := range row {
			const whole = 255 * 255
			share, p := uint32(coverage)*uint32(c.A), pix[4*i:4*i+3]
			if share == whole {
				p[0], p[1], p[2] = c.R, c.G, c.B
			} else if share > 0 {
				mix := func(under, over uint8) uint8 {
					return uint8((uint32(under)*(whole-share) + uint32(over)*share + whole/2) / whole)
				}
				p[0], p[1], p[2] = mix(p[0], c.R), mix(p[1], c.G), mix(p[2], c.B)
			}
		}
	}
}

func (r *raster) fill(within Box, c color.NRGBA, trace func()) { r.paint(r.cover(within, trace), c) }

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
	mask := r.labels[t]
	if mask == nil {
		mask = r.cover(Around(t.Box().Corners(), t.Size/2), func() { t.trace(r) })
		mask.Pix, r.labels[t] = slices.Clone(mask.Pix), mask
	}
	r.paint(mask, t.Color)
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

// circle runs clockwise. The rasteriser would cut so small a curve into too few strokes.
var circle = sync.OnceValue(func() []Point {
	corners := make([]Point, 20)
	for i := range corners {
		corners[i].Y, corners[i].X = math.Sincos(2 * math.Pi * float64(i) / float64(len(corners)))
	}
	return corners
})

func (r *raster) disc(centre Point, radius float64) {
	r.moveTo(Point{centre.X + radius, centre.Y})
	for _, corner := range circle() {
		r.lineTo(Point{centre.X + radius*corner.X, centre.Y + radius*corner.Y})
	}
}
