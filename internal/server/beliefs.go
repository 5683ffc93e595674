package server

import (
	"math"
	"math/rand/v2"
	"net/http"
	"sync"

	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/web"
)

// An arm's chance is its share of simulated choices: as many as fit in about
// 2²⁵ multiplications, and none if those are too few to tell anything.
const (
	trialWork               = 1 << 25
	leastTrials, mostTrials = 100, 4000
)

// choiceCounts is how often each arm was chosen since the server started.
type choiceCounts struct {
	mu    sync.Mutex
	byArm map[string]int64
}

func (c *choiceCounts) add(arm string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byArm == nil {
		c.byArm = map[string]int64{}
	}
	c.byArm[arm]++
}

func (c *choiceCounts) of(arm string) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byArm[arm]
}

func (c *choiceCounts) forget(arm string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byArm, arm)
}

// A belief is what a bandit expects of one arm in one situation.
type belief struct {
	Arm      string        `json:"arm"`
	Rewards  int64         `json:"rewards"`
	Chosen   int64         `json:"chosen"`
	Chance   formula.Float `json:"chance"`
	Estimate formula.Float `json:"estimate"`
	Lower    formula.Float `json:"lower"`
	Upper    formula.Float `json:"upper"`
}

// showBeliefs answers with all that a bandit's page shows.
func showBeliefs(w http.ResponseWriter, r *http.Request, c *chooser) error {
	q := parseQuery(r)
	var at []float64
	q.number("at", func(x float64) error {
		at = append(at, x)
		return nil
	})
	if err := q.check(); err != nil {
		return err
	}
	// A change of arms replaces the bandit, so this one keeps its arms, and no
	// reward need wait for the rest.
	c.mu.RLock()
	b, beliefs := c.state.Bandit, []belief{}
	for _, arm := range b.Arms() {
		beliefs = append(beliefs, belief{Arm: arm, Rewards: c.state.Rewards[arm], Chosen: c.choices.of(arm)})
	}
	c.mu.RUnlock()

	if names := c.state.Settings.Features; at == nil {
		at = b.MeanFeatures()
	} else if len(at) != len(names) {
		return badField("at", "at needs one value for each of the features %q", names)
	}
	wins, trials := simulateChoices(b, len(beliefs), at)
	for i := range beliefs {
		arm := &beliefs[i]
		d, err := b.Expect(arm.Arm, at)
		if err != nil {
			return badField("at", "%w", err)
		}
		if !d.Bounded() {
			d.Loc = math.NaN()
		}
		lower, upper := d.Interval(defaultLevel)
		arm.Estimate, arm.Lower, arm.Upper = formula.Float(d.Loc), formula.Float(lower), formula.Float(upper)
		arm.Chance = formula.Float(float64(wins[arm.Arm]) / float64(trials))
	}
	web.JSON(w, http.StatusOK, map[string]any{"bandit": c.describe(), "at": at, "level": defaultLevel, "arms": beliefs})
	return nil
}

// simulateChoices uses one seed, so that the shares stay still while the beliefs do.
func simulateChoices(b *bandit.Bandit, arms int, x []float64) (wins map[string]int, trials int) {
	const drawWork = 64
	side := len(x) + 2
	trials = min(mostTrials, trialWork/(max(1, arms)*(side*side+drawWork)))
	if trials < leastTrials {
		return nil, 0
	}
	wins = map[string]int{}
	rng := rand.New(rand.NewPCG(1, 1))
	for range trials {
		arm, err := b.Choose(x, rng)
		if err != nil {
			return nil, 0
		}
		wins[arm]++
	}
	return wins, trials
}
