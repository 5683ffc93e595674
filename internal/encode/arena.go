package encode

// An arena hands out slices that all die together, so that batch after batch
// is encoded in the same memory.
type arena struct {
	floats pool[float64]
	ints   pool[int32]
	keys   pool[Key]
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
		*s = make([]T, n, n+n/8) // the next batch may be a little longer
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

// A Mark is how much of the rows' scratch memory was taken at some moment.
type Mark struct{ floats, ints, keys int }

// Mark notes how much scratch memory is taken, for Release.
func (r *Rows) Mark() Mark { return Mark{r.memory.floats.used, r.memory.ints.used, r.memory.keys.used} }

// Release gives back the scratch memory that was taken since the mark.
func (r *Rows) Release(m Mark) {
	r.memory.floats.used, r.memory.ints.used, r.memory.keys.used = m.floats, m.ints, m.keys
}

// Scratch returns room for n numbers.
func (r *Rows) Scratch(n int) []float64 { return r.memory.floats.take(n) }

// Places returns room for n places.
func (r *Rows) Places(n int) []int32 { return r.memory.ints.take(n) }

// span returns column[from:to]. A nil column stays nil.
func span[T any](column []T, from, to int) []T {
	if column == nil {
		return nil
	}
	return column[from:to]
}

// At returns column[i], or otherwise for a nil column.
func At(column []float64, i int, otherwise float64) float64 {
	if column == nil {
		return otherwise
	}
	return column[i]
}
