package engine

import (
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
)

func (l *summing) growth(p part, planned *plan) (int64, error) {
	d := p.Design
	if !d.HasCategories {
		before := max(l.width, planned.width)
		planned.width = d.Dense
		return summaryBytes(d.Dense) - summaryBytes(before), nil
	}
	var before, names int64
	if planned.columns == nil {
		planned.columns = l.columns(d)
	}
	if l.bytes() > 0 || planned.rows > 0 {
		before = l.plannedBytes(d, planned)
	}
	defer p.rows.Release(p.rows.Mark())
	for i, g := range d.Groupings {
		// Past MaxWeights this is the one large grouping, and it is enough to know that all its keys could be new.
		if most := min(p.len(), len(p.rows.Terms[g.Terms[0]].Keys)); planned.columns[i] > MaxWeights && planned.columns[i]/g.Width+most <= MaxLevels {
			planned.columns[i] += most * g.Width
			for _, k := range p.rows.Terms[g.Terms[0]].Keys[:most] {
				names += int64(len(k))
			}
			continue
		}
		p.rows.LookUp(g.Terms[0], p.from, p.to, func(k encode.Key) int32 {
			if c := (encode.Combination{Term: g.Terms[0], Key: k}); !l.knows(c) && planned.claim(c) {
				planned.columns[i], names = planned.columns[i]+g.Width, names+keyBytes(k)*int64(len(g.Terms))
			}
			return 0
		})
	}
	planned.rows += p.len()
	return max(0, l.plannedBytes(d, planned)-before) + names, checkColumns(d, planned.columns)
}

func (l *summing) knows(c encode.Combination) bool {
	if l.blocks != nil {
		return l.blocks.sums.Categories[l.blocks.design.Plans[c.Term].Grouping].Find(string(c.Key)) >= 0
	}
	_, known := l.start[c]
	return known
}

// columns returns how many each grouping has.
func (l *summing) columns(d *encode.Design) []int {
	if l.blocks != nil {
		return l.blocks.columns()
	}
	columns := make([]int, len(d.Groupings))
	for _, c := range l.listed {
		columns[d.Plans[c.Term].Grouping] += d.Plans[c.Term].Width
	}
	return columns
}

// needsBlocks reports whether groupings with so many columns are past a dense summary, whose width it also returns.
func needsBlocks(d *encode.Design, columns []int) (needs bool, width int) {
	width = d.Dense
	for _, n := range columns {
		width, needs = width+n, needs || n > manyToAdd
	}
	return needs || width > MaxWeights || len(d.Bars) > 0, width
}

// plannedBytes is the most memory that a plan can come to, beside the crossings that blocks have already.
func (l *summing) plannedBytes(d *encode.Design, planned *plan) int64 {
	needs, width := needsBlocks(d, planned.columns)
	if !needs && l.blocks == nil {
		return summaryBytes(width)
	}
	bytes, earlier := summaryBytes(d.Dense)+denseBytes(d, planned.columns), 0
	for i, g := range d.Groupings {
		bytes += pool.Bytes(d.Dense, g.Width, planned.columns[i]/g.Width, planned.rows*earlier*g.Width)
		earlier += g.Width
	}
	return bytes
}

// denseBytes is the size of the dense system that solving blocks may leave. It counts among their bytes.
func denseBytes(d *encode.Design, columns []int) int64 {
	_, width := needsBlocks(d, columns)
	if width > MaxWeights || len(d.Bars) > 0 {
		width -= slices.Max(columns)
	}
	return summaryBytes(width)
}

// useBlocks readies the learner's blocks for a change, and makes them if it has none.
func (l *summing) useBlocks(d *encode.Design) {
	if l.blocks == nil {
		l.design = d
		l.blocks, l.summary = blocksOf(&l.summary), summary{design: d}
	}
	l.blocks = l.blocks.own()
}

// ready gives the learner a summary to change.
func (l *summing) ready(d *encode.Design) {
	if l.blocks != nil || len(d.Bars) > 0 {
		l.useBlocks(d)
	} else if l.stats == nil {
		l.summary = newSummary(d)
	}
}

// outgrown moves to blocks if the combinations that have been placed need them, and reports whether it has them.
func (l *summing) outgrown() bool {
	if l.blocks == nil && l.width > max(manyToAdd, l.stats.Dim()) {
		if needs, _ := needsBlocks(l.design, l.columns(l.design)); needs {
			l.useBlocks(l.design)
		}
	}
	return l.blocks != nil
}

// addRows is that of [summary], for whichever kind the learner has.
func (l *summing) addRows(rows *encode.Rows, from, to int, discounts []float64) error {
	defer rows.Release(rows.Mark())
	var columns blr.Columns
	if l.blocks == nil {
		if done, err := l.addLone(rows, discounts); done {
			return err
		}
		columns = rows.Columns(from, to, l.place)
	}
	if !l.outgrown() {
		return l.addColumns(columns, discounts)
	}
	l.blocks.addRows(rows, from, to, discounts)
	return nil
}
