package encode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/terms"
)

// A Grouping is the terms that have the same categories, and so the same combinations, such as
// g and x:g. Those in bars are never in one grouping with those that are not.
type Grouping struct {
	Terms []int
	Width int // columns for each combination
	Label string
	Bars  bool

	columns []string // in the order of a key's levels
	written []string // in the order of Label
}

// Spell joins a combination's levels as Label does its columns.
func (g *Grouping) Spell(k Key) string {
	levels, spelt := k.Levels(len(g.columns)), make([]string, len(g.written))
	for i, column := range g.written {
		spelt[i] = levels[slices.Index(g.columns, column)]
	}
	return strings.Join(spelt, ":")
}

func (d *Design) findGroupings() error {
	inBars := 0
	for t := range d.Plans {
		p, bar := &d.Plans[t], d.BarOf(t)
		if p.Grouping = -1; len(p.Factors) == 0 {
			continue
		}
		var labels, columns []string
		for _, place := range p.Factors {
			v := d.Variables[place]
			if labels, columns = append(labels, v.Label), append(columns, v.Column()); bar != nil && !v.Group {
				return &terms.ColumnError{Column: v.Column(), Err: fmt.Errorf("in (%s), %s is a category, and the left of a bar takes numbers; write as.numeric(%[2]s) if it is true or false, as.numeric(%[4]s == \"b\") for each level b but the reference, or (1 | %[3]s/%[4]s) for one spread among them all", d.Label(t), v.Label, bar.Group, v.Column())}
			}
		}
		p.Grouping = slices.IndexFunc(d.Groupings, func(f Grouping) bool { return slices.Equal(d.Plans[f.Terms[0]].Factors, p.Factors) })
		if p.Grouping < 0 {
			g := Grouping{Label: strings.Join(labels, ":"), columns: columns, written: columns}
			if bar != nil {
				g.Label, g.Bars, g.written = bar.Group, true, bar.Columns
			}
			p.Grouping, d.Groupings = len(d.Groupings), append(d.Groupings, g)
		}
		f := &d.Groupings[p.Grouping]
		if p.Start, f.Width, f.Terms = f.Width, f.Width+p.Width, append(f.Terms, t); bar != nil {
			inBars += p.Width
		}
	}
	if inBars > terms.MaxBarWeights {
		return fmt.Errorf("the bars have %d columns, and the limit is %d", inBars, terms.MaxBarWeights)
	}
	return nil
}
