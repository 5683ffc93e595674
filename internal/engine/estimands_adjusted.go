package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
	"github.com/blr-go/blr/internal/terms"
)

// categoriesOf returns a variable for each of a design's categories.
func categoriesOf(d *encode.Design) (all []*terms.Variable) {
	for _, plan := range d.Plans {
		for _, place := range plan.Factors {
			if v := d.Variables[place]; placeAmong(all, v) < 0 {
				all = append(all, v)
			}
		}
	}
	return all
}

// placeAmong finds a category, which a formula may mention in several ways, as g and (x | g) do.
func placeAmong(categories []*terms.Variable, v *terms.Variable) int {
	return slices.IndexFunc(categories, func(c *terms.Variable) bool { return c.Column() == v.Column() })
}

// findCategories returns the categories that what joins with colons, or nil if it is anything
// else. Each goes by its label, its column or, if it alone reads that, the column it is cut from.
func findCategories(d *encode.Design, what string) []*terms.Variable {
	all, bare := categoriesOf(d), strings.NewReplacer(" ", "", "`", "").Replace
	find := func(name string) *terms.Variable {
		for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
			for _, spell := range []func(*terms.Variable) string{
				func(v *terms.Variable) string { return v.Label },
				(*terms.Variable).Column,
				func(v *terms.Variable) string { return strings.Join(v.Input.Columns(nil), ",") },
			} {
				if named := slices.DeleteFunc(slices.Clone(all), func(v *terms.Variable) bool { return !same(bare(spell(v)), bare(name)) }); len(named) == 1 {
					return named[0]
				}
				if slices.ContainsFunc(d.Variables, func(v *terms.Variable) bool { return same(v.Label, name) && placeAmong(all, v) < 0 }) {
					return nil // it is a weight's name
				}
			}
		}
		return nil
	}
	if v := find(what); v != nil {
		return []*terms.Variable{v}
	}
	var found []*terms.Variable
	for name := range strings.SplitSeq(what, ":") {
		v := find(name)
		if v == nil || slices.Contains(found, v) {
			return nil
		}
		found = append(found, v)
	}
	return found
}

// An adjustment works out the adjusted means of some categories' levels: the mean prediction over
// the rows, had each row been given that level. A bar is taken at zero, unless it is theirs alone.
type adjustment struct {
	*Estimands
	design     *encode.Design
	sums       *pool.Summary
	categories []*terms.Variable
	set        [][]int // by grouping and factor: its place among the categories, or -1
}

func (e *Estimands) adjust(b *blocks, plain *totals, categories []*terms.Variable) error {
	a, d := adjustment{Estimands: e, design: b.design, sums: b.sums, categories: categories}, b.design
	var labels []string
	for _, v := range categories {
		labels = append(labels, v.Label)
	}
	e.Category = strings.Join(labels, ":")
	for _, g := range d.Groupings {
		var set []int
		for _, place := range d.Plans[g.Terms[0]].Factors {
			set = append(set, placeAmong(categories, d.Variables[place]))
		}
		a.set = append(a.set, set)
	}
	levels, err := a.levels()
	if err != nil {
		return err
	}
	var common []float64
	var own [][]float64
	if plain != nil && plain.weight > 0 {
		common, own = plain.means(b)
	} else if common, own, err = a.means(); err != nil {
		return err
	}
	e.own = make([][]multiple, len(levels))
	for t, plan := range d.Plans {
		for j := 0; plan.Grouping < 0 && j < plan.Width; j++ {
			e.shared = e.add(e.shared, encode.Combination{Term: t}, j, common[plan.Start+j])
		}
	}
	for g := range d.Groupings {
		if !a.atZero(g) {
			if err := a.addGrouping(g, own[g], levels); err != nil {
				return err
			}
		}
	}
	for i, level := range levels {
		if e.Names = append(e.Names, strings.Join(level, ":")); len(level) == 1 && level[0] == categories[0].Reference {
			e.Baseline = i
		}
	}
	return a.explain()
}

func (a *adjustment) atZero(g int) bool {
	return a.design.Groupings[g].Bars && slices.Contains(a.set[g], -1)
}

