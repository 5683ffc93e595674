// Package huge allocates large tables that are read at random. On small pages, finding an entry's
// address takes the processor as long as fetching the entry does.
package huge

import "unsafe"

// PageBytes is the size of a huge page. A table gains only if it spans several.
const PageBytes = 2 << 20

// Make returns n zeros, on huge pages if the system grants them.
func Make[T any](n int) []T {
	table := make([]T, n)
	if n == 0 {
		return table
	}
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&table[0])), n*int(unsafe.Sizeof(table[0])))
	if start := int(-uintptr(unsafe.Pointer(&table[0])) % PageBytes); len(memory)-start >= PageBytes {
		advise(memory[start:][:(len(memory)-start)&^(PageBytes-1)])
	}
	return table
}
