package pool

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// findEntangled flags the sound bars of a category if their Σ could change and leave every level's ZΣZᵀ as it is.
// With ZᵀZ = RᵀR, the entries of RΣRᵀ are linear in those of Σ, so that is a question of rank.
func (p *problem) findEntangled(category int) {
	var bars, columns []int
	var whiten []square
	var entries [][2]int // of Σ, on and above the diagonal
	for i, bar := range p.Bars {
		if bar.Category != category || p.flaws[i] != Sound {
			continue
		}
		for k := range bar.Columns {
			for l := range k + 1 {
				entries = append(entries, [2]int{len(columns) + l, len(columns) + k})
			}
		}
		bars, columns, whiten = append(bars, i), append(columns, bar.Columns...), append(whiten, p.whiten[i])
	}
	if len(entries) < 2 {
		return
	}
	var level small
	var told ldl.Matrix
	told.Reset(len(entries) + 1) // the last column is spare
	c, w, row := &p.summary.Categories[category], diagonal(whiten), make([]float64, len(entries))
	for at, rows, enough := 0, 0, len(entries); at < len(c.Texts); at++ {
		root := level.root(c, int32(at), columns, w)
		for i, a := range root {
			for _, b := range root[:i+1] {
				for j, e := range entries {
					row[j] = a[e[0]]*b[e[1]] + a[e[1]]*b[e[0]]
				}
				told.AddOuter(row, dd.Float{}, 1)
				rows++
			}
		}
		if rows >= enough || at == len(c.Texts)-1 { // as a rule the first few levels settle it
			var f ldl.Factor
			f.Upper.CopyFrom(&told)
			if f.Eliminate(); f.Rank(len(entries)) == len(entries) {
				return
			}
			enough = 2 * rows
		}
	}
	for _, i := range bars {
		p.flaws[i] = Entangled
	}
}

// root returns the rows of R·W for some columns of a level, each scaled to a length of 1.
func (f *small) root(c *Category, level int32, columns []int, w square) (rows [][]float64) {
	q, record := len(columns), c.record(level)
	f.reset(q)
	for k := range q {
		for l := k; l < q; l++ {
			f.upper[k*q+l] = c.sum(record, columns[k]*c.span+columns[l])
		}
	}
	f.eliminate()
	for k := range q {
		if f.aliased(k) {
			continue
		}
		row := make([]float64, q)
		for l := k; l < q; l++ {
			axpy(row, f.upper[k*q+l].Hi/f.upper[k*q+k].Hi, w.row(l))
		}
		if length := math.Sqrt(dot(row, row)); length > 0 {
			rows = append(rows, make([]float64, q))
			axpy(rows[len(rows)-1], 1/length, row)
		}
	}
	return rows
}
