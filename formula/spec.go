package formula

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/blr-go/blr"
)

// A spec is all that a user states of a model. It never changes, but for a cache.
type spec struct {
	*design
	text    string
	options Options
	forget  forgetting
	priors  []blr.WeightPrior // by term

	typed     []string // the columns whose kind the data decide
	mentioned []string // the columns that the right side names
	dot       []string // what "." stands for
	open      bool     // "." still waits for a header

	denseView atomic.Pointer[view] // without categories, one view serves every group
}

// newSpec checks a formula and its options. With a nil dot, a formula that
// has a "." is left open.
func newSpec(text string, options Options, dot []string) (*spec, error) {
	response, right, err := parse(text)
	if err != nil {
		return nil, err
	}
	s := &spec{text: text, options: options.clone(), open: right.hasDot() && dot == nil}
	if right.hasDot() {
		s.dot = dot
	}
	if s.design, err = newDesign(response, right, s.dot); err != nil {
		return nil, inFormula(text, err)
	}
	for _, v := range s.variables {
		s.mentioned = v.input.names(s.mentioned)
	}
	if len(s.terms) == 0 && !s.open {
		return nil, errors.New("the formula has no terms, so there is nothing to learn")
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if s.forget, err = options.forgetting(); err != nil {
		return nil, err
	}
	s.typed = s.typedColumns()
	if s.priors, err = s.termPriors(options.Priors, s.open); err != nil {
		return nil, err
	}
	return s, nil
}

// close expands an open "." over a table's header.
func (s *spec) close(header []string) (*spec, error) {
	if len(header) > 4*MaxWeights {
		return nil, fmt.Errorf(`"." would stand for nearly %d columns, and a model is limited to %d weights`, len(header), MaxWeights)
	}
	dot, err := dotColumns(header, s.response.names(s.options.columns()), s.mentioned)
	if err != nil {
		return nil, err
	}
	return newSpec(s.text, s.options, append([]string{}, dot...))
}

// A Use is what a model is about to do with some rows. It decides which
// columns are read, and which may be missing.
type Use uint8

// The uses of rows.
const (
	// Learning is for [Model.Commit]. A row that lacks anything is skipped.
	Learning Use = iota
	// Predicting is for [Fit.Predict]. It reads no response, and reads
	// weights if the table has them.
	Predicting
	// Scoring is Predicting with the response read too.
	Scoring
	// Streaming is for [Model.Step]. A row that lacks its response, weight
	// or time is only predicted.
	Streaming
)

// predictors lists the columns without which a row cannot be predicted.
func (s *spec) predictors() []string {
	names := slices.Clone(s.inputs)
	for _, name := range s.options.By {
		names = appendNew(names, name)
	}
	return names
}

// reads lists the columns that a use reads.
func (s *spec) reads(use Use) []string {
	names := s.predictors()
	if use != Predicting {
		names = s.response.names(names)
	}
	if s.forget.span > 0 && (use == Learning || use == Streaming) {
		names = appendNew(names, s.options.Time)
	}
	if s.options.Weights != "" {
		names = appendNew(names, s.options.Weights)
	}
	return names
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// locate finds in a header the columns that a use reads.
func (s *spec) locate(header []string, use Use) ([]Field, error) {
	var fields []Field
	for _, name := range s.reads(use) {
		at, err := findColumn(name, header)
		if err == nil {
			fields = append(fields, Field{Name: name, Index: at})
		} else if use != Predicting || slices.Contains(s.predictors(), name) {
			return nil, err
		}
	}
	return fields, nil
}

// typedColumns lists all that terms, offsets and the clock read, but for those
// read only through factor().
func (s *spec) typedColumns() []string {
	var names []string
	for _, t := range s.terms {
		for _, place := range t {
			if v := s.variables[place]; !v.factor {
				names = v.input.names(names)
			}
		}
	}
	for _, offset := range s.offsets {
		names = offset.names(names)
	}
	if s.forget.span > 0 {
		names = appendNew(names, s.options.Time)
	}
	return names
}
