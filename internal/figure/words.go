package figure

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
)

const undetermined = "not determined yet"

// newPage returns a page whose caption says what the model assumes, and then
// makes those of the remarks that are not empty. The axes must be settled.
func (p *Plot) newPage(remarks ...string) *chart.Page {
	t, options := p.tracks[0], p.model.Options()
	prior, forgetting := t.final.Describe()
	parts := []string{"Prior: " + strings.TrimSuffix(brief(prior), " on every weight"), "Noise: learned"}
	if options.NoiseSD > 0 {
		parts[1] = brief(fmt.Sprintf("Noise: sd %v", options.NoiseSD))
	}
	if p.family() != family.Normal {
		parts[1] = p.familyRemark()
	}
	if options.Weights != "" {
		parts[1] += ", weighted by " + options.Weights
	}
	if robust := engine.Options(options).Robust(); robust && options.Cluster != "" {
		parts = append(parts, "Errors: robust, by "+options.Cluster)
	} else if robust {
		parts = append(parts, "Errors: robust")
	}
	if p.forgets() {
		parts = append(parts, "Forgetting: "+forgetting)
	}
	isDate := func(in engine.Input) bool { return in.Kind == formula.Time }
	if p.kind.showsWeights() && slices.ContainsFunc(t.final.Inputs(), isDate) {
		parts = append(parts, cmp.Or(p.Section.Epochs(), "Dates count in days since 1970"))
	}
	if p.kind == Data {
		parts = nil
	}
	if len(p.tracks) == 1 && len(t.group) > 0 {
		parts = slices.Insert(parts, 0, "Group: "+p.nameGroup(t.group))
	}
	if parts = append(parts, remarks...); p.axesDiffer {
		parts = append(parts, "The axes differ from group to group")
	}
	caption := join(". ", parts...) + "."
	return &chart.Page{Title: cmp.Or(p.Title, p.model.Formula()), Caption: caption}
}

func (p *Plot) forgets() bool {
	o := p.model.Options()
	return o.HalfLife != "" || o.Window > 0 || o.WindowSpan != ""
}

var longSD = regexp.MustCompile(`sd \d+\.\d{5,}\b`)

// brief rounds the standard deviations in a text to four digits.
func brief(text string) string {
	return longSD.ReplaceAllStringFunc(text, func(match string) string {
		sd, _ := strconv.ParseFloat(strings.TrimPrefix(match, "sd "), 64)
		return fmt.Sprintf("sd %.4g", sd)
	})
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

func (p *Plot) nameGroup(group []string) string {
	parts := slices.Clone(p.model.Options().By)
	for i := range parts {
		parts[i] += " = " + group[i]
	}
	return strings.Join(parts, ", ")
}

// title tells a track's panels from those of the others, if there are any.
func (t *track) title() string {
	if len(t.plot.tracks) == 1 {
		return ""
	}
	return t.plot.nameGroup(t.group)
}

func (t *track) ofGroup() string {
	if len(t.group) == 0 {
		return ""
	}
	return " of " + t.plot.nameGroup(t.group)
}

// sampled remarks on it if the moments draw only some of their rows.
func sampled(moments ...*moment) string {
	if slices.ContainsFunc(moments, func(m *moment) bool { return int64(len(m.rows)) < m.n }) {
		return "A random sample of the rows is drawn"
	}
	return ""
}

// responseAxis has room for some limits, unless others were chosen.
func (t *track) responseAxis(limits Range, padding float64) chart.Axis {
	a := t.final.ResponseAxis(limits, padding)
	a.Range = cmp.Or(t.plot.Ylim, a.Range)
	return a
}

func percent(share float64) string { return fmt.Sprintf("%.6g%%", 100*share) }

// counted writes "1 row" or "17,379 rows".
func counted(n int64, noun string) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// outcome writes y with a subscript.
func outcome(n int64) string {
	return "y" + strings.Map(func(digit rune) rune { return digit - '0' + '₀' }, strconv.FormatInt(n, 10))
}

// conditioned writes the density of the weights after n outcomes.
func (p *Plot) conditioned(n int64) string {
	first := p.forgotten(n) + 1
	switch n - first {
	case -1:
		return "p(w)"
	case 0:
		return "p(w | " + outcome(n) + ")"
	case 1:
		return "p(w | " + outcome(first) + ", " + outcome(n) + ")"
	}
	return "p(w | " + outcome(first) + ", …, " + outcome(n) + ")"
}
