package terms

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// matches returns the places of name among Names: those spelt exactly so, or
// failing that those that differ only in letter case.
func matches(name string, names []string) []int {
	var found []int
	for i, other := range names {
		if other == name {
			found = append(found, i)
		}
	}
	if found != nil {
		return found
	}
	for i, other := range names {
		if strings.EqualFold(other, name) {
			found = append(found, i)
		}
	}
	return found
}

// FindColumn returns the place of the one column that name means.
func FindColumn(name string, header []string) (int, error) {
	switch found := matches(name, header); len(found) {
	case 0:
		return -1, &ColumnError{name, fmt.Errorf("there is no column %q; %s", name, Suggest(name, header))}
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("%q could be column %d (%q) or column %d (%q); rename one", name, found[0]+1, header[found[0]], found[1]+1, header[found[1]])
	}
}

// Suggest lists the names nearest to a mistaken one.
func Suggest(mistake string, names []string) string {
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

// Distinct drops each name that has come before, in place and in linear time.
func Distinct(names []string) []string {
	seen := make(map[string]bool, len(names))
	return slices.DeleteFunc(names, func(name string) bool {
		before := seen[name]
		seen[name] = true
		return before
	})
}
