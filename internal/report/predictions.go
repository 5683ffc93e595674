package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read/number"
)

// A Layout says what to write beside each predicted row.
type Layout struct {
	Format Format // Text is written as CSV
	Level  float64
	Target formula.Target
	Scale  *formula.Scale // of the numbers written and of the threshold; nil for the left side's

	Surprise  bool     // the chance of an outcome at least so far from the prediction
	Threshold *float64 // the chance of an outcome above it
}

// Centre returns a prediction and its standard error. A median in the response's units has
// none, since its interval is lopsided.
func (l *Layout) Centre(d blr.Dist) (prediction, stdError float64) {
	if l.Scale == nil {
		return d.Loc, d.Scale
	}
	return l.Scale.Median(d), math.NaN()
}

// Predictions writes rows of a table with their predictions. It is safe to share.
type Predictions struct {
	Layout
	inputs, added []string
}

// NewPredictions returns a writer for a table with the given columns.
func NewPredictions(layout Layout, columns []string) *Predictions {
	p := &Predictions{layout, columns, []string{"prediction", "std_error", "lower", "upper"}}
	if layout.Surprise {
		p.added = append(p.added, "surprise")
	}
	if layout.Threshold != nil {
		p.added = append(p.added, "p_above")
	}
	return p
}

// Added names the columns that follow a row's own.
func (p *Predictions) Added() []string { return p.added }

// Header extends the table's header, which is in CSV, to a whole line.
func (p *Predictions) Header(header []byte) []byte {
	if p.Format == JSON {
		return nil
	}
	return append(header, ","+strings.Join(p.added, ",")+"\n"...)
}

// Append adds a line for each of dists. appendRow gives a row's own cells in
// CSV, and dists[0] is for its row first. observed may be nil.
func (p *Predictions) Append(dst []byte, appendRow func([]byte, int) []byte, first int, dists []blr.Dist, observed []float64) []byte {
	// The digits of a block of rows are found together, which is faster.
	const blockRows, mostAdded = 16, 6
	var room [blockRows * mostAdded]float64
	var decimals [len(room)]number.Decimal
	start, width := len(dst), len(p.added)
	for from := 0; from < len(dists); from += blockRows {
		if from == blockRows { // growing step by step would leave several times the text as garbage
			dst = slices.Grow(dst, (len(dst)-start)/(blockRows-1)*(len(dists)-from))
		}
		rows, values := min(blockRows, len(dists)-from), room[:0]
		for i := from; i < from+rows; i++ {
			values = p.AppendValues(values, dists[i], observed, i)
		}
		number.Decimals(decimals[:], values)
		for i := range rows {
			if p.Format == JSON {
				dst = p.appendJSON(dst, appendRow(nil, first+from+i), values[i*width:][:width])
				continue
			}
			dst = appendRow(dst, first+from+i)
			for j := i * width; j < (i+1)*width; j++ {
				if dst = append(dst, ','); values[j] != 0 && math.Abs(values[j]) < math.Inf(1) {
					dst = decimals[j].Append(dst)
				} else {
					dst = appendNumber(dst, values[j])
				}
			}
			dst = append(dst, '\n')
		}
	}
	return dst
}

// AppendValues appends the numbers that are added to row i.
func (p *Predictions) AppendValues(values []float64, d blr.Dist, observed []float64, i int) []float64 {
	lower, upper := p.Scale.Interval(d, p.Level)
	if math.IsNaN(d.Scale) {
		lower, upper = d.Scale, d.Scale
	}
	prediction, stdError := p.Centre(d)
	values = append(values, prediction, stdError, lower, upper)
	if p.Surprise {
		values = append(values, d.Surprise(observed[i]))
	}
	if p.Threshold != nil {
		values = append(values, above(p.Scale, d, *p.Threshold))
	}
	return values
}

// above is P(outcome > x), or NaN if either is undetermined.
func above(scale *formula.Scale, d blr.Dist, x float64) float64 {
	if !d.Bounded() || math.IsNaN(d.Scale) || math.IsNaN(x) {
		return math.NaN()
	}
	return scale.Above(d, x)
}

func (p *Predictions) appendJSON(dst, row []byte, values []float64) []byte {
	reader := csv.NewReader(bytes.NewReader(row))
	reader.LazyQuotes = true
	texts, _ := reader.Read() // fails only on a row of one empty cell
	cells := make([]any, len(p.inputs), len(p.inputs)+len(values))
	for i, text := range texts[:min(len(texts), len(cells))] {
		if text != "" && strings.ContainsAny(text[:1], "-0123456789") && json.Valid([]byte(text)) {
			cells[i] = json.RawMessage(text)
		} else if text != "" {
			cells[i] = text
		}
	}
	return appendJSON(dst, slices.Concat(p.inputs, p.added), append(cells, Cells(values)...))
}
