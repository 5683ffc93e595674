package pool

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// A Plan says what is believed of each of a summary's columns. A category other than the
// blocked one is either among the fixed columns, or wholly under bars.
type Plan struct {
	Fixed Places
	Prior blr.PerWeight // of the fixed columns and the noise
	Bars  []Bar
	Cost  float64 // of a fixed column, as in [blr.Stats.SetWeightCost]; 0 for the rows' typical discount

	// Blocked is the category whose levels are eliminated one by one. Its columns that are
	// under no bar are flat, except where Drops, if not nil, says that a level lacks one.
	Blocked int
	Drops   func(level string, column int) bool
}

// A Bar is some columns of a category, whose weights in each level are drawn from one
// normal distribution about zero.
type Bar Choice

// A Flaw is why rows cannot tell a bar's spread.
type Flaw int

// The flaws of a bar.
const (
	Sound     Flaw = iota
	OneLevel       // or none, or what forgetting has left of others
	Saturated      // no level has more rows than columns, so the spread is one with a noise that is not known
	Redundant      // a column is zero, a combination of the others, or one that the fixed columns can stand in for
	Absorbed       // the fixed columns can do all that its own can
	Twinned        // an earlier bar splits the rows in the same way
	Entangled      // in every level some spreads or correlations can stand in for others, so the rows tell only their sums
)

// searched reports whether a bar's Σ is learned, as far as its rows reach.
func (f Flaw) searched() bool { return f != OneLevel && f != Absorbed && f != Twinned }

// arrangement numbers all the columns outside the blocks: the p fixed ones, then y, then the rest.
type arrangement struct {
	Plan
	all  Places
	n    int
	rest []int // the categories of the second tier

	order []int // the blocked category's columns, with the flat ones first
	flat  int
}

func arrange(s *Summary, plan Plan) arrangement {
	a := arrangement{Plan: plan, all: plan.Fixed, n: plan.Fixed.Dim + 1}
	a.all.Own, a.Cost = slices.Clone(a.all.Own), cmp.Or(a.Cost, s.typicalDiscount())
	var pooled []int
	for _, bar := range plan.Bars {
		if c := bar.Category; c == plan.Blocked {
			pooled = append(pooled, bar.Columns...)
		} else if !slices.Contains(a.rest, c) {
			a.rest = append(a.rest, c)
		}
	}
	a.placeRest(s)
	for k := range s.Categories[plan.Blocked].Width {
		if !slices.Contains(pooled, k) {
			a.order = append(a.order, k)
		}
	}
	a.flat, a.order = len(a.order), append(a.order, pooled...)
	return a
}

// placeRest numbers the columns of the second tier that have no number yet.
func (a *arrangement) placeRest(s *Summary) {
	for _, c := range a.rest {
		for len(a.all.Own[c]) < s.Categories[c].Columns() {
			a.all.Own[c], a.n = append(a.all.Own[c], int32(a.n)), a.n+1
		}
	}
}

// lacks reports whether a level of the blocked category lacks the column order[k].
func (a *arrangement) lacks(level string, k int) bool {
	return k < a.flat && a.Drops != nil && a.Drops(level, a.order[k])
}

// link returns, for each level of the blocked category, its products with the other
// categories. In each, a is the column within the level, and b is numbered as in all.
func (a *arrangement) link(s *Summary) [][]product {
	if len(s.Categories) == 1 {
		return nil
	}
	blocked := &s.Categories[a.Blocked]
	var sources []source
	for _, x := range s.crossings {
		if x.a == a.Blocked || x.b == a.Blocked {
			sources = append(sources, source{x.pages, x.b == a.Blocked, a.all.Own[x.a+x.b-a.Blocked]})
		}
	}
	sources = slices.DeleteFunc(sources, func(s source) bool { return s.places == nil })
	sorted, starts := sortByLevel(len(blocked.Texts), uint32(blocked.Width), sources)
	links := make([][]product, len(blocked.Texts))
	for level := range links {
		links[level] = slices.Clip(sorted[starts[level]:starts[level+1]])
	}
	return links
}

// whiten returns the W for which WᵀZᵀZW is the identity in a bar's average level. Spreads
// are learned in those coordinates, in which no unit or origin of a column matters.
func whiten(s *Summary, bar Bar, noiseKnown bool) (w square, flaw Flaw) {
	c, q := &s.Categories[bar.Category], len(bar.Columns)
	var f ldl.Factor
	f.Upper.Reset(q)
	sums, saturated := f.Upper.Packed, !noiseKnown
	for level := range int32(len(c.Texts)) {
		record, at := c.record(level), 0
		for k, row := range bar.Columns {
			for _, column := range bar.Columns[k:] {
				v := c.sum(record, row*c.span+column)
				sums.Set(at, accumulated(dd.Float{Hi: sums.Hi[at], Lo: sums.Lo[at]}, v.Hi, v.Lo))
				at++
			}
		}
		saturated = saturated && effective(record, 0) <= float64(q)*(1+1e-9)
	}
	f.Eliminate()
	switch w = newSquare(q); {
	case s.levels(bar.Category, 2) < 2:
		flaw = OneLevel
	case saturated:
		flaw = Saturated
	case f.Rank(q) < q:
		flaw = Redundant
	}
	for k := range q {
		scale := math.Sqrt(f.Inverse.At(k).Mul(dd.From(float64(len(c.Texts)) / s.unit)).Hi)
		for l, t := range f.Regression(k).Hi {
			w.row(l)[k] = t * scale
		}
	}
	return w, flaw
}

// twins reports whether two bars of different categories have the same levels under other
// names, and a column in common.
func twins(s *Summary, a, b Bar) bool {
	ca, cb := &s.Categories[a.Category], &s.Categories[b.Category]
	if a.Category == b.Category || len(ca.Texts) != len(cb.Texts) || len(ca.Texts) == 0 {
		return false
	}
	partner := slices.Repeat([]int32{-1}, len(ca.Texts))
	for p := range s.between(a.Category, b.Category) {
		la, lb := p.a/int32(ca.Width), p.b/int32(cb.Width)
		if partner[la] >= 0 && partner[la] != lb {
			return false
		}
		partner[la] = lb
	}
	return partner[0] >= 0 && slices.ContainsFunc(a.Columns, func(k int) bool {
		return slices.ContainsFunc(b.Columns, func(l int) bool { return ca.sums(0).Hi[k*ca.span+k] == cb.sums(partner[0]).Hi[l*cb.span+l] })
	})
}
