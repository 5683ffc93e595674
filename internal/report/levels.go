package report

import (
	"fmt"
	"io"
	"math"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
)

// asCoefficients returns a summary's spreads and levels as further rows of its one table.
func asCoefficients(s *formula.Summary) (rows []formula.Coefficient) {
	nan := formula.Float(math.NaN())
	for _, spread := range s.Spreads {
		name, value := spreadOf(spread)
		rows = append(rows, formula.Coefficient{Term: fmt.Sprintf("%s | %s", name, spread.Group), Estimate: value, StdError: nan, Lower: nan, Upper: nan, PPositive: nan})
	}
	for _, w := range s.Levels {
		rows = append(rows, formula.Coefficient{Term: engine.LevelName(w.Term, w.Group, w.Level), Estimate: w.Estimate, StdError: w.StdError, Lower: w.Lower, Upper: w.Upper, PPositive: w.PPositive})
	}
	return rows
}

func spreadOf(s formula.Spread) (name string, value formula.Float) {
	if s.With == "" {
		return "sd of " + s.Term, *s.SD
	}
	return fmt.Sprintf("correlation of %s with %s", s.Term, s.With), *s.Correlation
}

// writeLevels writes the tables of a summary's spreads and levels, if it has any. An interval leaves out tail percent a side.
func writeLevels(w io.Writer, s *formula.Summary, tail float64) error {
	if len(s.Spreads) > 0 {
		t := NewTable(w, Text, "Group", "Levels", "Spread", "Estimate")
		for _, spread := range s.Spreads {
			name, value := spreadOf(spread)
			t.Add(spread.Group, int64(spread.Levels), name, float64(value))
		}
		if err := t.Close(); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	if len(s.Levels) == 0 {
		return nil
	}
	t := NewTable(w, Text, "Group", "Level", "Term", "Rows", "Estimate", "Std. error", fmt.Sprintf("%.6g%%", tail), fmt.Sprintf("%.6g%%", 100-tail))
	for _, l := range s.Levels {
		t.Add(l.Group, l.Level, l.Term, float64(l.Rows), float64(l.Estimate), float64(l.StdError), float64(l.Lower), float64(l.Upper))
	}
	defer fmt.Fprintln(w)
	return t.Close()
}
