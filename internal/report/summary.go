package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
)

// Remarks say what to do with the words beside a summary's numbers.
type Remarks struct {
	EachLevel bool // list the own weights of every level

	Notes []string            // to add to each summary's own
	Spell func(string) string // gives a warning the names that the interface has for options
	Warn  func(string)        // gets the warnings for which a CSV has no room
	Note  func(string)        // likewise a contrast's notes

	Aloud bool // Warn gets a contrast's warnings in JSON too
}

// Summaries writes the summary of each of a model's groups, which must not change
// meanwhile. JSON has each group's warnings, and the other formats say each kind once.
func Summaries(w io.Writer, m *formula.Model, format Format, level float64, remarks Remarks) error {
	fit, options := (*formula.Fit)(m), m.Options()
	robust := engine.Options(options).Robust()
	if format == CSV {
		columns := slices.Concat(options.By, []string{"term", "estimate", "std_error", "lower", "upper", "p_positive"})
		if robust {
			columns = append(columns, "robust_std_error", "robust_lower", "robust_upper")
		}
		if err := NewTable(w, CSV, columns...).Close(); err != nil {
			return err
		}
	}
	groups := fit.Groups()
	type page struct {
		text      bytes.Buffer
		troubled  []trouble
		err       error
		rendering sync.WaitGroup
	}
	render := func(p *page, s *formula.Summary, i int) (err error) {
		if remarks.EachLevel {
			if s.Levels, err = fit.Levels(level, groups[i]...); err != nil {
				return err
			}
		}
		s.Notes = append(s.Notes, remarks.Notes...)
		var name string
		if format == Text || len(s.Warnings) > 0 {
			name = groupName(options.By, groups[i])
		}
		for j, warning := range s.Warnings {
			s.Warnings[j] = remarks.Spell(warning)
			if format != JSON && slices.Index(s.WarningKinds, s.WarningKinds[j]) == j || len(groups) == 1 {
				p.troubled = append(p.troubled, trouble{s.WarningKinds[j], name, s.Warnings[j]})
			}
		}
		switch format {
		case JSON:
			return writeJSON(&p.text, s)
		case CSV:
			for _, c := range slices.Concat(s.Coefficients, asCoefficients(s)) {
				cells := append(Cells(groups[i]), coefficientCells(c)...)
				if robust {
					cells = append(cells, robustCells(c)...)
				}
				p.text.Write(appendCSV(p.text.AvailableBuffer(), cells))
			}
			return nil
		}
		if i > 0 {
			p.text.WriteByte('\n')
		}
		return writeText(&p.text, s, name, options)
	}

	// Each core renders a page of groups, while the earlier pages are written in order.
	const pageGroups = 128
	digest, count := digest{groups: len(groups)}, (len(groups)+pageGroups-1)/pageGroups
	pages := make([]page, min(count, 4*runtime.GOMAXPROCS(0)))
	start := func(n int) {
		p := &pages[n%len(pages)]
		p.rendering.Go(func() {
			i := n * pageGroups
			for s, err := range fit.Summaries(level, groups[i:min(i+pageGroups, len(groups))]) {
				if p.err = err; err == nil {
					p.err = render(p, s, i)
				}
				if i++; p.err != nil {
					return
				}
			}
		})
	}
	for n := range pages {
		start(n)
		defer pages[n].rendering.Wait()
	}
	for n := range count {
		p := &pages[n%len(pages)]
		p.rendering.Wait()
		if _, err := p.text.WriteTo(w); err != nil || p.err != nil {
			return cmp.Or(p.err, err)
		}
		digest.add(p.troubled)
		if p.troubled = nil; n+len(pages) < count {
			start(n + len(pages))
		}
	}
	if format != JSON { // which has each group's own, and no place for others
		writeWarnings(w, format, append(digest.lines(), lookAlikes(options.By, groups)...), len(options.By) > 0, remarks.Warn)
	}
	return nil
}

// writeWarnings puts warnings at the end of a text, and gives those of any other format to warn.
func writeWarnings(w io.Writer, format Format, warnings []string, grouped bool, warn func(string)) {
	for i, warning := range warnings {
		switch {
		case format != Text:
			warn(warning)
		case i == 0 && grouped:
			fmt.Fprintln(w)
			fallthrough
		default:
			writeLine(w, "Warning", "%s", warning)
		}
	}
}

func coefficientCells(c formula.Coefficient) []any {
	return []any{c.Term, float64(c.Estimate), float64(c.StdError), float64(c.Lower), float64(c.Upper), float64(c.PPositive)}
}

func robustCells(c formula.Coefficient) []any {
	if c.Robust == nil {
		return []any{math.NaN(), math.NaN(), math.NaN()}
	}
	return []any{float64(c.Robust.StdError), float64(c.Robust.Lower), float64(c.Robust.Upper)}
}

func groupName(by, group []string) string {
	parts := make([]string, len(by))
	for i := range parts {
		parts[i] = by[i] + " = " + group[i]
	}
	return strings.Join(parts, ", ")
}
