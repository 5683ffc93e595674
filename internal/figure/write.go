package figure

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/family"
)

// A film is the pages of a figure: one for a still, and one a frame for a GIF.
// Several goroutines may ask for pages at once.
type film struct {
	frames int
	page   func(i int) (*chart.Page, error)
}

func still(page *chart.Page, err error) (film, error) {
	return film{1, func(int) (*chart.Page, error) { return page, nil }}, err
}

// A strip draws one track's panels for each of its moments.
type strip struct {
	moments int
	panels  func(i int) ([]chart.Panel, error)
}

// sequence sets the strips' moments side by side in a still, and one after
// another in a GIF. arrange completes a page that has its panels.
func (p *Plot) sequence(strips []strip, arrange func(*chart.Page), remarks ...string) film {
	blank, f := p.newPage(remarks...), film{frames: 1}
	if p.Format == GIF {
		f.frames = slices.Max(each(strips, func(s strip) int { return s.moments }))
	}
	f.page = func(frame int) (*chart.Page, error) {
		page := *blank
		for _, s := range strips {
			for i := range s.moments {
				if p.Format == GIF && i != min(frame, s.moments-1) {
					continue
				}
				panels, err := s.panels(i)
				if err != nil {
					return nil, err
				}
				page.Panels = append(page.Panels, panels...)
			}
		}
		arrange(&page)
		return &page, nil
	}
	return f
}

// grid arranges a page's panels in rows of about equal length, at most so long.
func grid(page *chart.Page, longest int) {
	n := len(page.Panels)
	rows := (n + longest - 1) / longest
	page.Columns, page.Cell = (n+rows-1)/rows, canvas.Point{X: 400, Y: 310}
	if n == 1 {
		page.Cell = canvas.Point{X: 800, Y: 410}
	}
}

func (p *Plot) film() (film, error) {
	if err := p.finish(); err != nil {
		return film{}, err
	}
	if err := p.checkLevels(); err != nil {
		return film{}, err
	}
	switch p.kind {
	case Data:
		return still(p.data())
	case Updates:
		return p.updates()
	case Posterior:
		return p.posterior()
	case Predictive:
		return p.predictive()
	case Weights:
		return still(p.weights())
	case Levels:
		return still(p.levels())
	case Contrast:
		return still(p.contrast())
	case Trace:
		return still(p.trace())
	case Forecast:
		return still(p.forecast())
	}
	if p.family() == family.Binomial {
		return still(p.reliability(), nil)
	}
	return still(p.calibration(), nil)
}

// Write draws the figure of the rows so far. After it, the plot takes no more.
func (p *Plot) Write(w io.Writer) error {
	f, err := p.film()
	if err != nil {
		return err
	}
	first, err := p.picture(f, 0)
	if err != nil {
		return err
	}
	if p.Format == SVG {
		return first.WriteSVG(w)
	}
	if missing := first.Missing(); missing != "" {
		p.note("found no usable font for %q: install one, or write SVG", missing)
	}
	if first.NeedsShaping() {
		p.note("letters are set one by one from the left, which does not suit the script of some names: write SVG")
	}
	switch {
	case p.Format == PNG:
		return first.WritePNG(w)
	case p.Format == PDF:
		return first.WritePDF(w)
	case int64(f.frames)*int64(first.Width*first.Height) > maxGIFPixels:
		return fmt.Errorf("%d frames of %dx%d pass the limit of %d million pixels: lower Options.Frames or Options.Size", f.frames, first.Width, first.Height, maxGIFPixels/1_000_000)
	}
	return canvas.WriteGIF(w, f.frames, p.FPS, func(i int) (*canvas.Picture, error) { return p.picture(f, i) })
}

func (p *Plot) picture(f film, frame int) (*canvas.Picture, error) {
	page, err := f.page(frame)
	if err != nil {
		return nil, err
	}
	if len(page.Panels) > maxPanels {
		return nil, fmt.Errorf("the figure would have %d panels, and the limit is %d: ask for less with Options.At, Options.Show or Options.Group", len(page.Panels), maxPanels)
	}
	width, height := page.Size()
	suited := fmt.Sprintf("%.0fx%.0f", width, height)
	if p.Size.X > 0 {
		width, height = float64(p.Size.X), float64(p.Size.Y)
	} else if p.Format == PNG && 4*width*height <= maxPixels {
		width, height = 2*width, 2*height // sharp on a slide
	}
	picture, err := page.Picture(int(math.Round(width)), int(math.Round(height)))
	if errors.Is(err, chart.ErrCramped) {
		return nil, fmt.Errorf("%w in %.0fx%.0f pixels: Options.Size %s suits this figure", err, width, height, suited)
	}
	return picture, err
}
