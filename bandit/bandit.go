// Package bandit chooses among actions by contextual Thompson sampling.
//
// Each action, or arm, has a Bayesian linear regression of its reward on the features of the
// situation. [Bandit.Choose] draws every arm's expected reward from its posterior and returns
// the best, so an arm is tried as often as it is likely to be the best.
//
//	b, err := bandit.New(2, "email", "push")
//	arm, err := b.Choose(features, nil)
//	// Act, and when the outcome is known, however much later:
//	err = b.Reward(arm, features, reward)
//
// There is nothing to tune. Rewards and features may be in any units and have any offset,
// and every arm gets an intercept. For rewards that are yes or no, start with [NewBinomial].
package bandit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/blr-go/blr"
)

var (
	// ErrNoArms is returned by Choose when there is nothing to choose from.
	ErrNoArms = errors.New("bandit: there are no arms; add one with AddArm")
	// ErrUnknownArm is wrapped in the error for an arm that was never added or has been removed.
	ErrUnknownArm = errors.New("bandit: unknown arm")
)

// MaxFeatures is the most features that a Bandit takes.
const MaxFeatures = 2000

// A Bandit learns which arm pays best in which situation. It is safe for concurrent use.
// A method that returns an error has changed nothing.
type Bandit struct {
	mu sync.Mutex
	state
}

// state is what a Bandit's lock guards.
type state struct {
	arms     []*arm
	byName   map[string]*arm
	pooled   moments // of all rewards and their features
	units    units   // the pooled moments when the arms' priors were last set
	halfLife float64 // in rewards; 0 for none
	owed     float64 // the discount that the arms have yet to be given

	// Scratch.
	row     []float64
	offered []*arm
	offers  uint64 // how many times offered has been filled
}

// New returns a Bandit with the given arms, for situations that are described by the given
// number of features. With no features it is the classic multi-armed bandit.
func New(features int, arms ...string) (*Bandit, error) {
	return newBandit(false, features, arms)
}

func newBandit(binomial bool, features int, arms []string) (*Bandit, error) {
	if features < 0 || features > MaxFeatures {
		return nil, fmt.Errorf("bandit: %d features; the number must be from 0 to %d", features, MaxFeatures)
	}
	b := &Bandit{state: state{byName: map[string]*arm{}, pooled: newMoments(features + 1), owed: 1, row: make([]float64, features+1)}}
	b.units = b.pooled.units(binomial)
	for _, name := range arms {
		if err := b.AddArm(name); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Reward learns that playing the named arm given the features x paid reward; more is better.
// That of a Bandit from NewBinomial must be 0 or 1.
// Rewards may come late, in any order or never, and need not follow a call to Choose.
func (b *Bandit) Reward(name string, x []float64, reward float64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	a, err := b.find(name)
	if err != nil {
		return err
	}
	if err := b.check(x, reward); err != nil {
		return err
	}
	capped := reward
	if !b.units.Binomial {
		capped = b.pooled.capped(reward)
	}
	switch {
	case !a.pooled():
		_, err = a.own.Learn(b.withIntercept(x), reward)
	case b.units.Binomial:
		err = b.learnOutcome(a, x, reward)
	default:
		err = a.learn(b.withIntercept(x), reward, capped)
	}
	if err != nil {
		return err
	}
	if b.halfLife > 0 {
		b.forget(math.Exp2(-1 / b.halfLife))
	}
	b.pooled.add(x, capped)
	return b.catchUp()
}

// Expect returns the belief about the named arm's mean reward given the features x.
func (b *Bandit) Expect(name string, x []float64) (blr.Dist, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a, err := b.find(name)
	if err != nil {
		return blr.Dist{}, err
	}
	if err := b.check(x, 0); err != nil {
		return blr.Dist{}, err
	}
	if b.units.Binomial {
		return b.probability(b.believe(a, x)), nil
	}
	return b.believe(a, x), nil
}

// Features returns the number of features that describe a situation.
func (b *Bandit) Features() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.row) - 1
}

