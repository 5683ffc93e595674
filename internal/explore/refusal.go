package explore

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/option"
	"github.com/blr-go/blr/internal/web"
)

// A control sets how a file is read. The page shows it beside a message that
// names it, and sends its value with each later opening of that file.
type control struct {
	Name   string `json:"name"` // the words of the setting
	Label  string `json:"label"`
	Button bool   `json:"button"` // it takes no text
	set    func(f *feed.Options, text string)
}

var controls = []control{
	{"skip bad", "Skip bad rows", true, func(f *feed.Options, _ string) { f.SkipBad = true }},
	{"na", "Missing marks", false, func(f *feed.Options, text string) { f.NA = slices.Concat(f.NA, splitList(text)) }},
	{"columns", "Column names", false, func(f *feed.Options, text string) { f.Columns = splitList(text) }},
	{"decimal", "Decimal mark", false, func(f *feed.Options, text string) { f.Decimal = text }},
	{"date order", "Date order", false, func(f *feed.Options, text string) { f.DateOrder = text }},
	{"sheet", "Sheet", false, func(f *feed.Options, text string) { f.Sheet = text }},
	{"encoding", "Encoding", false, func(f *feed.Options, text string) { f.Encoding = text }},
	{"first year", "First year", false, func(f *feed.Options, text string) { f.FirstYear, _ = strconv.Atoi(text) }}, // 0 is asked for again
	{"backslash quotes", "Backslash quotes", true, func(f *feed.Options, _ string) { f.BackslashQuotes = true }},
	{"keep na", "Keep NA as a level", true, func(f *feed.Options, _ string) { f.KeepNA = true }},
	{"keep totals", "Keep that row", true, func(f *feed.Options, _ string) { f.KeepTotals = true }},
}

func splitList(text string) []string {
	items := strings.Split(text, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

// refuse answers with an error in the page's own words, and with the controls
// that it names.
func refuse(w http.ResponseWriter, err error) {
	named := []control{}
	message := option.Respell(err.Error(), func(words []string) string {
		name := strings.Join(words, " ")
		is := func(c control) bool { return c.Name == name }
		switch i := slices.IndexFunc(controls, is); {
		case i >= 0:
			if !slices.ContainsFunc(named, is) {
				named = append(named, controls[i])
			}
			return "“" + controls[i].Label + "”"
		case name == "prior":
			return "“Prior”"
		case name == "noise sd":
			return "“Noise sd”"
		}
		return "the command 'blr fit'"
	})
	status := http.StatusBadRequest
	switch {
	case errors.Is(err, errForgotten):
		status = http.StatusNotFound
	case errors.Is(err, errTooLarge):
		status = http.StatusRequestEntityTooLarge
	}
	web.JSON(w, status, map[string]any{"error": message, "controls": named})
}

// answerPanic, deferred, tells the page of a panic. Otherwise the connection
// would be dropped, and the page would say that the server is down.
func answerPanic(w http.ResponseWriter) {
	if p := recover(); p != nil {
		log.Printf("panic: %v\n%s", p, debug.Stack())
		web.Error(w, http.StatusInternalServerError, fmt.Errorf("this is a bug in blr, which is still running and has printed the details: %v", p))
	}
}
