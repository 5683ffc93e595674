package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/server/journal"
)

// A storedReward is one of those in an entry of the log.
type storedReward struct {
	Arm string `json:"arm"`
	situation
	Reward float64 `json:"reward"`
}

func (s *server) reward(w http.ResponseWriter, r *http.Request, c *chooser) error {
	type outcome struct {
		Arm      string          `json:"arm"`
		Features features        `json:"features"`
		Reward   json.RawMessage `json:"reward"`
	}
	text, receipt, err := s.readJSON(w, r)
	if err != nil {
		return err
	}
	reader, columns := c.reader()
	rewards, _, err := decodeEach(text, func(in outcome) (storedReward, error) {
		reward, err := readNumber(in.Reward)
		if err != nil {
			return storedReward{}, badField("reward", "the reward %w", err)
		} else if c.state.Settings.Family == binomial && reward != 0 && reward != 1 {
			return storedReward{}, badField("reward", "the reward is %v, and under the binomial family must be 0, 1, true or false", reward)
		}
		at, err := reader.read(in.Features)
		if err == nil && reader.encoder != nil { // a formula may make far more of a row than was sent
			err = memoryOf(w).take(at.bytes())
		}
		return storedReward{in.Arm, at, reward}, err
	})
	if err != nil {
		return err
	}
	receipt.Reply = count{learned: int64(len(rewards))}.reply()
	more := columns
	if reader.encoder != nil && len(rewards) > 0 {
		if more, err = columns.with(reader.encoder.Design, rewards); err != nil {
			return err
		}
	}
	if more == columns {
		err = c.appendRewards(w, receipt, rewards)
	} else {
		err = c.rewrite(receipt, func() (*banditState, error) { return c.widened(w, reader.encoder.Design, rewards) })
	}
	if err != nil {
		return err
	}
	if !receipt.Replayed {
		s.metrics.rewarded.Add(float64(len(rewards)))
	}
	return acknowledge(w, receipt)
}

// bytes estimates the memory of a situation, together with its JSON.
func (s situation) bytes() int64 {
	const each = 40
	bytes := each * len(s.X)
	for _, l := range s.Levels {
		bytes += each*(3+len(l.Values)) + 2*len(l.Key)
	}
	return int64(bytes)
}

// appendRewards logs and learns rewards that bring no new level.
func (c *chooser) appendRewards(w http.ResponseWriter, receipt *journal.Receipt, rewards []storedReward) error {
	entry, err := json.Marshal(rewards)
	if err != nil {
		return err
	}
	if err := memoryOf(w).take(journal.Copies * int64(len(entry))); err != nil {
		return err
	}
	return c.log.Append(&journal.Change{
		Receipt: receipt, Entry: entry,
		Admit: func() error { return c.state.hasArms(rewards) },
		Finish: func(stored bool) error {
			if !stored {
				return nil
			}
			if err := c.apply(rewards); err != nil {
				return refuse(http.StatusInternalServerError, "the rewards are stored, but the bandit failed on them: %w", err)
			}
			return nil
		},
	})
}

func (s *banditState) hasArms(rewards []storedReward) error {
	for i, r := range rewards {
		if _, ok := s.Rewards[r.Arm]; !ok {
			return inRow(i+1, badField("arm", "the bandit has no arm %q", r.Arm))
		}
	}
	return nil
}

func (c *chooser) apply(rewards []storedReward) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.learn(rewards)
}

func (s *banditState) learn(rewards []storedReward) error {
	for _, r := range rewards {
		if err := s.Bandit.Reward(r.Arm, s.vector(r.situation), r.Reward); err != nil {
			return err
		}
		s.Rewards[r.Arm]++
	}
	return nil
}

// widened returns a copy of the state that has taken on the levels of some rewards, and learned them.
func (c *chooser) widened(w http.ResponseWriter, d *encode.Design, rewards []storedReward) (*banditState, error) {
	if err := c.state.hasArms(rewards); err != nil {
		return nil, err
	}
	columns, err := c.state.Columns.with(d, rewards)
	if err != nil {
		return nil, err
	}
	planned := c.state
	if planned.Columns = columns; columns.width > bandit.MaxFeatures || planned.checkArms() != nil {
		return nil, columns.tooMany(len(planned.Rewards))
	}
	draft, err := c.draft(w, planned.bytes(0))
	if err != nil {
		return nil, err
	}
	if draft.Columns == nil { // only the first reward tells how many terms are numbers
		if draft.Bandit, err = draft.Settings.newBandit(d.Dense-1, draft.Bandit.Arms()...); err != nil {
			return nil, err
		}
	}
	draft.Columns = columns
	if err := draft.Bandit.AddLevels(columns.width - draft.Bandit.Features()); err != nil {
		return nil, err
	}
	return draft, draft.learn(rewards)
}

// tooMany refuses columns that a bandit of so many arms cannot have.
func (c *formulaColumns) tooMany(arms int) error {
	levels, way := make([]int, len(c.design.Terms)), "use fewer terms"
	for _, l := range c.Levels {
		levels[l.Term]++
	}
	if most := slices.Max(levels); most > 1 {
		way = fmt.Sprintf("%s would have %d levels, so send its rare ones as one", c.design.Label(slices.Index(levels, most)), most)
	}
	return badField("features", "these rewards would take the bandit to %d columns, which is past the limit for %d arms; %s", c.width, arms, way)
}
