package explore

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"mime"
	"net/http"

	"github.com/blr-go/blr/internal/figure"
)

const mostFrames = 60

// save answers with the page's panels as a figure: an SVG of the state's row, or
// a GIF of them all.
func save(w http.ResponseWriter, r *http.Request, req *request) error {
	options, err := req.figureOptions(figure.Format("." + r.PathValue("format")))
	if err != nil {
		return err
	}
	blank, err := req.withPrior(req.source.blank)
	if err != nil {
		return err
	}
	plot, err := figure.New(figure.Updates, blank, options)
	if err != nil {
		return err
	}
	if err := plot.Add(req.rows(0, len(req.order)).Batch); err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := plot.Write(&picture); err != nil {
		return err
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(string(options.Format)))
	_, _ = picture.WriteTo(w) // fails only if the page has gone
	return nil
}

func (r *request) figureOptions(format figure.Format) (o figure.Options, err error) {
	last, err := r.after(len(r.order))
	if err != nil {
		return o, err
	}
	o = figure.Options{
		Format: format, Title: r.source.Formula, Section: r.section,
		Show: r.pair(last[0]), Truth: r.truth(), Draws: draws, Seed: r.Seed,
	}
	switch {
	case format != figure.SVG && format != figure.GIF:
		return o, fmt.Errorf("the page saves .svg and .gif, not %q", format)
	case format == figure.SVG && r.N == 0 || len(r.order) == 0:
		return o, errors.New("there is no update to save before the first row; step to a row, or add a point")
	case format == figure.SVG:
		o.At = []int64{int64(r.N)}
	default:
		o.At = frameRows(len(r.order))
	}
	if r.WeightLimits != nil {
		o.W0lim, o.W1lim = r.WeightLimits.ranges()
	}
	return o, nil
}

// frameRows picks the rows for a GIF: each of the first, which teach the most,
// and then ever fewer up to the last.
func frameRows(count int) []int64 {
	rows := []int64{1}
	for last := int64(1); last < int64(count); rows = append(rows, last) {
		ratio := math.Pow(float64(count)/float64(last), 1/float64(mostFrames-len(rows)))
		last = max(last+1, int64(math.Round(float64(last)*ratio)))
	}
	return rows
}
