package formula_test

import (
	"math"
	"testing"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

func scaleOf(left string) (*formula.Scale, error) {
	return must(formula.New(left+" ~ x", formula.Options{})).ResponseScale()
}

// The oracle is the left side itself, as the model computes it.
func TestScaleUndoesTheLeftSide(t *testing.T) {
	const y = 0.3
	for _, left := range []string{
		"log(y)", "log10(y)", "log2(y)", "log(y, 5)", "log(y, 0.5)", "log1p(y)", "sqrt(y)", "exp(y)", "I(y)", "-y", "log(y + 1)", "I(2 - y/3)",
		"I(y^(1/3))", "I(y^3)", "I(y^-0.5)", "I(2^y)", "I((y^0.25 - 1)/0.25)", "-log(-log(y))", "log(y/(1 - y))", "sqrt(10 - 2*y)",
	} {
		at := func(y float64) float64 {
			var rows formula.Rows
			check(t, must(formula.New(left+" ~ 1", formula.Options{})).Encode(&rows, formula.NewBatch(formula.Numbers("y", y)), formula.Scoring))
			return rows.Observed[0]
		}
		s, d := must(scaleOf(left)), blr.Dist{Loc: at(y), Scale: 0.002, DF: 7}
		lo, hi := s.Interval(d, 0.9)
		wantNear(t, left+": the median", s.Median(d), y, 1e-12)
		wantNear(t, left+": the width", math.Abs(at(hi)-at(lo)), 2*(d.Quantile(0.95)-d.Loc), 1e-10)
		wantNear(t, left+": above the lower end", s.Above(d, lo), 0.95, 1e-9)
		wantNear(t, left+": above the upper end", s.Above(d, hi), 0.05, 1e-9)
		wantNear(t, left+": above all", s.Above(d, 1e3), 0, 1e-9)
		wantNear(t, left+": below all", s.Above(d, -1e3), 1, 1e-9)

		const h = 1e-7
		record := formula.Record{Level: 0.9, Scale: s}
		record.Add(d, at(hi))
		wantNear(t, left+": the error", record.RMSE(), hi-y, 1e-10)
		wantNear(t, left+": the log score", record.LogScore(), math.Log((s.Above(d, hi-h)-s.Above(d, hi+h))/(2*h)), 1e-5)
	}
}

func TestScaleAtTheEndOfARange(t *testing.T) {
	s, d := must(scaleOf("sqrt(y)")), blr.Dist{Loc: 1, Scale: 1, DF: math.Inf(1)}
	lo, _ := s.Interval(d, 0.95)
	wantNear(t, "the lower end", lo, 0, 0)
	record := formula.Record{Level: 0.95, Scale: s}
	record.Add(d, 0)
	wantNear(t, "the log score of 0", record.LogScore(), math.Log(0.15865525393145707), 1e-12)
	wantNear(t, "a missing prediction", s.Median(blr.Dist{Loc: math.NaN()}), math.NaN(), 0)
}

func TestScaleRefuses(t *testing.T) {
	for _, left := range []string{"abs(y)", "I(y^2)", "I(1/y)", "sin(y)", "floor(y)", "I(y > 2)", "log(y/n)", "I(y + log(y))", "pmin(y, 3)", "I(0*y)"} {
		_, err := scaleOf(left)
		wantError(t, err, "cannot be put in the response's own units")
	}
}
