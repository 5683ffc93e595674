package blr

import (
	"sync"

	"github.com/blr-go/blr/internal/ldl"
)

// schedule decides when a Model rebuilds its online factor from its summary, and so refits a learned
// prior. A rebuild costs about as much as 2·dim steps.
type schedule struct {
	steps    int // the rows that this Model has learned
	due      int // the step of the next rebuild
	paidFor  int // the step from which another refit of a learned prior is affordable
	patience int // four times the steps that the next doubt will wait for its rebuild
	doubted  int // the step of the last doubt
}

// rebuildInterval returns the most steps between rebuilds. Over 16384 steps, rounding errors that
// add at random reach 1e-14, well below the 1e-12 that decides rank. A wide model waits for 64·dim,
// so that rebuilds take 3% of its time.
func rebuildInterval(dim int) int { return max(16384, 64*dim) }

// plan sets the next rebuild, just after one.
func (s *schedule) plan(dim int, count float64, learnedPrior bool) {
	// A refit costs O(dim³). Spaced this far apart, refits cost a row no more than one of 64 weights
	// does (2¹⁸ = 64³). From 512 weights on they come every dim rows, at O(dim²) a row like the step.
	interval, affordable := rebuildInterval(dim), min(dim*dim*dim>>18, dim)
	if learnedPrior {
		// The fit is redone when the rows have grown by 1/32, which moves an estimate by about a sixth
		// of its standard error. Under forgetting the count stops growing while the steps go on, so
		// refits thin out until one comes whenever half of the rows are new.
		rows := min(max(count, float64(s.steps))/32, count/2, float64(interval))
		interval = max(1, int(rows), affordable)
	}
	s.due, s.paidFor = s.steps+interval, s.steps+affordable
}

// doubt brings the next rebuild forward, because the online factor is unsure of its rank.
//
// Doubts in a series wait 0, 0, 0, 1, 3, 7, … steps, up to the usual interval, so that a column on
// the very edge of being aliased cannot make every row cost O(dim³). A series ends after twice
// the longest wait.
func (s *schedule) doubt(dim int) {
	if s.steps-s.doubted > 2*rebuildInterval(dim) {
		s.patience = 0
	}
	s.due, s.doubted = min(s.due, s.steps+s.patience/4), s.steps
	s.patience = min(2*s.patience+1, 4*rebuildInterval(dim))
}

// heedDoubt schedules a rebuild if the online factor has asked for one.
func (m *Model) heedDoubt() {
	if m.online.doubtful {
		m.online.doubtful = false
		m.doubt(m.stats.dim)
	}
}

// maintain does whatever has fallen due after a step. Full says that no more rows can be pending.
// Dominant says that the row outweighed all before it in some direction, so that it may have moved
// the columns' means far, or overflowed.
func (m *Model) maintain(full, dominant bool) {
	if full {
		m.flush()
	}
	if full || dominant {
		m.online.recenter()
	}
	m.heedDoubt()
	switch {
	case dominant && !m.online.healthy() || m.steps >= m.due || m.gain > m.gainLimit() || m.drifted():
		m.rebuild()
	case m.gain > m.upkeep.until:
		m.restorePrior()
	}
}

// settle brings the summary up to date and to its true scale. The online factor is then stale.
func (m *Model) settle() {
	m.flush()
	m.stats.discount(m.decay)
	m.gain, m.decay = 1, 1
}

// rebuild derives everything afresh from the summary.
func (m *Model) rebuild() {
	if m.settle(); m.lent != nil {
		m.stats = m.lent()
	}
	c := m.conjugate
	if c.learned {
		// The prior has resolved once, so only these rows can make it fail, and then its last fit serves.
		if fresh, err := m.prior.resolve(m.stats); err == nil {
			c = fresh
		}
	}
	m.loadFactor(c)
}

var factors = sync.Pool{New: func() any { return new(ldl.Factor) }}

// loadFactor factors the summary under c, and starts the online factor and every schedule from that.
func (m *Model) loadFactor(c *conjugate) {
	f := factors.Get().(*ldl.Factor)
	defer factors.Put(f)
	c.solve(f, m.stats)
	m.online.load(f)
	m.conjugate, m.proper = c, c.proper()
	m.count, m.countSquares = m.stats.count.Hi, m.stats.countSquares.Hi
	m.plan(m.stats.dim, m.count, c.learned)
	m.planUpkeep(m.priorShare(f))
	m.watchNoise()
}
