package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/internal/server/journal"
	"github.com/blr-go/blr/internal/web"
)

// readNumber reads a feature or a reward. Its error goes after the name of that.
func readNumber(text json.RawMessage) (x float64, err error) {
	switch string(text) {
	case "", "null":
		return 0, errors.New("is missing")
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	if err := json.Unmarshal(text, &x); err != nil || blr.CheckRow(nil, x, 1) != nil {
		return 0, fmt.Errorf("is %.60s, and must be true, false or a number within ±1e140", text)
	}
	return x, nil
}

// features holds a situation's numbers by name.
type features map[string]json.RawMessage

// vector puts the features in the bandit's order.
func (f features) vector(names []string) ([]float64, error) {
	x := make([]float64, len(names))
	for j, name := range names {
		var err error
		if x[j], err = readNumber(f[name]); err != nil {
			return nil, badField(name, "the feature %q %w", name, err)
		}
	}
	if len(f) > len(names) {
		for name := range f {
			if !slices.Contains(names, name) {
				return nil, badField(name, "there is no feature %q; the bandit has %q", name, names)
			}
		}
	}
	return x, nil
}

// decodeEach decodes an object, or an array of them, and converts each.
func decodeEach[T, R any](text []byte, convert func(T) (R, error)) (results []R, isArray bool, err error) {
	take := func(object []byte) error {
		var value T
		var result R
		err := decodeJSON(object, &value)
		if err == nil {
			result, err = convert(value)
		}
		if results = append(results, result); err != nil {
			return inRow(len(results), err)
		}
		return nil
	}
	if !bytes.HasPrefix(text, []byte("[")) {
		err = take(text)
		return results, false, err
	}
	if !json.Valid(text) {
		return nil, true, decodeJSON(text, new(json.RawMessage))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, err = decoder.Token()
	results = []R{}
	for object := (json.RawMessage{}); err == nil && decoder.More(); {
		if err = decoder.Decode(&object); err == nil {
			err = take(object)
		}
	}
	return results, true, err
}

func (s *server) choose(w http.ResponseWriter, r *http.Request, c *chooser) error {
	type situation struct {
		Features features `json:"features"`
	}
	type choice struct {
		Arm string `json:"arm"`
	}
	text, _, err := s.readJSON(w, r)
	if err != nil {
		return err
	}
	choices, isArray, err := decodeEach(text, func(in situation) (choice, error) {
		x, err := in.Features.vector(c.state.Settings.Features)
		if err != nil {
			return choice{}, err
		}
		c.mu.RLock()
		defer c.mu.RUnlock()
		arm, err := c.state.Bandit.Choose(x, nil)
		if errors.Is(err, bandit.ErrNoArms) {
			err = refuse(http.StatusConflict, "the bandit has no arms; PUT on arms/{arm} adds one")
		}
		return choice{arm}, err
	})
	if err != nil {
		return err
	}
	reply := 0
	for _, c := range choices {
		reply += len(`{"arm":""},`) + len(c.Arm)
	}
	if err := memoryOf(w).take(marshalCopies * int64(reply)); err != nil {
		return err
	}
	for _, made := range choices {
		c.choices.add(made.Arm)
	}
	if s.metrics.chosen.Add(float64(len(choices))); isArray {
		web.JSON(w, http.StatusOK, choices)
	} else {
		web.JSON(w, http.StatusOK, choices[0])
	}
	return nil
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
	rewards, _, err := decodeEach(text, func(in outcome) (storedReward, error) {
		reward, err := readNumber(in.Reward)
		if err != nil {
			return storedReward{}, badField("reward", "the reward %w", err)
		}
		x, err := in.Features.vector(c.state.Settings.Features)
		return storedReward{in.Arm, x, reward}, err
	})
	if err != nil {
		return err
	}
	entry, err := json.Marshal(rewards)
	if err != nil {
		return err
	}
	if err := memoryOf(w).take(journal.Copies * int64(len(entry))); err != nil {
		return err
	}
	receipt.Reply = count{learned: int64(len(rewards))}.reply()
	err = c.log.Append(&journal.Change{
		Receipt: receipt, Entry: entry,
		Admit: func() error {
			for i, r := range rewards {
				if _, ok := c.state.Rewards[r.Arm]; !ok {
					return inRow(i+1, badField("arm", "the bandit has no arm %q", r.Arm))
				}
			}
			return nil
		},
		Finish: func(stored bool) error {
			if !stored {
				return nil
			}
			s.metrics.rewarded.Add(float64(len(rewards)))
			if err := c.apply(rewards); err != nil {
				return refuse(http.StatusInternalServerError, "the rewards are stored, but the bandit failed on them: %w", err)
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	return acknowledge(w, receipt)
}
