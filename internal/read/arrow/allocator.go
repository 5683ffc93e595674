package arrow

import (
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/read/source"
)

// maxHeldBytes bounds the record batches and dictionaries of one table that are in memory at once.
const maxHeldBytes = min(4<<30, math.MaxInt/2)

// reuseBytes is the size from which a buffer is kept for the next batch. Fresh
// memory costs more in page faults than reading into it does.
const reuseBytes = 64 << 10

var errHeld = source.Refuse("a record batch takes more than the limit of %d GiB; write smaller batches, or Parquet", (maxHeldBytes+1)>>30)

// An allocator is arrow-go's memory for one table. Past its cap, or what the file
// has shown it to need, it panics, which is how arrow-go expects an allocator to fail.
// A buffer comes with any content.
type allocator struct {
	mu    sync.Mutex
	held  int
	shown int64 // the largest buffer that the file has borne out
	spare [][]byte
	room  source.Room
}

// growth is the factor by which the room for a body grows as it arrives.
const growth = 4

// allow lets buffers be of the given size.
func (a *allocator) allow(size int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.shown = max(a.shown, size)
}

func (a *allocator) Allocate(size int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	// What is held may be joined, as the parts of a dictionary are, or may grow, as a body does.
	if int64(size) > trustedBytes+a.shown+growth*int64(a.held) {
		panic(source.Abort{Err: errMetadata})
	}
	if size > maxHeldBytes-a.held {
		panic(source.Abort{Err: errHeld})
	}
	if err := a.room.Fit(2 * int64(a.held+size)); err != nil { // with the spare buffers
		panic(source.Abort{Err: err})
	}
	a.held += size
	if size >= reuseBytes {
		if i := slices.IndexFunc(a.spare, func(b []byte) bool { return size <= cap(b) && cap(b)/2 <= size }); i >= 0 {
			b := a.spare[i][:size]
			a.spare = slices.Delete(a.spare, i, i+1)
			return b
		}
		// Each new buffer displaces the oldest spare one, so that those that never fit do not pile up.
		a.spare = slices.Delete(a.spare, 0, min(1, len(a.spare)))
	}
	return make([]byte, size)
}

func (a *allocator) Reallocate(size int, old []byte) []byte {
	b := a.Allocate(size)
	copy(b, old)
	a.Free(old)
	return b
}

func (a *allocator) Free(b []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held -= len(b); len(b) >= reuseBytes {
		a.spare = append(a.spare, b)
	}
}
