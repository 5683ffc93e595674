package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/blr-go/blr/bandit"
	"github.com/blr-go/blr/internal/web"
)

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

// A question asks for a choice.
type question struct {
	Features    features `json:"features"`
	Arms        []string `json:"arms"` // nil for all
	Probability bool     `json:"probability"`
}

type choice struct {
	Arm         string  `json:"arm"`
	Probability float64 `json:"probability,omitempty"`
}

func (s *server) choose(w http.ResponseWriter, r *http.Request, c *chooser) error {
	text, _, err := s.readJSON(w, r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
	defer cancel()
	reader, _ := c.reader()
	choices, isArray, err := decodeEach(text, func(q question) (choice, error) {
		if err := ctx.Err(); err != nil {
			return choice{}, err
		}
		return c.choose(q, reader)
	})
	if err != nil {
		return err
	}
	reply := 0
	for _, c := range choices {
		reply += len(`{"arm":""},`) + len(c.Arm)
		if c.Probability > 0 {
			reply += len(`,"probability":0.0000012345678901234567`)
		}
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

func (c *chooser) choose(q question, reader *featureReader) (made choice, err error) {
	at, err := reader.read(q.Features)
	if err != nil {
		return made, err
	}
	b, x, err := c.locate(reader, at)
	if err != nil {
		return made, err
	}
	// So that a request's rewards show all at once.
	c.mu.RLock()
	defer c.mu.RUnlock()
	if q.Probability && q.Arms == nil {
		q.Arms = b.Arms()
	}
	switch {
	case q.Probability:
		made.Arm, made.Probability, err = b.ChooseWithProbability(q.Arms, x, nil)
	case q.Arms != nil:
		made.Arm, err = b.ChooseAmong(q.Arms, x, nil)
	default:
		made.Arm, err = b.Choose(x, nil)
	}
	if errors.Is(err, bandit.ErrNoArms) {
		return made, refuse(http.StatusConflict, "the bandit has no arms; PUT on arms/{arm} adds one")
	} else if err != nil { // the features have been checked
		return made, badField("arms", "%w", err)
	}
	return made, nil
}
