package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/blr-go/blr/formula"
)

// Summaries writes the summary of each of a model's groups. A CSV has no room
// for warnings, which then go to warn.
func Summaries(w io.Writer, m *formula.Model, format Format, level float64, notes []string, warn func(string)) error {
	fit, options := m.FitInPlace(), m.Options()
	if format == CSV {
		if err := NewTable(w, CSV, slices.Concat(options.By, []string{"term", "estimate", "std_error", "lower", "upper", "p_positive"})...).Close(); err != nil {
			return err
		}
	}
	groups := fit.Groups()
	type page struct {
		text     bytes.Buffer
		warnings []string
		err      error
	}
	render := func(p *page, i int) error {
		s, err := fit.Summary(level, groups[i]...)
		if err != nil {
			return err
		}
		s.Notes = append(s.Notes, notes...)
		name := groupName(options.By, groups[i])
		switch format {
		case JSON:
			return writeJSON(&p.text, s)
		case CSV:
			for _, c := range s.Coefficients {
				p.text.Write(appendCSV(p.text.AvailableBuffer(), append(Cells(groups[i]), coefficientCells(c)...)))
			}
			for _, warning := range s.Warnings {
				p.warnings = append(p.warnings, strings.TrimPrefix(name+": "+warning, ": "))
			}
			return nil
		}
		if i > 0 {
			p.text.WriteByte('\n')
		}
		return writeText(&p.text, s, name, options)
	}

	// Each core renders a page of groups, and the pages are written in order.
	const pageGroups = 128
	pages := make([]page, runtime.GOMAXPROCS(0))
	for first := 0; first < len(groups); first += pageGroups * len(pages) {
		var cores sync.WaitGroup
		for n := range pages {
			cores.Go(func() {
				p, from := &pages[n], first+n*pageGroups
				for i := from; i < min(from+pageGroups, len(groups)) && p.err == nil; i++ {
					p.err = render(p, i)
				}
			})
		}
		cores.Wait()
		for n := range pages {
			p := &pages[n]
			if _, err := p.text.WriteTo(w); err != nil || p.err != nil {
				return cmp.Or(p.err, err)
			}
			for _, warning := range p.warnings {
				warn(warning)
			}
			p.warnings = nil
		}
	}
	return nil
}

// writeJSON writes a summary as encoding/json would, but spells the coefficients,
// which come last and are most of the work, several times as fast.
func writeJSON(w *bytes.Buffer, s *formula.Summary) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encode := func(value any, cut string) error {
		err := encoder.Encode(value)
		if err == nil {
			w.Truncate(w.Len() - len(cut))
		}
		return err
	}
	head := *s
	head.Coefficients = []formula.Coefficient{}
	if err := encode(&head, "]}\n"); err != nil {
		return err
	}
	names := [...]string{`,"estimate":`, `,"std_error":`, `,"lower":`, `,"upper":`, `,"p_positive":`}
	for i := range s.Coefficients {
		c := &s.Coefficients[i]
		if i > 0 {
			w.WriteByte(',')
		}
		w.WriteString(`{"term":`)
		if err := encode(&c.Term, "\n"); err != nil {
			return err
		}
		text := w.AvailableBuffer()
		for j, x := range [len(names)]formula.Float{c.Estimate, c.StdError, c.Lower, c.Upper, c.PPositive} {
			if text = append(text, names[j]...); math.Abs(float64(x)) <= math.MaxFloat64 {
				text = appendNumber(text, float64(x))
			} else {
				text = append(text, "null"...)
			}
		}
		w.Write(append(text, '}'))
	}
	w.WriteString("]}\n")
	return nil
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
