package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/intern"
)

// A trouble is one warning of one group.
type trouble struct{ kind, group, text string }

// A digest says each kind of warning once, with a count of the groups that have it
// and a few of their names.
type digest struct {
	groups int
	kinds  []*troubledGroups // in order of first mention
}

type troubledGroups struct {
	first  trouble
	count  int
	others []string
}

func (d *digest) add(troubles []trouble) {
	const mostOthers = 2
	for _, t := range troubles {
		i := slices.IndexFunc(d.kinds, func(k *troubledGroups) bool { return k.first.kind == t.kind })
		if i < 0 || d.groups == 1 {
			d.kinds = append(d.kinds, &troubledGroups{first: t, count: 1})
			continue
		}
		if d.kinds[i].count++; len(d.kinds[i].others) < mostOthers {
			d.kinds[i].others = append(d.kinds[i].others, t.group)
		}
	}
}

// lines returns the warnings.
func (d *digest) lines() (lines []string) {
	for _, k := range d.kinds {
		switch {
		case k.first.group == "":
			lines = append(lines, k.first.text)
		case k.count == 1:
			lines = append(lines, k.first.group+": "+k.first.text)
		default:
			lines = append(lines, fmt.Sprintf("in %d of the %d groups, such as %s: %s (likewise %s)", k.count, d.groups, k.first.group, k.first.text, strings.Join(k.others, "; ")))
		}
	}
	return lines
}

// lookAlikes returns a warning for each of the columns by whose groups look alike.
func lookAlikes(by []string, groups [][]string) (lines []string) {
	for i, name := range by {
		var levels intern.Table
		intern.Codes(&levels, make([]int32, len(groups)), func(g int) string { return groups[g][i] })
		for _, warning := range engine.LookAlikes(name, levels.Texts) {
			lines = append(lines, warning.Text)
		}
	}
	return lines
}
