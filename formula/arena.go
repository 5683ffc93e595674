package formula

// An arena hands out slices that all die together, so that batch after batch
// is encoded in the same memory.
type arena struct {
	floats pool[float64]
	ints   pool[int32]
}

// filled returns n copies of value.
func (a *arena) filled(n int, value float64) []float64 {
	return fill(a.floats.take(n), value)
}

type pool[T any] struct {
	slices [][]T
	used   int
}

// take returns n values left over from earlier use.
func (p *pool[T]) take(n int) []T {
	if p.used == len(p.slices) {
		p.slices = append(p.slices, nil)
	}
	s := &p.slices[p.used]
	p.used++
	if *s == nil || cap(*s) < n {
		*s = make([]T, n, n+n/8)
	}
	return (*s)[:n]
}

// gather returns the given rows of a column. A nil column stays nil.
func (p *pool[T]) gather(column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	out := p.take(len(rows))
	for i, row := range rows {
		out[i] = column[row]
	}
	return out
}

func fill[T any](s []T, value T) []T {
	for i := range s {
		s[i] = value
	}
	return s
}

// span returns column[from:to]. A nil column stays nil.
func span[T any](column []T, from, to int) []T {
	if column == nil {
		return nil
	}
	return column[from:to]
}

// mark notes how much is taken, so that release can give back what is taken
// from here on.
func (a *arena) mark() [2]int { return [2]int{a.floats.used, a.ints.used} }

func (a *arena) release(mark [2]int) { a.floats.used, a.ints.used = mark[0], mark[1] }
