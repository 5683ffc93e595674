package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/intern"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// A Summary holds the cross-products of some rows, in double-double, and no prior. X are
// the columns that belong to no category. A row has the weight w and the discount λ.
type Summary struct {
	Categories []Category
	common     ldl.Matrix // [X y]ᵀ[X y]
	crossings  []crossing // one for each pair of categories

	count, squares, logWeights float64 // Σλ, Σλ² and Σλ·log w

	// All sums are stored over unit, so that forgetting need not touch every level.
	unit float64
}

// A Category holds Zᵀ[Z X y] for each of its levels.
type Category struct {
	Width        int   // columns of Z
	intern.Table       // of the levels, in order of arrival
	text         int64 // bytes of their names

	// A level's record is Σλ, Σλ², the sums' high halves row by row, and their low halves.
	records shelf[float64]
	span    int // columns of [Z X y]
}

const pageLevels = 1024

// A Row is one row, as a summary takes it and a belief predicts it.
type Row struct {
	Common kernel.Vector   // x, and then y
	Own    []kernel.Vector // by category: z
	Levels []int32         // by category; -1 for one that the summary lacks
	Weight float64
	joined kernel.Vector // ends in Common, and has room for any z before it

	// Only beliefs read these.
	Names []string  // by category, of the level
	Fixed []float64 // the row in the plan's fixed columns
}

// NewSummary returns the summary of no rows, with so many columns of X and of each Z.
func NewSummary(common int, widths []int) *Summary {
	s := &Summary{unit: 1}
	s.common.Reset(common + 1)
	for b, width := range widths {
		s.Categories = append(s.Categories, Category{Width: width, span: width + common + 1})
		for a := range b {
			s.crossings = append(s.crossings, crossing{a: a, b: b})
		}
	}
	return s
}

// NewRow returns a row of zeros that fits the summary.
func (s *Summary) NewRow(fixed int) *Row {
	n := len(s.Categories)
	widest := slices.Max(append(s.widths(), 0))
	joined := kernel.NewVector(widest + s.common.N)
	r := &Row{joined: joined, Common: joined.Slice(widest, len(joined.Hi)), Levels: make([]int32, n), Names: make([]string, n), Fixed: make([]float64, fixed), Weight: 1}
	for _, c := range s.Categories {
		r.Own = append(r.Own, kernel.NewVector(c.Width))
	}
	return r
}

// Clone returns an independent copy.
func (s *Summary) Clone() *Summary {
	c := *s
	c.common = ldl.Matrix{}
	c.common.CopyFrom(&s.common)
	c.Categories, c.crossings = slices.Clone(s.Categories), slices.Clone(s.crossings)
	for i := range c.Categories {
		to := &c.Categories[i]
		to.Table, to.records = to.Clone(), to.records.clone(0)
	}
	for i := range c.crossings {
		c.crossings[i] = c.crossings[i].clone()
	}
	return &c
}

// Count returns the number of rows, each at its discount.
func (s *Summary) Count() float64 { return s.count * s.unit }

// Rows is Count for one level of category c.
func (s *Summary) Rows(c int, level int32) float64 { return s.Categories[c].record(level)[0] * s.unit }

// levels counts those of category c, up to most. One that forgetting has left less than a row counts as so much.
func (s *Summary) levels(c int, most float64) (n float64) {
	for level := int32(0); int(level) < len(s.Categories[c].Texts) && n < most; level++ {
		n += min(1, s.Rows(c, level))
	}
	return min(n, most)
}

// effective is a record's effective number of rows, (Σλ)²/Σλ², with one more of the stored discount λ.
func effective(record []float64, λ float64) float64 {
	if sum := record[0] + λ; sum > 0 {
		return sum * sum / (record[1] + λ*λ)
	}
	return 0
}

// typicalDiscount is Σλ²/Σλ, which is 1 without forgetting.
func (s *Summary) typicalDiscount() float64 {
	if s.squares == 0 {
		return 1
	}
	return s.squares / s.count * s.unit
}

