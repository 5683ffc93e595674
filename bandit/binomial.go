package bandit

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/family"
)

// NewBinomial is New for rewards that are 1 for yes and 0 for no, such as clicks. Each arm has a
// logistic regression, so [Bandit.Expect] gives a probability, and an arm's own prior is on the logit.
func NewBinomial(features int, arms ...string) (*Bandit, error) {
	return newBandit(true, features, arms)
}

// narrowing is the share of a logit's sd by which its draws scatter. At the full sd they explore
// more than pays: a normal belief about a rare event's logit has a long upper tail in the rate.
const narrowing = 0.7

// logOdds returns the pooled logit, which half a yes and half a no keep finite.
func (m *moments) logOdds() float64 {
	s := m.outcomes()
	return math.Log((s.Sum + 0.5) / (s.Rows - s.Sum + 0.5))
}

// outcomes returns what package family needs to know of the rewards so far.
func (m *moments) outcomes() family.State {
	return family.State{Rows: m.Count, Sum: m.Count * min(max(m.Mean[len(m.Mean)-1], 0), 1)}
}

// learnOutcome gives a pooled arm the stand-in for a yes or a no.
func (b *Bandit) learnOutcome(a *arm, x []float64, reward float64) error {
	state := b.pooled.outcomes()
	y, weight := state.StandIn(family.Binomial, family.Belief(b.believe(a, x)), family.Row{Y: reward, Weight: 1})
	row := b.withIntercept(x)
	if _, err := a.model.LearnWeighted(row, y, weight); err != nil {
		return err
	}
	return a.rows.AddWeighted(row, y, weight)
}

// probability turns a belief about a logit into one about the probability of yes.
func (b *Bandit) probability(logit blr.Dist) blr.Dist {
	state := b.pooled.outcomes()
	return blr.Dist(state.Predict(family.Binomial, family.Belief(logit), family.Row{Weight: 1}, true))
}
