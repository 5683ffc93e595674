package chart

import (
	"errors"
	"math"

	"github.com/blr-go/blr/internal/canvas"
)

// A Page is a grid of panels between a heading and a legend.
type Page struct {
	Title, Caption string
	Columns        int
	Panels         []Panel // row by row
	Legend         []Key

	// Cell is the room that suits one panel with its titles and ticks.
	Cell canvas.Point
}

// A Panel is one pair of axes.
type Panel struct {
	Title, Note string // on one line; the title is bold
	X, Y        Axis
	Asides      []string // if not nil, one for each of Y.Names, set at the right
	Draw        func(*Area)
}

const (
	pageMargin = 14
	titleRoom  = 25 // above an area
	tickRoom   = 19 // below it
	labelRoom  = 20 // for an axis's label
	tickGap    = 6
	columnGap  = 16
	rowGap     = 8
)

func (p *Page) rows() int { return (len(p.Panels) + p.Columns - 1) / p.Columns }

// Size returns the size that suits the page.
func (p *Page) Size() (width, height float64) {
	const headingAndLegend = 90
	return float64(p.Columns) * p.Cell.X, float64(p.rows())*p.Cell.Y + headingAndLegend
}

// ErrCramped says that a page's text leaves no room for its panels.
var ErrCramped = errors.New("the panels do not fit")

// Picture draws the page at a size in pixels. Text and lines grow with it.
func (p *Page) Picture(width, height int) (*canvas.Picture, error) {
	const leastZoom = 0.7 // below which text cannot be read
	naturalWidth, naturalHeight := p.Size()
	zoom := max(leastZoom, min(float64(width)/naturalWidth, float64(height)/naturalHeight))
	picture := &canvas.Picture{Width: width, Height: height, Zoom: zoom, Title: p.Title}
	body := canvas.Box{
		Min: canvas.Point{X: pageMargin, Y: pageMargin},
		Max: canvas.Point{X: float64(width)/zoom - pageMargin, Y: float64(height)/zoom - pageMargin + 4},
	}
	body.Min.Y = p.drawHeading(picture, body)
	body.Max.Y = drawLegend(picture, p.Legend, body)

	cell := canvas.Point{X: (body.Max.X - body.Min.X + columnGap) / float64(p.Columns), Y: (body.Max.Y - body.Min.Y) / float64(p.rows())}
	frames, margins := make([]frame, len(p.Panels)), make([]float64, p.Columns)
	for i, panel := range p.Panels {
		corner := canvas.Point{X: body.Min.X + cell.X*float64(i%p.Columns), Y: body.Min.Y + cell.Y*float64(i/p.Columns) + rowGap}
		frames[i] = newFrame(panel, canvas.Box{Min: corner, Max: canvas.Point{X: corner.X + cell.X - columnGap, Y: corner.Y + cell.Y - rowGap}})
		margins[i%p.Columns] = max(margins[i%p.Columns], frames[i].leftMargin())
	}
	for i := range frames {
		if err := frames[i].draw(picture, margins[i%p.Columns]); err != nil {
			return nil, err
		}
	}
	return picture, nil
}

// drawHeading returns where the heading ends.
func (p *Page) drawHeading(picture *canvas.Picture, within canvas.Box) float64 {
	const lineHeight, mostLines = 17, 3
	room, y := within.Max.X-within.Min.X, within.Min.Y+12
	picture.Add(write(pageTitle, shorten(pageTitle, p.Title, room), within.Min.X, y))
	y += 2
	for _, line := range wrap(caption, p.Caption, room, mostLines) {
		y += lineHeight
		picture.Add(write(caption, line, within.Min.X, y))
	}
	return y + 3
}

// A frame is a panel in its place.
type frame struct {
	Panel
	cell   canvas.Box
	area   Area
	yTicks []tick
}

func newFrame(p Panel, cell canvas.Box) frame {
	f := frame{Panel: p, cell: cell, area: Area{X: p.X.Range, Y: p.Y.Range, Box: cell}}
	if p.Title+p.Note != "" {
		f.area.Box.Min.Y += titleRoom
	}
	f.area.Box.Max.Y -= tickRoom + labelRoom
	f.yTicks = p.Y.ticks(max(1, f.area.Box.Max.Y-f.area.Box.Min.Y), false)
	for i, t := range f.yTicks {
		f.yTicks[i].label = shorten(p.Y.style(), t.label, 0.36*(cell.Max.X-cell.Min.X))
	}
	return f
}

func (a Axis) style() canvas.Text {
	if a.Names != nil {
		return rowLabel
	}
	return tickLabel
}

