package pool

import (
	"iter"
	"slices"

	"github.com/blr-go/blr/internal/dd"
)

// A crossing holds the products of the columns of two categories, where they are not zero.
// It is a list of terms to be added: a row only appends, and a double-double is two terms.
type crossing struct {
	a, b  int         // the categories
	pages [][]product // all but the last are full, and so never change and may be shared
	len   int
	due   int // the length past which each pair is summed again
}

// A product is a term of the sum for two columns. Column k of a level is level·width + k.
type product struct {
	a, b  int32
	value float64
}

const productBytes = 16

const pageProducts = 1 << 12

func (x *crossing) add(a, b int32, v dd.Float) {
	for _, part := range [...]float64{v.Hi, v.Lo} {
		if part == 0 {
			continue
		}
		if x.len%pageProducts == 0 { // the first page grows by itself, for the sake of small summaries
			x.pages = append(x.pages, make([]product, 0, min(x.len, pageProducts)))
		}
		page := &x.pages[len(x.pages)-1]
		*page, x.len = append(*page, product{a, b, part}), x.len+1
	}
}

func (x *crossing) all(yield func(product) bool) {
	for _, page := range x.pages {
		for _, p := range page {
			if !yield(p) {
				return
			}
		}
	}
}

func (x crossing) clone() crossing {
	if x.pages = slices.Clone(x.pages); x.len > 0 {
		x.pages[len(x.pages)-1] = slices.Clone(x.pages[len(x.pages)-1])
	}
	return x
}

// compactIfDue sums each pair's terms once the list has doubled, or later if that last saved little.
func (x *crossing) compactIfDue(s *Summary) {
	as, bs := s.Categories[x.a].Columns(), s.Categories[x.b].Columns()
	if x.len < x.due+as+bs+64 {
		return
	}
	sorted, starts := sortBy(x.all, as, func(p product) int32 { return p.a })
	x.pages, x.len = nil, 0
	sums, met := make([]dd.Float, bs), []int32(nil)
	for a := range as {
		met = met[:0]
		for _, p := range sorted[starts[a]:starts[a+1]] {
			if sums[p.b].Hi == 0 {
				met = append(met, p.b)
			}
			sums[p.b] = sums[p.b].Add(dd.From(p.value))
		}
		for _, b := range met {
			x.add(int32(a), b, sums[b])
			sums[b] = dd.Float{}
		}
	}
	// Repeats grow about in proportion, so few now mean that the list may well grow for long.
	const patience = 1 << 22 // products: 64 MB
	repeats := float64(len(sorted)-x.len+1) / float64(len(sorted))
	x.due = max(2*x.len, int(min(float64(x.len)/(4*max(repeats, 1e-3)), max(4*float64(x.len), patience))))
}

// sortBy is a counting sort on keys below n. Those with key k are sorted[starts[k]:starts[k+1]].
func sortBy(products iter.Seq[product], n int, key func(product) int32) (sorted []product, starts []int32) {
	starts = make([]int32, n+2)
	for p := range products {
		starts[key(p)+2]++
	}
	for k := range n {
		starts[k+2] += starts[k+1]
	}
	sorted = make([]product, starts[n+1])
	for p := range products {
		next := &starts[key(p)+1]
		sorted[*next] = p
		*next++
	}
	return sorted, starts[:n+1]
}
