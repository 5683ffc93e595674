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
	return e.encode(dst, b, use, nil)
}

// encode leaves out the rows omit, which are then neither usable nor skipped.
func (e *Encoder) encode(dst *Rows, b *columnar.Batch, use Use, omit []int) error {
	if e.Open {
		return errors.New(`"." stands for no columns until the model has learned a row`)
	}
	if dst.pass == nil {
		dst.pass = newPass()
	}
	*dst = Rows{Len: b.Len, Use: use, Terms: dst.Terms[:0], Parts: dst.Parts[:0], memory: dst.memory, scratch: dst.scratch, pass: dst.pass, ids: dst.ids[:0]}
	dst.Release(Mark{})
	p := dst.pass
	p.rows, p.batch, p.scope.Rows, p.scope.Err, p.dropped, p.ownsY = dst, b, b.Len, nil, nil, false
	p.asked = 0
	clear(p.spellings)
	if err := p.findColumns(e); err != nil {
		return err
	}
	if p.waits {
		dst.batch = b
	}
	if err := p.findDesign(); err != nil {
		return err
	}
	if dst.Design != nil {
		p.encodeTerms()
	}
	if p.encodeOutcome(); p.scope.Err != nil {
		return p.scope.Err
	}
	p.screen()
	p.sortByGroup(omit)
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

	// Finding the columns takes the square of their number, so it is done again
	// only for another encoder, use or header.
	use    Use
	header []string
	fields []columnar.Field
	places map[string]int // in the batch, by the formula's name
	asked  int            // the field that was last asked for
	waits  bool           // the batch has no columns for the lags, so the variables with lags are left out

	categories []Category       // by variable, once computed
	series     [][]terms.Series // likewise
	words      Category         // the response, if it is words
	dropped    []int32          // 1 for each unusable row; nil if there are none
	ownsY      bool             // rows.Y is a copy, and may be changed
	spellings  map[string]columnar.Spellings
	sums       []*blr.Stats // for Sum, and then its slices
}

func newPass() *pass {
	p := new(pass)
	p.scope = terms.Scope{Column: p.input, Take: func(n int) []float64 { return p.rows.Scratch(n) }}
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
		p.waits = slices.ContainsFunc(e.lags, func(name string) bool { return !slices.Contains(header, name) })
		for i := 0; i < len(e.lags) && !p.waits; i++ {
			fields = append(fields, columnar.Field{Name: e.lags[i], Index: slices.Index(header, e.lags[i])})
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
	// Terms mostly ask in the order of the fields, and in a batch of one row a look-up costs as much as the arithmetic.
	for _, at := range [2]int{p.asked, p.asked + 1} {
		if at < len(p.fields) && p.fields[at].Name == name {
			p.asked = at
			return &p.batch.Columns[p.fields[at].Index]
		}
	}
	if at, ok := p.places[name]; ok {
		return &p.batch.Columns[at]
	}
	return nil
}

// input is column for an expression, to which one that the batch lacks is missing in every row.
func (p *pass) input(name string) *columnar.Column {
	if c := p.column(name); c != nil {
		return c
	}
	return &columnar.Column{Name: name}
}

// leavesOut reports whether an expression must wait for its lags.
func (p *pass) leavesOut(n *terms.Expr) bool { return p.waits && n.HasLag() }

// findDesign takes the encoder's design or, if it has none yet, the batch's.
func (p *pass) findDesign() (err error) {
	if p.OwnUnits && p.input(p.Time).Kind == columnar.Time {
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
		}
	}
	if !p.showsKinds() {
		return nil
	}
	if p.rows.Design, err = NewDesign(p.Formula, kinds); err != nil || p.waits {
		return err
	}
	return p.rows.Design.CheckCentring()
}

// showsKinds reports whether the batch can settle the design. If not, none of its rows has
// all that it needs.
func (p *pass) showsKinds() bool {
	kindOf := func(name string) columnar.Kind { return p.input(name).Kind }
	unknown := func(name string) bool { return kindOf(name) == columnar.Unknown && slices.Contains(p.typed, name) }
	lacks := func(n *terms.Expr) bool { return !p.leavesOut(n) && slices.ContainsFunc(n.Required(nil), unknown) }
	return !slices.ContainsFunc(p.Offsets, lacks) && !slices.ContainsFunc(slices.Concat(p.Terms...), func(place int) bool {
		v := p.Variables[place]
		return lacks(v.Input) || !v.Factor && !p.leavesOut(v.Input) && v.Input.KindIn(kindOf) == columnar.Unknown
	})
}

// category reads a column as one, and notes how its levels are spelt.
func (p *pass) category(name string, cells *columnar.Column) Category {
	c := categorise(cells, p.rows.Len, &p.rows.memory)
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
		if len(plan.Factors) == 0 && len(plan.Numbers) == 1 { // the usual term, which in a batch of one row is worth a short cut
			if variable := r.Design.Variables[plan.Numbers[0]]; variable.IsPlain() {
				v.Columns[0].Values = p.scope.Evaluate(variable.Input)
				continue
			}
		}
		for _, place := range plan.Factors {
			if variable := r.Design.Variables[place]; p.leavesOut(variable.Input) {
				continue
			} else if p.categories[place].Codes == nil {
				cells := p.scope.Cells(variable.Input)
				p.categories[place] = p.category(variable.Column(), &cells)
			}
			v.Category = v.cross(p.categories[place], &r.memory)
		}
		for _, place := range plan.Numbers {
			if p.leavesOut(r.Design.Variables[place].Input) {
				continue
			} else if len(p.series[place]) == 0 {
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
	for _, offset := range p.Offsets {
		if p.leavesOut(offset) {
			continue
		} else if values := p.scope.Evaluate(offset); r.Offset == nil {
			r.Offset = values
		} else {
			r.Offset = p.scope.Combine("+", r.Offset, values)
		}
	}
	if r.Use != Predicting {
		r.Observed = p.response()
		if r.Y = r.Observed; r.Offset != nil && !p.Family.Linked() {
			r.Y = p.scope.Combine("-", r.Y, r.Offset)
		}
	}
	if p.Weights != "" && p.column(p.Weights) != nil {
		r.Weight = p.scope.Raw(p.Weights)
	} else if p.Weights != "" {
		r.Weight = p.scope.Filled(math.NaN())
	}
	if p.Family.Linked() {
		p.encodeTrials()
	}
	if p.Time != "" && r.Use.Learns() && p.column(p.Time) != nil {
		if r.Times = p.scope.Raw(p.Time); p.Clock {
			r.Time = r.Times
		}
	}
}

// groups returns each row's group.
func (p *pass) groups() (groups Category) {
	r := p.rows
	for _, name := range p.By {
		groups = groups.cross(p.category(name, p.column(name)), &r.memory)
	}
	if groups.Codes == nil {
		groups = Category{r.memory.ints.take(r.Len), []Key{""}}
		clear(groups.Codes)
	}
	return groups
}

// sortByGroup leaves only the usable rows, those of a group together and in their order.
func (p *pass) sortByGroup(omit []int) {
	r := p.rows
	if len(p.By) == 0 && p.dropped == nil && len(omit) == 0 {
		r.Parts = append(r.Parts, Part{To: r.Len})
		return
	}
	groups := p.groups()

	// A counting sort: first each group's size, then its start, then its rows.
	r.Parts = append(r.Parts, make([]Part, len(groups.Keys))...)
	for i, code := range groups.Codes {
		switch {
		case len(omit) > 0 && omit[0] == i:
			p.drop(i)
			omit = omit[1:]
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
