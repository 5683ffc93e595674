package blr

// noiseDrift follows the size of the residuals between the refits of a prior that learns a scale.
// The last fit counts as so many rows at its level of noise, and later rows add their squares to it.
type noiseDrift struct {
	watched  bool // whether a change of level brings a refit
	followed bool // whether the level is also the noise of predictions, which it is unless that is given

	level, count, squares float64 // at the last fit
	rounding              float64 // a change of level that the tracker's own errors could make
}

// The factors by which the level of noise may move before the prior is refitted: as a rule, and
// while a wide model has not yet paid for its last refit.
const (
	maxDrift       = 1.125
	maxUnpaidDrift = 4
)

// watchNoise starts from the fit just made.
func (m *Model) watchNoise() {
	c, dim := m.conjugate, m.stats.dim
	if m.drift = (noiseDrift{}); !c.adaptive || !c.pinned.determined() || m.count == 0 {
		return
	}
	m.drift = noiseDrift{
		watched: true, followed: finite(c.pinned.df),
		level: c.pinned.variance, count: m.count, squares: m.tracker.squares,
		rounding: 1e-28 * m.stats.cross.at(dim, dim).Hi / m.count,
	}
	if !m.drift.followed { // the rows may be noisier than the prior says
		m.drift.level = max(m.drift.level, m.tracker.squares/m.count)
	}
}

// noiseLevel returns the variance of the noise, by the last fit and the rows since.
func (m *Model) noiseLevel() float64 {
	d := &m.drift
	return d.level*(d.count/m.count) + (m.tracker.squares-d.squares)/m.count
}

// drifted reports whether the residuals have moved too far from what the last fit expects.
func (m *Model) drifted() bool {
	d := &m.drift
	if !d.watched {
		return false
	}
	level, limit := m.noiseLevel(), maxDrift
	if m.learned < m.paidFor {
		limit = maxUnpaidDrift
	}
	return level > d.level*limit+d.rounding || level < d.level/limit-d.rounding
}
