package explore

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
	"gonum.org/v1/gonum/floats"
)

// moveOrigins counts each date from its first day, where that leaves the model's
// lines as they are. Counted from 1970, the intercept is the line's height decades
// before the rows, and its ellipse with the slope is too thin to see.
func (s *source) moveOrigins() {
	const day = 24 * 60 * 60            // seconds
	if len(s.file.options.Priors) > 0 { // those are about the weights as blr fit has them
		return
	}
	for _, c := range s.rows.Columns {
		if c.Kind == formula.Time && canMoveOrigin(c.Name, s.blank.Formula(), s.final.Names) {
			s.origins[c.Name] = day * math.Floor(floats.Min(c.Numbers)/day)
			floats.AddConst(-s.origins[c.Name], c.Numbers)
		}
	}
}

// canMoveOrigin reports whether adding a constant to a column would only mix the
// weights. It must enter the formula as itself, its powers or its harmonics, and
// whatever it multiplies must have a weight too.
func canMoveOrigin(column, text string, weights []string) bool {
	name := "`?" + regexp.QuoteMeta(column) + "`?"
	mention := regexp.MustCompile(`(^|[^\pL\pN_.])` + name + `($|[^\pL\pN_.])`)
	movable := regexp.MustCompile(`(^|:)(` + name + `|(poly|fourier)\(` + name + `,[^()]*\)(\[[^\]]*\])?)($|:)`)
	if _, offsets, ok := strings.Cut(text, "offset"); ok && mention.MatchString(offsets) {
		return false
	}
	return !slices.ContainsFunc(weights, func(weight string) bool {
		rest := strings.Trim(movable.ReplaceAllString(weight, ":"), ":")
		if rest == "" {
			rest = scene.Intercept
		}
		return mention.MatchString(rest) || !slices.Contains(weights, rest)
	})
}
