package pool

import (
	"slices"

	"github.com/blr-go/blr/internal/huge"
)

// A shelf is a list in pages of one size, so that growing copies nothing.
type shelf[T float64 | product] struct {
	pages [][]T
	spare []T // for further pages
}

// addPage adds an empty page with room for so many entries. The first is left to grow by itself, for the sake of small summaries.
func (s *shelf[T]) addPage(size int) {
	const most = 1 << 21 // entries that are set aside at once: several huge pages
	if len(s.pages) == 0 {
		size = 0
	} else if len(s.spare) < size {
		s.spare = huge.Make[T](size * max(1, min(len(s.pages), most/size)))
	}
	s.pages, s.spare = append(s.pages, s.spare[:0:size]), s.spare[size:]
}

// clone returns a copy that shares the pages before from.
func (s *shelf[T]) clone(from int) shelf[T] {
	c, n := shelf[T]{pages: slices.Clone(s.pages)}, 0
	for _, page := range c.pages[from:] {
		n += len(page)
	}
	memory := huge.Make[T](n)
	for i := from; i < len(c.pages); i++ {
		n := copy(memory, c.pages[i])
		c.pages[i], memory = memory[:n:n], memory[n:]
	}
	return c
}
