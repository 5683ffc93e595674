package scene

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/terms"
)

// A Section cuts through the space of the predictors: one runs along the
// horizontal axis, and the others are held. It is the same for every moment.
type Section struct {
	Final *Moment    // by which rows are adjusted to the held values
	X     *Predictor // nil if the formula has none: the row number then stands in
	Only  *Predictor // if not nil, the section is for the rows at its held level

	XAxis, YAxis chart.Axis
	Xs           []float64 // where curves are worked out; NaN between the levels of a category

	choices Choices
	others  []*Predictor
	fixed   []*Predictor   // the group's key, and the weight of a new observation
	grid    *formula.Batch // a row for each of Xs
}

// Choices are the user's wishes for a section. Any may be zero.
type Choices struct {
	X          string   // the predictor along the axis
	Hold       []string // COLUMN=VALUE, for the others
	Xlim, Ylim chart.Range

	// Origins gives, for dates that the rows count from another day than
	// 1970-01-01, that day in seconds. Axes and words show the true dates.
	Origins map[string]float64
}

// A Predictor is a column that the formula reads, and the value at which it is held.
type Predictor struct {
	engine.Input
	Held   Cell
	origin float64
	chosen bool // by the user
}

// NewSection holds a number at its mean and a category at its commonest level in
// the sample, unless the choices say otherwise. It sets the XAxis, which the
// caller may widen before it calls [Section.LayOut].
func NewSection(final *Moment, all *Extents, sample *formula.Batch, c Choices) (*Section, error) {
	s, options := &Section{Final: final, choices: c}, final.model.Options()
	for j, name := range options.By {
		key := Cell{Level: final.group[j]}
		key.Number, _ = ParseValue(key.Level) // in case the formula reads it as a number too
		s.fixed = append(s.fixed, &Predictor{Input: engine.Input{Name: name, Kind: formula.Text}, Held: key})
	}
	for _, in := range final.Inputs() {
		if j := slices.Index(options.By, in.Name); j >= 0 {
			s.fixed[j].Kind = in.Kind
			continue
		}
		if in.Kind == formula.Text && !slices.ContainsFunc(final.model.Formula().Variables, func(v *terms.Variable) bool { return v.Column() == in.Name }) {
			in.Levels = withSampled(in, sample)
		}
		if final.Family().Linked() { // the summary weighs a row by what it has taught
			in.Mean, in.SD = math.NaN(), math.NaN()
		}
		held := Cell{all.meanOr(in.Name, in.Mean), commonest(in, sample)}
		s.others = append(s.others, &Predictor{Input: in, Held: held, origin: c.Origins[in.Name]})
	}
	if name := options.Weights; name != "" {
		s.fixed = append(s.fixed, &Predictor{Input: engine.Input{Name: name, Kind: formula.Number}, Held: Cell{Number: all.meanOr(name, 1)}})
	}
	return s, cmp.Or(s.hold(c.Hold), s.chooseX(c.X), s.layOutX(all))
}

// withSampled adds the sample's levels to those of an input. Of text that the
// formula only tests, as in I(g == "a"), a model knows only the levels that are named.
func withSampled(in engine.Input, sample *formula.Batch) []string {
	levels := slices.Clone(in.Levels)
	for i := range sample.Len {
		if level := CellAt(column(sample, in.Name), i).Level; level != "" {
			levels = append(levels, level)
		}
	}
	slices.SortFunc(levels, terms.CompareLevels)
	return slices.Compact(levels)
}

// commonest returns the first of a category's commonest levels.
func commonest(in engine.Input, sample *formula.Batch) string {
	if len(in.Levels) == 0 {
		return ""
	}
	counts := map[string]int{}
	if sample.Len > 0 {
		c := column(sample, in.Name)
		for i := range sample.Len {
			counts[CellAt(c, i).Level]++
		}
	}
	return slices.MaxFunc(in.Levels, func(a, b string) int { return counts[a] - counts[b] })
}

func (s *Section) named(name, setting string) (*Predictor, error) {
	var names []string
	for _, v := range s.others {
		names = append(names, v.Name)
	}
	if i := Find(names, name); i >= 0 {
		return s.others[i], nil
	}
	return nil, fmt.Errorf("%s names %q, which is not among the formula's predictors: %s", setting, name, cmp.Or(List(names), "it has none"))
}