// Bytes is about the memory that the levels of a category take, and some products of a crossing.
func Bytes(common, width, levels, products int) int64 {
	const name = 100 // with its slots in the table
	c := Category{Width: width, span: width + common + 1}
	return int64(levels)*int64(8*c.stride()+name) + productBytes*int64(products)
}

// Bytes is about the memory that the summary takes.
func (s *Summary) Bytes() int64 {
	bytes := 16 * int64(len(s.common.Packed.Hi))
	for i := range s.Categories {
		bytes += Bytes(s.common.N-1, s.Categories[i].Width, len(s.Categories[i].Texts), 0) + s.Categories[i].text
	}
	for _, x := range s.crossings {
		bytes += productBytes * int64(x.len)
	}
	return bytes
}

// Place returns the place of a level, which it adds if need be.
func (c *Category) Place(name string) int32 {
	level := c.Find(name)
	if level < 0 {
		var code [1]int32
		intern.Codes(&c.Table, code[:], func(int) string { return name })
		level = code[0]
		c.addRecord(level, name)
	}
	return level
}

// addRecord gives the next level a record of zeros.
func (c *Category) addRecord(level int32, name string) {
	if level%pageLevels == 0 {
		c.records.addPage(pageLevels * c.stride())
	}
	page := &c.records.pages[level/pageLevels]
	*page, c.text = append(*page, make([]float64, c.stride())...), c.text+int64(len(name))
}

// Columns returns how many columns all levels have together.
func (c *Category) Columns() int { return c.Width * len(c.Texts) }

func (c *Category) stride() int { return 2 + 2*c.Width*c.span }

func (c *Category) record(level int32) []float64 {
	stride := c.stride()
	return c.records.pages[uint32(level)/pageLevels][int(uint32(level)%pageLevels)*stride:][:stride]
}

// sums returns a level's Zᵀ[Z X y], row by row.
func (c *Category) sums(level int32) kernel.Vector {
	record, n := c.record(level), c.Width*c.span
	return kernel.Vector{Hi: record[2:][:n], Lo: record[2+n:]}
}

// sum returns entry i of a record's sums.
func (c *Category) sum(record []float64, i int) dd.Float {
	return dd.Float{Hi: record[2+i], Lo: record[2+c.Width*c.span+i]}
}

// Prefetch starts to bring a level into the cache.
func (c *Category) Prefetch(level int32) {
	record := c.record(level)
	kernel.Vector{Hi: record[:len(record)/2], Lo: record[len(record)/2:]}.Prefetch()
}

// Add adds a row with the discount λ. Its levels must have been placed.
func (s *Summary) Add(r *Row, λ float64) {
	w := r.Weight * (λ / s.unit)
	if y := s.common.N - 1; !slices.ContainsFunc(r.Common.Lo, func(low float64) bool { return low != 0 }) {
		s.common.AddOuter(r.Common.Hi[:y], r.Common.At(y), w)
	} else {
		for i := range s.common.N {
			s.common.Row(i).AddScaled(r.Common.At(i).Scale(w), r.Common.Slice(i, y+1))
		}
	}
	s.AddToLevels(r, λ)
}

// AddCommon adds many rows' [X y], which is quicker than Add. Each row must then go to
// AddToLevels. Nil discounts are ones, and others are overwritten.
func (s *Summary) AddCommon(cross *kernel.Cross, rows kernel.Rows, discounts []float64) {
	if discounts == nil && s.unit != 1 {
		discounts = slices.Repeat([]float64{1}, len(rows.Y))
	}
	for i := range discounts {
		if discounts[i] /= s.unit; rows.Weights != nil {
			discounts[i] *= rows.Weights[i]
		}
	}
	if discounts != nil {
		rows.Weights = discounts
	}
	cross.Add(s.common.Packed, &rows)
}

