package encode

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
)

// Encode turns a batch into rows for a use.
func (e *Encoder) Encode(dst *Rows, b *columnar.Batch, use Use) error {
	if e.Open {
		return errors.New(`"." stands for no columns until the model has learned a row`)
	}
	if dst.pass == nil {
		dst.pass = newPass()
	}
	*dst = Rows{Len: b.Len, Use: use, Terms: dst.Terms[:0], Parts: dst.Parts[:0], memory: dst.memory, scratch: dst.scratch, pass: dst.pass, ids: dst.ids[:0]}
	dst.Release(Mark{})
	p := dst.pass
	p.rows, p.batch, p.scope.Rows, p.err, p.dropped, p.ownsY = dst, b, b.Len, nil, nil, false
	clear(p.spellings)
	if err := p.findColumns(e); err != nil {
		return err
	}
	if err := p.findDesign(); err != nil {
		return err
	}
	if dst.Design != nil {
		p.encodeTerms()
	}
	if p.encodeOutcome(); p.err != nil {
		return p.err
	}
	p.screen()
	p.sortByGroup()
	dst.encoder = e
	return p.sumUp()
}

// Empty is Encode for no rows at all.
func (e *Encoder) Empty(dst *Rows, use Use) { *dst = Rows{Use: use, encoder: e} }

// A pass is the work on one batch. It stays with its Rows, so that the next batch
// reuses its memory and what it has found out.
type pass struct {
	*Encoder
	rows  *Rows
	batch *columnar.Batch
	scope terms.Scope
	err   error

	// Finding the columns takes the square of their number, so it is done again
	// only for another encoder, use or header.
	use    Use
	header []string
	fields []columnar.Field
	places map[string]int // in the batch, by the formula's name

	categories []Category       // by variable, once computed
	series     [][]terms.Series // likewise
	dropped    []int32          // 1 for each unusable row; nil if there are none
	ownsY      bool             // rows.Y is a copy, and may be changed
	spellings  map[string]columnar.Spellings
	sum        *blr.Stats
}

func newPass() *pass {
	p := new(pass)
	p.scope = terms.Scope{Column: p.numbers, Take: func(n int) []float64 { return p.rows.Scratch(n) }}
	return p
}

func (p *pass) findColumns(e *Encoder) error {
	named := func(c columnar.Column, name string) bool { return c.Name == name }
	if p.Encoder != e || p.use != p.rows.Use || !slices.EqualFunc(p.batch.Columns, p.header, named) {
		header, optional := p.batch.Names(), e.Time
		if e.Clock {
			optional = ""
		}
		fields, err := e.locate(header, p.rows.Use, optional)
		if err != nil {
			return err
		}
		p.Encoder, p.use, p.header, p.fields, p.places = e, p.rows.Use, header, fields, make(map[string]int, len(fields))
		for _, field := range fields {
			p.places[field.Name] = field.Index
		}
		p.categories, p.series = make([]Category, len(e.Variables)), make([][]terms.Series, len(e.Variables))
	}
	for _, field := range p.fields {
		if err := p.batch.Columns[field.Index].Check(p.batch.Len); err != nil {
			return err
		}
	}
	return nil
}

// column returns one of the batch's columns, or nil if this use does not read it.
func (p *pass) column(name string) *columnar.Column {
	if at, ok := p.places[name]; ok {
		return &p.batch.Columns[at]
	}
	return nil
}

// findDesign takes the encoder's design or, if it has none yet, the batch's.
func (p *pass) findDesign() (err error) {
	if c := p.column(p.Time); p.OwnUnits && c != nil && c.Kind == columnar.Time {
		return fmt.Errorf("column %q holds dates, so a length of time needs a unit, as 7d has", p.Time)
	}
	if p.rows.Design = p.Design; p.Design != nil {
		for _, field := range p.fields {
			if kind := p.batch.Columns[field.Index].Kind; kind != field.Kind && err == nil {
				err = p.Design.checkKind(field.Name, kind)
			}
		}
		return err
	}
	kinds := map[string]columnar.Kind{}
	for _, name := range p.typed {
		if c := p.column(name); c != nil && c.Kind != columnar.Unknown {
			kinds[name] = c.Kind
		} else if slices.Contains(p.Inputs, name) {
			return nil
		}
	}
	if p.rows.Design, err = NewDesign(p.Formula, kinds); err != nil {
		return err
	}
	return p.rows.Design.CheckCentring()
}

// raw returns a column's numbers, with a time in seconds, and TRUE and FALSE as 1 and 0.
func (p *pass) raw(name string) []float64 {
	c := p.column(name)
	if c.Kind == columnar.Number || c.Kind == columnar.Time {
		return c.Numbers
	}
	out := p.scope.Filled(math.NaN())
	for i := range out {
		switch {
		case c.Missing(i):
		case c.Levels[c.Codes[i]] == "TRUE":
			out[i] = 1
		case c.Levels[c.Codes[i]] == "FALSE":
			out[i] = 0
		case p.err == nil:
			p.err = &terms.ColumnError{Column: name, Err: fmt.Errorf("column %q holds text such as %q, where the model needs numbers", name, c.Levels[c.Codes[i]])}
		}
	}
	return out
}

