// Package backtest scores a stream's forecasts, for the tests and the table of accuracy.
package backtest

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
)

// Levels are those of the intervals that are scored.
var Levels = [4]float64{0.5, 0.8, 0.95, 0.99}

// A Result is how a run of forecasts fared, less its first tenth.
type Result struct {
	Coverage [len(Levels)]float64
	Score    float64 // the weighted interval score; lower is better
}

// Judge scores forecasts against their outcomes. It passes over those that are unbounded.
func Judge(forecasts []blr.Dist, outcomes []float64) (r Result) {
	n := 0.0
	for i := len(outcomes) / 10; i < len(outcomes); i++ {
		d, y := forecasts[i], outcomes[i]
		if !d.Bounded() || math.IsNaN(y) {
			continue
		}
		n, r.Score = n+1, r.Score+math.Abs(y-d.Loc)/2
		for k, level := range Levels {
			lower, upper := d.Interval(level)
			outside := max(lower-y, y-upper, 0)
			if r.Score += (1-level)/2*(upper-lower) + outside; outside == 0 {
				r.Coverage[k]++
			}
		}
	}
	for k := range r.Coverage {
		r.Coverage[k] /= n
	}
	r.Score /= n * (float64(len(Levels)) + 0.5)
	return r
}

// A Series is a real one, with the formula and the horizon that it is tried with.
type Series struct {
	Name, Formula string
	Horizon, Rows int
	Batches       []*formula.Batch
}

// Load reads the series that a folder's expected.json lists.
func Load(dir string) (all []*Series, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err != nil {
		return nil, err
	}
	var byName map[string]*Series
	if err := json.Unmarshal(text, &byName); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s := byName[name]
		if all, s.Name = append(all, s), name; err == nil {
			err = s.read(filepath.Join(dir, name+".csv"))
		}
	}
	return all, err
}

func (s *Series) read(path string) error {
	m, err := engine.New(s.Formula, engine.Options{})
	if err != nil {
		return err
	}
	t, err := feed.Open(feed.Source{Name: path}, feed.Options{}, m)
	if err != nil {
		return err
	}
	defer t.Close()
	t.Lasting = true
	return feed.Run(context.Background(), t, m, encode.Streaming, feed.InOrder(func(p *feed.Piece[struct{}]) error {
		s.Batches = append(s.Batches, p.Cells)
		return nil
	}))
}

// Stream returns the forecasts of a stream of the series, and their outcomes.
func (s *Series) Stream(options formula.Options) (forecasts []blr.Dist, outcomes []float64, err error) {
	m, err := formula.New(s.Formula, options)
	for i := 0; i < len(s.Batches) && err == nil; i++ {
		var rows formula.Rows
		var dists []blr.Dist
		if err = m.Encode(&rows, s.Batches[i], formula.Streaming); err == nil {
			dists, err = m.StepRows(nil, &rows, formula.Observation)
		}
		forecasts, outcomes = append(forecasts, dists...), append(outcomes, rows.Observed...)
	}
	return forecasts, outcomes, err
}

// Run judges a stream of the series.
func (s *Series) Run(options formula.Options) (Result, error) {
	forecasts, outcomes, err := s.Stream(options)
	if err != nil {
		return Result{}, err
	}
	return Judge(forecasts, outcomes), nil
}
