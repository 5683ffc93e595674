package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// A problem is a summary, brought into the form in which trying a spread is cheap and safe.
//
// With ZᵀZ = RᵀR, a level's rows say all that they have to say of its u in the few rows
// [R B], where B = R⁻ᵀZᵀ[X y]. What is left of them, summed over the levels, is within. Both
// are found in double-double. Any spread then only adds to within, so float64 will do.
type problem struct {
	arrangement
	summary *Summary
	links   [][]product
	whiten  []square // by bar
	flaws   []Flaw

	within ldl.Matrix
	spent  float64 // rows that the flat columns of the blocks have used up
	logDet float64 // of those columns' cross-products

	// The rest is set only if there are bars. The system's columns are those of the second
	// tier, then the fixed ones that are not aliased, then y.
	basis   ldl.Factor // of the fixed columns and y
	sheared []int      // the columns that are replaced by their residuals in basis
	slot    []int32    // each column's place in the system, or -1
	base    square     // within, in the system's columns
	between []float64  // each level's [R·W B], row by row
	columns []int32    // each level's columns of B, with y first
	starts  []int32    // where each level begins in columns
}

func newProblem(s *Summary, plan Plan) *problem {
	p := &problem{arrangement: arrange(s, plan), summary: s}
	p.links, p.within = p.link(s), s.matrix(p.all, p.n)
	for i, bar := range plan.Bars {
		w, flaw := whiten(s, bar)
		if flaw.searched() && slices.ContainsFunc(plan.Bars[:i], func(earlier Bar) bool { return twins(s, earlier, bar) }) {
			flaw = Twinned
		}
		p.whiten, p.flaws = append(p.whiten, w), append(p.flaws, flaw)
	}
	if p.flat > 0 {
		p.absorbFlat()
	}
	if len(plan.Bars) > 0 {
		p.chooseBasis()
		p.splitPooled()
	}
	return p
}

// A block is one level, with the columns of Z made orthogonal in their order.
type block struct {
	small              // of ZᵀZ
	columns []int32    // y, X, and those of other categories that the level has met
	rows    []dd.Float // U⁻ᵀZᵀ times those columns, row by row
	place   []int32    // in columns, plus one, by the numbers of all
}

func (b *block) row(k int) []dd.Float { return b.rows[k*len(b.columns):][:len(b.columns)] }

// load makes b the block of a level.
func (p *problem) load(b *block, level int32) {
	c, q, common := &p.summary.Categories[p.Blocked], len(p.order), len(p.all.Common)
	var links []product
	if b.columns = append(append(b.columns[:0], int32(p.all.Dim)), p.all.Common...); p.links != nil {
		links = p.links[level]
	}
	for _, link := range links {
		if b.place[link.b] == 0 {
			b.columns = append(b.columns, link.b)
			b.place[link.b] = int32(len(b.columns))
		}
	}
	b.reset(q)
	b.rows = zeros(b.rows, q*len(b.columns))
	record := c.record(level)
	for k, column := range p.order {
		if p.lacks(c.Texts[level], k) {
			continue
		}
		at, row := column*c.span, b.row(k)
		for l := k; l < q; l++ {
			if !p.lacks(c.Texts[level], l) {
				b.upper[k*q+l] = c.sum(record, at+p.order[l])
			}
		}
		row[0] = c.sum(record, at+c.span-1)
		for j := range common {
			row[1+j] = c.sum(record, at+q+j)
		}
		for _, link := range links {
			if sum := &row[b.place[link.b]-1]; int(link.a) == column {
				*sum = sum.Add(dd.From(link.value))
			}
		}
	}
	for _, column := range b.columns[1+common:] {
		b.place[column] = 0
	}
	b.eliminate()
	b.orthogonalise(b.rows, len(b.columns))
}

// takeOut subtracts from within what column k of a block explains.
func (p *problem) takeOut(b *block, k int) {
	p.within.AddSparseOuter(b.inverse[k].Scale(-p.summary.unit), b.columns, b.row(k))
}

// absorbFlat takes the flat columns of every block out of within.
func (p *problem) absorbFlat() {
	c, b, before := &p.summary.Categories[p.Blocked], &block{place: make([]int32, p.n)}, make([]float64, p.n)
	for j := range before {
		before[j] = p.within.At(j, j).Hi
	}
	for level := range int32(len(c.Texts)) {
		p.load(b, level)
		for k := range p.flat {
			if record := c.record(level); !b.aliased(k) {
				p.takeOut(b, k)
				p.spent, p.logDet = p.spent+record[1]/record[0]*p.summary.unit, p.logDet+math.Log(b.upper[k*b.q+k].Hi*p.summary.unit)
			}
		}
	}
	for j, squares := range before { // of a column that the blocks explain, only rounding is left
		for i := 0; p.within.At(j, j).Hi <= ldl.AliasTolerance*ldl.AliasTolerance*squares && i < p.n; i++ {
			p.within.Set(i, j, dd.Float{})
		}
	}
}

