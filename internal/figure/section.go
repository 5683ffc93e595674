package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/chart"
)

// A section cuts through the space of the predictors: one runs along the
// horizontal axis, and the others are held.
type section struct {
	track   *track
	x       *predictor // nil if the formula has none: the row number then stands in
	others  []*predictor
	xAxis   chart.Axis
	weight  float64    // of the new observation, in a weighted model
	onlyFor *predictor // if not nil, only the rows at its held level are drawn
}

// A predictor is an input of the formula, and the value at which it is held.
type predictor struct {
	formula.Input
	column int // in a row's values, or -1 without a table
	held   value
	chosen bool // by the user
}

func newSection(t *track) (*section, error) {
	p, s := t.plot, &section{track: t, weight: 1}
	for _, in := range t.final.Inputs() {
		if !slices.Contains(p.model.Options().By, in.Name) {
			s.others = append(s.others, t.newPredictor(in))
		}
	}
	if j := find(p.columns, p.model.Options().Weights); j >= 0 && t.seen > 0 {
		s.weight = t.extents[j].sum / float64(t.seen)
	}
	return s, cmp.Or(s.hold(p.Hold), s.chooseX(p.X), s.layOutX())
}

// newPredictor holds a number at its mean, and a category at its commonest level.
func (t *track) newPredictor(in formula.Input) *predictor {
	v := &predictor{Input: in, column: -1, held: value{number: in.Mean}}
	if t.seen > 0 {
		v.column = find(t.plot.columns, in.Name)
		v.held.number = t.extents[v.column].sum / float64(t.seen)
	}
	counts := map[string]int{}
	for _, r := range t.final.rows {
		counts[r.values[v.column].level]++
	}
	if len(in.Levels) > 0 {
		v.held.level = slices.MaxFunc(in.Levels, func(a, b string) int { return counts[a] - counts[b] })
	}
	return v
}

func (s *section) named(name, flag string) (*predictor, error) {
	names := each(s.others, func(v *predictor) string { return v.Name })
	if i := find(names, name); i >= 0 {
		return s.others[i], nil
	}
	return nil, fmt.Errorf("%s names %q, which is not among the formula's predictors: %s", flag, name, cmp.Or(list(names), "it has none"))
}

func (s *section) hold(settings []string) error {
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		v, err := s.named(strings.TrimSpace(name), "--hold")
		if err != nil {
			return err
		}
		if v.chosen, text = true, strings.TrimSpace(text); v.Kind != formula.Text {
			if v.held.number, err = ParseValue(text); err != nil {
				return fmt.Errorf("--hold %s: %w", setting, err)
			}
		} else if i := find(v.Levels, text); i >= 0 {
			v.held.level = v.Levels[i]
		} else {
			return fmt.Errorf("--hold %s: the levels of %s are %s", setting, v.Name, list(v.Levels))
		}
	}
	return nil
}

// ParseValue reads a finite number, or a date as seconds since 1970.
func ParseValue(text string) (float64, error) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return float64(t.Unix()), nil
		}
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && finite(x) {
		return x, nil
	}
	return 0, fmt.Errorf("%q is neither a finite number nor a date such as 2024-01-31", text)
}

// chooseX takes the named predictor, else the first number, else the first category.
func (s *section) chooseX(name string) (err error) {
	for _, v := range s.others {
		if !v.chosen && (s.x == nil || s.x.Kind == formula.Text && v.Kind != formula.Text) {
			s.x = v
		}
	}
	if name != "" {
		if s.x, err = s.named(name, "--x"); err != nil {
			return err
		}
		if s.x.chosen {
			return fmt.Errorf("--x runs along %s, so --hold cannot hold it", s.x.Name)
		}
	}
	s.others = slices.DeleteFunc(s.others, func(v *predictor) bool { return v == s.x })
	for _, v := range s.others {
		if v.Kind != formula.Text && math.IsNaN(v.held.number) {
			return fmt.Errorf("the model alone does not tell the mean of %s: name a FILE of rows, or a value with --hold '%[1]s=VALUE'", v.Name)
		}
	}
	return nil
}

const axisPadding = 0.04

