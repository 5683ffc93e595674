package engine

import (
	"slices"
	"sort"

	"github.com/blr-go/blr/internal/encode"
)

// orderedRows holds a window's rows in order of time, and those of one time in order of
// arrival. They lie in pages, so that a row can go in anywhere at the cost of one page.
type orderedRows struct {
	pages  []page // none is empty
	starts []int  // the number of each page's first row, counted from any origin
	len    int

	width, keys int  // the values and the keys of a row
	hasLow      bool // whether any row has had low halves
}

// A page holds rows one after another.
type page struct {
	numbers []float64 // time, y, weight and values
	lows    []float64 // empty, or one for each value
	keys    []encode.Key
	len     int
}

const (
	// pageRows is few enough that moving half a page costs about as much as learning a
	// row, and enough that the list of pages is nothing beside the rows.
	pageRows = 128

	beforeValues = 3 // the numbers of a row that are not its values
)

// rowBytes is the memory of one row. A key counts as a string with a short level.
func rowBytes(width, keys int, hasLow bool) int {
	if hasLow {
		width *= 2
	}
	return 8*(beforeValues+width) + 32*keys
}

func (o *orderedRows) bytes() int64 { return int64(o.len) * int64(rowBytes(o.width, o.keys, o.hasLow)) }

func (o *orderedRows) timeIn(p *page, r int) float64 { return p.numbers[r*(beforeValues+o.width)] }

// locate returns the page of row i, and its place there.
func (o *orderedRows) locate(i int) (*page, int) {
	if i < o.pages[0].len {
		return &o.pages[0], i
	}
	if last := &o.pages[len(o.pages)-1]; i >= o.len-last.len {
		return last, i - (o.len - last.len)
	}
	i += o.starts[0]
	k := sort.SearchInts(o.starts, i+1) - 1
	return &o.pages[k], i - o.starts[k]
}

func (o *orderedRows) time(i int) float64 { return o.timeIn(o.locate(i)) }

// read sets row to row i. Its slices last until the rows change.
func (o *orderedRows) read(row *encode.Kept, i int) {
	p, r := o.locate(i)
	numbers := p.numbers[r*(beforeValues+o.width):][:beforeValues+o.width]
	row.Time, row.Y, row.Weight, row.Values = numbers[0], numbers[1], numbers[2], numbers[beforeValues:]
	if row.Keys, row.Low = p.keys[r*o.keys:][:o.keys], nil; len(p.lows) > 0 {
		row.Low = p.lows[r*o.width:][:o.width]
		for len(row.Low) > 0 && row.Low[len(row.Low)-1] == 0 {
			row.Low = row.Low[:len(row.Low)-1]
		}
	}
}

// slice returns some rows, as read gives them.
func (o *orderedRows) slice(from, to int) []encode.Kept {
	rows := make([]encode.Kept, to-from)
	for i := range rows {
		o.read(&rows[i], from+i)
	}
	return rows
}

// search returns the page and the place in it that follow every row of time t or earlier.
// There must be a page.
func (o *orderedRows) search(t float64) (k, r int) {
	k = len(o.pages) - 1
	if p := &o.pages[k]; t >= o.timeIn(p, p.len-1) {
		return k, p.len
	}
	for r := range min(2, o.pages[0].len) { // as a rule, a window's edge is next to its first row
		if t < o.timeIn(&o.pages[0], r) {
			return 0, r
		}
	}
	k = sort.Search(k, func(k int) bool { return o.timeIn(&o.pages[k+1], 0) > t })
	return k, sort.Search(o.pages[k].len, func(r int) bool { return o.timeIn(&o.pages[k], r) > t })
}

// upTo returns how many rows have time t or earlier.
func (o *orderedRows) upTo(t float64) int {
	if o.len == 0 {
		return 0
	}
	k, r := o.search(t)
	return o.starts[k] - o.starts[0] + r
}

