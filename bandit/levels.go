package bandit

import (
	"errors"
	"fmt"
	"slices"
)

// AddLevels appends n features for levels of categories that have just turned up. Such a feature
// is 1 at its level, or a number that is to have a slope of its own there, and 0 elsewhere, as in
// all rewards so far. It is measured by its size at its level, so a rare level is no more suspect
// than a common one. Give every level a feature, with none left out as a reference.
//
// It costs O(arms × features³), and fails if an arm has its own prior, which would not cover them.
func (b *Bandit) AddLevels(n int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	features := len(b.row) - 1
	switch {
	case b.row == nil:
		return errZero
	case n < 0 || n > MaxFeatures-features:
		return fmt.Errorf("bandit: %d features and %d more; the number must be from 0 to %d", features, n, MaxFeatures)
	case slices.ContainsFunc(b.arms, func(a *arm) bool { return !a.pooled() }):
		return errors.New("bandit: an arm has its own prior, which does not cover new levels")
	}
	zeros := make([]float64, n)
	b.row, b.pooled.Present = append(b.row, zeros...), append(b.pooled.Present, zeros...)
	b.pooled.Mean = slices.Insert(b.pooled.Mean, features, zeros...)
	b.pooled.Variance = slices.Insert(b.pooled.Variance, features, zeros...)
	columns := make([]int, len(b.row))
	for j := range columns {
		if columns[j] = j; j > features {
			columns[j] = -1
		}
	}
	for _, a := range b.arms {
		a.rows = a.rows.Select(columns)
		for i := range a.outliers {
			a.outliers[i].Row = append(a.outliers[i].Row, zeros...)
		}
	}
	return b.refresh()
}