// MeanFeatures returns the mean of each feature over the rewards, which count as they do in the
// arms' beliefs. It is zero before the first.
func (b *Bandit) MeanFeatures() []float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.pooled.Mean[:max(0, len(b.row)-1)])
}

// Arms returns the names of the arms, in the order in which they were added.
func (b *Bandit) Arms() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	names := make([]string, len(b.arms))
	for i, a := range b.arms {
		names[i] = a.name
	}
	return names
}

// AddArm adds an arm that is expected to pay like the others until it has been tried.
func (b *Bandit) AddArm(name string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.add(&arm{name: name, rows: blr.NewStats(len(b.row))})
}

// AddArmWithPrior adds an arm about which something is known. The prior is over an intercept
// and then a weight for each feature, in the caller's own units. While it leaves the arm's
// reward undetermined, as [blr.Flat] does at first, the arm is chosen before any other.
func (b *Bandit) AddArmWithPrior(name string, prior blr.Prior) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := &arm{name: name}
	var err error
	if b.units.Binomial {
		a.own, err = blr.NewGLM(len(b.row), prior, "binomial")
	} else {
		a.own, err = blr.New(len(b.row), prior)
	}
	if err != nil {
		return fmt.Errorf("bandit: the prior of arm %q: %w", name, err)
	}
	return b.add(a)
}

// RemoveArm removes an arm and what was learned about it.
func (b *Bandit) RemoveArm(name string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	a, err := b.find(name)
	if err == nil {
		b.arms, b.offered = slices.DeleteFunc(b.arms, func(other *arm) bool { return other == a }), nil
		delete(b.byName, name)
	}
	return err
}

func (b *Bandit) add(a *arm) error {
	switch {
	case b.row == nil:
		return errZero
	case a.name == "" || !utf8.ValidString(a.name):
		return fmt.Errorf("bandit: the arm name %q is empty or not UTF-8", a.name)
	}
	if b.byName[a.name] != nil {
		return fmt.Errorf("bandit: there is already an arm %q", a.name)
	}
	if a.pooled() {
		if err := a.restart(b.units.prior()); err != nil {
			return err
		}
	}
	b.arms, b.byName[a.name] = append(b.arms, a), a
	return nil
}

var errZero = errors.New("bandit: the zero Bandit is not ready for use; call New or Load")

func (b *Bandit) find(name string) (*arm, error) {
	if a := b.byName[name]; a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("%w %q", ErrUnknownArm, name)
}

func (b *Bandit) check(x []float64, reward float64) error {
	switch {
	case b.row == nil:
		return errZero
	case len(x) != len(b.row)-1:
		return fmt.Errorf("bandit: got %d features, want %d", len(x), len(b.row)-1)
	case b.units.Binomial && reward != 0 && reward != 1:
		return fmt.Errorf("bandit: the reward is %g; in a binomial bandit it must be 1 for yes or 0 for no", reward)
	}
	if err := blr.CheckRow(x, reward, 1); err != nil {
		return fmt.Errorf("bandit: bad features (x) or reward (y): %w", err)
	}
	return nil
}

// withIntercept returns a row of the design, which is valid until the next call.
func (b *Bandit) withIntercept(x []float64) []float64 {
	b.row[0] = 1
	copy(b.row[1:], x)
	return b.row
}

// believe returns the belief about an arm's mean reward, or about the logit of a yes.
func (b *Bandit) believe(a *arm, x []float64) blr.Dist {
	row := b.withIntercept(x)
	if a.pooled() {
		if !b.units.ready() {
			return blr.Dist{Loc: b.units.Mean[len(x)], Scale: math.Inf(1)}
		}
		b.units.holdConstants(row[1:])
		return a.model.Linear(row)
	}
	d := a.own.Linear(row)
	// Rewards that have all been alike, such as a run of zeros, leave a learned noise at zero.
	// That is no certainty while other rewards vary, so their sd stands in for it.
	if sd := b.units.SD[len(x)]; !b.units.Binomial && !math.IsInf(d.DF, 1) && d.Scale < 1e-12*sd {
		d.Scale = sd * math.Sqrt(float64(len(row))/max(1, a.own.Count()))
	}
	return d
}
