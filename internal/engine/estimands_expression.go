package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// A weight is one column of one combination.
type weight struct {
	encode.Combination
	column int
}

// eachName yields every name that results give to weights, with those that it is the sum of.
// A reference level has its name too.
func eachName(b *blocks, yield func(name string, sum ...weight)) {
	d, common := b.design, map[string]weight{}
	for t, plan := range d.Plans {
		for j := 0; plan.Grouping < 0 && j < plan.Width; j++ {
			name := d.ColumnName(t, nil, j)
			common[name] = weight{encode.Combination{Term: t}, j}
			yield(name, common[name])
		}
	}
	for t, plan := range d.Plans {
		for j := 0; plan.Grouping >= 0 && j < plan.Width; j++ {
			g, within := &d.Groupings[plan.Grouping], d.ColumnName(t, nil, j)
			for _, key := range b.sums.Categories[plan.Grouping].Texts {
				w := weight{encode.Combination{Term: t, Key: encode.Key(key)}, j}
				yield(d.ColumnName(t, d.Levels(w.Combination), j), w)
				if shared, ok := common[within]; ok {
					yield(LevelName(within, g.Label, g.Spell(w.Key)), w, shared)
				} else {
					yield(LevelName(within, g.Label, g.Spell(w.Key)), w)
				}
			}
		}
	}
}

// express makes an expression the one estimand.
func (e *Estimands) express(b *blocks, text string) error {
	const mostSuggested = 20_000
	d, mentioned, known := b.design, map[string][]weight{}, []string(nil)
	for _, v := range categoriesOf(d) {
		known = append(known, v.Label)
	}
	categories := len(known)
	eachName(b, func(name string, sum ...weight) {
		if mentioned[name] == nil && strings.Contains(text, name) {
			mentioned[name] = slices.Clone(sum)
		}
		if len(known) < mostSuggested && (!strings.Contains(name, " | ") || strings.Contains(text, "|")) {
			known = append(known, name)
		}
	})
	linear, err := terms.ParseLinear(text, slices.Collect(maps.Keys(mentioned)))
	if unknown, ok := errors.AsType[*terms.NameError](err); ok {
		if unknown.Name == strings.TrimSpace(text) {
			unknown.Reason = fmt.Sprintf("there is no category or weight %q", unknown.Name)
		} else {
			known = known[categories:]
		}
		unknown.Reason += "; " + strings.ReplaceAll(terms.Suggest(unknown.Name, known), "`", "")
		return LackError{&unknown.SyntaxError}
	} else if err != nil {
		return err
	}
	e.Names, e.constant, e.own = []string{strings.TrimSpace(text)}, linear.Constant, make([][]multiple, 1)
	for _, name := range slices.Sorted(maps.Keys(linear.Times)) {
		for _, w := range mentioned[name] {
			e.own[0] = e.add(e.own[0], w.Combination, w.column, linear.Times[name])
			e.noteInteractions(w.Term)
		}
	}
	if t := d.FindTerm(text); t >= 0 && len(d.Terms[t]) == 1 && d.Variables[d.Terms[t][0]].Input.IsColumn() {
		if other := alsoReading(d, t); other >= 0 {
			return fmt.Errorf("%s holds numbers and %s reads it too, so its weight is only a part of its effect; write factor(%[1]s) in the formula to compare its values, or contrast '1 * %[1]s' for that weight alone", d.Label(t), d.Label(other))
		}
		e.Notes = append(e.Notes, fmt.Sprintf("%s holds numbers, so this is its slope; with factor(%[1]s) in the formula it has levels to compare", d.Label(t)))
	}
	return nil
}

// alsoReading returns another term, outside the bars, that moves with a term of one variable; or else −1.
func alsoReading(d *encode.Design, term int) int {
	v := d.Variables[d.Terms[term][0]]
	for t, other := range d.Terms[:d.Fixed] {
		if t != term && slices.ContainsFunc(other, func(place int) bool { return v.MovesWith(d.Variables[place]) }) {
			return t
		}
	}
	return -1
}

// noteInteractions warns against taking a variable's own weights for its whole effect.
func (e *Estimands) noteInteractions(term int) {
	d := e.Solution.layout.design
	if len(d.Terms[term]) != 1 {
		return
	}
	for t, other := range d.Terms[:d.Fixed] {
		if t != term && slices.Contains(other, d.Terms[term][0]) {
			note := fmt.Sprintf("the weights of %s leave out those of %s", d.Label(term), d.Label(t))
			if len(d.Plans[term].Factors) == 1 {
				note += fmt.Sprintf("; contrast %s itself for its effect over all rows", d.Label(term))
			}
			if !slices.Contains(e.Notes, note) {
				e.Notes = append(e.Notes, note)
			}
			return
		}
	}
}
