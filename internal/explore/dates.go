package explore

import (
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/terms"
	"gonum.org/v1/gonum/floats"
)

// moveOrigins counts each date from its first day, where that leaves the model's
// lines as they are. Counted from 1970, the intercept is the line's height decades
// before the rows, and its ellipse with the slope is too thin to see.
func (s *source) moveOrigins() {
	if len(s.file.options.Priors) > 0 { // those are about the weights as blr fit has them
		return
	}
	for _, c := range s.rows.Columns {
		if c.Kind == formula.Time && canMoveOrigin((*engine.Model)(s.blank).Formula(), c.Name) {
			s.origins[c.Name] = terms.SecondsPerDay * math.Floor(floats.Min(c.Numbers)/terms.SecondsPerDay)
			floats.AddConst(-s.origins[c.Name], c.Numbers)
		}
	}
}

// canMoveOrigin reports whether adding a constant to a column would only mix the
// weights. It must enter the formula as itself, its powers or its harmonics, and
// whatever it multiplies must be a term too.
func canMoveOrigin(f *terms.Formula, column string) bool {
	reads := func(e *terms.Expr) bool { return slices.Contains(e.Columns(nil), column) }
	for i, v := range f.Variables {
		if !reads(v.Input) {
			continue
		}
		if !v.Input.IsColumn() || v.Factor || v.Column() == "" && !strings.HasPrefix(v.Label, "poly(") && !strings.HasPrefix(v.Label, "fourier(") {
			return false
		}
		for _, term := range f.Terms {
			rest := slices.DeleteFunc(slices.Clone(term), func(other int) bool { return other == i })
			if !slices.ContainsFunc(f.Terms, func(t terms.Term) bool { return slices.Equal(t, rest) }) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(f.Offsets, reads)
}
