package formula

import (
	"fmt"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
)

// A Model is a formula and what it has learned. It is safe for concurrent use: a
// prediction sees all of a call's rows or none.
//
// Wherever its methods take rows, these may be a struct, a map with string keys, a
// slice of either or of pointers to structs, or a [*Batch]. A column is the field or
// key of its name, in any letter case. The tag `blr:"name"` renames a field, and
// `blr:"-"` hides it. A value's type gives its kind:
//
//	numbers, json.Number          a number; a time.Duration is in seconds
//	string, bool                  a category; in arithmetic a bool is 1 or 0
//	an integer with String        a category, as time.Weekday is
//	time.Time                     a time
//	nil, NaN, "", the zero time   missing; a field may be a pointer
//
// For a category that is held as a plain number, write factor(x) in the formula.
type Model engine.Model

func (m *Model) engine() *engine.Model { return (*engine.Model)(m) }

// New returns a model that has learned nothing.
func New(formula string, options Options) (*Model, error) {
	m, err := engine.New(formula, engine.Options(options))
	return (*Model)(m), err
}

// Learn learns one row or many. Rows with a missing value are skipped and counted. If
// any row is bad, as one with log(0) is, the error is a [*blr.RowError] and nothing is
// learned.
func (m *Model) Learn(rows any) error {
	w, err := encodeValues(m.engine(), rows, encode.Learning)
	defer w.release()
	if err != nil {
		return err
	}
	return m.engine().Commit(&w.rows)
}

// Predict returns the belief about one new row's response, noise included, on the scale
// of the formula's left side. The row needs no response.
//
// Until the rows so far determine it, the result is not [blr.Dist.Bounded]. Its Loc is
// then only a guess, and NaN if nothing supports one or if the row lacks an input. For
// many rows, or for the mean response, see [Fit.Predict].
func (m *Model) Predict(row any) (blr.Dist, error) {
	w, err := encodeValues(m.engine(), row, encode.Predicting)
	defer w.release()
	if err == nil && w.rows.Len != 1 {
		err = fmt.Errorf("Predict takes one row, and was given %d; Fit().Predict takes many", w.rows.Len) //nolint:staticcheck // it starts with a name
	}
	if err == nil {
		w.dists, err = m.engine().PredictOnline(w.dists, &w.rows, engine.Observation)
	}
	if err != nil {
		return blr.Dist{}, err
	}
	return w.dists[0], nil
}

// Step takes rows one at a time: it predicts each from all that came before, and then
// learns it. A row without its response is only predicted. The predictions are as
// [Fit.Predict] describes them. If any row is bad, the error is a [*blr.RowError] and
// nothing is learned.
func (m *Model) Step(rows any, target Target) ([]blr.Dist, error) {
	w, err := encodeValues(m.engine(), rows, encode.Streaming)
	defer w.release()
	if err != nil {
		return nil, err
	}
	return m.engine().Step(nil, &w.rows, engine.Target(target))
}

// Formula returns the formula as it was given.
func (m *Model) Formula() string { return m.engine().Formula().Text }

// Options returns a copy of the model's options.
func (m *Model) Options() Options { return Options(m.engine().Options()) }

// Response names what the model predicts: a column, or a function of one such
// as "log(y)", in which case transformed is true.
func (m *Model) Response() (name string, transformed bool) {
	e := m.engine().Encoder()
	return e.Response.Label(), !e.Response.IsColumn() && !e.Family.Linked()
}

// Columns lists the columns that the model is known to read.
func (m *Model) Columns() []string { return m.engine().Encoder().Columns(encode.Learning) }

// Rows returns how many rows the model has learned and skipped, in all groups.
func (m *Model) Rows() (learned, skipped int64) { return m.engine().Rows() }

// Clone returns an independent copy.
func (m *Model) Clone() *Model { return (*Model)(m.engine().Clone()) }

// SetPrior changes the prior and the noise, as [Options] describes them. What
// was learned is kept, since a summary holds no prior.
func (m *Model) SetPrior(priors []string, noiseSD float64) error {
	options := m.engine().Options()
	options.Priors, options.NoiseSD = priors, noiseSD
	return m.engine().SetOptions(options)
}

// SetHalfLife changes how fast the model forgets from here on.
func (m *Model) SetHalfLife(halfLife string) error { return m.engine().SetHalfLife(halfLife) }

// Merge adds all that other has learned, as if m had learned its rows too. The two must
// have the same formula and options, and may not both have learned an id or a table.
// After an error m is unchanged.
func (m *Model) Merge(other *Model) error { return m.engine().Merge(other.engine()) }

// MergeAllNew is Merge for models whose tables held different rows, even where they look
// the same. It still refuses an id that both have learned.
func (m *Model) MergeAllNew(other *Model) error { return m.engine().MergeAllNew(other.engine()) }

// Submodel returns the model with only some of its terms, read from the same
// summaries without the data. It has the full model's rows: one that was
// skipped for a column that the sub-model lacks stays skipped. A "." stands
// for the columns that are terms of the full model.
func (m *Model) Submodel(formula string) (*Model, error) {
	sub, err := m.engine().Submodel(formula)
	return (*Model)(sub), err
}
