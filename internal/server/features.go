package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

const maxLevelBytes = 1024

// readNumber reads a feature or a reward. Its error goes after the name of that.
func readNumber(text json.RawMessage) (x float64, err error) {
	switch string(text) {
	case "", "null":
		return 0, errors.New("is missing")
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	if err := json.Unmarshal(text, &x); err != nil || blr.CheckRow(nil, x, 1) != nil {
		return 0, fmt.Errorf("is %.60s, and must be true, false or a number within ±1e140", text)
	}
	return x, nil
}

// features holds a situation's values by name.
type features map[string]json.RawMessage

// vector puts the features of a bandit without a formula in its order.
func (f features) vector(names []string) ([]float64, error) {
	x := make([]float64, len(names))
	for j, name := range names {
		var err error
		if x[j], err = readNumber(f[name]); err != nil && strings.HasPrefix(string(f[name]), `"`) {
			return nil, badField(name, "the feature %q %w; for categories, create the bandit with a formula", name, err)
		} else if err != nil {
			return nil, badField(name, "the feature %q %w", name, err)
		}
	}
	if len(f) > len(names) {
		for name := range f {
			if !slices.Contains(names, name) {
				return nil, badField(name, "there is no feature %q; the bandit has %q", name, names)
			}
		}
	}
	return x, nil
}

// A situation is some features as numbers. It does not depend on which levels a bandit has had.
type situation struct {
	X      []float64     `json:"x"`                // the terms without categories
	Levels []levelValues `json:"levels,omitempty"` // the others
}

// A level is one combination of the categories in one term of a formula.
type level struct {
	Term int        `json:"term"`
	Key  encode.Key `json:"key"`
}

type levelValues struct {
	level
	Values []float64 `json:"values"`
}

// parseFeatures returns the encoder of a bandit's formula, which may lack its left side.
func parseFeatures(text string) (*encode.Encoder, error) {
	f, err := terms.Parse(text, nil)
	if right, oneSided := strings.CutPrefix(strings.TrimSpace(text), "~"); oneSided || !strings.Contains(text, "~") {
		f, err = terms.Parse("reward ~ "+strings.TrimSpace(right), nil)
	}
	switch {
	case err != nil:
		return nil, err
	case f.Open:
		return nil, errors.New(`a bandit has no table for "." to stand for; name the features`)
	case !f.Response.IsColumn():
		return nil, fmt.Errorf("a bandit learns rewards as they are sent, and cannot take %s; leave the left side out", f.Response)
	case len(f.Bars) > 0:
		return nil, errors.New("a bandit shrinks every level already, and takes no bars; write (1 | g) as factor(g)")
	case len(f.Offsets) > 0 || len(f.Lagged) > 0:
		return nil, errors.New("a bandit's formula takes no offset() or lag(); send the value as a feature")
	case !f.HasIntercept():
		return nil, errors.New("every arm has an intercept, so the formula cannot remove it")
	}
	return encode.New(f, encode.Roles{}), f.Misleading
}

// A featureReader reads one request's situations.
type featureReader struct {
	names   []string
	encoder *encode.Encoder // nil without a formula; the first situation gives it a design if it has none
	rows    encode.Rows
}

func (r *featureReader) read(f features) (s situation, err error) {
	if r.encoder == nil {
		s.X, err = f.vector(r.names)
		return s, err
	}
	header, batch := slices.Sorted(maps.Keys(f)), columnar.Batch{Len: 1}
	fields, err := r.encoder.Fields(header, encode.Predicting)
	if err != nil && len(f) == 0 {
		return s, badField("features", "features is missing, and must have a value for each of %q", r.names)
	} else if err != nil {
		return s, err
	}
	for _, field := range fields {
		column, err := readCell(field, f[header[field.Index]])
		if err != nil {
			return s, badField(field.Name, "the feature %q %w", field.Name, err)
		}
		batch.Columns = append(batch.Columns, column)
	}
	rows := &r.rows
	switch err := r.encoder.Encode(rows, &batch, encode.Predicting); {
	case err != nil:
		return s, err
	case len(rows.Bad) > 0:
		return s, rows.Bad[0].Err
	case rows.Usable() == 0:
		return s, badField("features", "a term of %s has no value at these features", r.encoder.Formula)
	case r.encoder.Design == nil:
		r.encoder = r.encoder.With(rows.Design)
	}
	s.X = []float64{}
	for t := 1; t < len(rows.Terms); t++ { // the first is the intercept, and an arm has its own
		term := &rows.Terms[t]
		values := make([]float64, len(term.Columns))
		for j, column := range term.Columns {
			values[j] = encode.At(column.Values, 0, 1)
		}
		if term.Codes == nil {
			s.X = append(s.X, values...)
		} else {
			s.Levels = append(s.Levels, levelValues{level{t, term.Keys[term.Codes[0]]}, values})
		}
	}
	return s, nil
}

// readCell reads a feature of a formula. Its error goes after the name of that.
func readCell(field columnar.Field, text json.RawMessage) (columnar.Column, error) {
	var word string
	switch text[0] {
	case 't', 'f':
		word = strings.ToUpper(string(text))
	case '"':
		if err := json.Unmarshal(text, &word); err != nil || word == "" || len(word) > maxLevelBytes {
			return columnar.Column{}, fmt.Errorf("must have from 1 to %d bytes", maxLevelBytes)
		}
		if seconds, ok := terms.ParseTime(word); ok && field.Kind != columnar.Text {
			return columnar.Column{Name: field.Name, Kind: columnar.Time, Numbers: []float64{seconds}}, nil
		}
	case '[', '{':
		return columnar.Column{}, fmt.Errorf("is %.60s, and must be a number, a string, true or false", text)
	default:
		x, err := readNumber(text)
		if err != nil || field.Kind != columnar.Text || len(text) > maxLevelBytes {
			return columnar.Numbers(field.Name, x), err
		}
		word = string(text) // with all its digits
	}
	return columnar.Texts(field.Name, word), nil
}

// spelt returns a value of a query as JSON would have it.
func spelt(text string) json.RawMessage {
	x, err := strconv.ParseFloat(text, 64)
	if text == "true" || text == "false" || err == nil && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	} else if err == nil && x-x == 0 { // such as .5
		return strconv.AppendFloat(nil, x, 'g', -1, 64)
	}
	quoted, _ := json.Marshal(text) // a string cannot fail
	return quoted
}

