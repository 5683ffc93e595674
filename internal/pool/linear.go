package pool

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// A Piece multiplies the weights of one level, which need not have had a row.
type Piece struct {
	Category int // the blocked one, or one under bars
	Level    string
	Z        []float64
}

// Linear returns the belief about fixed·β plus the pieces, no two of which are of one level.
// Given the other tiers the blocks are independent, so each piece passes its own by itself.
func (p *Posterior) Linear(w *Scratch, fixed []float64, pieces []Piece) blr.Dist {
	w.answers = w.answers[:0]
	for i := range p.variants {
		if i != base {
			p.passPieces(&w.passage, p.variants[i].tiers, fixed, pieces)
		}
		w.answers = append(w.answers, p.variants[i].predict(&w.passage, p.all.Dim, math.Inf(1)))
	}
	return p.combine(w.answers, len(pieces) > 0)
}

func (p *Posterior) passPieces(w *passage, t *tiers, fixed []float64, pieces []Piece) {
	s, y := p.Summary, p.all.Dim
	w.x, w.variance = append(append(w.x[:0], fixed...), make([]float64, p.n-y)...), 0
	row := Row{Own: make([]kernel.Vector, len(s.Categories)), Levels: make([]int32, len(s.Categories)), Names: make([]string, len(s.Categories))}
	largest, blocks := make([]float64, y), 0.0
	for _, piece := range pieces {
		c, level := piece.Category, s.Categories[piece.Category].Find(piece.Level)
		if c != p.Blocked {
			p.enterSecond(w, t, c, level, piece.Z)
			continue
		}
		for j := range largest {
			largest[j] = max(largest[j], math.Abs(w.x[j]))
		}
		row.Own[c], row.Levels[c], row.Names[c] = kernel.Vector{Hi: piece.Z, Lo: make([]float64, len(piece.Z))}, level, piece.Level
		p.passBlock(w, s, t, &row)
		blocks++
	}
	for j := 0; p.flat > 0 && j < y; j++ { // a column that the blocks explain must be left exactly zero
		if math.Abs(w.x[j]) <= ldl.AliasTolerance*math.Sqrt(blocks)*largest[j] {
			w.x[j] = 0
		}
	}
	w.passSecond(t, y)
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
