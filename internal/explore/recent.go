package explore

import "slices"

// recent lists values, the most recently used last.
type recent[T any] []T

func (r *recent[T]) add(value T, most int) {
	*r = append(slices.Delete(*r, 0, max(0, len(*r)+1-most)), value)
}

// use returns the value that matches, or else the zero value.
func (r *recent[T]) use(matches func(T) bool) (value T) {
	if i := slices.IndexFunc(*r, matches); i >= 0 {
		value = (*r)[i]
		*r = append(slices.Delete(*r, i, i+1), value)
	}
	return value
}
