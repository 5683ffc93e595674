package pool

import (
	"iter"
	"slices"

	"github.com/blr-go/blr/internal/dd"
)

// A crossing holds the products of the columns of two categories, where they are not zero.
// It is a list of terms to be added: a row only appends, and a double-double is two terms.
type crossing struct {
	a, b     int // the categories
	products []product
	due      int // how many there may be before each pair is summed again
}

// A product is a term of the sum for two columns. Column k of a level is level·width + k.
type product struct {
	a, b  int32
	value float64
}

const productBytes = 16

func (x *crossing) add(a, b int32, v dd.Float) {
	if len(x.products) == cap(x.products) { // append would copy a long list five times over
		x.products = slices.Grow(x.products, len(x.products)+2)
	}
	if v.Hi != 0 {
		x.products = append(x.products, product{a, b, v.Hi})
	}
	if v.Lo != 0 {
		x.products = append(x.products, product{a, b, v.Lo})
	}
}

// compactIfDue sums each pair's terms once the list has doubled, or grown fourfold if that last saved little.
func (x *crossing) compactIfDue(s *Summary) {
	as, bs := s.Categories[x.a].Columns(), s.Categories[x.b].Columns()
	if len(x.products) < x.due+as+bs+64 {
		return
	}
	sorted, starts := sortBy(slices.Values(x.products), as, func(p product) int32 { return p.a })
	x.products = x.products[:0]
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
	if x.due = 2 * len(x.products); x.due > len(sorted) {
		x.due *= 2
	}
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
