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
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/server/journal"
	"github.com/blr-go/blr/internal/web"
)

const (
	banditKind = "bandit"
	binomial   = "binomial"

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
	state banditState  // whose Settings and encoder never change
}

type banditSettings struct {
	Arms     []string `json:"arms"`
	Features []string `json:"features"`
	Formula  string   `json:"formula,omitempty"`
	Family   string   `json:"family,omitempty"` // binomial, or empty
	HalfLife float64  `json:"half_life,omitempty"`
}

// banditState is also the snapshot.
type banditState struct {
	Settings banditSettings   `json:"settings"` // as it was created
	Rewards  map[string]int64 `json:"rewards"`  // by arm: how many
	Bandit   *bandit.Bandit   `json:"bandit"`
	Columns  *formulaColumns  `json:"columns,omitempty"`

	encoder *encode.Encoder // of the formula, if there is one
}

func (c *chooser) journal() *journal.Log { return c.log }

func (c *chooser) release() { c.kept.close() }

// bytes estimates the memory of a bandit that has so many more arms.
func (s *banditState) bytes(moreArms int) int64 {
	side, levels := int64(s.width()+2), int64(0)
	if s.Columns != nil {
		for _, l := range s.Columns.Levels {
			levels += 128 + int64(len(l.Key))
		}
	}
	return levels + int64(len(s.Rewards)+moreArms+1)*(4<<10+2*maxArmNameBytes+32*side*side)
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
		c.state.load,
		func(entry []byte) error {
			var rewards []storedReward
			if err := json.Unmarshal(entry, &rewards); err != nil {
				return err
			}
			return c.apply(rewards)
		})
}

// reader returns one for a request, and the columns that it was made for.
func (c *chooser) reader() (*featureReader, *formulaColumns) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	r := &featureReader{names: c.state.Settings.Features, encoder: c.state.encoder}
	if c.state.Columns != nil {
		r.encoder = r.encoder.With(c.state.Columns.design)
	}
	return r, c.state.Columns
}

// locate returns the bandit, and a situation in its columns. A change of arms or of columns replaces
// the bandit, so the two go on agreeing.
func (c *chooser) locate(r *featureReader, at situation) (b *bandit.Bandit, x []float64, err error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if columns := c.state.Columns; columns != nil && columns.design != r.encoder.Design {
		err = columns.design.CheckKinds(r.encoder.Design.Kinds)
	}
	return c.state.Bandit, c.state.vector(at), err
}

func (s *banditState) vector(at situation) []float64 {
	if s.Columns != nil {
		return s.Columns.vector(at)
	} else if s.encoder != nil {
		return nil
	}
	return at.X
}

// width returns the number of the bandit's own features.
func (s *banditState) width() int {
	if s.Columns != nil {
		return s.Columns.width
	}
	return len(s.Settings.Features)
}

func (s *banditState) load(r io.Reader) (err error) {
	if err = json.NewDecoder(r).Decode(s); err != nil || s.Settings.Formula == "" {
		return err
	}
	if s.encoder, err = parseFeatures(s.Settings.Formula); err != nil || s.Columns == nil {
		return err
	}
	return s.Columns.index(s.encoder.Formula)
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
	}, func(c *chooser) error { return c.differs(&state) })
}

// newBanditState returns a bandit that has none of its arms yet.
func newBanditState(settings banditSettings) (state banditState, err error) {
	settings.Features = append([]string{}, settings.Features...)
	switch kind, err := family.Parse(settings.Family); {
	case err != nil || kind != family.Normal && kind != family.Binomial:
		return state, badField("family", "the family is %q, and a bandit's must be normal, or binomial for rewards of yes or no", settings.Family)
	case kind == family.Binomial:
		settings.Family = binomial
	default:
		settings.Family = ""
	}
	width := len(settings.Features)
	if settings.Formula != "" {
		if state.encoder, err = parseFeatures(settings.Formula); err != nil {
			return state, badField("formula", "%w", err)
		}
		if inputs := state.encoder.Inputs; width > 0 && !sameNames(settings.Features, inputs) {
			return state, badField("features", "the formula's features are %q; leave the list out", inputs)
		}
		settings.Features, width = append([]string{}, state.encoder.Inputs...), 0
	}
	if len(slices.Compact(slices.Sorted(slices.Values(settings.Features)))) < len(settings.Features) {
		return state, badField("features", "each feature must be named once")
	}
	state.Settings, state.Rewards = settings, map[string]int64{}
	state.Bandit, err = settings.newBandit(width)
	return state, err
}

