// Package option lets a message name a setting as each interface spells it.
//
// The library's messages name a setting as a Go program sets it, as in "say which
// with Options.DateOrder". The command and the service respell that on the way out.
package option

import (
	"regexp"
	"strings"
	"sync"
)

// mention matches a setting's name, or else quoted text, which is the user's own.
var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:\\.|[^"\\\n])*"|\b(?:(?:Contrast)?Options|Config)\.[A-Z][A-Za-z]*`)
})

var wordStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`) })

// Respell replaces each setting that a message names by what spell makes of the
// words of its name, which are in lower case.
func Respell(message string, spell func(words []string) string) string {
	if !strings.Contains(message, "Options.") && !strings.Contains(message, "Config.") {
		return message
	}
	return mention().ReplaceAllStringFunc(message, func(match string) string {
		if match[0] == '"' {
			return match
		}
		_, name, _ := strings.Cut(match, ".")
		if name == "Priors" { // a list in Go, and given one at a time elsewhere
			name = "Prior"
		}
		return spell(strings.Fields(strings.ToLower(wordStart().ReplaceAllString(name, "$1$3 $2$4"))))
	})
}

// AsFlags respells a message for the command: --date-order.
func AsFlags(message string) string {
	return Respell(message, func(words []string) string { return "--" + strings.Join(words, "-") })
}

// AsParameters respells a message for the service: date_order.
func AsParameters(message string) string {
	return Respell(message, func(words []string) string { return strings.Join(words, "_") })
}
