package pool

import (
	"iter"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// Places say where a summary's columns are among those of a dense one; -1 is nowhere.
type Places struct {
	Dim    int       // of the dense summary, which may have further columns of zeros
	Common []int32   // by column of X
	Own    [][]int32 // by category, and then by level·width + column; nil is all -1
}

func (p *Places) of(category int, column int32) int32 {
	if p.Own[category] == nil {
		return -1
	}
	return p.Own[category][column]
}

// ofLevel appends the places of a level's [Z X y], where y is at p.Dim.
func (p *Places) ofLevel(dst []int32, category, width int, level int32) []int32 {
	for k := range int32(width) {
		dst = append(dst, p.of(category, level*int32(width)+k))
	}
	return append(append(dst, p.Common...), int32(p.Dim))
}

// Stats returns the dense summary of some of the columns.
func (s *Summary) Stats(p Places) (*blr.Stats, error) {
	m := s.matrix(p, p.Dim+1)
	return newStats(&m, s.Count(), s.typicalDiscount(), s.logWeights*s.unit)
}

func newStats(m *ldl.Matrix, count, cost, logWeights float64) (*blr.Stats, error) {
	return blr.FromSums(blr.Sums{
		Dim: m.N - 1, High: m.Packed.Hi, Low: m.Packed.Lo,
		Count: [2]float64{count}, CountSquares: [2]float64{count * cost}, LogWeights: [2]float64{logWeights},
	})
}

// matrix returns the cross-products of the placed columns and y, in a matrix of side n.
func (s *Summary) matrix(p Places, n int) (m ldl.Matrix) {
	m.Reset(n)
	add := func(i, j int32, v dd.Float) {
		if i >= 0 && j >= 0 {
			m.Add(int(i), int(j), v.Scale(s.unit))
		}
	}
	at := p.ofLevel(nil, 0, 0, 0)
	for i := range at {
		for j := i; j < len(at); j++ {
			add(at[i], at[j], s.common.At(i, j))
		}
	}
	for i := range s.Categories {
		c := &s.Categories[i]
		for level := int32(0); p.Own[i] != nil && int(level) < len(c.Texts); level++ {
			at = p.ofLevel(at[:0], i, c.Width, level)
			for k := range c.Width {
				for j := k; j < c.span; j++ {
					add(at[k], at[j], c.sums(level).At(k*c.span+j))
				}
			}
		}
	}
	for _, x := range s.crossings {
		if p.Own[x.a] == nil || p.Own[x.b] == nil {
			continue
		}
		for term := range x.all {
			add(p.Own[x.a][term.a], p.Own[x.b][term.b], dd.From(term.value))
		}
	}
	return m
}

// SetStats fills a summary that has levels but no rows from a dense one. That has no
// count for each level, so the rows are shared out by the levels' sums of squares.
func (s *Summary) SetStats(stats *blr.Stats, p Places) {
	v := stats.Sums()
	m := ldl.Matrix{N: v.Dim + 1, Packed: kernel.Vector{Hi: v.High, Lo: v.Low}}
	get := func(i, j int32) dd.Float {
		if i < 0 || j < 0 {
			return dd.Float{}
		}
		return m.At(int(i), int(j))
	}
	s.count, s.squares, s.logWeights = v.Count[0], v.CountSquares[0], v.LogWeights[0]
	at := p.ofLevel(nil, 0, 0, 0)
	for i := range at {
		for j := i; j < len(at); j++ {
			s.common.Set(i, j, get(at[i], at[j]))
		}
	}
	for i := range s.Categories {
		c, total := &s.Categories[i], 0.0
		for level := range int32(len(c.Texts)) {
			at = p.ofLevel(at[:0], i, c.Width, level)
			for k := range c.Width {
				for j := range c.span {
					c.sums(level).Set(k*c.span+j, get(at[k], at[j]))
				}
			}
			c.record(level)[0], total = c.sums(level).Hi[0], total+c.sums(level).Hi[0]
		}
		for level := range int32(len(c.Texts)) {
			record := c.record(level)
			if record[0] *= s.count / max(total, ldl.LeastProduct); s.squares == s.count {
				record[0] = max(record[0], 1)
			}
			record[1] = record[0] * min(record[0], s.typicalDiscount())
		}
	}
	for i := range s.crossings {
		x := &s.crossings[i]
		for a, from := range p.Own[x.a] {
			for b, to := range p.Own[x.b] {
				x.add(int32(a), int32(b), get(from, to))
			}
		}
	}
}

// A Choice is some of one category's columns, in any order.
type Choice struct {
	Category int
	Columns  []int
}

// Select returns the summary of the same rows with some of the columns of X, and a
// category for each choice.
func (s *Summary) Select(common []int, choices []Choice) *Summary {
	var widths []int
	for _, choice := range choices {
		widths = append(widths, len(choice.Columns))
	}
	out := NewSummary(len(common), widths)
	out.count, out.squares, out.logWeights, out.unit = s.count, s.squares, s.logWeights, s.unit
	common = append(slices.Clip(common), s.common.N-1)
	out.common.SelectFrom(&s.common, common)
	for i, choice := range choices {
		to, from, columns := &out.Categories[i], &s.Categories[choice.Category], slices.Clone(choice.Columns)
		for _, j := range common {
			columns = append(columns, from.Width+j)
		}
		for _, name := range from.Texts {
			level := to.Place(name)
			copy(to.record(level)[:2], from.record(level))
			for k, row := range choice.Columns {
				for j, column := range columns {
					to.sums(level).Set(k*to.span+j, from.sums(level).At(row*from.span+column))
				}
			}
		}
	}
	for i := range out.crossings {
		x := &out.crossings[i]
		a, b := choices[x.a], choices[x.b]
		wa, wb := int32(s.Categories[a.Category].Width), int32(s.Categories[b.Category].Width)
		for p := range s.between(a.Category, b.Category) {
			if k, l := slices.Index(a.Columns, int(p.a%wa)), slices.Index(b.Columns, int(p.b%wb)); k >= 0 && l >= 0 {
				x.add(p.a/wa*int32(len(a.Columns))+int32(k), p.b/wb*int32(len(b.Columns))+int32(l), dd.From(p.value))
			}
		}
	}
	return out
}

// between yields the products of the columns of category a with those of b, which may be a itself.
func (s *Summary) between(a, b int) iter.Seq[product] {
	return func(yield func(product) bool) {
		c := &s.Categories[a]
		for column := int32(0); a == b && int(column) < c.Columns(); column++ {
			level, k := column/int32(c.Width), int(column)%c.Width
			for l := range c.Width {
				v, other := c.sums(level).At(k*c.span+l), level*int32(c.Width)+int32(l)
				if !yield(product{column, other, v.Hi}) || !yield(product{column, other, v.Lo}) {
					return
				}
			}
		}
		for _, x := range s.crossings {
			if x.a != min(a, b) || x.b != max(a, b) {
				continue
			}
			for p := range x.all {
				if a > b {
					p.a, p.b = p.b, p.a
				}
				if !yield(p) {
					return
				}
			}
		}
	}
}
