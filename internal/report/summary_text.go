package report

import (
	"fmt"
	"io"
	"math"

	"github.com/blr-go/blr/formula"
)

// A Probability keeps a near certainty from reading as a certainty.
type Probability float64

func (p Probability) String() string {
	switch {
	case math.IsNaN(float64(p)):
		return "NA"
	case p < 0.0005:
		return "<0.001"
	case p >= 0.9995:
		return ">0.999"
	}
	return fmt.Sprintf("%.3f", float64(p))
}

func writeLine(w io.Writer, label, format string, args ...any) {
	fmt.Fprintf(w, "%-12s%s\n", label, Printable(fmt.Sprintf(format, args...), false))
}

func writeText(w io.Writer, s *formula.Summary, group string, options formula.Options) error {
	line := func(label, format string, args ...any) { writeLine(w, label, format, args...) }
	line("Formula", "%s", s.Formula)
	if group != "" {
		line("Group", "%s", group)
	}
	fmt.Fprintln(w)
	tail := 100 * (1 - float64(s.Level)) / 2
	weights := NewTable(w, Text, "", "Estimate", "Std. error", fmt.Sprintf("%.6g%%", tail), fmt.Sprintf("%.6g%%", 100-tail), "P(> 0)")
	marked := false
	for _, c := range s.Coefficients {
		if c.Assumes != nil {
			c.Term, marked = c.Term+" *", true
		}
		weights.Add(append(coefficientCells(c)[:5], Probability(c.PPositive))...)
	}
	if err := weights.Close(); err != nil {
		return err
	}
	fmt.Fprintln(w)
	if err := writeLevels(w, s, tail); err != nil {
		return err
	}

	line("Rows", "%d used, %d skipped", s.Rows, s.Skipped)
	if s.Forgetting != "none" {
		line("Forgetting", "%s, which leaves %s effective rows", s.Forgetting, rounded(float64(s.EffectiveRows)))
	}
	noise := "sd " + rounded(float64(s.NoiseSD))
	if options.Weights != "" {
		noise += " where " + options.Weights + " is 1"
	}
	switch {
	case options.NoiseSD > 0:
		line("Noise", "%s, given", noise)
	case math.IsNaN(float64(s.NoiseSD)):
		line("Noise", "not determined yet")
	default:
		line("Noise", "%s, learned with %s degrees of freedom", noise, rounded(float64(s.DF)))
	}
	if !math.IsNaN(float64(s.RSquared)) {
		line("R²", "%s", rounded(float64(s.RSquared)))
	}
	line("Prior", "%s", s.Prior)
	if !math.IsNaN(float64(s.LogEvidence)) {
		line("Evidence", "%s (natural log)", rounded(float64(s.LogEvidence)))
	}
	for _, note := range s.Notes {
		line("Note", "%s", note)
	}
	if marked {
		line("Note", "* holds only if the aliased weights are zero, as R takes them to be; the data alone do not determine it")
	}
	return nil
}
