package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/contrast"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/terms"
)

// ContrastOptions say how to compare. The zero value is ready.
type ContrastOptions struct {
	Level         float64 // the probability that each interval holds; 0 is 0.95
	LowerIsBetter bool

	// Against is the level that every other is compared with. Without it, each level is compared
	// with each earlier one or, if there are more than 15, with the best.
	Against string
	// EachLevel lists every level and not only the best 100. EachPair lists every pair of those listed.
	EachLevel, EachPair bool

	// Scale, from [Model.ResponseScale], gives the means of a left side such as log(y) in y's units.
	// They are then medians of y.
	Scale *Scale
}

// What a contrast lists unasked.
const fewLevels, fewForPairs = 100, 15

// MaxPairs bounds what [ContrastOptions.EachPair] lists.
const MaxPairs = 100_000

// A Contrast compares the levels of a category, or gives the belief about an expression, in one
// group. What is undetermined is NaN or infinite here, and null in JSON.
type Contrast struct {
	Formula string            `json:"formula"`
	Group   map[string]string `json:"group"` // nil in a model without groups
	Rows    int64             `json:"rows"`
	Level   float64           `json:"level"`
	Scale   string            `json:"scale"` // what the estimates are of, in words
	// Measure is "mean", "median", "probability" or "rate" for a category, and "weights" for an expression.
	Measure string `json:"measure"`

	Category      string         `json:"category,omitempty"`
	LowerIsBetter bool           `json:"lower_is_better,omitempty"`
	AllLevels     int            `json:"all_levels,omitempty"` // how many there are, listed or not
	Levels        []AdjustedMean `json:"levels,omitzero"`
	Pairs         []Difference   `json:"pairs,omitzero"`

	Expression *Expression `json:"expression,omitempty"`

	// These are as in a [Summary].
	Notes        []string `json:"notes"`
	Warnings     []string `json:"warnings"`
	WarningKinds []string `json:"-"`
}

// An Estimate is a number with its interval.
type Estimate struct {
	Estimate Float `json:"estimate"`
	StdError Float `json:"std_error"`
	Lower    Float `json:"lower"`
	Upper    Float `json:"upper"`
}

// An AdjustedMean is what the model predicts for the average of all its rows, had each of them been
// given one level. Under a family with a link it is the probability or the rate of that average row.
type AdjustedMean struct {
	Level string `json:"level"`
	Estimate
	PBest Float `json:"p_best"`
	// ExpectedLoss is by how much this level is expected to fall short of the best, whichever that is.
	// It may be infinite if there are very few clusters or rows.
	ExpectedLoss Float `json:"expected_loss"`

	distribution
}

// A distribution is that of a curve of a Student-t.
type distribution struct {
	belief blr.Dist
	curve  *contrast.Curve
}

// Quantile returns the value that the number is below with probability p.
func (d distribution) Quantile(p float64) float64 { return d.curve.At(d.belief.Quantile(p)) }

// A Difference is one level's adjusted mean less another's.
type Difference struct {
	Level   string `json:"level"`
	Against string `json:"against"`
	Estimate
	PPositive Float `json:"p_positive"`

	// Lift is the difference as a share of the size of the other's mean, in the response's own units
	// even under log(y). Its interval is unbounded if that mean may be zero.
	Lift      Float `json:"lift"`
	LiftLower Float `json:"lift_lower"`
	LiftUpper Float `json:"lift_upper"`
}

// An Expression is a sum of multiples of weights.
type Expression struct {
	Text string `json:"text"`
	Estimate
	PPositive Float `json:"p_positive"`
	// Ratio is nil unless the family has a link. It is by how much the odds or the rate is multiplied.
	Ratio *Ratio `json:"ratio,omitempty"`

	distribution
}