// levels returns, in order, the combinations that rows have had or, if no term crosses all the
// categories and so the summary cannot tell, every combination.
func (a *adjustment) levels() ([][]string, error) {
	seen := func(wanted ...int) (levels [][]string) {
		g := slices.IndexFunc(a.set, func(set []int) bool {
			return !slices.ContainsFunc(wanted, func(c int) bool { return !slices.Contains(set, c) })
		})
		if g < 0 {
			return nil
		}
		type ranked struct {
			level []string
			ranks []terms.Rank
		}
		var list []ranked
		for _, name := range a.sums.Categories[g].Texts {
			var r ranked
			for _, c := range wanted {
				level := encode.Key(name).Levels(len(a.set[g]))[slices.Index(a.set[g], c)]
				r.level, r.ranks = append(r.level, level), append(r.ranks, a.categories[c].RankOf(level))
			}
			list = append(list, r)
		}
		slices.SortFunc(list, func(x, y ranked) int { return slices.CompareFunc(x.ranks, y.ranks, terms.Rank.Compare) })
		for _, r := range list {
			levels = append(levels, r.level)
		}
		return slices.CompactFunc(levels, slices.Equal)
	}
	var each []int
	for c, v := range a.categories {
		counts := func(g int) bool { return slices.Contains(a.set[g], c) && !a.atZero(g) }
		if each = append(each, c); !slices.ContainsFunc(a.design.Plans, func(p encode.Plan) bool { return p.Grouping >= 0 && counts(p.Grouping) }) {
			bar := a.design.Groupings[slices.IndexFunc(a.set, func(set []int) bool { return slices.Contains(set, c) })].Label
			return nil, fmt.Errorf("%s has levels only within the bar of %s; contrast %[2]s", v.Label, bar)
		}
	}
	if levels := seen(each...); levels != nil {
		return levels, nil
	}
	all := [][]string{nil}
	for c := range a.categories {
		levels, longer := seen(c), [][]string(nil)
		if len(all)*len(levels) > mostMultiples {
			return nil, a.tooMany()
		}
		for _, start := range all {
			for _, level := range levels {
				longer = append(longer, slices.Concat(start, level))
			}
		}
		all = longer
	}
	return all, nil
}

// mostMultiples bounds what a contrast holds for combinations that no row has had.
const mostMultiples = 1_000_000

func (a *adjustment) tooMany() error {
	return fmt.Errorf("the means of %s would rest on over %d combinations of levels that no row has had; contrast a category with fewer levels", a.Category, mostMultiples)
}

// means returns each column's mean over the rows, laid out as [pool.Summary.Totals] has them.
func (a *adjustment) means() (common []float64, own [][]float64, err error) {
	d := a.design
	ones := slices.IndexFunc(d.Plans, func(p encode.Plan) bool { return len(p.Numbers) == 0 })
	if ones < 0 {
		return nil, nil, fmt.Errorf("a model with neither an intercept nor a category by itself does not keep the means of its columns, so %s has no adjusted means; contrast its weights by an expression", a.Category)
	}
	plan := d.Plans[ones]
	common, own = a.sums.Totals(plan.Grouping, plan.Start)
	rows := 0.0
	if plan.Grouping < 0 {
		rows = common[plan.Start]
	} else {
		for column := plan.Start; column < len(own[plan.Grouping]); column += d.Groupings[plan.Grouping].Width {
			rows += own[plan.Grouping][column]
		}
	}
	if !(rows > 0) {
		return nil, nil, Lacking("all rows have been forgotten, so there is nothing to contrast")
	}
	for _, totals := range append([][]float64{common}, own...) {
		for j := range totals {
			totals[j] /= rows
		}
	}
	return common, own, nil
}

// addGrouping adds the multiples of one grouping's weights, given the means of its columns.
func (a *adjustment) addGrouping(g int, means []float64, levels [][]string) error {
	grouping, set, names := &a.design.Groupings[g], a.set[g], a.sums.Categories[g].Texts
	// Rows that differ only in the categories become one combination, so their means add.
	var others [][]string
	var sums []float64
	places, size := map[encode.Key]int{}, make([]float64, grouping.Width)
	for level, name := range names {
		key := encode.Key(name).Levels(len(set))
		for i, c := range set {
			if c >= 0 {
				key[i] = ""
			}
		}
		at, ok := places[encode.KeyOf(key)]
		if !ok {
			at, places[encode.KeyOf(key)] = len(others), len(others)
			others, sums = append(others, key), append(sums, make([]float64, grouping.Width)...)
		}
		for k, mean := range means[level*grouping.Width:][:grouping.Width] {
			sums[at*grouping.Width+k], size[k] = sums[at*grouping.Width+k]+mean, size[k]+math.Abs(mean)
		}
	}
	multiples := func(dst []multiple, level []string) (_ []multiple, gap string) {
		const forgotten = 1e-12 // about where the test for rank gives a column up
		for at, key := range others {
			for i, c := range set {
				if c >= 0 {
					key[i] = level[c]
				}
			}
			if gap == "" && a.sums.Categories[g].Find(string(encode.KeyOf(key))) < 0 {
				gap = grouping.Label + " = " + grouping.Spell(encode.KeyOf(key))
			}
			for _, t := range grouping.Terms {
				for j, plan := 0, &a.design.Plans[t]; j < plan.Width; j++ {
					if mean := sums[at*grouping.Width+plan.Start+j]; math.Abs(mean) > forgotten*size[plan.Start+j] {
						dst = a.add(dst, encode.Combination{Term: t, Key: encode.KeyOf(key)}, j, mean)
					}
				}
			}
		}
		return dst, gap
	}
	if slices.Max(set) < 0 {
		a.shared, _ = multiples(a.shared, nil)
		return nil
	}
	if len(levels)*len(others) > len(names)+mostMultiples {
		return a.tooMany()
	}
	for i, level := range levels {
		var gap string
		if a.own[i], gap = multiples(a.own[i], level); gap != "" {
			a.gaps[i] = gap
		}
	}
	return nil
}