func (s *banditSettings) newBandit(features int, arms ...string) (*bandit.Bandit, error) {
	create := bandit.New
	if s.Family == binomial {
		create = bandit.NewBinomial
	}
	b, err := create(features, arms...)
	if err != nil {
		return nil, badField("features", "%w", err)
	}
	if err := b.SetHalfLife(cmp.Or(s.HalfLife, math.Inf(1))); err != nil {
		return nil, badField("half_life", "%w", err)
	}
	return b, nil
}

func sameNames(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s *banditState) checkArms(names ...string) error {
	side := s.width() + 2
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
func (c *chooser) differs(asked *banditState) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	switch has, arms := c.state.Settings, c.state.Bandit.Arms(); {
	case (c.state.encoder == nil) != (asked.encoder == nil), asked.encoder != nil && !slices.Equal(c.state.encoder.Labels(), asked.encoder.Labels()):
		return fmt.Errorf("its formula is %q", has.Formula)
	case !sameNames(has.Features, asked.Settings.Features):
		return fmt.Errorf("its features are %q", has.Features)
	case has.Family != asked.Settings.Family:
		return fmt.Errorf("its family is %s", cmp.Or(has.Family, "normal"))
	case has.HalfLife != asked.Settings.HalfLife:
		return fmt.Errorf("its half-life is %v", has.HalfLife)
	case !sameNames(has.Arms, asked.Settings.Arms) && !sameNames(arms, asked.Settings.Arms):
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
	err := c.rewrite(&journal.Receipt{}, func() (*banditState, error) {
		if _, present := c.state.Rewards[arm]; present == wanted {
			return nil, nil
		}
		draft, err := c.draft(w, c.state.bytes(0))
		if err != nil {
			return nil, err
		}
		if err := change(draft); err != nil {
			return nil, badField("arm", "%w", err)
		}
		return draft, nil
	})
	if err != nil {
		return err
	}
	web.JSON(w, http.StatusOK, c.describe())
	return nil
}

// draft returns a copy of the state, which may grow to so many bytes. No write may run meanwhile.
func (c *chooser) draft(w http.ResponseWriter, bytes int64) (*banditState, error) {
	if err := cmp.Or(c.kept.couldHold(bytes), memoryOf(w).take((1+banditSaving)*bytes)); err != nil {
		return nil, err
	}
	draft := c.state
	draft.Rewards, draft.Bandit = maps.Clone(draft.Rewards), new(bandit.Bandit)
	text, err := c.state.Bandit.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return &draft, draft.Bandit.UnmarshalJSON(text)
}

// rewrite stores and installs the draft that prepare returns, if it returns one.
func (c *chooser) rewrite(receipt *journal.Receipt, prepare func() (*banditState, error)) error {
	err := c.log.Rewrite(receipt, func() (*journal.Draft, error) {
		draft, err := prepare()
		if err != nil || draft == nil {
			return nil, err
		}
		if err := c.kept.take(draft.bytes(0) - c.state.bytes(0)); err != nil {
			return nil, err
		}
		return &journal.Draft{Save: draft.freeze(), Install: func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.state.Bandit, c.state.Rewards, c.state.Columns = draft.Bandit, draft.Rewards, draft.Columns
			c.choices.keepOnly(draft.Rewards)
		}}, nil
	})
	c.mu.RLock()
	defer c.mu.RUnlock()
	c.kept.settle(c.state.bytes(0))
	return err
}
