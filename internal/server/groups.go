package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/web"
)

const mostGroupsListed = 100

// listGroups answers with the first groups whose levels contain every word of a search.
func listGroups(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	words := strings.Fields(strings.ToLower(cmp.Or(q.list("search")...)))
	if err := q.check(); err != nil {
		return err
	}
	groups, matches := [][]string{}, 0
	for _, levels := range m.current.Load().Groups() {
		name := strings.ToLower(strings.Join(levels, ", "))
		if len(levels) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) }) {
			if matches++; matches <= mostGroupsListed {
				groups = append(groups, levels)
			}
		}
	}
	web.JSON(w, http.StatusOK, map[string]any{"groups": groups, "matches": matches})
	return nil
}