func (s *Section) hold(settings []string) error {
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		v, err := s.named(strings.TrimSpace(name), "Options.Hold")
		if err != nil {
			return err
		}
		if v.chosen, text = true, strings.TrimSpace(text); v.Kind != formula.Text {
			if v.Held.Number, err = ParseValue(text); err != nil {
				return fmt.Errorf("Options.Hold %s: %w", setting, err)
			}
			v.Held.Number -= v.origin
		} else if i := Find(v.Levels, text); i >= 0 {
			v.Held.Level = v.Levels[i]
		} else {
			return fmt.Errorf("Options.Hold %s: the levels of %s are %s", setting, v.Name, List(v.Levels))
		}
	}
	return nil
}

// chooseX takes the named predictor, else the first number, else the first category.
func (s *Section) chooseX(name string) (err error) {
	for _, v := range s.others {
		if !v.chosen && (s.X == nil || s.X.Kind == formula.Text && v.Kind != formula.Text) {
			s.X = v
		}
	}
	if name != "" {
		if s.X, err = s.named(name, "Options.X"); err != nil {
			return err
		}
		if s.X.chosen {
			return fmt.Errorf("Options.X runs along %s, so Options.Hold cannot hold it", s.X.Name)
		}
	}
	s.others = slices.DeleteFunc(s.others, func(v *Predictor) bool { return v == s.X })
	for _, v := range s.others {
		if v.Kind != formula.Text && math.IsNaN(v.Held.Number) {
			return fmt.Errorf("the model alone does not tell the mean of %s: name a FILE of rows, or a value with Options.Hold '%[1]s=VALUE'", v.Name)
		}
	}
	return nil
}

// ByLevel returns a section for each level of the first held category that has
// from two to most of them, or else only this one.
func (s *Section) ByLevel(most int) []*Section {
	i := slices.IndexFunc(s.others, func(v *Predictor) bool { return !v.chosen && 1 < len(v.Levels) && len(v.Levels) <= most })
	if i < 0 {
		return []*Section{s}
	}
	var parts []*Section
	for _, level := range s.others[i].Levels {
		part, only := *s, *s.others[i]
		only.Held.Level = level
		part.others, part.Only = slices.Clone(s.others), &only
		part.others[i] = &only
		parts = append(parts, &part)
	}
	return parts
}

// Held returns the predictors for which rows are adjusted.
func (s *Section) Held() []*Predictor {
	return slices.DeleteFunc(slices.Clone(s.others), func(v *Predictor) bool { return v == s.Only })
}

// String gives the name and the held value.
func (v *Predictor) String() string {
	switch {
	case v.Kind == formula.Text:
		return v.Name + " = " + v.Held.Level
	case v.Kind == formula.Time:
		return v.Name + " = " + chart.Date(math.Round(v.Held.Number+v.origin))
	case v.chosen:
		return fmt.Sprintf("%s = %v", v.Name, v.Held.Number)
	}
	return v.Name + " = " + chart.Number(v.Held.Number, 3)
}

// HeldAt says where the predictors are held. If they are many, or the words must
// be true of other groups too, it gives only the values that the user chose.
func (s *Section) HeldAt(forAllGroups bool) string {
	const mostListed = 4 // which fit a line of a caption
	held := s.Held()
	var parts []string
	for _, v := range held {
		if v.chosen || len(held) <= mostListed && !forAllGroups {
			parts = append(parts, v.String())
		}
	}
	if len(parts) < len(held) {
		parts = append(parts, "the other predictors' means or commonest levels")
	}
	return strings.Join(parts, ", ")
}

// Epochs says from which day each date is counted, or nothing if all count from
// 1970. The section may be nil.
func (s *Section) Epochs() string {
	if s == nil || len(s.choices.Origins) == 0 {
		return ""
	}
	var parts []string
	for _, in := range s.Final.Inputs() {
		if in.Kind == formula.Time {
			parts = append(parts, in.Name+" counts in days since "+chart.Date(s.choices.Origins[in.Name]))
		}
	}
	return "For the weights, " + strings.Join(parts, ", and ")
}

// along makes n rows with the given values of X, and the other columns held.
func (s *Section) along(n int, x func(i int) Cell) *formula.Batch {
	b := &formula.Batch{Len: n}
	if s.X != nil {
		b.Columns = append(b.Columns, ColumnOf(s.X.Name, s.X.Kind, n, x))
	}
	for _, v := range slices.Concat(s.others, s.fixed) {
		if !slices.ContainsFunc(b.Columns, func(c formula.Column) bool { return c.Name == v.Name }) {
			b.Columns = append(b.Columns, ColumnOf(v.Name, v.Kind, n, func(int) Cell { return v.Held }))
		}
	}
	return b
}
