package pool

import (
	"math"
	"math/bits"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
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
	shares  []share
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
}

func newProblem(s *Summary, plan Plan) *problem {
	p := &problem{arrangement: arrange(s, plan), summary: s}
	p.links, p.within = p.link(s), s.matrix(p.all, p.n)
	p.shares = newShares(len(s.Categories[plan.Blocked].Texts), p.n)
	for i, bar := range plan.Bars {
		w, flaw := whiten(s, bar, plan.Prior.NoiseSD > 0)
		if (flaw == Sound || flaw == Redundant) && slices.ContainsFunc(plan.Bars[:i], func(earlier Bar) bool { return twins(s, earlier, bar) }) {
			flaw = Twinned
		}
		p.whiten, p.flaws = append(p.whiten, w), append(p.flaws, flaw)
	}
	for c := range s.Categories {
		p.findEntangled(c)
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
	columns []int32    // y, X, and in rising order those of other categories that the level has met
	rows    []dd.Float // U⁻ᵀZᵀ times those columns, row by row
	place   []int32    // in columns, by the numbers of all
	met     []uint64   // a bit for each of those numbers; all zero between levels

	explained
}

func (p *problem) newBlock() *block {
	dense := append([]int32{int32(p.all.Dim)}, p.all.Common...)
	side := len(dense)
	if p.links != nil {
		side += p.n
	}
	return &block{
		columns: slices.Clone(dense), place: make([]int32, p.n), met: make([]uint64, p.n/64+1),
		explained: explained{dense, make([]dd.Float, ldl.PackedSize(side))},
	}
}

func (b *block) row(k int) []dd.Float { return b.rows[k*len(b.columns):][:len(b.columns)] }

// meet sets the columns of a level with some links.
func (b *block) meet(links []product) {
	b.columns = b.columns[:len(b.dense)]
	for _, link := range links {
		b.met[link.b/64] |= 1 << (link.b % 64)
	}
	for i, word := range b.met {
		for b.met[i] = 0; word != 0; word &= word - 1 {
			column := 64*i + bits.TrailingZeros64(word)
			b.place[column], b.columns = int32(len(b.columns)), append(b.columns, int32(column))
		}
	}
}

// load makes b the block of a level.
func (p *problem) load(b *block, level int32) {
	c, q := &p.summary.Categories[p.Blocked], len(p.order)
	var links []product
	if p.links != nil {
		links = p.links[level]
		b.meet(links)
	}
	b.reset(q)
	b.rows = zeros(b.rows, q*len(b.columns))
	sums := c.sums(level)
	for k, column := range p.order {
		if p.lacks(c.Texts[level], k) {
			continue
		}
		hi, lo, row := sums.Hi[column*c.span:][:c.span], sums.Lo[column*c.span:][:c.span], b.row(k)
		for l := k; l < q; l++ {
			if l == k || !p.lacks(c.Texts[level], l) {
				b.upper[k*q+l] = dd.Float{Hi: hi[p.order[l]], Lo: lo[p.order[l]]}
			}
		}
		row[0] = dd.Float{Hi: hi[c.span-1], Lo: lo[c.span-1]}
		for j := q; j < c.span-1; j++ {
			row[1+j-q] = dd.Float{Hi: hi[j], Lo: lo[j]}
		}
		for _, link := range links {
			if sum := &row[b.place[link.b]]; int(link.a) == column {
				*sum = accumulated(*sum, link.value, 0)
			}
		}
	}
	b.eliminate()
	b.orthogonalise(b.rows, len(b.columns))
}

// takeOut notes that what column k of a block explains is to leave within.
func (p *problem) takeOut(b *block, k int) {
	b.add(b.inverse[k].Scale(-p.summary.unit), b.row(k), b.columns[len(b.dense):])
}

// absorbFlat takes the flat columns of every block out of within.
func (p *problem) absorbFlat() {
	before := make([]float64, p.n)
	for j := range before {
		before[j] = p.within.At(j, j).Hi
	}
	type absorbed struct {
		*block
		spent, logDet float64
	}
	for _, a := range sideBySide(len(p.shares), func(i int) (a absorbed) {
		a.block = p.newBlock()
		for level := p.shares[i].from; level < p.shares[i].to; level++ {
			p.load(a.block, level)
			for k := range p.flat {
				if !a.aliased(k) {
					p.takeOut(a.block, k)
					a.spent, a.logDet = a.spent+p.summary.Tally(p.Blocked, level).Typical, a.logDet+math.Log(a.upper[k*a.q+k].Hi*p.summary.unit)
				}
			}
		}
		return a
	}) {
		a.addTo(&p.within)
		p.spent, p.logDet = p.spent+a.spent, p.logDet+a.logDet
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

// split takes the columns under bars out of a share's blocks, and keeps each level's [R·W B].
func (p *problem) split(s *share) *block {
	b, q, whiten := p.newBlock(), len(p.order)-p.flat, p.inBlock(func(bar int) square { return p.whiten[bar] })
	dense, levels := len(b.dense), int(s.to-s.from)
	columns := dense * levels
	for level := s.from; p.links != nil && level < s.to; level++ {
		columns += len(p.links[level])
	}
	between, slots, widths := make([]float64, 0, q*(q*levels+columns)), make([]int32, 0, columns), make([]int32, 0, levels)
	for level := s.from; level < s.to; level++ {
		p.load(b, level)
		start := len(slots)
		for _, column := range b.columns {
			if p.slot[column] >= 0 {
				slots = append(slots, p.slot[column])
			}
		}
		widths = append(widths, int32(len(slots)-start))
		for k := p.flat; k < len(p.order); k++ {
			row, scale := b.row(k), math.Sqrt(b.inverse[k].Hi*p.summary.unit)
			if !b.aliased(k) {
				p.takeOut(b, k)
			}
			for i := range q {
				sum := 0.0
				for l := k; l < len(p.order); l++ {
					sum += b.upper[k*b.q+l].Hi * whiten.a[(l-p.flat)*q+i]
				}
				between = append(between, sum*scale)
			}
			for i, column := range b.columns {
				if v := row[i].Hi; p.slot[column] >= 0 {
					if i < dense {
						v = residual(row, b.columns, p.basis.Regression(int(column)))
					}
					between = append(between, v*scale)
				}
			}
		}
		if typical := p.summary.typicalDiscount(); typical != 1 {
			s.fresh = append(s.fresh, max(erased, p.summary.Tally(p.Blocked, level).Typical/typical))
		}
	}
	s.between, s.columns, s.widths = between, slots, widths
	return b
}

// residual is the product of a regression with a row that is given in some columns.
func residual(row []dd.Float, columns []int32, regression kernel.Vector) float64 {
	var sum dd.Float
	for j, column := range columns {
		if int(column) < len(regression.Hi) {
			p := dd.Product(regression.Hi[column], row[j].Hi)
			sum = piled(sum, p.Hi, p.Lo+(regression.Lo[column]*row[j].Hi+regression.Hi[column]*row[j].Lo))
		}
	}
	return sum.Hi + sum.Lo
}

// splitPooled leaves within what no level's weights can explain, as base.
func (p *problem) splitPooled() {
	if len(p.order) > p.flat {
		for _, b := range sideBySide(len(p.shares), func(i int) *block { return p.split(&p.shares[i]) }) {
			b.addTo(&p.within)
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
	var parts []square
	for i, bar := range p.Bars {
		if bar.Category == p.Blocked {
			parts = append(parts, of(i))
		}
	}
	return diagonal(parts)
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
