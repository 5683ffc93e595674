package engine

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// settings are all that a user has stated of a model, and the kinds of its columns
// once rows have shown them. They never change: a model swaps them for others, and
// whatever was derived from the old ones is then known to be out of date.
type settings struct {
	*encode.Encoder
	options Options
	forget  forgetting
	priors  []blr.WeightPrior // by term

	helpers     [helpers]*settings        // of an adapter's, if the model adapts
	blank       learner                   // never learns: it stands for every group without rows
	prior       func() (*Solution, error) // the blank learner's
	denseLayout atomic.Pointer[layout]    // without categories, one serves every group

	// described is what Describe says of every group.
	described atomic.Pointer[[2]string]
}

// newSettings checks options against a formula. The design may be nil.
func newSettings(f *terms.Formula, options Options, d *encode.Design) (*settings, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	forget, err := options.forgetting()
	if err != nil {
		return nil, err
	}
	if err := options.addForecasting(&forget); err != nil {
		return nil, err
	}
	if forget.byWindow() && len(f.Bars) > 0 {
		return nil, errors.New("a model with bars cannot keep a window; forget with Options.HalfLife instead")
	}
	if err := options.checkFolds(f, forget); err != nil {
		return nil, err
	}
	maxTime, err := options.maxTime()
	if err != nil {
		return nil, err
	}
	if err := forget.checkLags(f); err != nil {
		return nil, err
	}
	kind, err := options.family(f)
	if err != nil {
		return nil, err
	}
	s := &settings{options: options.clone(), forget: forget}
	for i, word := range options.Outcomes {
		s.options.Outcomes[i] = terms.LevelOfText(word)
	}
	s.Encoder = encode.New(f, encode.Roles{
		Weights: options.Weights, By: s.options.By, Time: options.Time, ID: options.ID, Cluster: options.Cluster,
		Clock: forget.hasSpan() || forget.horizonByClock || forget.window > 0 && options.Time != "", OwnUnits: forget.hasSpan() && !forget.seconds,
		Seconds: forget.seconds, MaxTime: maxTime, Additive: forget == forgetting{} && f.Lagged == nil, Horizon: forget.horizonSpan(),
		Family: kind, Words: s.options.Outcomes, Sliced: options.Cluster == "" && options.Errors != textbookErrors,
	})
	if s.priors, err = termPriors(f, options.Priors); err != nil {
		return nil, err
	}
	return s.with(d), nil
}

// with returns the same settings for a design.
func (s *settings) with(d *encode.Design) *settings {
	c := &settings{Encoder: s.With(d), options: s.options, forget: s.forget, priors: s.priors}
	if c.forget.adapt {
		c.helpers = c.helperSettings()
	}
	c.blank = c.newLearner()
	c.prior = sync.OnceValues(func() (*Solution, error) { return c.solve(c.blank, oneSpare) })
	return c
}

// orNumbers returns the settings with a design: their own or, if rows have shown
// none, the one in which every column is a number.
func (s *settings) orNumbers() (*settings, error) {
	if s.Design != nil {
		return s, nil
	}
	d, err := encode.NewDesign(s.Formula, nil)
	return s.with(d), err
}

// over returns the settings with an open "." standing for the columns dot.
func (s *settings) over(dot []string) (*settings, error) {
	f, err := terms.Parse(s.Text, dot)
	if err != nil {
		return nil, err
	}
	return newSettings(f, s.options, nil)
}

// conjugate reports whether an online model has the exact posterior: there is no
// scale to refit, and no prior for forgetting to wear away.
func (s *settings) conjugate() bool {
	return len(s.Bars) == 0 && (s.flat() || s.noiseSD() > 0 && s.Additive && !slices.ContainsFunc(s.priors, shrinks))
}

func (s *settings) flat() bool {
	return !slices.ContainsFunc(s.priors, func(p blr.WeightPrior) bool { return p.Kind != blr.FlatWeight })
}

// ErrOtherOptions is why SetOptions refuses options that are good in themselves.
var ErrOtherOptions = errors.New("the saved model does not agree with the options")

// SetOptions changes the options that a summary does not depend on, such as the
// prior. The others shaped what was learned, and must stay as they are.
func (m *Model) SetOptions(options Options) error {
	return m.setOptions(options, func(old, s *settings) error {
		if err := old.sameRows(s); err != nil {
			return fmt.Errorf("%w: %w", ErrOtherOptions, err)
		}
		if s.forget.adapt && s.options.NoiseSD != old.options.NoiseSD && m.state.bytes > 0 {
			return fmt.Errorf("%w: a model that adapts has measured its errors against its noise, so Options.NoiseSD cannot change", ErrOtherOptions)
		}
		return nil
	})
}

// SetHalfLife changes how fast the model forgets from here on.
func (m *Model) SetHalfLife(halfLife string) error {
	options := m.Options()
	options.HalfLife = halfLife
	return m.setOptions(options, func(old, s *settings) error {
		if learned, _ := m.Rows(); learned > 0 && old.forget.hasSpan() != s.forget.hasSpan() {
			return errors.New("a model that has learned rows cannot start or stop forgetting by the clock")
		}
		return nil
	})
}

func (m *Model) setOptions(options Options, allowed func(old, s *settings) error) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	old := m.settings.Load()
	s, err := newSettings(old.Formula, options, old.Design)
	if err != nil {
		return err
	}
	if err := allowed(old, s); err != nil {
		return err
	}
	m.replace(s, m.state)
	return nil
}
