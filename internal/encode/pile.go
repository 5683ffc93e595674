package encode

import (
	"slices"

	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/huge"
	"github.com/blr-go/blr/internal/intern"
)

// A page holds about 16 rows for each of its groups, which take about the memory of their
// summaries. It is small enough to be sorted within the cache.
const (
	pageGroups = 256
	pageRows   = 16 * pageGroups
)

// A Pile gathers each group's rows over many batches. With thousands of groups a batch has a row
// or two of each, and reaching a group's summary costs many times what adding a row to it does.
// It is for a caller who will flush it before anyone looks at the model.
type Pile struct {
	// Take gets the rows, in another order only if that cannot matter. It must not keep them.
	Take func(*Rows) error

	groups  intern.Table
	pages   []page    // by a group's code over pageGroups
	spare   []float64 // for more of them
	codes   []int32
	sorted  Rows         // one page, on its way to Take
	columns []*[]float64 // of sorted
}

// A page has the waiting rows of some groups, in order of arrival.
type page struct {
	groups []uint8
	values []float64 // row by row
}

// numbers lists the columns that learning reads.
func (r *Rows) numbers() (columns []*[]float64) {
	columns = append(columns, &r.Y, &r.Offset, &r.Weight, &r.Cluster)
	for t := range r.Terms {
		for j := range r.Terms[t].Columns {
			columns = append(columns, &r.Terms[t].Columns[j].Values)
		}
	}
	return slices.DeleteFunc(columns, func(c *[]float64) bool { return *c == nil })
}

// suits reports whether the rows are scattered among many groups, and are only to be summed.
func (p *Pile) suits(r *Rows) bool {
	const (
		fewGroups, fewRows = 64, 8 // in the batch, and in each of its groups
		mostColumns        = 64    // a wider row takes longer to add than its summary does to reach
	)
	e := r.encoder
	return len(r.Parts) > fewGroups && len(r.Y) < fewRows*len(r.Parts) && r.Use == Learning && e.Additive && e.ID == "" && e.Family == family.Normal &&
		e.Design != nil && !e.Design.HasCategories && e.Design.Dense <= mostColumns && !r.HasLow() && (p.columns == nil || p.sorted.encoder == e)
}

// Add hands rows to Take, now or later.
func (p *Pile) Add(r *Rows) error {
	if !p.suits(r) {
		return p.Take(r)
	}
	if p.columns == nil {
		p.start(r)
	}
	p.codes = slices.Grow(p.codes[:0], len(r.Parts))[:len(r.Parts)]
	intern.Codes(&p.groups, p.codes, func(i int) string { return string(r.Parts[i].Key) })
	for len(p.pages)*pageGroups < len(p.groups.Texts) {
		size := pageRows * len(p.columns)
		if len(p.spare) < size {
			p.spare = huge.Make[float64](size * max(1, min(len(p.pages), huge.PageBytes/size))) // up to 8 huge pages
		}
		p.pages, p.spare = append(p.pages, page{make([]uint8, 0, pageRows), p.spare[:size]}), p.spare[size:]
	}

	// All but the rows themselves goes on at once.
	rest := Rows{Use: r.Use, Design: r.Design, Spellings: r.Spellings, Reading: r.Reading, Ungrouped: r.Ungrouped, encoder: r.encoder}
	columns := r.numbers()
	for i, code := range p.codes {
		part, to := &r.Parts[i], &p.pages[code/pageGroups]
		if part.Skipped > 0 {
			rest.Parts = append(rest.Parts, Part{Key: part.Key, Skipped: part.Skipped})
		}
		for row := part.From; row < part.To; row++ {
			values := to.values[len(to.groups)*len(columns):][:len(columns)]
			for j, column := range columns {
				values[j] = (*column)[row]
			}
			if to.groups = append(to.groups, uint8(code%pageGroups)); len(to.groups) < pageRows {
				continue
			}
			if err := p.handOver(int(code / pageGroups)); err != nil {
				return err
			}
		}
	}
	const mostBytes = 256 << 20 // which also lets the model refuse too many groups in good time
	if err := p.Take(&rest); err != nil || 8*pageRows*len(columns)*(len(p.groups.Texts)/pageGroups) < mostBytes {
		return err
	}
	return p.Flush()
}

// start gives sorted the columns that r has.
func (p *Pile) start(r *Rows) {
	p.sorted = Rows{Use: r.Use, Design: r.Design, Y: r.Y, Offset: r.Offset, Weight: r.Weight, Cluster: r.Cluster, encoder: r.encoder}
	for _, v := range r.Terms {
		p.sorted.Terms = append(p.sorted.Terms, Values{Columns: slices.Clone(v.Columns)})
	}
	p.columns = p.sorted.numbers()
	for _, column := range p.columns {
		*column = make([]float64, pageRows)
	}
}

// handOver empties page n into Take, by a counting sort.
func (p *Pile) handOver(n int) error {
	from, r := &p.pages[n], &p.sorted
	if len(from.groups) == 0 {
		return nil
	}
	var next [pageGroups]int // first each group's size, and then the place of its next row
	for _, g := range from.groups {
		next[g]++
	}
	r.Len, r.Parts = 0, r.Parts[:0]
	for g, size := range next {
		if size > 0 {
			r.Parts = append(r.Parts, Part{Key: Key(p.groups.Texts[n*pageGroups+g]), From: r.Len, To: r.Len + size})
			next[g], r.Len = r.Len, r.Len+size
		}
	}
	for _, column := range p.columns {
		*column = (*column)[:r.Len]
	}
	for row, g := range from.groups {
		for j, value := range from.values[row*len(p.columns):][:len(p.columns)] {
			(*p.columns[j])[next[g]] = value
		}
		next[g]++
	}
	from.groups = from.groups[:0]
	return p.Take(r)
}

// Flush hands over all the rows that wait.
func (p *Pile) Flush() error {
	for n := range p.pages {
		if err := p.handOver(n); err != nil {
			return err
		}
	}
	p.groups.Reset()
	return nil
}
