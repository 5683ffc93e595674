package blr

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr/internal/kernel"
)

// Model learns one row at a time, and can predict after each, in O(dim²) on average. It
// allocates only to refit a prior that learns a scale, such as [Auto]. It has one owner: even its
// predictions must not run concurrently. To share what it knows, share its [Model.Posterior].
//
// It keeps an exact [Stats], and predicts from a float64 factor that it rebuilds from the Stats
// at intervals. A method that returns an error has changed nothing.
type Model struct {
	online    onlineFactor
	stats     *Stats
	lent      func() *Stats // if not nil, what brings stats up to date, in place of pending
	pending   pendingRows
	prior     Prior
	conjugate *conjugate
	proper    int // the conjugate's axes that are not flat

	// Forgetting does not shrink the past but lets new rows count for more, until the next rebuild.
	// The online factor, stats, pending and the counts are all too large by gain, which is 1/decay.
	gain, decay         float64
	count, countSquares float64
	halfLife, perRow    float64 // perRow is the discount that goes with halfLife
	perRowGain          float64
	upkeep              priorUpkeep
	drift               noiseDrift

	schedule
}

// New returns a model of dim weights that has seen no rows. A nil prior is Flat{}.
func New(dim int, prior Prior) (*Model, error) {
	if dim < 0 {
		return nil, fmt.Errorf("a model cannot have %d weights", dim)
	}
	return Resume(NewStats(dim), prior)
}

// Resume returns a model that has seen the rows that s summarizes. It copies s and the prior.
func Resume(s *Stats, prior Prior) (*Model, error) {
	c, err := resolvePrior(prior, s)
	if err != nil {
		return nil, err
	}
	m := &Model{online: newOnlineFactor(s.dim), stats: s.Clone(), prior: clonePrior(prior), gain: 1, decay: 1}
	m.halfLife, m.perRow, m.perRowGain = math.Inf(1), 1, 1
	m.pending.reset(s.dim, 0)
	m.loadFactor(c)
	return m, nil
}

// Follow is [Resume] for a caller who adds the rows to a summary anyway. The model then keeps none, which
// saves about a fifth of each step, and calls summary now and whenever it needs one. The result becomes
// the model's own, and must have every row and discount that the model has been given, even in the call under way.
func Follow(summary func() *Stats, prior Prior) (*Model, error) {
	m, err := Resume(summary(), prior)
	if err == nil {
		m.lent = summary
	}
	return m, err
}

// Dim returns the number of weights.
func (m *Model) Dim() int { return m.stats.dim }

// Count returns the number of rows, each counted at its discount.
func (m *Model) Count() float64 { return m.count * m.decay }

// Predict returns the distribution of a new observation at x, noise included.
// It is unbounded if the rows so far and the prior do not determine it.
func (m *Model) Predict(x []float64) Dist { return m.PredictWeighted(x, 1) }

// Linear returns the distribution of x·weights: the mean response at x, or any contrast.
func (m *Model) Linear(x []float64) Dist { return m.PredictWeighted(x, math.Inf(1)) }

// PredictWeighted is Predict for an observation with precision weight w.
func (m *Model) PredictWeighted(x []float64, w float64) Dist {
	mustHave("x", len(x), m.stats.dim)
	mean, leverage := m.online.predict(x)
	return m.conjugate.predictive(m.noise(), mean, leverage*m.gain, w)
}

// noise returns the belief about the noise, given the rows so far.
func (m *Model) noise() noise {
	if m.online.squares < leastProduct && !m.conjugate.noiseGiven() && m.online.responseUnderflowed() {
		return noise{variance: math.Inf(1)}
	}
	if m.drift.followed {
		return noise{max(m.noiseVariance(), 0), m.conjugate.pinned.df}
	}
	return m.conjugate.noise(m.online.squares*m.decay, m.count*m.decay, m.countSquares*m.decay*m.decay, m.online.rank()-m.proper)
}

// Sample is [Posterior.Sample] for the rows so far, in O(dim²).
func (m *Model) Sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	n := m.conjugate.forWeights(m.noise())
	n.variance *= m.gain
	dst, err := n.drawSphere(dst, m.stats.dim, rng)
	if err == nil {
		m.online.draw(dst)
	}
	return dst, err
}