// formulaColumns says what a formula's bandit has for features: the terms without categories, and
// then each level's columns. It never changes, and a bandit that has had no reward has none.
type formulaColumns struct {
	Kinds  map[string]string `json:"kinds"`
	Levels []level           `json:"levels"`

	design *encode.Design
	starts map[level]int
	width  int
}

// index works out the rest from the kinds and the levels.
func (c *formulaColumns) index(f *terms.Formula) (err error) {
	known, kinds := []columnar.Kind{columnar.Number, columnar.Text, columnar.Time}, map[string]columnar.Kind{}
	for name, kind := range c.Kinds {
		kinds[name] = known[max(0, slices.IndexFunc(known, func(k columnar.Kind) bool { return k.String() == kind }))]
	}
	if c.design, err = encode.NewDesign(f, kinds); err != nil {
		return err
	}
	c.starts, c.width = map[level]int{}, c.design.Dense-1
	for _, l := range c.Levels {
		if l.Term < 0 || l.Term >= len(c.design.Plans) {
			return errors.New("a level is of no term in the formula")
		}
		c.starts[l], c.width = c.width, c.width+c.design.Plans[l.Term].Width
	}
	return nil
}

// with returns the columns with the levels of some rewards of a design. That is c if it has them all.
func (c *formulaColumns) with(d *encode.Design, rewards []storedReward) (*formulaColumns, error) {
	has := cmp.Or(c, &formulaColumns{design: d})
	if err := has.design.CheckKinds(d.Kinds); err != nil {
		return nil, err
	}
	var added []level
	seen := map[level]bool{}
	for _, r := range rewards {
		for _, l := range r.Levels {
			if _, ok := has.starts[l.level]; !ok && !seen[l.level] {
				added, seen[l.level] = append(added, l.level), true
			}
		}
	}
	if c != nil && added == nil {
		return c, nil
	}
	more := &formulaColumns{Kinds: map[string]string{}, Levels: slices.Concat(has.Levels, added)}
	for name, kind := range d.Kinds {
		more.Kinds[name] = kind.String()
	}
	return more, more.index(d.Formula)
}

// vector lays a situation out. A level that has had no reward has no columns, and so is as levels are in general.
func (c *formulaColumns) vector(s situation) []float64 {
	x := make([]float64, c.width)
	copy(x, s.X)
	for _, l := range s.Levels {
		if start, ok := c.starts[l.level]; ok {
			copy(x[start:], l.Values)
		}
	}
	return x
}
