// Package encode turns a batch's columns into the numbers that a formula makes of
// them, and sets aside the rows that cannot be used. Only a [History] depends on
// earlier batches, so all else runs on all cores.
package encode

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/family"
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
	Cluster string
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
	// Sliced says that such sums will be cut into folds of consecutive rows, and so had best be kept in slices.
	Sliced bool
	// Horizon is how long, by Time, a response stays unknown; or 0.
	Horizon float64

	Family family.Kind
	// Words are those for no and yes under Binomial, as far as they are known.
	Words []string
}

// An Encoder is all that decides how rows become numbers. It never changes.
type Encoder struct {
	*terms.Formula
	Roles
	Design *Design // nil until rows have shown each column's kind

	responses []string // the columns that the left side reads
	numbers   []string // those of them that it reads as numbers
	typed     []string // the columns whose kind the data decide
	identity  string   // equal in encoders that make the same of any rows

	lags        []string // the names of the lags, which are inputs that no table has
	earlier     []string // the columns that they read
	depth       int      // how many rows they reach back
	responseLag terms.Lag
}

// New returns an encoder that leaves the kinds of the columns to each batch.
func New(f *terms.Formula, roles Roles) *Encoder {
	e := &Encoder{Formula: f, Roles: roles, responses: f.Response.Columns(nil)}
	noteTyped := func(column string, need terms.Need) {
		if need != terms.AsLevels {
			e.typed = append(e.typed, column)
		}
	}
	for _, place := range slices.Concat(f.Terms...) {
		if v := f.Variables[place]; v.Factor {
			v.Input.Reads(terms.AsLevels, noteTyped)
		} else {
			v.Input.Reads(terms.AsFound, noteTyped)
		}
	}
	for _, offset := range f.Offsets {
		offset.Reads(terms.AsNumbers, noteTyped)
	}
	f.Response.Reads(terms.AsNumbers, func(column string, need terms.Need) {
		if e.takesWords() {
			return
		} else if need == terms.AsNumbers {
			e.numbers = appendNew(e.numbers, column)
		} else {
			noteTyped(column, need)
		}
	})
	e.findLags()
	e.typed = appendNew(terms.Distinct(e.typed), roles.Time)
	e.identity = fmt.Sprintf("%v %q %q %q %q %q %q %q %v %v", roles.Family, roles.ID, roles.Cluster, f.Outcome(), f.Labels(), roles.Weights, roles.By, roles.Time, roles.Clock, roles.Additive)
	return e
}

func (e *Encoder) findLags() {
	e.responseLag = e.ResponseLag()
	e.depth = e.responseLag.Rows
	for _, lagged := range e.Lagged {
		for _, lag := range lagged.Lags {
			e.lags, e.depth = append(e.lags, lag.Name), max(e.depth, lag.Rows)
		}
		e.earlier = lagged.Value.Columns(e.earlier)
	}
	e.earlier = slices.DeleteFunc(e.earlier, e.isLag)
}

func (e *Encoder) isLag(name string) bool { return slices.Contains(e.lags, name) }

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
	names := slices.DeleteFunc(slices.Clone(e.Inputs), e.isLag)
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
	for _, name := range e.earlier {
		names = appendNew(names, name)
	}
	if use.Learns() || e.lags != nil {
		names = appendNew(names, e.Time)
	}
	if use.Learns() {
		names = appendNew(appendNew(names, e.ID), e.Cluster)
	}
	return appendNew(names, e.Weights)
}

// Optional lists the columns that a table for predicting may lack.
func (e *Encoder) Optional() []string {
	needed := e.predictors()
	return slices.DeleteFunc(slices.Concat(e.responses, e.earlier, []string{e.Time, e.Weights}), func(name string) bool { return slices.Contains(needed, name) })
}

// Fields finds in a header the columns that a use reads, and says how to read them.
func (e *Encoder) Fields(header []string, use Use) ([]columnar.Field, error) {
	return e.locate(header, use, "")
}

// findColumn takes a column in another letter case only if the model has no other name that could mean it.
func (e *Encoder) findColumn(name string, header []string) (int, error) {
	at, err := terms.FindColumn(name, header)
	if err != nil || header[at] == name {
		return at, err
	}
	for _, other := range e.Columns(Learning) {
		if other != name && strings.EqualFold(other, name) {
			return -1, &terms.ColumnError{Column: name, Err: fmt.Errorf("there is no column %q, and letter case counts since the model also reads %q; add the column or, if the two are one, spell them alike", name, other)}
		}
	}
	return at, nil
}

// locate is Fields for a header that may lack the column optional.
func (e *Encoder) locate(header []string, use Use, optional string) ([]columnar.Field, error) {
	if use == Scoring {
		optional = e.Time
	}
	var fields []columnar.Field
	for _, name := range e.Columns(use) {
		at, err := e.findColumn(name, header)
		if err != nil && (name == optional && !slices.Contains(e.predictors(), name) || use == Predicting && slices.Contains(e.Optional(), name)) {
			continue
		} else if err != nil {
			return nil, err
		}
		field := columnar.Field{Name: name, Index: at, Clock: name == e.Time && !slices.Contains(e.Inputs, name) && !slices.Contains(e.earlier, name)}
		switch {
		case name == e.Weights || slices.Contains(e.numbers, name):
			field.Kind, field.Response = columnar.Number, name == e.Response.Label()
		case e.takesWords() && name == e.Response.Label(): // of whichever kind the table has
		case !slices.Contains(e.typed, name):
			onlyNames := (name == e.ID || name == e.Cluster) && !slices.Contains(e.predictors(), name) && !slices.Contains(e.earlier, name)
			field.Kind, field.IDs = columnar.Text, onlyNames && name == e.ID
			field.Verbatim = onlyNames || slices.ContainsFunc(e.Mentions(name), func(level string) bool { return columnar.Unpadded(level) != level })
		case e.Design != nil:
			field.Kind = e.Design.Kinds[name]
		}
		fields = append(fields, field)
	}
	return fields, nil
}
