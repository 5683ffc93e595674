package server

import (
	"sync"
	"sync/atomic"
)

// solutions accounts for what a model keeps so as to predict quickly. That is
// several times the model's own size, but can be made again, so it is only
// borrowed: the budget takes it back from an idle model before it refuses anybody.
type solutions struct {
	model  *model
	memory *account

	inUse   sync.RWMutex // is locked for writing to drop them
	growing sync.Mutex
	bytes   atomic.Int64
}

// with runs work that may solve so many groups of v, unless there is no memory for that.
func (s *solutions) with(v *version, groups int, work func() error) error {
	s.inUse.RLock()
	err := s.grow(v, groups)
	if err != nil && s.bytes.Load() > 0 { // other groups' solutions may be in the way
		s.inUse.RUnlock()
		s.drop()
		s.inUse.RLock()
		err = s.grow(v, groups)
	}
	defer s.inUse.RUnlock()
	if err != nil {
		return err
	}
	return work()
}

// grow takes each group for one that has no solution yet, until all are paid for.
func (s *solutions) grow(v *version, groups int) error {
	most := v.solveCopies * groupsBytes(v.Model)
	if s.bytes.Load() >= most {
		return nil
	}
	s.growing.Lock()
	defer s.growing.Unlock()
	more := max(0, min(most-s.bytes.Load(), v.solveCopies*shareOf(v.Model, groups)))
	err := s.memory.take(more)
	if err == nil {
		s.bytes.Add(more)
	}
	return err
}

// drop frees the solutions, unless they are in use.
func (s *solutions) drop() {
	if s.bytes.Load() > 0 && s.inUse.TryLock() {
		defer s.inUse.Unlock()
		s.model.current.Load().Rest()
		s.memory.give(s.bytes.Swap(0))
	}
}
