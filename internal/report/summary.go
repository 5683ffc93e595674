package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
)

// Summaries writes the summary of each of a model's groups. A CSV has no room
// for warnings, which then go to warn.
func Summaries(w io.Writer, m *formula.Model, format Format, level float64, notes []string, warn func(string)) error {
	out, fit, by := bufio.NewWriterSize(w, 1<<16), m.Fit(), m.Options().By
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	var sheet *Table
	if format == CSV {
		sheet = NewTable(out, CSV, slices.Concat(by, []string{"term", "estimate", "std_error", "lower", "upper", "p_positive"})...)
	}
	for i, group := range fit.Groups() {
		s, err := fit.Summary(level, group...)
		if err != nil {
			return err
		}
		s.Notes = append(s.Notes, notes...)
		switch format {
		case JSON:
			err = encoder.Encode(s)
		case CSV:
			for _, c := range s.Coefficients {
				sheet.Add(append(Cells(group), coefficientCells(c)...)...)
			}
			for _, warning := range s.Warnings {
				warn(strings.TrimPrefix(groupName(by, group)+": "+warning, ": "))
			}
		default:
			if i > 0 {
				fmt.Fprintln(out)
			}
			err = writeText(out, s, groupName(by, group), m.Options())
		}
		if err != nil {
			return err
		}
	}
	if sheet != nil {
		if err := sheet.Close(); err != nil {
			return err
		}
	}
	return out.Flush()
}

func coefficientCells(c formula.Coefficient) []any {
	return []any{c.Term, float64(c.Estimate), float64(c.StdError), float64(c.Lower), float64(c.Upper), float64(c.PPositive)}
}

func groupName(by, group []string) string {
	parts := make([]string, len(by))
	for i := range parts {
		parts[i] = by[i] + " = " + group[i]
	}
	return strings.Join(parts, ", ")
}

// probability keeps a near certainty from reading as a certainty.
type probability float64

func (p probability) String() string {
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

func writeText(w io.Writer, s *formula.Summary, group string, options formula.Options) error {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-12s%s\n", label, Printable(fmt.Sprintf(format, args...), false))
	}
	line("Formula", "%s", s.Formula)
	if group != "" {
		line("Group", "%s", group)
	}
	fmt.Fprintln(w)
	tail := 100 * (1 - float64(s.Level)) / 2
	weights := NewTable(w, Text, "", "Estimate", "Std. error", fmt.Sprintf("%.6g%%", tail), fmt.Sprintf("%.6g%%", 100-tail), "P(> 0)")
	for _, c := range s.Coefficients {
		weights.Add(append(coefficientCells(c)[:5], probability(c.PPositive))...)
	}
	if err := weights.Close(); err != nil {
		return err
	}
	fmt.Fprintln(w)

	line("Rows", "%d used, %d skipped", s.Rows, s.Skipped)
	if options.HalfLife != "" || options.Window > 0 {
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
	for _, warning := range s.Warnings {
		line("Warning", "%s", warning)
	}
	return nil
}
