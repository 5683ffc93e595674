package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// Encode does the work on a batch that does not depend on earlier batches.
// Once [Model.Fields] has been called, it may run on many batches at once, and
// beside Commit or Step.
func (m *Model) Encode(dst *Rows, b *Batch, use Use) error {
	if m.open {
		return errors.New(`"." stands for no columns yet: learn from a table first`)
	}
	dst.memory.release([2]int{})
	*dst = Rows{n: b.Len, use: use, runs: dst.runs[:0], sum: dst.sum, shares: dst.shares, located: dst.located,
		frame: frame{memory: dst.memory, scratch: dst.scratch, blocks: dst.blocks[:0]}}
	e := &encoder{spec: m.spec, rows: dst, scope: scope{n: b.Len, memory: &dst.memory}}
	e.column = e.numbers
	if err := e.findColumns(b); err != nil {
		return err
	}
	if err := e.findShape(m.shape.Load()); err != nil {
		return err
	}
	if dst.shape != nil {
		e.encodeTerms()
	}
	e.encodeOutcome()
	if e.err != nil {
		return e.err
	}
	e.screen()
	e.sortByGroup()
	return e.sumUp()
}

type encoder struct {
	*spec
	scope
	rows    *Rows
	columns map[string]*Column
	err     error

	dropped []int32 // 1 for each unusable row; nil if there are none
	ownsY   bool    // rows.y is a copy, and may be changed
}

func (e *encoder) findColumns(b *Batch) error {
	last, header := &e.rows.located, b.Names()
	if last.spec != e.spec || last.use != e.rows.use || !slices.Equal(last.header, header) {
		fields, err := e.locate(header, e.rows.use)
		if err != nil {
			return err
		}
		*last = located{e.spec, e.rows.use, header, fields}
	}
	e.columns = make(map[string]*Column, len(last.fields))
	for _, field := range last.fields {
		c := &b.Columns[field.Index]
		if err := c.Check(b.Len); err != nil {
			return err
		}
		e.columns[field.Name] = c
	}
	return nil
}

// findShape takes the model's shape or, if it has none yet, the batch's.
func (e *encoder) findShape(known *shape) (err error) {
	kinds := map[string]Kind{}
	for _, name := range e.typed {
		if c := e.columns[name]; c != nil && c.Kind != Unknown {
			kinds[name] = c.Kind
		}
	}
	if kinds[e.options.Time] == Time && e.forget.span > 0 && !e.forget.seconds {
		return fmt.Errorf("column %q holds dates, so the half-life needs a unit, as in %sd", e.options.Time, e.options.HalfLife)
	}
	if known != nil {
		e.rows.shape = known
		return known.checkKinds(kinds)
	}
	undecided := func(name string) bool { return kinds[name] == Unknown && slices.Contains(e.inputs, name) }
	if !slices.ContainsFunc(e.typed, undecided) {
		e.rows.shape, err = newShape(e.design, kinds)
	}
	return err
}

// raw returns a column's numbers, with a time in seconds.
func (e *encoder) raw(name string) []float64 {
	c := e.columns[name]
	if c.Kind == Number || c.Kind == Time {
		return c.Numbers[:e.n]
	}
	if c.Kind == Text && len(c.Levels) > 0 && e.err == nil {
		e.err = fmt.Errorf("column %q holds text such as %q, where the model needs numbers", name, c.Levels[0])
	}
	return e.memory.filled(e.n, math.NaN())
}

// numbers returns a column as arithmetic sees it, with a time in days.
func (e *encoder) numbers(name string) []float64 {
	if e.columns[name].Kind == Time {
		return e.apply(func(seconds float64) float64 { return seconds / secondsPerDay }, e.raw(name))
	}
	return e.raw(name)
}

