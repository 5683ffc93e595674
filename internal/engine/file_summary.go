package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/packed"
	"github.com/blr-go/blr/internal/pool"
)

type combinationFile struct {
	Term   int      `json:"term"`
	Levels []string `json:"levels"`
}

func (c combinationFile) combination(d *encode.Design) (encode.Combination, error) {
	if c.Term < 0 || c.Term >= len(d.Plans) || len(d.Plans[c.Term].Factors) == 0 {
		return encode.Combination{}, fmt.Errorf("there is no term %d with categories", c.Term)
	}
	k, err := checkedKey(c.Levels, len(d.Plans[c.Term].Factors))
	return encode.Combination{Term: c.Term, Key: k}, err
}

type sumsFile struct {
	Dim          int        `json:"dim"`
	High         []float64  `json:"high,omitempty"`
	Low          []float64  `json:"low,omitempty"`
	packed.List             // High and then Low
	Count        [2]float64 `json:"count"`
	CountSquares [2]float64 `json:"count_squares"`
	LogWeights   [2]float64 `json:"log_weights"`
}

// mostSpelt is the width up to which sums are written as decimals, for people to read.
// Packed ones are several times as fast.
const mostSpelt = 16

func (s *summary) save(to *groupFile) {
	for _, c := range s.listed {
		to.Combinations = append(to.Combinations, combinationFile{c.Term, s.design.Levels(c)})
	}
	v := s.stats.Sums()
	to.Tallies = s.tallies
	to.Sums = &sumsFile{Dim: v.Dim, Count: v.Count, CountSquares: v.CountSquares, LogWeights: v.LogWeights}
	if v.Dim <= mostSpelt {
		to.Sums.High, to.Sums.Low = v.High, v.Low
		return
	}
	to.Sums.List = packed.Of(v.High, v.Low)
}

func (s *summary) load(from *groupFile, d *encode.Design) (err error) {
	var listed []encode.Combination
	width := d.Dense
	for _, c := range from.Combinations {
		combination, err := c.combination(d)
		if err != nil {
			return err
		}
		listed, width = append(listed, combination), width+d.Plans[c.Term].Width
	}
	file, unfit := from.Sums, errors.New("a summary does not fit its columns")
	impossible := func(t pool.Tally) bool { return t.Rows < 0 || t.Typical < 0 || t.Typical > 1+1e-9 }
	if width != file.Dim || width > MaxWeights || from.Tallies != nil && len(from.Tallies) != width || slices.ContainsFunc(from.Tallies, impossible) {
		return unfit
	}
	v := blr.Sums{Dim: file.Dim, High: file.High, Low: file.Low, Count: file.Count, CountSquares: file.CountSquares, LogWeights: file.LogWeights}
	if both := file.Numbers(); both != nil {
		v.High, v.Low = both[:len(both)/2], both[len(both)/2:]
	}
	*s = summary{design: d, width: d.Dense}
	where := s.placeAll(listed)
	switch s.stats, err = blr.FromSums(v); {
	case err != nil || s.width == width:
		s.tallies = from.Tallies
		return err
	case !from.respelt:
		return unfit
	}
	s.stats, err = blr.FromSums(joinColumns(v, where, s.width))
	return err
}