// numbers returns a column as arithmetic sees it, with a time in days.
func (p *pass) numbers(name string) []float64 {
	switch c := p.column(name); c.Kind {
	case columnar.Number:
		return c.Numbers
	case columnar.Time:
		return p.scope.Apply(func(seconds float64) float64 { return seconds / terms.SecondsPerDay }, c.Numbers)
	}
	return p.raw(name)
}

func (p *pass) category(name string) Category {
	c := categorise(p.column(name), p.rows.Len, &p.rows.memory)
	var spellings columnar.Spellings
	for _, k := range c.Keys {
		spellings = spellings.With(string(k))
	}
	if spellings != 0 {
		if p.spellings == nil {
			p.spellings = map[string]columnar.Spellings{}
		}
		p.spellings[name], p.rows.Spellings = spellings, p.spellings
	}
	return c
}

func (p *pass) encodeTerms() {
	r := p.rows
	for i := range p.series {
		p.categories[i], p.series[i] = Category{}, p.series[i][:0]
	}
	r.Terms = slices.Grow(r.Terms, len(r.Design.Plans))[:len(r.Design.Plans)]
	for t := range r.Terms {
		v, plan := &r.Terms[t], &r.Design.Plans[t]
		v.Category, v.Columns = Category{}, append(v.Columns[:0], terms.Series{})
		for _, place := range plan.Factors {
			if p.categories[place].Codes == nil {
				p.categories[place] = p.category(r.Design.Variables[place].Column())
			}
			v.Category = v.cross(p.categories[place], &r.memory)
		}
		for _, place := range plan.Numbers {
			if len(p.series[place]) == 0 {
				p.series[place] = r.Design.Variables[place].Append(p.series[place], &p.scope)
			}
			v.Columns = p.multiply(v.Columns, p.series[place])
		}
	}
}

// multiply returns every product of one of as and one of bs. It may overwrite as.
func (p *pass) multiply(as, bs []terms.Series) []terms.Series {
	if as[0].Values == nil {
		return append(as[:0], bs...)
	}
	products := make([]terms.Series, 0, len(as)*len(bs))
	for _, b := range bs {
		for _, a := range as {
			products = append(products, terms.Series{Values: p.scope.Combine("*", a.Values, b.Values)})
		}
	}
	return products
}

func (p *pass) encodeOutcome() {
	r := p.rows
	for i, offset := range p.Offsets {
		if values := p.scope.Evaluate(offset); i == 0 {
			r.Offset = values
		} else {
			r.Offset = p.scope.Combine("+", r.Offset, values)
		}
	}
	if r.Use != Predicting {
		r.Observed = p.scope.Evaluate(p.Response)
		if r.Y = r.Observed; r.Offset != nil {
			r.Y = p.scope.Combine("-", r.Y, r.Offset)
		}
	}
	if p.Weights != "" && p.column(p.Weights) != nil {
		r.Weight = p.raw(p.Weights)
	} else if p.Weights != "" {
		r.Weight = p.scope.Filled(math.NaN())
	}
	if p.Time != "" && r.Use.Learns() && p.column(p.Time) != nil {
		if r.Times = p.raw(p.Time); p.Clock {
			r.Time = r.Times
		}
	}
}

// sortByGroup leaves only the usable rows, those of a group together and in their order.
func (p *pass) sortByGroup() {
	r := p.rows
	if len(p.By) == 0 && p.dropped == nil {
		r.Parts = append(r.Parts, Part{To: r.Len})
		return
	}
	var groups Category
	for _, name := range p.By {
		groups = groups.cross(p.category(name), &r.memory)
	}
	if groups.Codes == nil {
		groups = Category{r.memory.ints.take(r.Len), []Key{""}}
		clear(groups.Codes)
	}

	// A counting sort: first each group's size, then its start, then its rows.
	r.Parts = append(r.Parts, make([]Part, len(groups.Keys))...)
	for i, code := range groups.Codes {
		switch {
		case code < 0:
			r.Ungrouped++
		case p.usable(i):
			r.Parts[code].To++
		default:
			r.Parts[code].Skipped++
		}
	}
	total := 0
	for code, counted := range r.Parts {
		r.Parts[code] = Part{Key: groups.Keys[code], From: total, To: total, Skipped: counted.Skipped}
		total += counted.To
	}
	r.index = r.memory.ints.take(total)
	for i, code := range groups.Codes {
		if code >= 0 && p.usable(i) {
			r.index[r.Parts[code].To] = int32(i)
			r.Parts[code].To++
		}
	}
	r.Parts = slices.DeleteFunc(r.Parts, func(p Part) bool { return p.From == p.To && p.Skipped == 0 })
	r.reorder()
}

// sumUp summarises the rows here, where all cores share the work, if that
// needs nothing from earlier batches.
func (p *pass) sumUp() error {
	const (
		fewRows  = 64  // would not repay the merge
		maxWidth = 512 // keeps the summary that each batch in flight carries to 2 MB
	)
	r := p.rows
	if r.Use != Learning || !p.Additive || len(r.Parts) != 1 || len(r.Y) <= fewRows || r.Design.Dense > maxWidth || r.Design.HasCategories {
		return nil
	}
	if p.sum == nil || p.sum.Dim() != r.Design.Dense {
		p.sum = blr.NewStats(r.Design.Dense)
	}
	p.sum.Reset()
	r.Sum = p.sum
	return r.Sum.AddColumns(r.DenseColumns())
}
