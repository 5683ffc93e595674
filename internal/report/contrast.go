package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/engine"
)

// Contrasts writes the contrast of some of a model's groups. A group that lacks what is asked
// about gets a warning in its place, unless all do.
func Contrasts(w io.Writer, m *formula.Model, groups [][]string, what string, options formula.ContrastOptions, format Format, remarks Remarks) error {
	fit, by := (*formula.Fit)(m), m.Options().By
	warnings, written, lack := digest{groups: len(groups)}, 0, error(nil)
	var text bytes.Buffer
	var notes []string
	for _, group := range groups {
		name := groupName(by, group)
		c, err := fit.Contrast(what, options, group...)
		if _, ok := errors.AsType[engine.LackError](err); ok {
			lack = cmp.Or(lack, err)
			reason, _, _ := strings.Cut(remarks.Spell(err.Error()), "\n")
			warnings.add([]trouble{{"lack", name, "left out, since " + reason}})
			continue
		} else if err != nil {
			return err
		}
		respell(c, remarks.Spell)
		for i, warning := range c.Warnings {
			if (format != JSON || remarks.Aloud) && (slices.Index(c.WarningKinds, c.WarningKinds[i]) == i || len(groups) == 1) {
				warnings.add([]trouble{{c.WarningKinds[i], name, warning}})
			}
		}
		switch format {
		case JSON:
			err = newEncoder(&text).Encode(c)
		case CSV:
			if written == 0 {
				text.Write(appendCSV(nil, Cells(slices.Concat(by, contrastColumns))))
				notes = c.Notes
			}
			appendContrastCSV(&text, group, c)
		default:
			if written > 0 {
				text.WriteByte('\n')
			}
			err = writeContrastText(&text, c, name)
		}
		if _, failed := text.WriteTo(w); err != nil || failed != nil {
			return cmp.Or(err, failed)
		}
		written++
	}
	if written == 0 {
		return cmp.Or(lack, errors.New("no rows have been learned, so there is nothing to contrast"))
	}
	for _, note := range notes {
		remarks.Note(note)
	}
	writeWarnings(w, format, warnings.lines(), len(by) > 0, remarks.Warn)
	return nil
}

// respell gives a contrast's words the names that an interface has for options.
func respell(c *formula.Contrast, spell func(string) string) {
	for _, words := range [][]string{c.Notes, c.Warnings} {
		for i := range words {
			words[i] = spell(words[i])
		}
	}
}

var contrastColumns = []string{"kind", "level", "against", "estimate", "std_error", "lower", "upper", "p_positive", "lift", "lift_lower", "lift_upper", "p_best", "expected_loss"}

func estimateCells(e formula.Estimate) []any {
	return []any{float64(e.Estimate), float64(e.StdError), float64(e.Lower), float64(e.Upper)}
}

func appendContrastCSV(text *bytes.Buffer, group []string, c *formula.Contrast) {
	none := formula.Float(math.NaN())
	row := func(kind, level, against string, e formula.Estimate, rest ...formula.Float) {
		cells := slices.Concat(Cells(group), []any{kind, level, against}, estimateCells(e))
		for _, x := range rest {
			cells = append(cells, float64(x))
		}
		text.Write(appendCSV(text.AvailableBuffer(), cells))
	}
	if x := c.Expression; x != nil {
		row("expression", x.Text, "", x.Estimate, x.PPositive, none, none, none, none, none)
		if r := x.Ratio; r != nil {
			row("ratio", x.Text, "", formula.Estimate{Estimate: r.Estimate, StdError: none, Lower: r.Lower, Upper: r.Upper}, none, none, none, none, none, none)
		}
	}
	for _, m := range c.Levels {
		row("mean", m.Level, "", m.Estimate, none, none, none, none, m.PBest, m.ExpectedLoss)
	}
	for _, p := range c.Pairs {
		row("difference", p.Level, p.Against, p.Estimate, p.PPositive, p.Lift, p.LiftLower, p.LiftUpper, none, none)
	}
}

// percent is a lift.
type percent float64

func (p percent) String() string {
	switch x := 100 * float64(p); {
	case !(math.Abs(x) <= math.MaxFloat64):
		return rounded(x)
	case math.Abs(x) < 0.1 || math.Abs(x) >= 1e6:
		return fmt.Sprintf("%+.2g%%", x+0)
	default:
		return fmt.Sprintf("%+.2f%%", x)
	}
}

func writeContrastText(w io.Writer, c *formula.Contrast, group string) error {
	writeLine(w, "Formula", "%s", c.Formula)
	if group != "" {
		writeLine(w, "Group", "%s", group)
	}
	tail := 100 * (1 - c.Level) / 2
	lower, upper := fmt.Sprintf("%.6g%%", tail), fmt.Sprintf("%.6g%%", 100-tail)
	var tables []*Table
	table := func(name, estimate string, more ...string) *Table {
		tables = append(tables, NewTable(w, Text, append([]string{name, estimate, "Std. error", lower, upper}, more...)...))
		return tables[len(tables)-1]
	}
	add := func(t *Table, name string, e formula.Estimate, more ...any) {
		t.Add(slices.Concat([]any{name}, estimateCells(e), more)...)
	}
	if x := c.Expression; x != nil && x.Ratio != nil {
		add(table("", "Estimate", "P(> 0)", "Ratio", lower, upper), x.Text, x.Estimate, Probability(x.PPositive), float64(x.Ratio.Estimate), float64(x.Ratio.Lower), float64(x.Ratio.Upper))
	} else if x != nil {
		add(table("", "Estimate", "P(> 0)"), x.Text, x.Estimate, Probability(x.PPositive))
	} else {
		means := table(c.Category, strings.ToUpper(c.Measure[:1])+c.Measure[1:], "P(best)", "Expected loss")
		for _, m := range c.Levels {
			add(means, m.Level, m.Estimate, Probability(m.PBest), loss(m.ExpectedLoss))
		}
	}
	if len(c.Pairs) > 0 {
		pairs := table("", "Difference", "P(> 0)", "Lift", lower, upper)
		for _, p := range c.Pairs {
			add(pairs, p.Level+" - "+p.Against, p.Estimate, Probability(p.PPositive), percent(p.Lift), percent(p.LiftLower), percent(p.LiftUpper))
		}
	}
	for _, t := range tables {
		fmt.Fprintln(w)
		if err := t.Close(); err != nil {
			return err
		}
	}
	fmt.Fprintln(w)
	switch {
	case c.Expression != nil:
		writeLine(w, "Scale", "%s", c.Scale)
	case c.LowerIsBetter:
		writeLine(w, "Best", "the lowest %s", c.Scale)
	default:
		writeLine(w, "Best", "the highest %s", c.Scale)
	}
	writeLine(w, "Rows", "%d", c.Rows)
	for _, note := range c.Notes {
		writeLine(w, "Note", "%s", note)
	}
	return nil
}

// loss is an expected loss, to the three digits that the draws behind it are good for.
type loss float64

func (l loss) String() string {
	x := float64(l)
	if x > 0 && x <= math.MaxFloat64 {
		unit := math.Pow(10, math.Floor(math.Log10(x))-2)
		x = math.Round(x/unit) * unit
	}
	return rounded(x)
}