// insert copies in n rows, in any order. It asks for each in turn, and passes over a nil.
func (o *orderedRows) insert(n int, row func(i int) *encode.Kept) {
	first := len(o.pages) // the first page that has changed
	for i := range n {
		if row := row(i); row != nil {
			first = min(first, o.put(row))
		}
	}
	for len(o.starts) < len(o.pages) {
		o.starts = append(o.starts, 0)
	}
	for k := max(first, 1); k < len(o.pages); k++ {
		o.starts[k] = o.starts[k-1] + o.pages[k-1].len
	}
}

// put copies in a row, and returns the first page that it changed. It leaves starts behind.
func (o *orderedRows) put(row *encode.Kept) (changed int) {
	k, r := 0, 0
	if o.len == 0 {
		o.pages, o.width, o.keys = append(o.pages, page{}), len(row.Values), len(row.Keys)
	} else {
		k, r = o.search(row.Time)
	}
	stride := beforeValues + o.width
	if changed = k; k == len(o.pages)-1 && r >= pageRows && r == o.pages[k].len {
		o.pages = append(o.pages, page{numbers: make([]float64, 0, pageRows*stride), keys: make([]encode.Key, 0, pageRows*o.keys)})
		k, r = k+1, 0
	}
	p := &o.pages[k]
	numbers := openGap(&p.numbers, r, stride)
	numbers[0], numbers[1], numbers[2] = row.Time, row.Y, row.Weight
	copy(numbers[beforeValues:], row.Values)
	copy(openGap(&p.keys, r, o.keys), row.Keys)
	if len(row.Low) > 0 || len(p.lows) > 0 {
		p.lows, o.hasLow = append(p.lows, make([]float64, p.len*o.width-len(p.lows))...), true
		lows := openGap(&p.lows, r, o.width)
		clear(lows[copy(lows, row.Low):])
	}
	if p.len, o.len = p.len+1, o.len+1; p.len == 2*pageRows {
		o.pages = slices.Replace(o.pages, k, k+1, p.copyOf(0, pageRows), p.copyOf(pageRows, p.len))
	}
	return changed
}

// openGap makes room for row r in a list with n elements to a row, and returns that room.
func openGap[T any](list *[]T, r, n int) []T {
	end := len(*list)
	if end+n > cap(*list) && end >= pageRows*n {
		// A full page gets few late rows as a rule, and append would add half as much again.
		*list = append(make([]T, 0, end+end/8), *list...)
	}
	*list = slices.Grow(*list, n)[:end+n]
	if r*n < end {
		copy((*list)[(r+1)*n:], (*list)[r*n:end])
	}
	return (*list)[r*n:][:n]
}

// drop removes the first n rows.
func (o *orderedRows) drop(n int) {
	for o.len -= n; n > 0 && n >= o.pages[0].len; o.pages, o.starts = o.pages[1:], o.starts[1:] {
		n -= o.pages[0].len
		o.pages[0] = page{}
	}
	if n > 0 {
		p := &o.pages[0]
		p.numbers, p.keys, p.len = p.numbers[n*(beforeValues+o.width):], p.keys[n*o.keys:], p.len-n
		p.lows = p.lows[min(n*o.width, len(p.lows)):]
		o.starts[0] += n
	}
}

// copyOf returns a copy of some of a page's rows.
func (p *page) copyOf(from, to int) page {
	return page{copyRows(p.numbers, from, to, p.len), copyRows(p.lows, from, to, p.len), copyRows(p.keys, from, to, p.len), to - from}
}

// copyRows returns a copy of what belongs to some rows in a list of so many.
func copyRows[T any](list []T, from, to, rows int) []T {
	n := len(list) / rows
	return slices.Clone(list[from*n : to*n])
}

func (o *orderedRows) clone() orderedRows {
	c := *o
	c.pages, c.starts = make([]page, len(o.pages)), slices.Clone(o.starts)
	for k := range o.pages {
		c.pages[k] = o.pages[k].copyOf(0, o.pages[k].len)
	}
	return c
}
