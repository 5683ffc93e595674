package pool

import (
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/huge"
)

// A crossing holds the products of the columns of two categories, where they are not zero.
// It is a list of terms to be added: a row only appends, and a double-double is two terms.
type crossing struct {
	a, b           int // the categories
	shelf[product]     // a page that is full never changes, and so may be shared
	len            int
	due            int // the length past which each pair is summed again
}

// A product is a term of the sum for two columns. Column k of a level is level·width + k.
type product struct {
	a, b  int32
	value float64
}

const productBytes = 16

const pageProducts = 1 << 12

func (x *crossing) add(a, b int32, v dd.Float) {
	if v.Hi != 0 {
		x.append(product{a, b, v.Hi})
	}
	if v.Lo != 0 {
		x.append(product{a, b, v.Lo})
	}
}

func (x *crossing) append(p product) {
	if x.len%pageProducts == 0 {
		x.addPage(pageProducts)
	}
	page := &x.pages[len(x.pages)-1]
	*page, x.len = append(*page, p), x.len+1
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
	x.shelf = x.shelf.clone(x.len / pageProducts)
	return x
}

// compactIfDue sums each pair's terms once the list has doubled, or later if that last saved little.
func (x *crossing) compactIfDue(s *Summary) {
	as, bs := s.Categories[x.a].Columns(), s.Categories[x.b].Columns()
	if x.len < x.due+as+bs+64 {
		return
	}
	sorted, starts := sortByLevel(as, 1, []source{{pages: x.pages}})
	x.shelf, x.len = shelf[product]{}, 0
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

// A source is the products of a crossing, as one of its categories sees them.
type source struct {
	pages   [][]product
	swapped bool    // that category is b
	places  []int32 // what to call the other's columns, or -1 to leave one out; nil keeps their numbers
}

func (s *source) see(p product) product {
	if s.swapped {
		p.a, p.b = p.b, p.a
	}
	if s.places != nil {
		p.b = s.places[p.b]
	}
	return p
}

// sortByLevel is a stable counting sort, for levels of some width. Those of level k are
// sorted[starts[k]:starts[k+1]], with a as the column within the level.
func sortByLevel(levels int, width uint32, sources []source) (sorted []product, starts []int32) {
	var sides []source
	for _, s := range sources {
		const leastPages = 32 // that repay a core
		for pages := range slices.Chunk(s.pages, max(leastPages, (len(s.pages)+1)/2)) {
			sides = append(sides, source{pages, s.swapped, s.places})
		}
	}
	next := sideBySide(len(sides), func(i int) []int32 {
		counts := make([]int32, levels)
		for _, page := range sides[i].pages {
			for _, p := range page {
				if p = sides[i].see(p); p.b >= 0 {
					counts[uint32(p.a)/width]++
				}
			}
		}
		return counts
	})
	starts = make([]int32, levels+1)
	for k := range levels {
		at := starts[k]
		for _, counts := range next {
			counts[k], at = at, at+counts[k]
		}
		starts[k+1] = at
	}
	sorted = huge.Make[product](int(starts[levels]))
	sideBySide(len(sides), func(i int) (_ struct{}) {
		for _, page := range sides[i].pages {
			for _, p := range page {
				if p = sides[i].see(p); p.b >= 0 {
					at := &next[i][uint32(p.a)/width]
					sorted[*at] = product{int32(uint32(p.a) % width), p.b, p.value}
					*at++
				}
			}
		}
		return
	})
	return sorted, starts
}
