package formula

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// matches returns the places of name among names: those spelt exactly so, or
// failing that those that differ only in letter case.
func matches(name string, names []string) []int {
	var exact, folded []int
	for i, other := range names {
		if other == name {
			exact = append(exact, i)
		} else if strings.EqualFold(other, name) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// findColumn returns the place of the one column that name means.
func findColumn(name string, header []string) (int, error) {
	switch found := matches(name, header); len(found) {
	case 0:
		return -1, &ColumnError{name, fmt.Errorf("there is no column %q; %s", name, suggest(name, header))}
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("%q could be column %d (%q) or column %d (%q); rename one", name, found[0]+1, header[found[0]], found[1]+1, header[found[1]])
	}
}

// suggest lists the names nearest to a mistaken one.
func suggest(mistake string, names []string) string {
	const most, longest = 5, 60
	type scored struct {
		name     string
		distance int
	}
	var near []scored
	for _, name := range names {
		if runes := []rune(name); len(runes) > longest {
			name = string(runes[:longest]) + "…"
		}
		if name != "" {
			near = append(near, scored{name, levenshtein.Distance(strings.ToLower(mistake), strings.ToLower(name), nil)})
		}
	}
	if len(near) == 0 {
		return "there are none"
	}
	slices.SortStableFunc(near, func(a, b scored) int { return a.distance - b.distance })
	list := make([]string, min(len(near), most))
	for i := range list {
		list[i] = quoteName(near[i].name)
	}
	return "the nearest names are " + strings.Join(list, ", ")
}

// unnamed matches the header of a column of row names, as R, pandas, readr and
// Parquet files from pandas leave it.
var unnamed = regexp.MustCompile(`^(|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__)$`)

// dotColumns returns what "." stands for: the header's named columns less
// those taken. Those that the formula mentions keep its spelling.
func dotColumns(header, taken, mentioned []string) ([]string, error) {
	spelling := slices.Clone(header)
	for i, name := range slices.Concat(mentioned, taken) {
		at, err := findColumn(name, header)
		if err != nil {
			return nil, err
		}
		if spelling[at] = name; i >= len(mentioned) {
			spelling[at] = ""
		}
	}
	return slices.DeleteFunc(spelling, unnamed.MatchString), nil
}
