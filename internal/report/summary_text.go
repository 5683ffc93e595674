package report

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/family"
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
	lower, upper := fmt.Sprintf("%.6g%%", tail), fmt.Sprintf("%.6g%%", 100-tail)
	// P(> 0) follows the interval that it goes by.
	columns, robustAt := []string{"", "Estimate", "Std. error", lower, upper, "P(> 0)"}, 0
	if s.Validation != nil && s.Errors == "robust" {
		robustAt = len(columns) - 1
	} else if s.Validation != nil && s.TooNarrow {
		robustAt = len(columns)
	}
	if robustAt > 0 {
		columns = slices.Insert(columns, robustAt, "Robust error", lower, upper)
	}
	if kind, _ := family.Parse(s.Family); kind.Counts() {
		columns = append(columns, "Rate ratio")
	} else if kind.Linked() {
		columns = append(columns, "Odds ratio")
	}
	weights := NewTable(w, Text, columns...)
	marked := false
	for _, c := range s.Coefficients {
		if c.Assumes != nil {
			c.Term, marked = c.Term+" *", true
		}
		cells := append(coefficientCells(c)[:5], Probability(c.PPositive))
		if robustAt > 0 {
			cells = slices.Insert(cells, robustAt, robustCells(c)...)
		}
		if c.Ratio != nil {
			cells = append(cells, float64(c.Ratio.Estimate))
		}
		weights.Add(cells...)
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
	case s.Family != "":
		line("Family", "%s", describeFamily(s))
	case options.NoiseSD > 0:
		line("Noise", "%s, given", noise)
	case math.IsNaN(float64(s.NoiseSD)):
		line("Noise", "not determined yet")
	default:
		line("Noise", "%s, learned with %s degrees of freedom", noise, rounded(float64(s.DF)))
	}
	if robustAt > 0 && !math.IsNaN(float64(s.CVRMSE)) {
		line("Left out", "error %s (root mean square), in %d folds", rounded(float64(s.CVRMSE)), s.Folds)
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

func describeFamily(s *formula.Summary) string {
	switch {
	case s.Yes != "":
		return fmt.Sprintf("binomial: the weights are of the log odds of yes, and %s counts as yes", s.Yes)
	case s.Outliers != nil:
		return fmt.Sprintf("student, with a scale of %s; outliers, which count for little: %d", rounded(float64(s.NoiseSD)), *s.Outliers)
	case s.Theta == nil:
		return "poisson: the weights are of the log of the mean count"
	case math.IsInf(float64(*s.Theta), 1):
		return "negative-binomial, but the counts vary no more than Poisson's: the weights are of the log of the mean count"
	}
	return fmt.Sprintf("negative-binomial with θ = %s: the weights are of the log of the mean count", rounded(float64(*s.Theta)))
}
