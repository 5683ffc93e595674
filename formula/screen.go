package formula

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"gonum.org/v1/gonum/floats"
)

// screen sorts out the rows that a summary would refuse, so that adding the
// rest cannot fail. A row with a missing value is dropped; any other is bad too.
func (e *encoder) screen() {
	r := e.rows
	if r.shape == nil {
		for i := range e.n {
			e.drop(i)
		}
		return
	}
	heaviest, weightless := 1.0, []int(nil)
	for i, w := range r.weight {
		if w == 0 || math.IsNaN(w) {
			weightless = append(weightless, i)
		} else if blr.CheckRow([]float64{1}, 0, w) != nil {
			e.reject(i, &ColumnError{e.options.Weights, fmt.Errorf("the weight %q is %v, and must be positive and finite", e.options.Weights, w)})
		} else {
			heaviest = max(heaviest, w)
		}
	}
	for t, b := range r.blocks {
		for i, code := range b.codes {
			if code < 0 {
				e.drop(i)
			}
		}
		for _, column := range b.columns {
			for i := range e.refused(column.values, heaviest) {
				if math.IsNaN(column.values[i]) && e.anyMissing(e.inputs, i) {
					e.drop(i)
					continue
				}
				e.rejectValue(i, e.label(t), column.values[i], e.termInputs(t))
			}
		}
	}
	for i := range e.refused(r.offset, heaviest) {
		e.rejectValue(i, "the offset", r.offset[i], nil)
	}
	responses := e.response.names(nil)
	for i := range e.refused(r.y, heaviest) {
		if e.anyMissing(responses, i) {
			e.unlearnable(i)
		} else {
			e.rejectValue(i, e.response.label(), r.Observed[i], responses)
		}
	}
	for _, i := range weightless { // only now, as it makes y look bad
		e.unlearnable(i)
	}
	for i, t := range r.time {
		if math.IsNaN(t) {
			e.unlearnable(i)
		} else if math.IsInf(t, 0) {
			e.rejectValue(i, e.options.Time, t, nil)
		}
	}
	slices.SortFunc(r.Bad, func(a, b *blr.RowError) int { return a.Row - b.Row })
}

// refused yields the rows, among those still usable, whose value a summary
// would refuse.
func (e *encoder) refused(values []float64, heaviest float64) iter.Seq[int] {
	const safeSquare = 1e260
	return func(yield func(int) bool) {
		if heaviest*floats.Dot(values, values) < safeSquare { // false if any is NaN
			return
		}
		for i, v := range values {
			if heaviest*v*v < safeSquare || e.dropped != nil && e.dropped[i] != 0 {
				continue
			}
			w := at(e.rows.weight, i, 1)
			if !(w > 0) {
				w = 1
			}
			if blr.CheckRow(values[i:i+1], 0, w) != nil && !yield(i) {
				return
			}
		}
	}
}

func (e *encoder) drop(i int) {
	if e.dropped == nil {
		e.dropped = fill(e.memory.ints.take(e.n), 0)
	}
	e.dropped[i] = 1
}

// unlearnable marks a row that can be predicted but not learned.
func (e *encoder) unlearnable(i int) {
	switch r := e.rows; {
	case r.use == Learning:
		e.drop(i)
	case r.use == Streaming && !math.IsNaN(r.y[i]):
		if !e.ownsY { // until now it may be the batch's own column
			r.y, e.ownsY = append(e.memory.floats.take(e.n)[:0], r.y...), true
		}
		r.y[i] = math.NaN()
	}
}

func (e *encoder) anyMissing(names []string, i int) bool {
	return slices.ContainsFunc(names, func(name string) bool { return e.columns[name].Missing(i) })
}

func (e *encoder) termInputs(t int) []string {
	var names []string
	for _, place := range e.terms[t] {
		names = e.variables[place].input.names(names)
	}
	return names
}

// reject drops a row, and reports it unless a missing value is to blame or
// would have had it skipped anyway.
func (e *encoder) reject(i int, err error) {
	if e.dropped != nil && e.dropped[i] != 0 {
		return
	}
	e.drop(i)
	if !e.anyMissing(e.inputs, i) && (e.rows.use != Learning || !e.anyMissing(e.response.names(nil), i)) {
		e.rows.Bad = append(e.rows.Bad, &blr.RowError{Row: i, Err: err})
	}
}

func (e *encoder) rejectValue(i int, what string, value float64, inputs []string) {
	text := fmt.Sprintf("%s is %v", what, value)
	for _, name := range inputs {
		if c := e.columns[name]; name != what && c.Kind == Number {
			text += fmt.Sprintf(", with %s = %v", name, c.Numbers[i])
		}
	}
	err := &ColumnError{what, fmt.Errorf("%s, and must be finite", text)}
	if finite(value) {
		err.Err = fmt.Errorf("%s, which is too large: its square would overflow", text)
	}
	if len(inputs) > 0 {
		err.Column = inputs[0]
	}
	e.reject(i, err)
}
