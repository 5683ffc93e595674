package encode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
)

// A Design is a formula together with the kinds of its columns, which tell
// categories from numbers. It never changes.
//
// A term has one column for each product of its numeric variables. If it has
// categories too, it has those columns once for every combination of their levels.
type Design struct {
	*terms.Formula
	Kinds map[string]columnar.Kind
	Plans []Plan // by term
	Dense int    // the number of columns of all terms without categories

	Groupings []Grouping

	HasCategories bool // so that rows differ in which columns they fill
}

// A Plan says how one term becomes columns.
type Plan struct {
	Factors  []int // the variables that are categories, sorted by column name as a key's levels are
	Numbers  []int // the other variables; the first varies fastest along the columns
	Width    int   // columns for each combination
	Start    int   // the first of them: among the Dense, or among those of its grouping
	Grouping int   // its place in Groupings; -1 without categories
}

// NewDesign returns the design for columns of the given kinds. A column that is
// not listed holds numbers.
func NewDesign(f *terms.Formula, kinds map[string]columnar.Kind) (*Design, error) {
	d := &Design{Formula: f, Kinds: kinds, Plans: make([]Plan, len(f.Terms))}
	for t, variables := range f.Terms {
		p := Plan{Width: 1, Start: d.Dense}
		for _, place := range variables {
			if d.isFactor(place) {
				p.Factors = append(p.Factors, place)
			} else {
				p.Numbers, p.Width = append(p.Numbers, place), min(p.Width*len(f.Variables[place].Names), terms.MaxWeights+1)
			}
		}
		slices.SortFunc(p.Factors, func(a, b int) int { return strings.Compare(f.Variables[a].Column(), f.Variables[b].Column()) })
		if len(p.Factors) == 0 {
			d.Dense += p.Width
		}
		if max(d.Dense, p.Width) > terms.MaxWeights {
			return nil, fmt.Errorf("%s takes the model past %d weights, which is the limit", f.Label(t), terms.MaxWeights)
		}
		d.Plans[t], d.HasCategories = p, d.HasCategories || len(p.Factors) > 0
	}
	return d, d.findGroupings()
}

func (d *Design) isFactor(place int) bool {
	return d.Variables[place].IsCategory(func(column string) columnar.Kind { return d.Kinds[column] })
}

// CheckCentring refuses a poly() whose fitted values would not be R's. R centres
// the powers, which subtracts a multiple of the rest of their term. That changes
// nothing only if some term holds that rest, alone or crossed with categories.
func (d *Design) CheckCentring() error {
	for t, term := range d.Terms {
		for _, place := range term {
			holdsRest := func(other terms.Term) bool {
				lacks := func(v int) bool { return v != place && !slices.Contains(other, v) }
				adds := func(v int) bool { return v == place || !slices.Contains(term, v) && !d.isFactor(v) }
				return !slices.ContainsFunc(term, lacks) && !slices.ContainsFunc(other, adds)
			}
			if v := d.Variables[place]; v.Centred && !slices.ContainsFunc(d.Terms, holdsRest) {
				return fmt.Errorf("R would centre the powers in %s, which here changes the model, and blr reads each row once; write %s, raw = TRUE) for plain powers, or add what the powers multiply (the intercept, if nothing) as a term", d.Label(t), strings.TrimSuffix(v.Label, ")")) //nolint:staticcheck // it starts with a name
			}
		}
	}
	return nil
}

// Digit returns which of the basis of variable Numbers[i] is in column j of term t.
func (d *Design) Digit(t, i, j int) int {
	numbers := d.Plans[t].Numbers
	for _, place := range numbers[:i] {
		j /= len(d.Variables[place].Names)
	}
	return j % len(d.Variables[numbers[i]].Names)
}

// Levels splits a combination's key.
func (d *Design) Levels(c Combination) []string { return c.Key.Levels(len(d.Plans[c.Term].Factors)) }

// ColumnName names column j of term t in the combination of the given levels. With nil
// levels it names what the column is within any combination.
func (d *Design) ColumnName(t int, levels []string, j int) string {
	p, parts := d.Plans[t], make([]string, 0, len(d.Terms[t]))
	for _, place := range d.Terms[t] {
		v := d.Variables[place]
		if i := slices.Index(p.Factors, place); i < 0 {
			parts = append(parts, v.Names[d.Digit(t, slices.Index(p.Numbers, place), j)])
		} else if levels != nil {
			parts = append(parts, v.Label+"["+levels[i]+"]")
		}
	}
	return cmp.Or(strings.Join(parts, ":"), terms.InterceptLabel)
}

// Identity says what column j of term t computes, however it was written.
func (d *Design) Identity(t, j int) Key {
	var parts []string
	for _, place := range d.Plans[t].Factors {
		parts = append(parts, "levels of "+d.Variables[place].Column())
	}
	for i, place := range d.Plans[t].Numbers {
		parts = append(parts, "value of "+d.Variables[place].Atoms[d.Digit(t, i, j)])
	}
	slices.Sort(parts)
	return KeyOf(parts)
}

// CheckKinds returns an error if a column has another kind than in the design.
func (d *Design) CheckKinds(kinds map[string]columnar.Kind) error {
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if err := d.checkKind(name, kinds[name]); err != nil {
			return err
		}
	}
	return nil
}

var plural = map[columnar.Kind]string{columnar.Number: "numbers", columnar.Text: "text", columnar.Time: "dates"}

func (d *Design) checkKind(name string, is columnar.Kind) error {
	was := d.Kinds[name]
	if is == was || is == columnar.Unknown || was == columnar.Unknown {
		return nil
	}
	return &terms.ColumnError{Column: name, Err: fmt.Errorf("column %q holds %s here, but the model has learned it as %s", name, plural[is], plural[was])}
}