// AddToLevels is the part of Add that AddCommon leaves.
func (s *Summary) AddToLevels(r *Row, λ float64) {
	λ /= s.unit
	if s.count, s.squares = s.count+λ, s.squares+λ*λ; r.Weight != 1 {
		s.logWeights += λ * math.Log(r.Weight)
	}
	w := r.Weight * λ
	for i := range s.Categories {
		c, z := &s.Categories[i], &r.Own[i]
		record, q := c.record(r.Levels[i]), c.Width
		record[0], record[1] = record[0]+λ, record[1]+λ*λ
		// One run of whole vectors is quicker than two, each with a tail.
		all := r.joined.Slice(len(r.joined.Hi)-c.span, len(r.joined.Hi))
		for k := range q {
			all.Hi[k], all.Lo[k] = z.Hi[k], z.Lo[k]
		}
		for k := range q {
			addScaledShort(record[2+k*c.span:], record[2+(q+k)*c.span:], weighted(dd.Float{Hi: z.Hi[k], Lo: z.Lo[k]}, w), &all)
		}
	}
	for i := range s.crossings {
		x := &s.crossings[i]
		za, zb := &r.Own[x.a], &r.Own[x.b]
		for k := range za.Hi {
			wz := weighted(za.At(k), w)
			for l := range zb.Hi {
				x.add(r.Levels[x.a]*int32(len(za.Hi))+int32(k), r.Levels[x.b]*int32(len(zb.Hi))+int32(l), wz.Mul(dd.Float{Hi: zb.Hi[l], Lo: zb.Lo[l]}))
			}
		}
		x.compactIfDue(s)
	}
}

func weighted(z dd.Float, w float64) dd.Float {
	if w == 1 {
		return z
	}
	return z.Scale(w)
}

const (
	leastUnit = 0x1p-8  // so that levels are looked at every 8 half-lives
	erased    = 0x1p-50 // of a row: a level with less is dropped
)

// Renumbers reports whether Discount would drop the erased levels, and so move the others.
func (s *Summary) Renumbers(factor float64) bool { return s.unit*factor < leastUnit }

// Discount makes every row so far count for factor of what it did, in O(1) on average.
func (s *Summary) Discount(factor float64) {
	due := s.Renumbers(factor)
	if s.unit *= factor; due {
		*s = *s.sweep()
	}
}

// sweep returns a copy with a unit of 1, and no erased level.
func (s *Summary) sweep() *Summary {
	swept := NewSummary(s.common.N-1, s.widths())
	swept.Merge(s)
	return swept
}

// Swept returns the summary if it has no erased level, and otherwise a copy without them.
func (s *Summary) Swept() *Summary {
	for c := 0; c < len(s.Categories) && s.typicalDiscount() != 1; c++ {
		for level := range int32(len(s.Categories[c].Texts)) {
			if s.Rows(c, level) < erased {
				return s.sweep()
			}
		}
	}
	return s
}

func (s *Summary) widths() (widths []int) {
	for _, c := range s.Categories {
		widths = append(widths, c.Width)
	}
	return widths
}

// Merge adds the rows of a summary with the same columns, less its erased levels.
func (s *Summary) Merge(o *Summary) {
	ratio := o.unit / s.unit
	s.common.Packed.AddScaled(dd.From(ratio), o.common.Packed)
	s.count, s.squares, s.logWeights = s.count+ratio*o.count, s.squares+ratio*ratio*o.squares, s.logWeights+ratio*o.logWeights
	moved := make([][]int32, len(s.Categories)) // by category and column of o
	for i := range s.Categories {
		to, from := &s.Categories[i], &o.Categories[i]
		moved[i] = slices.Repeat([]int32{-1}, from.Columns())
		for j, name := range from.Texts {
			theirs := from.record(int32(j))
			if theirs[0]*o.unit < erased {
				continue
			}
			level := to.Place(name)
			ours := to.record(level)
			ours[0], ours[1] = ours[0]+ratio*theirs[0], ours[1]+ratio*ratio*theirs[1]
			to.sums(level).AddScaled(dd.From(ratio), from.sums(int32(j)))
			for k := range to.Width {
				moved[i][j*to.Width+k] = level*int32(to.Width) + int32(k)
			}
		}
	}
	for i := range s.crossings {
		x := &s.crossings[i]
		for p := range o.crossings[i].all {
			if a, b := moved[x.a][p.a], moved[x.b][p.b]; a >= 0 && b >= 0 {
				x.add(a, b, dd.Product(ratio, p.value))
			}
		}
		x.compactIfDue(s)
	}
}
