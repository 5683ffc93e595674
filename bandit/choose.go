package bandit

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/random"
)

// Choose returns the arm to play given the features x. It costs O(arms × features²) and
// does not allocate.
//
// It draws from rng, or from the runtime's randomly seeded generator if rng is nil. It does
// so under the Bandit's lock, so concurrent calls may share an rng that nothing else uses.
func (b *Bandit) Choose(x []float64, rng *rand.Rand) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.check(x, 0); err != nil {
		return "", err
	}
	if len(b.arms) == 0 {
		return "", ErrNoArms
	}
	return b.choose(b.arms, x, rng), nil
}

// ChooseAmong is Choose for when only some arms may be played. It needs at least one, and each once.
func (b *Bandit) ChooseAmong(arms []string, x []float64, rng *rand.Rand) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	offered, err := b.offer(arms, x)
	if err != nil {
		return "", err
	}
	return b.choose(offered, x, rng), nil
}

// ChooseWithProbability is ChooseAmong, and also returns the probability with which it chose the
// arm, for evaluating other policies on a log of choices. To offer every arm, give it [Bandit.Arms].
//
// It draws the arm by [Bandit.Probabilities], so the probability is exact, and is never 0.
func (b *Bandit) ChooseWithProbability(arms []string, x []float64, rng *rand.Rand) (arm string, probability float64, err error) {
	probabilities, err := b.Probabilities(arms, x)
	if err != nil {
		return "", 0, err
	}
	b.mu.Lock()
	left := random.OrRuntime(rng).Float64()
	b.mu.Unlock()
	for i, p := range probabilities {
		if left -= p; left < 0 {
			return arms[i], p, nil
		}
	}
	most := slices.Max(probabilities) // it takes what rounding has left over
	return arms[slices.Index(probabilities, most)], most, nil
}

// Probabilities returns that of each of the arms being chosen from among them, given the features
// x. They sum to 1. ChooseWithProbability follows them exactly, and ChooseAmong to within 0.002.
func (b *Bandit) Probabilities(arms []string, x []float64) ([]float64, error) {
	beliefs, err := b.beliefs(arms, x)
	if err != nil {
		return nil, err
	}
	return chancesOfBest(beliefs), nil
}

func (b *Bandit) beliefs(arms []string, x []float64) ([]blr.Dist, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	offered, err := b.offer(arms, x)
	if err != nil {
		return nil, err
	}
	beliefs := make([]blr.Dist, len(offered))
	if !b.undecided(offered) { // or else they are all unbounded, as the zero Dist is
		for i, a := range offered {
			beliefs[i] = b.drawnFrom(a, x)
		}
	}
	return beliefs, nil
}

// offer checks a request, and returns its arms, which are valid until the next call.
func (b *Bandit) offer(names []string, x []float64) ([]*arm, error) {
	if err := b.check(x, 0); err != nil {
		return nil, err
	} else if len(b.arms) == 0 {
		return nil, ErrNoArms
	} else if len(names) == 0 {
		return nil, errors.New("bandit: the list of arms to choose among is empty")
	}
	b.offered, b.offers = b.offered[:0], b.offers+1
	for _, name := range names {
		a, err := b.find(name)
		if err != nil {
			return nil, err
		} else if a.lastOffer == b.offers {
			return nil, fmt.Errorf("bandit: the arm %q is listed twice", name)
		}
		b.offered, a.lastOffer = append(b.offered, a), b.offers
	}
	return b.offered, nil
}

// undecided reports whether some of the arms have no prior yet, so that all are equally likely.
func (b *Bandit) undecided(arms []*arm) bool {
	return !b.units.ready() && slices.ContainsFunc(arms, (*arm).pooled)
}

func (b *Bandit) choose(arms []*arm, x []float64, rng *rand.Rand) string {
	if rng = random.OrRuntime(rng); b.undecided(arms) {
		return arms[rng.IntN(len(arms))].name
	}
	chosen, best, ties := arms[0], math.Inf(-1), 0
	for _, a := range arms {
		switch reward := draw(b.drawnFrom(a, x), rng); {
		case reward > best:
			chosen, best, ties = a, reward, 1
		case reward == best:
			if ties++; rng.IntN(ties) == 0 {
				chosen = a
			}
		}
	}
	return chosen.name
}

// drawnFrom returns the distribution of an arm's draw.
func (b *Bandit) drawnFrom(a *arm, x []float64) blr.Dist {
	d := b.believe(a, x)
	if b.units.Binomial {
		d.Scale *= narrowing
	}
	return d
}

// draw samples d. What is undetermined draws +Inf, so that it gets tried.
func draw(d blr.Dist, rng *rand.Rand) float64 {
	switch {
	case !d.Bounded():
		return math.Inf(1)
	case math.IsInf(d.DF, 1):
		return d.Loc + d.Scale*rng.NormFloat64()
	}
	// Bailey's (1994) polar method.
	radius := math.Sqrt(d.DF * math.Expm1(2*rng.ExpFloat64()/d.DF))
	return d.Loc + d.Scale*radius*math.Cos(math.Pi*rng.Float64())
}