// leftMargin has a floor, so that areas stand still while an animation's ticks change.
func (f *frame) leftMargin() float64 {
	widest := measure(tickLabel, "−0.0")
	for _, t := range f.yTicks {
		widest = max(widest, measure(f.Y.style(), t.label))
	}
	if f.Y.Label != "" {
		widest += labelRoom + 2
	}
	return widest + tickGap
}

func (f *frame) draw(picture *canvas.Picture, leftMargin float64) error {
	const leastSide, overhang = 30, 6 // the last tick's label hangs over the right edge
	a, rightMargin := &f.area, float64(overhang)
	for _, aside := range f.Asides {
		rightMargin = max(rightMargin, measure(rowLabel, aside)+2*tickGap)
	}
	// Thin lines are sharp only in the middle of a pixel.
	sharp := func(v float64) float64 {
		return (math.Round(v*picture.Zoom-picture.Zoom/2) + picture.Zoom/2) / picture.Zoom
	}
	a.Box = canvas.Box{
		Min: canvas.Point{X: sharp(a.Box.Min.X + leftMargin), Y: sharp(a.Box.Min.Y)},
		Max: canvas.Point{X: sharp(a.Box.Max.X - rightMargin), Y: sharp(a.Box.Max.Y)},
	}
	if a.picture = picture; min(a.Box.Max.X-a.Box.Min.X, a.Box.Max.Y-a.Box.Min.Y) < leastSide {
		return ErrCramped
	}
	xTicks := f.X.ticks(a.Box.Max.X-a.Box.Min.X, true)
	grid := Stroke{Color: gridColour, Width: 1}
	for _, t := range xTicks {
		x := sharp(a.place(t.at, 0).X)
		stroke(picture, []canvas.Point{{X: x, Y: a.Box.Min.Y}, {X: x, Y: a.Box.Max.Y}}, grid)
	}
	for _, t := range f.yTicks {
		y := sharp(a.place(0, t.at).Y)
		stroke(picture, []canvas.Point{{X: a.Box.Min.X, Y: y}, {X: a.Box.Max.X, Y: y}}, grid)
	}
	before := len(picture.Items)
	f.Draw(a)
	a.writeNotice(len(picture.Items) == before)
	corners := a.Box.Corners()
	for i, corner := range corners {
		stroke(picture, []canvas.Point{corner, corners[(i+1)%4]}, Stroke{Color: frameColour, Width: 1})
	}
	f.writeTicks(xTicks)
	f.writeTitles()
	return nil
}

func (f *frame) writeTicks(xTicks []tick) {
	const halfHeight = 4 // of a digit
	a := &f.area
	style, free := f.X.style(), math.Inf(-1)
	style.Anchor = 0.5
	for _, t := range xTicks {
		// A label at the end moves in to stay on the page, if it then has room.
		half := measure(style, t.label) / 2
		if x := max(f.cell.Min.X+half, min(a.place(t.at, 0).X, f.cell.Max.X+columnGap/2-half)); x-half > free {
			a.picture.Add(write(style, t.label, x, a.Box.Max.Y+tickRoom-3))
			free = x + half + 3
		}
	}
	style = f.Y.style()
	style.Anchor = 1
	for _, t := range f.yTicks {
		y := a.place(0, t.at).Y + halfHeight
		if t.label != "" {
			a.picture.Add(write(style, t.label, a.Box.Min.X-tickGap, y))
		}
		if f.Asides != nil {
			a.picture.Add(write(rowLabel, f.Asides[int(t.at)], a.Box.Max.X+2*tickGap, y))
		}
	}
}

func (f *frame) writeTitles() {
	const between = 7
	a := &f.area
	centre := canvas.Between(a.Box.Min, a.Box.Max, 0.5)
	add := func(style canvas.Text, s string, room, x, y float64) float64 {
		t := write(style, shorten(style, s, room), x, y)
		if s == "" || t.Width() > room {
			return 0
		}
		a.picture.Add(t)
		return t.Width() + between
	}
	upwards := axisLabel
	upwards.Upwards = true
	add(axisLabel, f.X.Label, a.Box.Max.X-a.Box.Min.X, centre.X, a.Box.Max.Y+tickRoom+labelRoom-6)
	add(upwards, f.Y.Label, a.Box.Max.Y-a.Box.Min.Y+2*tickRoom, f.cell.Min.X+upwards.Size-2, centre.Y)

	// Titles start above the area or, if they need the room, further left.
	noteWidth := measure(panelNote, f.Note)
	left := max(f.cell.Min.X+labelRoom, min(a.Box.Min.X, f.cell.Max.X-measure(panelTitle, f.Title)-between-noteWidth-1))
	room, y := f.cell.Max.X-left, a.Box.Min.Y-10
	used := add(panelTitle, f.Title, room-min(noteWidth, room/2), left, y)
	add(panelNote, f.Note, room-used, left+used, y)
}
