package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/internal/server/journal"
	"github.com/blr-go/blr/internal/web"
)

const (
	banditKind = "bandit"

	maxArms         = 10_000
	maxArmNameBytes = 1024
	maxBanditCells  = 1 << 24 // arms × (features + 2)²

	// Saving a bandit, or loading one, takes so many times its own memory.
	banditSaving = 2
)

// A chooser is a bandit under a name, with names for its features.
type chooser struct {
	log     *journal.Log
	choices choiceCounts
	kept    *account

	mu    sync.RWMutex // so that a request's rewards show all at once
	state banditState  // whose Settings never change
}

type banditSettings struct {
	Arms     []string `json:"arms"`
	Features []string `json:"features"`
	HalfLife float64  `json:"half_life,omitempty"`
}

// banditState is also the snapshot.
type banditState struct {
	Settings banditSettings   `json:"settings"` // as it was created
	Rewards  map[string]int64 `json:"rewards"`  // by arm: how many
	Bandit   *bandit.Bandit   `json:"bandit"`
}

// A storedReward is one of those in an entry of the log.
type storedReward struct {
	Arm    string    `json:"arm"`
	X      []float64 `json:"x"`
	Reward float64   `json:"reward"`
}

func (c *chooser) journal() *journal.Log { return c.log }

func (c *chooser) release() { c.kept.close() }

// bytes estimates the memory of a bandit that has so many more arms.
func (s *banditState) bytes(moreArms int) int64 {
	side := int64(len(s.Settings.Features) + 2)
	return int64(len(s.Rewards)+moreArms+1) * (4<<10 + 2*maxArmNameBytes + 32*side*side)
}

func (c *chooser) freeze() func(io.Writer) error {
	return c.kept.budget.snapshot(banditSaving*c.state.bytes(0), c.state.freeze)
}

func (s *banditState) freeze() func(io.Writer) error {
	text, err := json.Marshal(s)
	return func(w io.Writer) error {
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
}

func (s *server) loadChooser(log *journal.Log) (*chooser, error) {
	c := &chooser{log: log, kept: s.budget.keep()}
	defer func() { c.kept.settle(c.state.bytes(0)) }()
	return c, log.Load(c.freeze,
		func(r io.Reader) error { return json.NewDecoder(r).Decode(&c.state) },
		func(entry []byte) error {
			var rewards []storedReward
			if err := json.Unmarshal(entry, &rewards); err != nil {
				return err
			}
			return c.apply(rewards)
		})
}

func (c *chooser) apply(rewards []storedReward) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range rewards {
		if err := c.state.Bandit.Reward(r.Arm, r.X, r.Reward); err != nil {
			return err
		}
		c.state.Rewards[r.Arm]++
	}
	return nil
}

func (c *chooser) describe() any {
	c.mu.RLock()
	defer c.mu.RUnlock()
	settings := c.state.Settings
	settings.Arms = c.state.Bandit.Arms()
	return struct {
		Name string `json:"name"`
		banditSettings
		Rewards map[string]int64 `json:"rewards"`
	}{c.log.Name, settings, maps.Clone(c.state.Rewards)}
}

func describeBandit(w http.ResponseWriter, _ *http.Request, c *chooser) error {
	web.JSON(w, http.StatusOK, c.describe())
	return nil
}

func (s *server) createBandit(w http.ResponseWriter, r *http.Request) error {
	text, _, err := s.readJSON(w, r)
	if err != nil {
		return err
	}
	var settings banditSettings
	if err := decodeJSON(text, &settings); err != nil {
		return err
	}
	state, err := newBanditState(settings)
	if err != nil {
		return err
	}
	if err := state.checkArms(settings.Arms...); err != nil {
		return badField("arms", "%w", err)
	}
	return s.bandits.put(w, r, func(name string, kept *account) (c *chooser, err error) {
		size := state.bytes(len(settings.Arms))
		if err := cmp.Or(kept.take(size), memoryOf(w).take(banditSaving*size)); err != nil {
			return nil, err
		}
		if err := state.addArms(settings.Arms...); err != nil {
			return nil, badField("arms", "%w", err)
		}
		c = &chooser{kept: kept, state: state}
		c.log, err = s.store.Create(banditKind, name, state.freeze(), c.freeze)
		return c, err
	}, func(c *chooser) error { return c.differs(settings) })
}