// Contrast answers a question about the group with the given key. What is a category such as "arm",
// several such as "arm:device", or an expression of weights such as "arm[C] - arm[B]". The
// same model always gives the same answer.
func (f *Fit) Contrast(what string, options ContrastOptions, group ...string) (*Contrast, error) {
	options.Level = cmp.Or(options.Level, 0.95)
	if err := CheckLevel(options.Level); err != nil {
		return nil, err
	}
	e, err := f.engine().Estimands(what, group...)
	if err != nil {
		return nil, err
	}
	formula := f.engine().Encoder()
	c := &Contrast{
		Formula: formula.Text, Group: nameGroup(nil, formula.By, group), Rows: e.Solution.Rows, Level: options.Level,
		Scale: formula.Outcome(), Notes: append([]string{}, e.Notes...), Warnings: []string{},
	}
	for _, w := range e.Warnings {
		c.warn(w.Kind, "%s", w.Text)
	}
	if e.Category == "" {
		err = c.express(e, f, options)
	} else {
		err = c.compare(e, c.chooseScales(e, (*Model)(f), options.Scale), options)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Contrast) warn(kind, format string, args ...any) {
	c.Warnings, c.WarningKinds = append(c.Warnings, fmt.Sprintf(format, args...)), append(c.WarningKinds, kind)
}

func estimateOf(e contrast.Estimate) Estimate {
	return Estimate{Float(e.Value), Float(e.StdError), Float(e.Lower), Float(e.Upper)}
}

func positive(d blr.Dist) Float {
	if !d.Bounded() {
		return Float(math.NaN())
	}
	return Float(d.Survival(0))
}

func (c *Contrast) express(e *engine.Estimands, f *Fit, options ContrastOptions) error {
	if options != (ContrastOptions{Level: options.Level}) {
		return errors.New("an expression is one number on the scale of the weights, so it takes none of ContrastOptions.Against, ContrastOptions.LowerIsBetter, ContrastOptions.EachLevel, ContrastOptions.EachPair and ContrastOptions.Scale; name a category for those")
	}
	d := e.Value(0)
	c.Expression = &Expression{e.Names[0], estimateOf((*contrast.Curve)(nil).Of(d, c.Level)), positive(d), nil, distribution{belief: d}}
	if c.Measure = "weights"; e.Solution.Family().Linked() {
		x := c.Expression
		x.Ratio = &Ratio{exp(x.Estimate.Estimate), exp(x.Lower), exp(x.Upper)}
		c.Scale = "log " + linkedScale(e.Solution, (*Model)(f), "odds")
	}
	if math.IsNaN(d.Loc) {
		c.warn("undetermined", "the rows do not determine %s", e.Names[0])
	}
	return nil
}

func (c *Contrast) compare(e *engine.Estimands, s scales, options ContrastOptions) error {
	against := slices.Index(e.Names, terms.LevelOfText(options.Against))
	if options.Against == "" {
		against = -1
	} else if against < 0 {
		return engine.Lacking("%s has no level %q for ContrastOptions.Against; %s", e.Category, options.Against, terms.Suggest(options.Against, e.Names))
	}
	c.Category, c.LowerIsBetter, c.AllLevels = e.Category, options.LowerIsBetter, e.Len()
	race := contrast.NewRace(s.shown, s.shown.curve, options.LowerIsBetter)
	listed := slices.Sorted(slices.Values(race.Order))
	if len(listed) > fewLevels && !options.EachLevel {
		if listed = slices.Clone(race.Order[:fewLevels]); against >= 0 && !slices.Contains(listed, against) {
			listed = append(listed, against)
		}
		c.Notes = append(c.Notes, fmt.Sprintf("these are the best %d of the %d levels; ContrastOptions.EachLevel lists all", fewLevels, e.Len()))
	}
	if against < 0 && len(listed) > fewForPairs && !options.EachPair {
		against = race.Order[0]
		c.Notes = append(c.Notes, "each level is compared with the best; ContrastOptions.Against names another, and ContrastOptions.EachPair lists all pairs")
	}
	switch n := len(listed); {
	case options.EachPair && against >= 0:
		return errors.New("ContrastOptions.Against keeps the pairs with one level, and ContrastOptions.EachPair asks for all; leave one out")
	case against < 0 && n*(n-1)/2 > MaxPairs:
		return fmt.Errorf("the %d levels of %s make more than %d pairs, which is the limit; compare each with one level, by ContrastOptions.Against", n, e.Category, MaxPairs)
	}

	values := make(map[int]blr.Dist, len(listed))
	for _, i := range listed {
		values[i] = e.Value(i)
		d := s.shown.read(values[i])
		c.Levels = append(c.Levels, AdjustedMean{e.Names[i], estimateOf(s.shown.curve.Of(d, c.Level)), Float(race.Best[i]), Float(race.Loss(i)), distribution{d, s.shown.curve}})
	}
	c.Pairs = []Difference{}
	for _, pair := range pairsOf(listed, against, e.Baseline) {
		i, j := pair[0], pair[1]
		d := e.Difference(i, j)
		in := func(r reading) contrast.Pair {
			return contrast.Pair{A: r.read(values[i]), B: r.read(values[j]), D: r.read(d)}
		}
		lift := in(s.lift).Lift(s.lift.curve, c.Level)
		c.Pairs = append(c.Pairs, Difference{
			e.Names[i], e.Names[j], estimateOf(in(s.shown).Difference(s.shown.curve, c.Level)), positive(s.shown.read(d)),
			Float(lift.Value), Float(lift.Lower), Float(lift.Upper),
		})
	}
	c.explain(e, race)
	return nil
}

// pairsOf returns each listed level with the one that it is compared with: the given one or, if that
// is negative, each earlier one, of which the baseline is first.
func pairsOf(listed []int, against, baseline int) (pairs [][2]int) {
	first := cmp.Or(against+1, baseline+1) - 1
	if at := slices.Index(listed, first); at > 0 {
		listed = slices.Concat([]int{first}, listed[:at], listed[at+1:])
	}
	for k, j := range listed {
		for _, i := range listed[k+1:] {
			pairs = append(pairs, [2]int{i, j})
		}
		if against >= 0 {
			break
		}
	}
	return pairs
}

// explain says why any number is missing or rough.
func (c *Contrast) explain(e *engine.Estimands, race *contrast.Race) {
	last := race.Order[len(race.Order)-1]
	unknown := func(m AdjustedMean) bool { return math.IsNaN(m.belief.Loc) }
	switch at := slices.IndexFunc(c.Levels, unknown); {
	case e.Len() == 1:
		c.warn("one level", "%s has only one level, so there is nothing to compare it with", c.Category)
	case at >= 0:
		last = slices.Index(e.Names, c.Levels[at].Level)
		fallthrough
	case math.IsNaN(e.Difference(last, race.Order[0]).Loc):
		c.warn("undetermined", "the rows do not determine the mean of %s[%s], %s", c.Category, e.Names[last], e.WhyUndetermined(last))
	case math.IsNaN(race.Best[last]):
		c.warn("no best", "the rows cannot tell which level is best, since some difference is unbounded, or exactly zero")
	}
	if slices.ContainsFunc(c.Levels, func(m AdjustedMean) bool { return math.IsInf(float64(m.ExpectedLoss), 1) }) {
		c.warn("no loss", "an expected loss is infinite, since with so few clusters or rows the rarest errors decide it; go by the intervals and P(best), or gather more")
	}
	if race.Rough {
		c.Notes = append(c.Notes, "so many levels may be best that their chances are good to about 0.01, and their losses to a tenth of a standard error")
	}
	if slices.ContainsFunc(c.Pairs, func(p Difference) bool { return finite(float64(p.Lower)) && !finite(float64(p.LiftLower)) }) {
		c.Notes = append(c.Notes, "a lift has no bounds where the mean that it is a share of may be zero")
	}
}
