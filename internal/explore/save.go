package explore

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"mime"
	"net/http"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure"
)

const mostFrames = 60

// save answers with the figure that "blr plot updates" makes of the scene: an
// SVG of its row, or a GIF of them all.
func save(w http.ResponseWriter, r *http.Request, sc *scene) error {
	options, err := sc.figureOptions(figure.Format("." + r.PathValue("format")))
	if err != nil {
		return err
	}
	m, err := formula.New(sc.source.model.Formula(), sc.options)
	if err != nil {
		return err
	}
	plot, err := figure.New(figure.Updates, m, options)
	if err != nil {
		return err
	}
	if err := plot.Add(sc.batch()); err != nil {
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

func (sc *scene) figureOptions(format figure.Format) (figure.Options, error) {
	o := figure.Options{
		Format: format, Seed: sc.Seed, Draws: draws, X: sc.Predictor, Truth: sc.truth(),
		Show: []string{sc.solved.Names[sc.pair[0]], sc.solved.Names[sc.pair[1]]},
	}
	switch {
	case format != figure.SVG && format != figure.GIF:
		return o, fmt.Errorf("the page saves .svg and .gif, not %q", format)
	case format == figure.SVG && sc.N == 0 || len(sc.order) == 0:
		return o, errors.New("there is no update to save before the first row; step to a row, or add a point")
	case format == figure.SVG:
		o.At = []int64{int64(sc.N)}
	default:
		o.At = frameRows(len(sc.order))
	}
	s, err := sc.source.section(sc.Predictor)
	if err != nil {
		return o, err
	}
	o.XLim, o.YLim = ranges(s.limits)
	if sc.WeightLimits != nil {
		o.W0Lim, o.W1Lim = ranges(*sc.WeightLimits)
	}
	return o, nil
}

func ranges(b box) (x, y figure.Range) {
	return figure.Range{Min: b[0][0], Max: b[0][1]}, figure.Range{Min: b[1][0], Max: b[1][1]}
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