// newBanditState returns a bandit that has none of its arms yet.
func newBanditState(settings banditSettings) (state banditState, err error) {
	settings.Features = append([]string{}, settings.Features...)
	state = banditState{Settings: settings, Rewards: map[string]int64{}}
	if len(slices.Compact(slices.Sorted(slices.Values(settings.Features)))) < len(settings.Features) {
		return state, badField("features", "each feature must be named once")
	}
	if state.Bandit, err = bandit.New(len(settings.Features)); err != nil {
		return state, badField("features", "%w", err)
	}
	if err := state.Bandit.SetHalfLife(cmp.Or(settings.HalfLife, math.Inf(1))); err != nil {
		return state, badField("half_life", "%w", err)
	}
	return state, nil
}

func (s *banditState) checkArms(names ...string) error {
	side := len(s.Settings.Features) + 2
	if most := min(maxArms, maxBanditCells/(side*side)); len(s.Rewards)+len(names) > most {
		return fmt.Errorf("a bandit with %d features is limited to %d arms", side-2, most)
	}
	if slices.ContainsFunc(names, func(name string) bool { return len(name) > maxArmNameBytes }) {
		return fmt.Errorf("an arm's name is limited to %d bytes", maxArmNameBytes)
	}
	return nil
}

func (s *banditState) addArms(names ...string) error {
	if err := s.checkArms(names...); err != nil {
		return err
	}
	for _, name := range names {
		if err := s.Bandit.AddArm(name); err != nil {
			return err
		}
		s.Rewards[name] = 0
	}
	return nil
}

// differs accepts the arms that the bandit has now, and those that it began with.
func (c *chooser) differs(asked banditSettings) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	same := func(a, b []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	switch has, arms := c.state.Settings, c.state.Bandit.Arms(); {
	case !same(has.Features, asked.Features):
		return fmt.Errorf("its features are %q", has.Features)
	case has.HalfLife != asked.HalfLife:
		return fmt.Errorf("its half-life is %v", has.HalfLife)
	case !same(has.Arms, asked.Arms) && !same(arms, asked.Arms):
		return fmt.Errorf("its arms are %q (PUT and DELETE on arms/{arm} change them)", arms)
	}
	return nil
}

func addArm(w http.ResponseWriter, r *http.Request, c *chooser) error {
	arm := r.PathValue("arm")
	return c.setArm(w, arm, true, func(draft *banditState) error { return draft.addArms(arm) })
}

func removeArm(w http.ResponseWriter, r *http.Request, c *chooser) error {
	arm := r.PathValue("arm")
	return c.setArm(w, arm, false, func(draft *banditState) error {
		delete(draft.Rewards, arm)
		return draft.Bandit.RemoveArm(arm)
	})
}

// setArm makes a change to a copy, unless the arm is already present or absent as wanted.
func (c *chooser) setArm(w http.ResponseWriter, arm string, wanted bool, change func(*banditState) error) error {
	err := c.log.Rewrite(&journal.Receipt{}, func() (*journal.Draft, error) {
		if _, present := c.state.Rewards[arm]; present == wanted {
			return nil, nil
		}
		if err := memoryOf(w).take((1 + banditSaving) * c.state.bytes(0)); err != nil {
			return nil, err
		}
		var draft banditState
		text, err := json.Marshal(c.state)
		if err == nil {
			err = json.Unmarshal(text, &draft)
		}
		if err != nil {
			return nil, err
		}
		if err := change(&draft); err != nil {
			return nil, badField("arm", "%w", err)
		}
		if err := c.kept.take(draft.bytes(0) - c.state.bytes(0)); err != nil {
			return nil, err
		}
		return &journal.Draft{Save: draft.freeze(), Install: func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.state.Bandit, c.state.Rewards = draft.Bandit, draft.Rewards
			c.choices.forget(arm)
		}}, nil
	})
	c.mu.RLock()
	c.kept.settle(c.state.bytes(0))
	c.mu.RUnlock()
	if err != nil {
		return err
	}
	web.JSON(w, http.StatusOK, c.describe())
	return nil
}
