package pool

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// A Sum adds up multiples of any levels' weights, where a row has one level of each category.
// Given the other tiers the blocks are independent, so each level passes its own by itself.
type Sum struct {
	posterior *Posterior
	passages  []passage // by variant
	largest   []float64 // that each fixed column has been on the way
	levels    float64

	row     Row
	answers []blr.Dist
}

// NewSum returns an empty one.
func (p *Posterior) NewSum() *Sum {
	s := &Sum{posterior: p, passages: make([]passage, len(p.variants)), largest: make([]float64, p.n), row: *p.Summary.NewRow(0)}
	for i := range s.passages {
		s.passages[i].x = make([]float64, p.n)
	}
	return s
}

// Set makes s the same sum as another.
func (s *Sum) Set(other *Sum) {
	for i := range s.passages {
		copy(s.passages[i].x, other.passages[i].x)
		s.passages[i].variance = other.passages[i].variance
	}
	copy(s.largest, other.largest)
	s.levels = other.levels
}

// Add adds z times the weights of a level that the sum lacks, and that need not have had a row.
// Its category is the blocked one, or one under bars.
func (s *Sum) Add(c int, name string, z []float64) {
	p, level := s.posterior, s.posterior.Summary.Categories[c].Find(name)
	s.row.Own[c].Hi, s.row.Levels[c], s.row.Names[c] = z, level, name
	for i := range s.passages {
		switch w, t := &s.passages[i], p.variants[i].tiers; {
		case i == base:
		case c == p.Blocked:
			p.passBlock(w, p.Summary, t, &s.row)
		default:
			p.enterSecond(w, t, c, level, z)
		}
	}
	if s.levels++; p.flat == 0 || c != p.Blocked {
		return
	}
	x := s.passages[0].x
	for _, j := range p.all.Common {
		s.largest[j] = max(s.largest[j], math.Abs(x[j]))
	}
	for i := 0; 0 <= level && int(level) < len(p.links) && i < len(p.links[level]); i++ {
		j := p.links[level][i].b
		s.largest[j] = max(s.largest[j], math.Abs(x[j]))
	}
}

// Plus returns the belief about the sum plus fixed·β. It uses the sum up.
func (s *Sum) Plus(fixed []float64) blr.Dist {
	p, y := s.posterior, s.posterior.all.Dim
	tolerance := ldl.AliasTolerance * math.Sqrt(s.levels)
	s.answers = s.answers[:0]
	for i := range p.variants {
		w := &s.passages[i]
		if i == base {
			w = &s.passages[0]
		} else {
			kernel.Axpy(w.x[:y], 1, fixed)
			for j := 0; p.flat > 0 && j < y; j++ { // a column that the blocks explain must be left exactly zero
				if s.largest[j] != 0 && math.Abs(w.x[j]) <= tolerance*s.largest[j] {
					w.x[j] = 0
				}
			}
			w.passSecond(p.variants[i].tiers, y)
		}
		s.answers = append(s.answers, p.variants[i].predict(w, y, math.Inf(1)))
	}
	return p.combine(s.answers, s.levels > 0)
}

// Totals returns the weighted sum over the rows of each column of X, and of each category by
// level·width + column. The summary holds these as products with a column of ones: that of X
// if the category is -1, and otherwise the one that each level of the category has.
func (s *Summary) Totals(category, ones int) (common []float64, own [][]float64) {
	common, own = make([]float64, s.common.N-1), make([][]float64, len(s.Categories))
	for i := range own {
		c := &s.Categories[i]
		own[i] = make([]float64, c.Columns())
		for column := 0; category < 0 && column < c.Columns(); column++ {
			own[i][column] = c.sum(c.record(int32(column/c.Width)), column%c.Width*c.span+c.Width+ones).Hi
		}
		if category >= 0 {
			for p := range s.between(category, i) {
				if int(p.a)%s.Categories[category].Width == ones {
					own[i][p.b] += p.value
				}
			}
		}
	}
	for j := range common {
		if category < 0 {
			common[j] = s.common.At(min(j, ones), max(j, ones)).Hi
			continue
		}
		c := &s.Categories[category]
		for level := range int32(len(c.Texts)) {
			common[j] += c.sum(c.record(level), ones*c.span+c.Width+j).Hi
		}
	}
	return common, own
}