// Learn learns a row, and returns what Predict would have just before.
// It panics if x has the wrong length, and returns [CheckRow]'s error.
func (m *Model) Learn(x []float64, y float64) (Dist, error) {
	// This is a short cut through learn for the usual row, which needs no column woken and no origin
	// moved. The kernel checks the row and copies it to pending as it loads it. Anything unusual, and
	// any value within a factor of two of the limit, takes the long way.
	const limit = maxValue * maxValue / 4
	o := &m.online
	if len(x) != o.dim() || len(o.aliased) > 0 || !(y*y <= limit) || o.intercept && x[0] != 1 || m.perRowGain > maxGain {
		return m.learn(x, nil, y, 1, 1)
	}
	mean, leverage := o.RotateAndKeep(m.pending.next(len(x)), x, y-o.originY, m.decay*m.perRow, limit)
	if leverage < 0 {
		return m.learn(x, nil, y, 1, 1)
	}
	var before Dist
	switch c := m.conjugate; {
	case c.pinned == nil:
		before = m.noise().observation(mean+o.originY, leverage*m.gain, 1)
		o.addResidual(y-o.originY-mean, m.decay*m.perRow+leverage)
	case c.learned:
		before = c.predictive(m.noise(), mean+o.originY, leverage*m.gain, 1)
		o.addResidual(y-o.originY-mean, m.decay*m.perRow+leverage)
	default:
		before = c.pinned.observation(mean+o.originY, leverage*m.gain, 1)
	}
	m.age()
	if full, dominant := m.pending.add(y, m.gain), !(leverage <= m.decay); m.countRow(m.gain) || full || dominant {
		m.maintain(full, dominant)
	}
	return before, nil
}

// LearnWeighted is Learn for a row with precision weight w.
func (m *Model) LearnWeighted(x []float64, y, w float64) (Dist, error) {
	return m.learn(x, nil, y, w, 1)
}

// Row is a row with everything that can be said of it.
type Row struct {
	X      []float64
	Low    []float64 // optional, as in [Column]
	Y      float64
	Weight float64 // the precision weight; zero means 1
	Age    float64 // for a row that comes late, how many half-lives old it is; it counts as 2^(−Age) of a row
}

// discountAt returns what a row counts for at an age in half-lives.
func discountAt(age float64) float64 {
	if age == 0 {
		return 1
	}
	return math.Exp2(-age)
}

// LearnRow is Learn for a [Row].
func (m *Model) LearnRow(r Row) (Dist, error) {
	if r.Weight == 0 {
		r.Weight = 1
	}
	if r.Weight == 1 && r.Age == 0 && r.Low == nil {
		return m.Learn(r.X, r.Y)
	}
	if err := checkAge(r.Age); err != nil {
		return Dist{}, err
	}
	if r.Low != nil {
		mustHave("Low", len(r.Low), len(r.X))
		if err := CheckRow(r.Low, 0, r.Weight); err != nil {
			return Dist{}, err
		}
	}
	return m.learn(r.X, r.Low, r.Y, r.Weight, discountAt(r.Age))
}

// learn is the step for any row.
func (m *Model) learn(x, low []float64, y, w, discount float64) (Dist, error) {
	mustHave("x", len(x), m.stats.dim)
	if !(w > 0 && w*(kernel.Dot(x, x)+y*y) <= maxValue*maxValue/2) {
		if err := CheckRow(x, y, w); err != nil {
			return Dist{}, err
		}
		if w == 0 {
			return m.PredictWeighted(x, w), nil
		}
	}
	if m.perRowGain > maxGain || !(w*discount >= 1/maxValue && w <= maxValue) {
		return m.learnExtreme(x, low, y, w, discount), nil
	}
	o := &m.online
	if o.intercept && x[0] != 1 {
		o.dropOrigin()
	}
	c, noise, gain := m.conjugate, m.noise(), m.gain
	m.age()
	mean, leverage := o.learn(x, y, m.decay/(w*discount))
	m.pending.set(x, low, w)
	discount *= m.gain
	if full, dominant := m.pending.add(y, discount), !finite(leverage); m.countRow(discount) || full || dominant {
		m.maintain(full, dominant)
	}
	return c.predictive(noise, mean, leverage*gain, w), nil
}

// age forgets one row's worth.
func (m *Model) age() { m.gain, m.decay = m.gain*m.perRowGain, m.decay*m.perRow }

// countRow counts a row, and reports whether any maintenance may have fallen due.
func (m *Model) countRow(discount float64) bool {
	m.count += discount
	m.countSquares += discount * discount
	m.steps++
	return m.steps >= m.due || m.gain > m.upkeep.until || m.drift.watched
}

// learnExtreme learns a row whose weight or half-life is past what the online factor can follow.
func (m *Model) learnExtreme(x, low []float64, y, w, discount float64) Dist {
	before := m.PredictWeighted(x, w)
	m.settle()
	m.stats.discount(m.perRow)
	m.stats.addRow(x, low, y, w, discount)
	m.steps++
	m.rebuild()
	return before
}

// Stats returns a copy of the summary of the rows so far.
func (m *Model) Stats() *Stats {
	if m.lent != nil {
		return m.lent()
	}
	s := m.stats.Clone()
	m.pending.addTo(s)
	s.discount(m.decay)
	return s
}

// Posterior returns the belief after the rows so far, with every digit, in O(dim³).
func (m *Model) Posterior() (*Posterior, error) { return m.Stats().Posterior(m.prior) }
