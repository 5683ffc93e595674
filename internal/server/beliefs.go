package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"sync"

	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/web"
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

func (c *choiceCounts) keepOnly(arms map[string]int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byArm, func(arm string, _ int64) bool { _, ok := arms[arm]; return !ok })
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
	asked := q.list("at")
	if err := q.check(); err != nil {
		return err
	}
	b, x, at, err := c.situationAt(asked)
	if err != nil {
		return badField("at", "%w", err)
	}
	arms, beliefs := b.Arms(), []belief{}
	chances, err := b.Probabilities(arms, x)
	if err != nil && len(arms) > 0 {
		return badField("at", "%w", err)
	}
	for i, arm := range arms {
		d, err := b.Expect(arm, x)
		if err != nil {
			return badField("at", "%w", err)
		}
		if !d.Bounded() {
			d.Loc = math.NaN()
		}
		lower, upper := d.Interval(defaultLevel)
		c.mu.RLock()
		rewards := c.state.Rewards[arm]
		c.mu.RUnlock()
		beliefs = append(beliefs, belief{arm, rewards, c.choices.of(arm), formula.Float(chances[i]), formula.Float(d.Loc), formula.Float(lower), formula.Float(upper)})
	}
	web.JSON(w, http.StatusOK, map[string]any{"bandit": c.describe(), "at": at, "level": defaultLevel, "arms": beliefs})
	return nil
}

// situationAt is locate for a value of each feature, or with none for the mean of the rewards'
// columns. It also returns the values for the reply. A formula's mean has none.
func (c *chooser) situationAt(asked []string) (b *bandit.Bandit, x []float64, values any, err error) {
	reader, _ := c.reader()
	if asked == nil {
		c.mu.RLock()
		defer c.mu.RUnlock()
		if b, x = c.state.Bandit, c.state.Bandit.MeanFeatures(); reader.encoder != nil {
			return b, x, make([]any, len(reader.names)), nil
		}
		return b, x, x, nil
	} else if len(asked) != len(reader.names) {
		return nil, nil, nil, fmt.Errorf("at needs one value for each of the features %q", reader.names)
	}
	f, texts := features{}, make([]json.RawMessage, len(asked))
	for j, name := range reader.names {
		texts[j] = spelt(asked[j])
		f[name] = texts[j]
	}
	at, err := reader.read(f)
	if err == nil {
		b, x, err = c.locate(reader, at)
	}
	return b, x, texts, err
}
