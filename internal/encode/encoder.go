// Package encode turns a batch's columns into the numbers that a formula makes of
// them, and sets aside the rows that cannot be used. Nothing here depends on
// earlier batches, so it runs on all cores.
package encode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
)

// A Use is what a model is about to do with some rows. It decides which
// columns are read, and which may be missing.
type Use uint8

// The uses of rows.
const (
	Learning   Use = iota // a row that lacks anything is skipped
	Predicting            // no response is read, and weights only if the table has them
	Scoring               // as Predicting, with the response
	Streaming             // a row that lacks its response, weight or time is only predicted
)

// Learns reports whether rows of this use may teach the model.
func (u Use) Learns() bool { return u == Learning || u == Streaming }

// Roles are the columns that a model reads beside those of its formula.
type Roles struct {
	Weights string
	By      []string
	ID      string
	Time    string

	// Clock says that the model forgets by Time, and so cannot learn a row without it.
	Clock bool
	// Seconds says that ages are given as durations, so that Time holds dates or
	// seconds since 1970. OwnUnits says that they are given as plain numbers, so that
	// it holds numbers in a unit of its own. With neither, only its order matters.
	Seconds, OwnUnits bool
	// MaxTime is the latest time that a row may have and be learned. NaN stands for
	// a day past the machine's clock for dates or Seconds, and otherwise for no bound.
	MaxTime float64
	// Additive says that the order of rows cannot matter, so they may be summed here.
	Additive bool
}

// An Encoder is all that decides how rows become numbers. It never changes.
type Encoder struct {
	*terms.Formula
	Roles
	Design *Design // nil until rows have shown each column's kind

	responses []string // the columns that the left side reads
	typed     []string // the columns whose kind the data decide
	identity  string   // equal in encoders that make the same of any rows
}

// New returns an encoder that leaves the kinds of the columns to each batch.
func New(f *terms.Formula, roles Roles) *Encoder {
	e := &Encoder{Formula: f, Roles: roles, responses: f.Response.Columns(nil)}
	for _, t := range f.Terms {
		for _, place := range t {
			if v := f.Variables[place]; !v.Factor {
				e.typed = v.Input.Columns(e.typed)
			}
		}
	}
	for _, offset := range f.Offsets {
		e.typed = offset.Columns(e.typed)
	}
	e.typed = appendNew(e.typed, roles.Time)
	e.identity = fmt.Sprintf("%q %q %q %q %q %q %v %v", roles.ID, f.Outcome(), f.Labels(), roles.Weights, roles.By, roles.Time, roles.Clock, roles.Additive)
	return e
}

// With returns the encoder for a known design.
func (e *Encoder) With(d *Design) *Encoder {
	settled := *e
	settled.Design = d
	return &settled
}

// Accepts returns an error unless rows are as this encoder would have made them
// for one of the uses.
func (e *Encoder) Accepts(r *Rows, uses ...Use) error {
	switch {
	case r.encoder == nil:
		return errors.New("the rows have not been encoded")
	case r.encoder.identity != e.identity:
		return fmt.Errorf("the rows were encoded for another model, which is %s with its own options", r.encoder.Formula)
	case !slices.Contains(uses, r.Use):
		return errors.New("the rows were encoded for another use")
	case e.Design != nil && r.Design != nil && r.Design != e.Design:
		return e.Design.CheckKinds(r.Design.Kinds)
	}
	return nil
}

// appendNew appends a name that is neither empty nor there already.
func appendNew(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// predictors lists the columns without which a row cannot be predicted.
func (e *Encoder) predictors() []string {
	names := slices.Clone(e.Inputs)
	for _, name := range e.By {
		names = appendNew(names, name)
	}
	return names
}

// Columns lists the columns that a use reads.
func (e *Encoder) Columns(use Use) []string {
	names := e.predictors()
	if use != Predicting {
		names = e.Response.Columns(names)
	}
	if use.Learns() {
		names = appendNew(appendNew(names, e.Time), e.ID)
	}
	return appendNew(names, e.Weights)
}

// Fields finds in a header the columns that a use reads, and says how to read them.
func (e *Encoder) Fields(header []string, use Use) ([]columnar.Field, error) {
	return e.locate(header, use, "")
}

// locate is Fields for a header that may lack the column optional.
func (e *Encoder) locate(header []string, use Use, optional string) ([]columnar.Field, error) {
	if use == Predicting {
		optional = e.Weights
	}
	var fields []columnar.Field
	for _, name := range e.Columns(use) {
		at, err := terms.FindColumn(name, header)
		if err != nil && name == optional && !slices.Contains(e.predictors(), name) {
			continue
		} else if err != nil {
			return nil, err
		}
		field := columnar.Field{Name: name, Index: at, Clock: name == e.Time && !slices.Contains(e.Inputs, name)}
		switch {
		case name == e.Weights || slices.Contains(e.responses, name):
			field.Kind = columnar.Number
		case !slices.Contains(e.typed, name):
			field.Kind, field.IDs = columnar.Text, name == e.ID && !slices.Contains(e.predictors(), name)
		case e.Design != nil:
			field.Kind = e.Design.Kinds[name]
		}
		fields = append(fields, field)
	}
	return fields, nil
}
