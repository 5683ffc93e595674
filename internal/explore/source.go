package explore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/scene"
)

// A source is the rows that one formula reads from a file. It never changes.
type source struct {
	opening
	file  *file
	truth []float64 // nil unless the weights behind the rows are known

	// The response is the first column of rows even if the formula computes it, as
	// with log(y), so that a point can be dragged on the scale where it is drawn.
	// The models' formula names that column.
	rows    *formula.Batch
	origins map[string]float64 // subtracted from the rows' dates
	hold    []string           // as in [scene.Choices]
	extents scene.Extents

	blank    *formula.Model // knows the columns, and has no rows
	parts    *parts
	final    *scene.Moment // least squares on all the rows, which no edit or prior changes
	sections map[string]func() (*scene.Section, error)
}

func newSource(ctx context.Context, f *file, text string, how reading) (*source, error) {
	m, err := formula.New(text, formula.Options{})
	if err != nil {
		return nil, err
	}
	switch parsed := (*engine.Model)(m).Formula(); {
	case parsed.Lagged != nil:
		return nil, errors.New("lag() is not supported on this page, where each point moves by itself; 'blr plot' draws such a model")
	case parsed.Bars != nil:
		return nil, errors.New("a bar such as (1 | g) is not supported on this page, where the weights must make up the whole line; write + factor(g), whose levels the prior auto draws together, or use 'blr plot'")
	}
	t, err := f.open(how, m)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	s := &source{file: f, origins: map[string]float64{}, sections: map[string]func() (*scene.Section, error){}}
	s.Formula, s.State.Source = text, rand.Text()
	label, computed := m.Response()
	if s.Response = label; computed {
		s.Response = strings.ReplaceAll(label, "`", "")
		text = spell(s.Response) + text[len(leftSide.FindString(text)):]
	}
	if err := s.read(ctx, t, m); err != nil {
		return nil, err
	}
	if err := s.learn(text); err != nil {
		return nil, err
	}
	for _, name := range s.Predictors {
		s.sections[name] = sync.OnceValues(func() (*scene.Section, error) { return s.newSection(name) })
	}
	return s, s.describe(m.Formula())
}

// learn makes the models.
func (s *source) learn(text string) (err error) {
	for _, c := range s.rows.Columns {
		if len(c.Levels) > maxWeights { // refused before the slow work of solving for them
			return fmt.Errorf("column %q has %d levels, and the page takes up to %d weights", c.Name, len(c.Levels), maxWeights)
		}
	}
	if s.blank, err = formula.New(text, formula.Options{}); err != nil {
		return err
	}
	// These settle what "." stands for, and the kind of each column.
	if _, err := s.blank.Fields(s.rows.Names(), formula.Learning); err != nil {
		return err
	}
	if err := s.blank.Encode(new(formula.Rows), s.rows.Slice(0, 1), formula.Learning); err != nil {
		return err
	}
	s.moveOrigins()
	s.extents.Add(s.rows)
	all := s.blank.Clone()
	if err := all.Learn(s.rows); err != nil {
		return err
	}
	if s.final, err = scene.NewMoment(all, nil); err != nil {
		return err
	}
	if err := checkWeights(s.final); err != nil {
		return err
	}
	s.parts, err = newParts(s.blank, s.rows)
	return err
}

func checkWeights(m *scene.Moment) error {
	if m.HasLevels() {
		return fmt.Errorf("the page draws models of 2 to %d weights, and this one has thousands", maxWeights)
	}
	if n := len(m.Names); n < 2 || n > maxWeights {
		return fmt.Errorf("the page draws models of 2 to %d weights, and this one has %d", maxWeights, n)
	}
	return nil
}

// section returns that along a predictor. It depends on the source alone, so
// the axes and the other points stay still while a point is dragged.
func (s *source) section(predictor string) (*scene.Section, error) {
	if get := s.sections[predictor]; get != nil {
		return get()
	}
	return nil, fmt.Errorf("%q is none of the predictors %q", predictor, s.Predictors)
}

func (s *source) newSection(predictor string) (*scene.Section, error) {
	const places = 97 // a few pixels apart, and few enough to send at each step of a drag
	choices := scene.Choices{X: predictor, Hold: s.hold, Origins: s.origins}
	if l := s.file.lesson; l != nil && s.Response == "y" && predictor == "x" {
		choices.Xlim, choices.Ylim = l.dataLimits.ranges()
	}
	section, err := scene.NewSection(s.final, &s.extents, s.rows, choices)
	if err != nil {
		return nil, err
	}
	return section, section.LayOut(places, scene.Rows{Batch: s.rows, Ys: s.rows.Columns[0].Numbers}, level)
}

// fitsExactly reports whether the noise that a moment has learned is rounding error.
func (s *source) fitsExactly(m *scene.Moment) bool {
	y := s.extents.Columns[0]
	return m.Posterior.NoiseSD() <= 1e-13*max(math.Abs(y.Min), math.Abs(y.Max))
}

// column returns the place among the rows' columns of one that was read, or -1.
func (s *source) column(name string) int {
	return slices.IndexFunc(s.rows.Columns, func(c formula.Column) bool { return c.Name == name && c.Kind != formula.Unknown })
}

var leftSide = regexp.MustCompile("^(`[^`]*`|[^~`])*")
