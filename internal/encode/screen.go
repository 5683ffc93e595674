package encode

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
	"gonum.org/v1/gonum/floats"
)

// screen sorts out the rows that a summary would refuse, so that adding the
// rest cannot fail. A row with a missing value is dropped; any other is bad too.
func (p *pass) screen() {
	r := p.rows
	if r.Design == nil {
		for i := range p.rows.Len {
			p.drop(i)
		}
		return
	}
	heaviest, weightless := 1.0, []int(nil)
	for i, w := range r.Weight {
		if w == 0 || math.IsNaN(w) {
			weightless = append(weightless, i)
		} else if blr.CheckRow([]float64{1}, 0, w) != nil {
			p.reject(i, &terms.ColumnError{Column: p.Weights, Err: fmt.Errorf("the weight %q is %v, and must be positive and finite", p.Weights, w)})
		} else {
			heaviest = max(heaviest, w)
		}
	}
	for t := range r.Terms {
		b := &r.Terms[t]
		for i, code := range b.Codes {
			if code < 0 {
				p.drop(i)
			}
		}
		for _, column := range b.Columns {
			for i := range p.refused(column.Values, heaviest) {
				if math.IsNaN(column.Values[i]) && (p.anyMissing(p.Inputs, i) || p.saysNA(t)) {
					p.drop(i)
					continue
				}
				p.rejectValue(i, p.Label(t), column.Values[i], p.termInputs(t))
			}
		}
	}
	for i := range p.refused(r.Offset, heaviest) {
		p.rejectValue(i, "the offset", r.Offset[i], nil)
	}
	if p.Family.Linked() && r.Y != nil {
		p.screenResponses()
	}
	for i := range p.refused(r.Y, heaviest) {
		if p.anyMissing(p.responses, i) || p.Outcomes != nil || math.IsNaN(r.Observed[i]) && p.Response.HasNA() {
			p.unlearnable(i)
		} else {
			p.rejectValue(i, p.Response.Label(), r.Observed[i], p.responses)
		}
	}
	for _, i := range weightless { // last, since in a stream it makes y NaN, which the loop above would report
		p.unlearnable(i)
	}
	if p.Cluster != "" && r.Use.Learns() {
		p.findClusters()
	}
	if r.Time != nil {
		p.screenTimes()
	}
	if p.ID != "" && r.Use.Learns() {
		p.screenIDs()
	}
	slices.SortFunc(r.Bad, func(a, b *blr.RowError) int { return a.Row - b.Row })
}

// screenTimes refuses a row whose time cannot be right. The clock is the latest
// time seen, so one such row would age all others to nothing.
func (p *pass) screenTimes() {
	r, bound := p.rows, p.MaxTime
	if math.IsNaN(bound) {
		if bound = math.Inf(1); p.Seconds || p.column(p.Time).Kind == columnar.Time {
			bound = float64(time.Now().Unix()) + terms.SecondsPerDay // a day covers every time zone
		}
	}
	for i, t := range r.Time {
		switch {
		case math.IsNaN(t):
			p.unlearnable(i)
		case math.IsInf(t, 0):
			p.rejectValue(i, p.Time, t, nil)
		case t > bound && !math.IsNaN(r.Y[i]): // a forecast has no response yet
			p.reject(i, &terms.ColumnError{Column: p.Time, Err: p.tooLate(t)})
		}
	}
}

func (p *pass) tooLate(t float64) error {
	const year5000 = 1e11 // in seconds; in milliseconds it is 1973
	kind := p.column(p.Time).Kind
	switch {
	case !math.IsNaN(p.MaxTime):
		return fmt.Errorf("%s is %s, which is past Options.MaxTime; correct the cell, or move that bound", p.Time, SpellTime(t, kind))
	case kind == columnar.Number && t > year5000:
		return fmt.Errorf("%s is %s, which is too large to be seconds since 1970; if the column counts milliseconds or less, give the length of time as a plain number in its units", p.Time, SpellTime(t, kind))
	}
	return fmt.Errorf("%s is %s, more than a day past this machine's clock; correct the cell, or allow such times with Options.MaxTime", p.Time, SpellTime(t, kind))
}

// SpellTime spells a time as a column of some kind has it.
func SpellTime(t float64, kind columnar.Kind) string {
	if kind == columnar.Time {
		return terms.LevelOfTime(t)
	}
	return terms.LevelOfNumber(t)
}

// refused yields the rows, among those still usable, whose value a summary
// would refuse.
func (p *pass) refused(values []float64, heaviest float64) iter.Seq[int] {
	const safeSquare = 1e260 // well below the square of the largest value that blr takes
	return func(yield func(int) bool) {
		if heaviest*floats.Dot(values, values) < safeSquare { // false if any is NaN
			return
		}
		for i, v := range values {
			if heaviest*v*v < safeSquare || !p.usable(i) {
				continue
			}
			w := At(p.rows.Weight, i, 1)
			if !(w > 0) {
				w = 1
			}
			if blr.CheckRow(values[i:i+1], 0, w) != nil && !yield(i) {
				return
			}
		}
	}
}

func (p *pass) usable(i int) bool { return p.dropped == nil || p.dropped[i] == 0 }

func (p *pass) drop(i int) {
	if p.dropped == nil {
		p.dropped = p.rows.memory.ints.take(p.rows.Len)
		clear(p.dropped)
	}
	p.dropped[i] = 1
}

// unlearnable marks a row that can be predicted but not learned.
func (p *pass) unlearnable(i int) {
	switch r := p.rows; {
	case r.Use == Learning:
		p.drop(i)
	case r.Use == Streaming && !math.IsNaN(r.Y[i]):
		if !p.ownsY { // until now it may be the batch's own column
			r.Y, p.ownsY = append(r.Scratch(p.rows.Len)[:0], r.Y...), true
		}
		r.Y[i] = math.NaN()
	}
}

func (p *pass) anyMissing(names []string, i int) bool {
	return slices.ContainsFunc(names, func(name string) bool { c := p.column(name); return c != nil && c.Missing(i) })
}

func (p *pass) saysNA(t int) bool {
	return slices.ContainsFunc(p.Terms[t], func(place int) bool { return p.Variables[place].Input.HasNA() })
}

func (p *pass) termInputs(t int) []string {
	var names []string
	for _, place := range p.Terms[t] {
		names = p.Variables[place].Input.Columns(names)
	}
	return names
}

// reject drops a row and reports it, unless it also lacks a value and so would
// have been skipped anyway.
func (p *pass) reject(i int, err error) {
	if !p.usable(i) {
		return
	}
	p.drop(i)
	if !p.anyMissing(p.Inputs, i) && (p.rows.Use != Learning || !p.anyMissing(p.responses, i)) {
		p.rows.Bad = append(p.rows.Bad, &blr.RowError{Row: i, Err: err})
	}
}

func (p *pass) rejectValue(i int, what string, value float64, inputs []string) {
	text := fmt.Sprintf("%s is %v", what, value)
	for _, name := range inputs {
		if c := p.input(name); name != what && c.Kind == columnar.Number {
			text += fmt.Sprintf(", with %s = %v", name, c.Numbers[i])
		}
	}
	err := &terms.ColumnError{Column: what, Err: fmt.Errorf("%s, and must be finite", text)}
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		err.Err = fmt.Errorf("%s, which is too large: its square would overflow", text)
	}
	if len(inputs) > 0 {
		err.Column = inputs[0]
	}
	p.reject(i, err)
}
