package explore

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/chart"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// places is how many points make a curve.
const places = 97

// A section runs along one predictor, with the others held at the typical row.
// Its limits follow the source alone, so they stay still while points move.
type section struct {
	limits box
	time   bool
	held   string // in words
	xs     []float64
	grid   *formula.Batch // a row for each of xs
}

func (s *source) section(predictor string) (*section, error) {
	return s.sections.get(predictor, func() (*section, error) {
		p, err := s.points(s.rows, predictor)
		if err != nil {
			return nil, err
		}
		sec := &section{limits: box{padded(p.Xs), padded(p.Ys)}, held: s.describeHeld(predictor)}
		if l := s.file.lesson; l != nil && s.Response == "y" && predictor == "x" {
			sec.limits = l.dataLimits
		}
		sec.time = s.rows.Columns[s.column(predictor)].Kind == formula.Time
		sec.xs = floats.Span(make([]float64, places), sec.limits[0][0], sec.limits[0][1])
		sec.grid = s.along(predictor, sec.xs)
		return sec, nil
	})
}

// along returns the typical row at each value of a predictor.
func (s *source) along(predictor string, xs []float64) *formula.Batch {
	b := emptyLike(s.typical)
	for range xs {
		appendRow(b, s.typical, 0)
	}
	b.Columns[s.column(predictor)].Numbers = xs
	return b
}

// points are rows as they are drawn along a predictor.
type points struct {
	Xs []float64 `json:"xs"`
	Ys []float64 `json:"ys"`
}

func (s *source) points(rows *formula.Batch, predictor string) (*points, error) {
	p := &points{append([]float64{}, rows.Columns[s.column(predictor)].Numbers...), make([]float64, rows.Len)}
	shifts, err := s.shifts(rows, predictor)
	if err != nil {
		return nil, err
	}
	floats.SubTo(p.Ys, rows.Columns[0].Numbers, shifts)
	return p, nil
}

// shifts returns how much of each row's response is owed to its other inputs not
// being typical. Less that, the rows can be set beside a section's lines. It
// goes by the source's own least squares, so no edit or prior moves other points.
func (s *source) shifts(rows *formula.Batch, predictor string) ([]float64, error) {
	shifts := make([]float64, rows.Len)
	for i, b := range []*formula.Batch{rows, s.along(predictor, rows.Columns[s.column(predictor)].Numbers)} {
		means, err := s.flat.Predict(b, formula.Mean)
		if _, bad := errors.AsType[*blr.RowError](err); bad {
			return nil, errOutside
		} else if err != nil {
			return nil, err
		}
		for row, mean := range means {
			shifts[row] += mean.Loc * float64(1-2*i)
		}
	}
	return shifts, nil
}

func typicalRow(rows *formula.Batch) *formula.Batch {
	typical := emptyLike(rows)
	appendRow(typical, rows, 0)
	for i, c := range rows.Columns {
		switch c.Kind {
		case formula.Number, formula.Time:
			typical.Columns[i].Numbers[0] = stat.Mean(c.Numbers, nil)
		case formula.Text:
			counts := make([]int, len(c.Levels))
			for _, code := range c.Codes {
				counts[code]++
			}
			typical.Columns[i].Codes[0] = int32(slices.Index(counts, slices.Max(counts)))
		}
	}
	return typical
}

func (s *source) describeHeld(predictor string) string {
	const mostListed = 4
	var parts []string
	for _, c := range s.typical.Columns[1:] {
		switch {
		case c.Name == predictor:
		case c.Kind == formula.Text:
			parts = append(parts, c.Name+" = "+c.Levels[c.Codes[0]])
		case c.Kind == formula.Time:
			parts = append(parts, c.Name+" = "+chart.Date(math.Round(c.Numbers[0])))
		case c.Kind == formula.Number:
			parts = append(parts, c.Name+" = "+chart.Number(c.Numbers[0], 3))
		}
	}
	if len(parts) > mostListed {
		return "the other predictors' means or commonest levels"
	}
	return strings.Join(parts, ", ")
}