// chooseBasis replaces X and y by their residuals on the earlier fixed columns, so that no
// offset or correlation costs digits. Categories stay as they are, and so sparse.
func (p *problem) chooseBasis() {
	y := p.all.Dim
	fixed := make([]int, y+1)
	for j := range fixed {
		fixed[j] = j
	}
	p.basis.Upper.SelectFrom(&p.within, fixed)
	p.basis.Eliminate()
	p.slot = make([]int32, p.n)
	next := int32(p.n - y - 1)
	for j := range p.slot {
		switch {
		case j > y:
			p.slot[j] = int32(j - y - 1)
		case j < y && p.basis.Aliased(j):
			p.slot[j] = -1
		default:
			p.slot[j], next = next, next+1
		}
		if j == y || p.slot[j] < 0 || slices.Contains(p.all.Common, int32(j)) {
			p.sheared = append(p.sheared, j)
		}
	}
}

// shear adds to column j of m, and to its row, sign times the earlier ones in the proportions of basis.
func (p *problem) shear(m *ldl.Matrix, j int, sign float64) {
	for i, t := range p.basis.Regression(j).Hi[:j] {
		if t == 0 {
			continue
		}
		share, before := p.basis.Regression(j).At(i).Scale(sign), m.At(i, j)
		for k := range m.N {
			if k != j {
				m.AddProduct(k, j, share, m.At(k, i))
			}
		}
		m.AddProduct(j, j, share, before.Add(m.At(i, j)))
	}
}

// leastNoise is the share of y's sum of squares that no weight may explain. Less would be lost in rounding.
const leastNoise = 1e-14

// splitPooled takes the columns under bars out of within, and keeps each level's [R·W B].
func (p *problem) splitPooled() {
	c, b, q := &p.summary.Categories[p.Blocked], &block{place: make([]int32, p.n)}, len(p.order)-p.flat
	whiten, dense := p.inBlock(func(bar int) square { return p.whiten[bar] }), 1+len(p.all.Common)
	columns := dense * len(c.Texts)
	for _, links := range p.links {
		columns += len(links)
	}
	if q > 0 {
		p.between, p.columns = make([]float64, 0, q*(q*len(c.Texts)+columns)), make([]int32, 0, columns)
	}
	p.starts = []int32{0}
	for level := int32(0); q > 0 && int(level) < len(c.Texts); level++ {
		p.load(b, level)
		for _, column := range b.columns {
			if p.slot[column] >= 0 {
				p.columns = append(p.columns, p.slot[column])
			}
		}
		p.starts = append(p.starts, int32(len(p.columns)))
		for k := p.flat; k < len(p.order); k++ {
			row, scale := b.row(k), math.Sqrt(b.inverse[k].Hi*p.summary.unit)
			if p.between = append(p.between, make([]float64, q)...); !b.aliased(k) {
				p.takeOut(b, k)
			}
			for l := k; l < len(p.order); l++ {
				axpy(p.between[len(p.between)-q:], b.upper[k*b.q+l].Hi*scale, whiten.row(l-p.flat))
			}
			for i, column := range b.columns {
				if p.slot[column] < 0 {
					continue
				}
				v := row[i]
				if i < dense {
					regression := p.basis.Regression(int(column))
					for j, earlier := range b.columns {
						if earlier < column {
							v = v.AddProduct(dd.Float{Hi: regression.Hi[earlier], Lo: regression.Lo[earlier]}, row[j])
						}
					}
				}
				p.between = append(p.between, v.Hi*scale)
			}
		}
	}
	for _, j := range slices.Backward(p.sheared) {
		p.shear(&p.within, j, 1)
	}
	p.base = newSquare(int(p.slot[p.all.Dim]) + 1)
	for i, row := range p.slot {
		for j := i; row >= 0 && j < p.n; j++ {
			if column := p.slot[j]; column >= 0 {
				p.base.row(int(max(row, column)))[min(row, column)] = p.within.At(i, j).Hi
			}
		}
	}
	p.base.a[len(p.base.a)-1] *= 1 + leastNoise
	p.within = ldl.Matrix{}
}

// inBlock sets the matrices of the blocked category's bars along a diagonal.
func (p *problem) inBlock(of func(bar int) square) square {
	all, at := newSquare(len(p.order)-p.flat), 0
	for i, bar := range p.Bars {
		if bar.Category == p.Blocked {
			m := of(i)
			for k := range m.n {
				copy(all.row(at + k)[at:], m.row(k))
			}
			at += m.n
		}
	}
	return all
}

// levelsOf returns the system's columns for each level of a bar, unless that is in the blocks.
func (p *problem) levelsOf(bar Bar) (levels [][]int32) {
	c := &p.summary.Categories[bar.Category]
	for level := 0; bar.Category != p.Blocked && level < len(c.Texts); level++ {
		at := make([]int32, len(bar.Columns))
		for k, column := range bar.Columns {
			at[k] = p.slot[p.all.Own[bar.Category][level*c.Width+column]]
		}
		levels = append(levels, at)
	}
	return levels
}

// scale returns the Λ that gives the levels of bar i of the second tier the prior I.
func (p *problem) scale(i int, spread square) square {
	return p.whiten[i].times(spread.root(leastSpread))
}