func (e *encoder) encodeTerms() {
	categories, expanded := map[int]category{}, map[int][]series{}
	for _, f := range e.rows.shape.forms {
		b := block{columns: []series{{}}}
		for _, place := range f.factors {
			if _, done := categories[place]; !done {
				categories[place] = categorise(e.columns[e.variables[place].column()], e.n, e.memory)
			}
			b.category = b.cross(categories[place], e.memory)
		}
		for _, place := range f.numbers {
			if v := e.variables[place]; expanded[place] == nil {
				expanded[place] = v.expand(&e.scope, e.evaluate(v.input))
			}
			b.columns = e.multiply(b.columns, expanded[place])
		}
		e.rows.blocks = append(e.rows.blocks, b)
	}
}

// multiply returns every product of one of as and one of bs.
func (e *encoder) multiply(as, bs []series) []series {
	if as[0].values == nil {
		return slices.Clone(bs)
	}
	products := make([]series, 0, len(as)*len(bs))
	for _, b := range bs {
		for _, a := range as {
			products = append(products, series{values: e.combine(operators["*"], a.values, b.values)})
		}
	}
	return products
}

func (e *encoder) encodeOutcome() {
	r := e.rows
	for i, offset := range e.offsets {
		if values := e.evaluate(offset); i == 0 {
			r.offset = values
		} else {
			r.offset = e.combine(operators["+"], r.offset, values)
		}
	}
	if r.use != Predicting {
		r.Observed = e.evaluate(e.response)
		if r.y = r.Observed; r.offset != nil {
			r.y = e.combine(operators["-"], r.y, r.offset)
		}
	}
	if name := e.options.Weights; e.columns[name] != nil {
		r.weight = e.raw(name)
	} else if name != "" {
		r.weight = e.memory.filled(e.n, math.NaN())
	}
	if e.forget.span > 0 && (r.use == Learning || r.use == Streaming) {
		r.time = e.raw(e.options.Time)
	}
}

// sortByGroup leaves in the frame only usable rows, those of a group together
// and in their order.
func (e *encoder) sortByGroup() {
	r := e.rows
	if len(e.options.By) == 0 && e.dropped == nil {
		r.runs = append(r.runs, run{to: e.n})
		return
	}
	var groups category
	for _, name := range e.options.By {
		groups = groups.cross(categorise(e.columns[name], e.n, e.memory), e.memory)
	}
	if groups.codes == nil {
		groups = category{fill(e.memory.ints.take(e.n), 0), []key{""}}
	}
	usable := func(i int) bool { return e.dropped == nil || e.dropped[i] == 0 }

	r.runs = append(r.runs, make([]run, len(groups.keys))...)
	for i, code := range groups.codes {
		switch {
		case code < 0:
			r.ungrouped++
		case usable(i):
			r.runs[code].to++
		default:
			r.runs[code].skipped++
		}
	}
	total := 0
	for code, counted := range r.runs {
		r.runs[code] = run{key: groups.keys[code], from: total, to: total, skipped: counted.skipped}
		total += counted.to
	}
	r.index = e.memory.ints.take(total)
	for i, code := range groups.codes {
		if code >= 0 && usable(i) {
			r.index[r.runs[code].to] = int32(i)
			r.runs[code].to++
		}
	}
	r.runs = slices.DeleteFunc(r.runs, func(r run) bool { return r.from == r.to && r.skipped == 0 })
	r.reorder(r.index)
}

// sumUp summarises the rows here, where all cores share the work, if that
// needs nothing from earlier batches and there are rows enough to repay a merge.
func (e *encoder) sumUp() error {
	const fewRows = 64
	r := e.rows
	r.summed = r.use == Learning && len(r.runs) == 1 && len(r.y) > fewRows && e.forget == forgetting{} &&
		r.shape.dense <= maxSummedWidth && r.dense()
	if !r.summed {
		return nil
	}
	if r.sum == nil || r.sum.Dim() != r.shape.dense {
		r.sum = blr.NewStats(r.shape.dense)
	}
	r.sum.Reset()
	return r.sum.AddColumns(r.denseColumns())
}

// maxSummedWidth keeps the summary that each batch in flight carries to 2 MB.
const maxSummedWidth = 512
