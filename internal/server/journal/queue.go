package journal

import "sync"

// A queue gathers the items that arrive while earlier ones are being handled,
// so that they share one wait for the disk. It has no goroutine of its own:
// whichever caller gets the turn handles all that wait.
type queue[T any] struct {
	handle func([]T)
	turn   chan struct{} // full while somebody has the turn

	mu   sync.Mutex
	next *round[T] // nil if nothing waits
}

type round[T any] struct {
	items []T
	done  chan struct{}
}

func newQueue[T any](handle func([]T)) *queue[T] {
	return &queue[T]{handle: handle, turn: make(chan struct{}, 1)}
}

// submit returns once the item has been handled.
func (q *queue[T]) submit(item T) {
	q.mu.Lock()
	leads := q.next == nil
	if leads {
		q.next = &round[T]{done: make(chan struct{})}
	}
	r := q.next
	r.items = append(r.items, item)
	q.mu.Unlock()

	if !leads {
		<-r.done
		return
	}
	defer close(r.done)
	q.alone(func() {
		q.mu.Lock()
		q.next = nil
		q.mu.Unlock()
		q.handle(r.items)
	})
}

// alone runs work between rounds.
func (q *queue[T]) alone(work func()) {
	q.turn <- struct{}{}
	defer func() { <-q.turn }()
	work()
}
