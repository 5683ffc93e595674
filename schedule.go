package blr

// schedule decides when a Model rebuilds. A rebuild costs about as much as 2·dim rows.
type schedule struct {
	learned int // rows that this Model has learned
	due     int // the value of learned at the next rebuild
	paidFor int // the value of learned at which the rows have cost about as much as the last refit
	// Each doubt about rank waits twice as long for its rebuild as the last, if that was recent,
	// so that a column on the very edge of being aliased cannot make every row cost O(dim³).
	patience, lastDoubt int
}

// rebuildInterval returns the most rows between rebuilds.
func rebuildInterval(dim int) int { return max(16384, 64*dim) }

// plan sets the next rebuild, just after one.
func (s *schedule) plan(dim int, count float64, adaptive bool) {
	interval, least := rebuildInterval(dim), min(dim*dim*dim>>18, dim)
	if adaptive {
		// What such a prior has learned moves about as 1/count with each row. Under forgetting the
		// count stops growing, and the interval stops at half of it.
		rows := min(max(count, float64(s.learned))/32, count/2, float64(interval))
		interval = max(1, int(rows), least)
	}
	s.due, s.paidFor = s.learned+interval, s.learned+least
}

// doubt brings the next rebuild forward.
func (s *schedule) doubt(dim int) {
	if s.learned-s.lastDoubt > 2*rebuildInterval(dim) {
		s.patience = 0
	}
	s.due, s.lastDoubt = min(s.due, s.learned+s.patience/4), s.learned
	s.patience = min(2*s.patience+1, 4*rebuildInterval(dim))
}

// maintain does whatever has fallen due. A jolt is a row that outweighed all before it in some direction.
func (m *Model) maintain(full, jolt bool) {
	if full {
		m.flush()
	}
	if full || jolt {
		m.tracker.recenter()
	}
	if m.tracker.doubtful {
		m.tracker.doubtful = false
		m.doubt(m.stats.dim)
	}
	switch {
	case jolt && !m.tracker.healthy() || m.learned >= m.due || m.gain > m.gainLimit() || m.drifted():
		m.rebuild()
	case m.gain > m.upkeep.until:
		m.restorePrior()
	}
}
