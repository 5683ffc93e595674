package engine

import (
	"iter"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/intern"
)

// SolveEach yields what Solve would for each of some groups, in less time. A solution lasts until the next.
func (m *Model) SolveEach(groups [][]string) iter.Seq2[*Solution, error] {
	return func(yield func(*Solution, error) bool) {
		var posterior blr.Posterior
		for i, levels := range groups {
			if i%warmedGroups == 0 {
				m.warm(groups[i:min(i+warmedGroups, len(groups))])
			}
			s, err := m.layOutGroup(nil, levels)
			if err == nil && s.pooling == nil {
				s.Posterior, err = &posterior, s.Stats.PosteriorTo(&posterior, s.Prior)
			} else if err == nil {
				s, err = s.solved()
			}
			if !yield(s, err) {
				return
			} else if err == nil && s.layout.whole && s.pooling == nil {
				spentSolutions.Put(s)
			}
		}
	}
}

// spentSolutions have a whole layout, and lend their memory to the next.
var spentSolutions = sync.Pool{New: func() any { return new(Solution) }}

const warmedGroups = 32

// warm brings some groups into the cache. Each is a chain of waits for memory, so all take one link
// at a time, and wait together. The result means nothing.
//
//go:noinline
func (m *Model) warm(groups [][]string) (sum int) { //nolint:unparam // the result keeps the loads from being optimized away
	m.mu.RLock()
	defer m.mu.RUnlock()
	keys, found := make([]encode.Key, 0, warmedGroups), make([]*group, 0, warmedGroups)
	for _, levels := range groups {
		keys = append(keys, encode.KeyOf(levels))
	}
	intern.Warm(keys)
	for _, k := range keys {
		found = append(found, m.state.groups[k])
	}
	var stats [warmedGroups]*blr.Stats
	for i, g := range found {
		if g == nil {
			continue
		}
		if l, ok := g.learner.(*folding); ok {
			stats[i], sum = l.stats, sum+int(l.now)
		}
	}
	for _, s := range &stats {
		if s != nil {
			sum += s.Dim()
		}
	}
	return sum
}