func (s *section) layOutX() error {
	t, x := s.track, s.x
	switch {
	case x == nil:
		s.xAxis = chart.Axis{Label: "row", Scale: chart.Counts, Range: Range{Min: 0, Max: float64(t.seen + 1)}}
	case x.Kind == formula.Text && t.plot.XLim != Range{}:
		return fmt.Errorf("--xlim is for numbers or dates, and the horizontal axis is the category %s", x.Name)
	case x.Kind == formula.Text:
		s.xAxis = chart.Axis{Label: x.Name, Names: x.Levels, Range: Range{Min: -0.5, Max: float64(max(1, len(x.Levels))) - 0.5}}
		return nil
	case t.seen > 0:
		s.xAxis = axisOf(x.Name, x.Kind, t.extents[x.column].Range)
	case finite(x.SD) || t.plot.XLim != Range{}:
		s.xAxis = axisOf(x.Name, x.Kind, chart.Empty().With(x.Mean-2*x.SD, x.Mean+2*x.SD))
	default:
		return fmt.Errorf("the model alone does not tell the range of %s: name a FILE of rows, or give --xlim", x.Name)
	}
	s.xAxis.Range = cmp.Or(t.plot.XLim, s.xAxis.Range)
	return nil
}

func axisOf(name string, kind formula.Kind, r Range) chart.Axis {
	a := chart.Axis{Label: name, Range: r.Padded(axisPadding)}
	if kind == formula.Time {
		a.Scale = chart.Dates
	}
	return a
}

// category returns the first held category with few enough levels to show
// them all, or nil.
func (s *section) category() *predictor {
	for _, v := range s.others {
		if !v.chosen && len(v.Levels) > 1 && len(v.Levels) <= len(seriesColours) {
			return v
		}
	}
	return nil
}

// byLevel returns a section for each level of a held category.
func (s *section) byLevel(v *predictor) []*section {
	return each(v.Levels, func(level string) *section {
		part, only := *s, *v
		only.held.level = level
		part.others, part.onlyFor = slices.Clone(s.others), &only
		part.others[slices.Index(s.others, v)] = &only
		return &part
	})
}

// held returns the predictors for which the rows must be adjusted.
func (s *section) held() []*predictor {
	return slices.DeleteFunc(slices.Clone(s.others), func(v *predictor) bool { return v == s.onlyFor })
}

func (v *predictor) String() string {
	switch v.Kind {
	case formula.Text:
		return v.Name + " = " + v.held.level
	case formula.Time:
		return v.Name + " = " + chart.Date(math.Round(v.held.number))
	}
	if v.chosen {
		return fmt.Sprintf("%s = %v", v.Name, v.held.number)
	}
	return v.Name + " = " + chart.Number(v.held.number, 3)
}

// describe says where the other predictors are held, and what that does to the rows.
func (s *section) describe() string {
	switch {
	case len(s.held()) == 0:
		return ""
	case s.track.seen == 0:
		return "At " + s.heldAt()
	}
	return "At " + s.heldAt() + ", with the rows adjusted to match"
}

func (s *section) heldAt() string {
	const mostListed = 4
	held := s.held()
	unlisted := len(held) > mostListed || len(s.track.plot.tracks) > 1
	var parts []string
	for _, v := range held {
		if v.chosen || !unlisted {
			parts = append(parts, v.String())
		}
	}
	if len(parts) < len(held) {
		parts = append(parts, "the other predictors' means or commonest levels")
	}
	return strings.Join(parts, ", ")
}

// batch makes n rows with the group's key and the new observation's weight, in
// which each predictor has the value that at gives it.
func (s *section) batch(n int, at func(v *predictor, i int) value) *formula.Batch {
	b, options := &formula.Batch{Len: n}, s.track.plot.model.Options()
	add := func(name string, kind formula.Kind, at func(i int) value) {
		if name != "" && !slices.Contains(namesOf(b), name) {
			values := make([]value, n)
			for i := range values {
				values[i] = at(i)
			}
			b.Columns = append(b.Columns, columnOf(name, kind, values))
		}
	}
	for _, v := range append([]*predictor{s.x}, s.others...) {
		if v != nil {
			add(v.Name, v.Kind, func(i int) value { return at(v, i) })
		}
	}
	for j, name := range options.By {
		kind, key := formula.Text, value{level: s.track.group[j]}
		for _, in := range s.track.final.Inputs() {
			if in.Name == name { // a predictor too, though constant within the group
				kind = in.Kind
				key.number, _ = ParseValue(key.level)
			}
		}
		add(name, kind, func(int) value { return key })
	}
	add(options.Weights, formula.Number, func(int) value { return value{number: s.weight} })
	return b
}

// along makes rows that take the given values of x, with the others held.
func (s *section) along(xs []value) *formula.Batch {
	return s.batch(len(xs), func(v *predictor, i int) value {
		if v == s.x {
			return xs[i]
		}
		return v.held
	})
}

// asRead makes a batch of rows as the table had them.
func (s *section) asRead(rows []row) *formula.Batch {
	return s.batch(len(rows), func(v *predictor, i int) value { return rows[i].values[v.column] })
}
