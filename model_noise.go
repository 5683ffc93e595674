package blr

// noiseDrift follows the variance of the residuals between the refits of a learned prior. The rows
// of the last fit count at the variance that it found, and later rows add their own squares.
type noiseDrift struct {
	watched  bool // whether a change of variance brings a refit
	followed bool // whether predictions use this variance too, as they do unless the noise is given

	variance, count, squares float64 // at the last fit
	rounding                 float64 // a change of variance that the online factor's own errors could make
}

// The factors by which the variance may move before the prior is refitted. The best shrinkage is in
// proportion to the variance, and an eighth off costs next to nothing. A wide model that cannot yet
// afford another refit holds out until the sd has doubled or halved.
const (
	maxDrift       = 1.125
	maxUnpaidDrift = 4
)

// watchNoise starts from the fit just made.
func (m *Model) watchNoise() {
	c, dim := m.conjugate, m.stats.dim
	if m.drift = (noiseDrift{}); !c.learned || !c.pinned.determined() || m.count == 0 {
		return
	}
	m.drift = noiseDrift{
		watched: true, followed: finite(c.pinned.df),
		variance: c.pinned.variance, count: m.count, squares: m.online.squares,
		rounding: roundingShare * m.stats.cross.At(dim, dim).Hi / m.count,
	}
	if !m.drift.followed { // the rows may be noisier than the prior says
		m.drift.variance = max(m.drift.variance, m.online.squares/m.count)
	}
}

// noiseVariance returns the variance of the noise, by the last fit and the rows since.
func (m *Model) noiseVariance() float64 {
	d := &m.drift
	return d.variance*(d.count/m.count) + (m.online.squares-d.squares)/m.count
}

// drifted reports whether the residuals have moved too far from what the last fit expects.
func (m *Model) drifted() bool {
	d := &m.drift
	if !d.watched {
		return false
	}
	variance, limit := m.noiseVariance(), maxDrift
	if m.steps < m.paidFor {
		limit = maxUnpaidDrift
	}
	return variance > d.variance*limit+d.rounding || variance < d.variance/limit-d.rounding
}
